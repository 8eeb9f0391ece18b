"""`differ approve`."""

from differ.cli.command import AsJson, JobName, command
from differ.cli.records import Keys, OfRun
from differ.cli.run import in_foreground
from differ.engine.runtime import Runtime
from differ.operations import sync


@command
async def approve(
    runtime: Runtime,
    job: JobName,
    run: OfRun = None,
    keys: Keys = None,
    as_json: AsJson = False,
) -> int:
    """Apply the changes that a run held, where the source still agrees. `differ holds JOB` lists them."""
    options = await sync.approval(runtime, job, run, keys or ())
    return await in_foreground(runtime, job, as_json=as_json, trigger="approve", options=options)
