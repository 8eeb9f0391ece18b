timezone: America/Chicago

vars:
  live_terms: [202710]    # STVTERM codes

connections:
  # Needs the Oracle driver, and SELECT on SSBSECT, SCBCRSE, SSRXLST, SSRMEET, SIRASGN and SPRIDEN.
  sis: oracle://differ_reader:${SIS_PASSWORD}@banner.example.edu:1521/PROD
  # A trial target, made from schema/sqlite.sql. Later: postgresql://differ:${TARGET_PASSWORD}@host/scheduling
  scheduling: sqlite:///data/scheduling.db
