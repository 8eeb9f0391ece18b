"""The service's background duties, each a named task that is started again if it fails."""

DUTIES = {
    "notifications": "differ.notify.duty:deliver",
    "change events": "differ.jobs.changes.duty:deliver",
    "dashboard": "differ.web.duty:serve",
}
