# An example site: a small generated SIS and a scheduling database, both in SQLite.
# `differ init` makes the two databases. In a checkout of Differ itself, run `differ init .` for them.
timezone: America/Chicago

vars:
  live_terms: [202710]

connections:
  sis: sqlite:///data/sis.db                  # a real one: postgresql://reader:${SIS_PASSWORD}@sis.example.edu/sis
  scheduling: sqlite:///data/scheduling.db    # its tables are in schema/

# dashboard: {enabled: true, listen: "127.0.0.1:8080"}
# email: {host: smtp.example.edu, port: 587, from: differ@example.edu}
