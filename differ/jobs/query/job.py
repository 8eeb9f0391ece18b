"""The `query` job: a workflow for each record that a query selects."""

from differ.jobs.contract import Context, Resources, Result
from differ.jobs.query.definition import QueryDefinition
from importer.report import Finding


class QueryJob(QueryDefinition):
    """Selects records, and runs a workflow on each."""

    summary = "Selects records, by relative dates for example, and runs a workflow on each."
    imports = ("differ.jobs.query.running", "differ.jobs.workflow.requests", "differ.notify.mail")

    async def run(self, context: Context) -> Result:
        from differ.jobs.query.running import perform

        return await perform(self, self._workflow, context)

    async def check(self, resources: Resources) -> list[Finding]:
        from differ.jobs.workflow.runner import check_workflow

        return await super().check(resources) + await check_workflow(resources, self._workflow)
