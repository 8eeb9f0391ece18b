jobs:
  sections-batch:
    type: batch
    description: Imports every section of the live terms
    config: sections.yaml
    terms: ${live_terms}
    schedules:
      morning: {cron: "0 6 * * mon-fri"}

  sections-realtime:
    type: realtime
    description: Keeps the live terms current
    config: sections-differencer.xml
    terms: ${live_terms}
    schedules:
      always: {every: 5s}
      business-hours: {every: 1s, between: 06:30-18:00, days: mon-fri, active: false}
