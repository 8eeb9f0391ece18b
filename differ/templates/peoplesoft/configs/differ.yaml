timezone: America/Chicago

vars:
  live_terms: [2271]    # STRM codes

connections:
  # Needs the Oracle driver (or mssql:// and its driver), and SELECT on PS_CLASS_TBL, PS_SCTN_CMBND,
  # PS_CLASS_MTG_PAT, PS_CLASS_INSTR and PS_PERSONAL_DATA.
  sis: oracle://differ_reader:${SIS_PASSWORD}@campus-solutions.example.edu:1521/CSPRD
  # A trial target, made from schema/sqlite.sql. Later: postgresql://differ:${TARGET_PASSWORD}@host/scheduling
  scheduling: sqlite:///data/scheduling.db
