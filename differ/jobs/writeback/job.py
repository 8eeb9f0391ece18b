"""The `writeback` job type."""

from collections.abc import Sequence

from differ.jobs.contract import Context, Resources, Result
from differ.jobs.writeback.definition import WritebackDefinition
from importer.errors import ImporterError
from importer.journal import Journal
from importer.report import Finding, Outcome


class WritebackJob(WritebackDefinition):
    """Runs a workflow for each row whose protected fields were edited in the target."""

    summary = "Sends edits of protected fields, such as rooms, back to the source through a workflow."
    imports = (
        "differ.jobs.writeback.running",
        "differ.detection.differencer",
        "differ.jobs.workflow.requests",
        "differ.notify.mail",
    )

    async def run(self, context: Context) -> Result:
        from differ.jobs.writeback.running import perform

        return await perform(self, context)

    async def preview(self, resources: Resources, keys: Sequence[str], journal: Journal) -> Outcome:
        """What a run would send, hold and list for review."""
        from differ.jobs.writeback.running import preview

        return await preview(self, resources, keys, journal)

    async def check(self, resources: Resources) -> list[Finding]:
        from differ.jobs.sync.moves import require_same_server
        from differ.jobs.workflow.runner import check_workflow
        from importer.writeback.run import columns

        findings, flow = await check_workflow(resources, self.loaded), self.loaded.definition
        source = self.batch.sync.definition.source
        if self.active and source in (step.connection or flow.connection for step in flow.steps if step.sql):
            advice = f"it writes through {source}; give it a connection of its own, so that imports can only read"
            findings.append(Finding("warning", f"workflow {self.workflow}", advice))
        try:
            await require_same_server(self.batch, resources)
            lacking = self.lacking(await columns(self.batch.updater(resources), self.sent_fields))
        except ImporterError as error:
            return [*findings, Finding("error", "import", str(error))]
        return findings + ([Finding("error", f"workflow {self.workflow}", lacking)] if lacking else [])
