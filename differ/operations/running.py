"""Running a job in this process."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from differ.engine import foreground
from differ.engine.execution import Watcher
from differ.engine.runtime import Runtime
from differ.operations.queueing import requested
from differ.state import audit
from differ.state.run import Options, Run, Trigger


async def run_now(
    runtime: Runtime,
    job: str,
    *,
    by: str,
    trigger: Trigger = "manual",
    parameters: Mapping[str, Any] | None = None,
    options: Options | None = None,
    progress: Watcher | None = None,
) -> Run:
    """Run a job to its end, with no service needed. Cancelling the call stops the run."""
    run = replace(await requested(runtime, job, by, parameters, options), trigger=trigger, deliver_at=None)
    action = "run" if trigger == "manual" else trigger
    await runtime.state.write(audit.add, run.scheduled_for, by, action, job, f"run {run.id}")
    return await foreground.execute(runtime, run, progress)
