timezone: America/Chicago    # the campus's; meeting times are converted to it

vars:
  live_terms: [202710]    # codes of academic periods; each needs a line under query below

connections:
  # Ellucian Ethos, for Banner or Colleague. This template follows Ellucian's public SDKs, and has not met the real
  # service. The key's application needs to read sections in their "maximum" form.
  sis:
    url: https://integrate.elluciancloud.com    # or .ca, .ie or .com.au
    auth: {type: key_exchange, path: /auth, key: "${ETHOS_KEY}"}
    tables:
      sections:
        path: /api/sections
        headers: {Accept: application/vnd.hedtech.integration.sections-maximum.v16+json}
        paging: offset
        key: id
        # One line for each live term, with the id that /api/academic-periods gives it.
        query:
          - criteria: {academicPeriod: {detail: {id: 00000000-0000-0000-0000-000000000000}}}
        # Ethos leaves out a key that has no value.
        columns: [title, titles, site, maxEnrollment, instructionalEvents, instructorRosterDetails]
  # A trial target, made from schema/sqlite.sql. Later: postgresql://differ:${TARGET_PASSWORD}@host/scheduling
  scheduling: sqlite:///data/scheduling.db
