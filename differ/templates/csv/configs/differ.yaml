timezone: America/Chicago

vars:
  live_terms: [202710]

connections:
  # The folder in which the SIS drops its files; feeds/ holds samples. A feed older than max_age fails the run.
  # For files with a date in their names, add such as &sections=SECT_*.csv
  sis: csv:///feeds?max_age=26h
  # A trial target, made from schema/sqlite.sql. Later: postgresql://differ:${TARGET_PASSWORD}@host/scheduling
  scheduling: sqlite:///data/scheduling.db
