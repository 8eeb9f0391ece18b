"""The `service` job: a call of a Python function that an installed package has registered."""

import asyncio
from collections.abc import Mapping
from typing import Any

from differ.config.references import References
from differ.jobs.contract import Context, JobType, Resources, Result
from differ.jobs.parameters import of_run
from differ.jobs.service import handlers
from importer.report import Finding


class ServiceJob(JobType):
    """Calls a handler with the job's parameters."""

    summary = "Calls a Python handler that an installed package has registered."
    imports = ("differ.jobs.service.calling",)

    handler: str
    """The handler's name in the entry-point group differ.handlers."""

    def load(self, references: References) -> None:
        handlers.require(references, self.handler, "handler")

    def check_parameters(self, parameters: Mapping[str, Any]) -> None:
        if parameters:
            handlers.load(self.handler).arguments(parameters, complete=False)

    async def run(self, context: Context) -> Result:
        from differ.jobs.service.calling import Caller

        async with Caller(context) as caller:
            return Result(result=await caller.call(self.handler, of_run(self.parameters, context.run.parameters)))

    async def check(self, resources: Resources) -> list[Finding]:
        handler = await asyncio.to_thread(handlers.load, self.handler)
        handler.arguments(self.parameters)
        return [Finding("ok", "handler", f"{handlers.place(self.handler)} takes these parameters")]
