# Every schedule starts switched off. When `differ diff` shows what you expect, switch one on:
#   differ enable sections-realtime business-hours
jobs:
  sections-batch:
    type: batch
    description: Imports all fields of every section in the live terms
    config: sections.yaml
    terms: ${live_terms}
    # campuses: [MAIN]
    schedules:
      morning: {cron: "0 6 * * *", active: false}
    # notify: {to: [ops@example.edu]}

  sections-realtime:
    type: realtime
    description: Follows the changes that matter for scheduling
    config: sections-differencer.xml
    terms: ${live_terms}
    schedules:
      business-hours: {every: 30s, between: 06:30-18:00, days: mon-fri, active: false}
      nights: {every: 15m, between: 18:00-06:00, active: false}
