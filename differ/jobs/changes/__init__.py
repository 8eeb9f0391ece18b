"""Change triggers: a sync job runs a workflow for each record in which a field changed."""
