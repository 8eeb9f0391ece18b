"""The `workflow` job: one run of a workflow file."""

import asyncio

from pydantic import PrivateAttr

from differ.config.references import References
from differ.jobs.contract import Context, Resources, Result
from differ.jobs.parameters import ResumableJob
from differ.jobs.workflow.definition import LoadedWorkflow, load_workflow
from importer.report import Finding


class WorkflowJob(ResumableJob):
    """Runs a workflow once."""

    summary = "Runs a workflow file: SQL, HTTP requests, mail and handlers, in order."
    imports = (
        "differ.jobs.steps",
        "differ.jobs.workflow.runner",
        "differ.jobs.workflow.requests",
        "differ.notify.mail",
    )

    workflow: str
    """The workflow file, in configs/."""

    _workflow: LoadedWorkflow = PrivateAttr()

    def load(self, references: References) -> None:
        self._workflow = load_workflow(references, self.workflow, "workflow")
        if lacking := self._workflow.lacking(self.parameters, "this job"):
            references.fail(f"{lacking} (or add it under parameters)", "workflow")

    async def run(self, context: Context) -> Result:
        from differ.jobs import steps
        from differ.jobs.workflow.progress import Progress
        from differ.jobs.workflow.runner import Runner, origin

        values = origin(context, context.run.job, context.run.id, context.run.schedules) | self.values(context)
        progress = Progress(await steps.load(context))
        progress.store = lambda: steps.save(context, progress.finished)
        try:
            async with Runner(context) as runner:
                await runner.run(self._workflow, values, progress)
            await progress.store()
        except asyncio.CancelledError:
            if not progress.is_through(self._workflow.definition):
                context.stop.note = steps.that_stay(progress.labels) if progress.labels else None
                raise
        return Result(counts={"steps": len(progress.labels)}, result=progress.report)

    async def check(self, resources: Resources) -> list[Finding]:
        from differ.jobs.workflow.runner import check_workflow

        return await check_workflow(resources, self._workflow)
