timezone: America/Chicago

vars:
  live_terms: [202710]    # the sourcedId of each academic session

connections:
  # OneRoster 1.2. This template follows the specification, and has not met a real service.
  # For version 1.1, end the url with /ims/oneroster/v1p1 and ask for its scope.
  sis:
    url: https://sis.example.edu/ims/oneroster/rostering/v1p2
    auth:
      type: oauth2
      token_url: https://sis.example.edu/oauth/token
      client_id: differ
      client_secret: "${ONEROSTER_SECRET}"
      scope: https://purl.imsglobal.org/spec/or/v1p2/scope/roster-core.readonly
    tables:
      # `columns` lists the keys that the specification lets a server leave out.
      classes: {path: /classes, records: classes, paging: offset, key: sourcedId, query: {sort: sourcedId},
                columns: [classCode, location, periods, subjectCodes]}
      courses: {path: /courses, records: courses, paging: offset, key: sourcedId, query: {sort: sourcedId},
                columns: [courseCode]}
      schools: {path: /schools, records: orgs, paging: offset, key: sourcedId, query: {sort: sourcedId},
                columns: [identifier]}
      teachers: {path: /teachers, records: users, paging: offset, key: sourcedId, query: {sort: sourcedId}}
      enrollments: {path: /enrollments, records: enrollments, paging: offset, key: sourcedId,
                    query: {sort: sourcedId, filter: "role='teacher'"}, columns: [primary]}
  # A trial target, made from schema/sqlite.sql. Later: postgresql://differ:${TARGET_PASSWORD}@host/scheduling
  scheduling: sqlite:///data/scheduling.db
