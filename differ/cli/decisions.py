"""`differ approve`, `differ decline` and `differ undo`."""

from typing import Annotated

import typer

from differ.cli.arguments import read_time
from differ.cli.command import AsJson, JobName, RunId, command
from differ.cli.diff import print_preview
from differ.cli.records import CsvFile, Keys, Limit
from differ.cli.run import in_foreground
from differ.engine.runtime import Runtime
from differ.operations import previews, problems, undoing
from differ.operations.errors import UsageError
from differ.state.run import Options

OfRun = Annotated[str | None, typer.Option("--run", metavar="RUN", help="Only what this run held.")]
AsOf = Annotated[str | None, typer.Option("--as-of", metavar="TIME", help="Only what was held by then. Default: now.")]


async def _decision(runtime: Runtime, job: str, run: OfRun, as_of: AsOf, keys: Keys, *, approve: bool) -> Options:
    if run and as_of:
        raise UsageError("give either --run or --as-of")
    seen = read_time("--as-of", as_of, runtime.clock.now(), runtime.settings.timezone, -1) if as_of else None
    return await problems.decision(runtime, job, approve=approve, run_id=run, as_of=seen, keys=keys or ())


@command
async def approve(
    runtime: Runtime, job: JobName, run: OfRun = None, as_of: AsOf = None, keys: Keys = None, as_json: AsJson = False
) -> int:
    """Apply held changes, where the source still agrees. With --id, a declined one too."""
    options = await _decision(runtime, job, run, as_of, keys, approve=True)
    return await in_foreground(runtime, job, as_json=as_json, trigger="approve", options=options)


@command
async def decline(
    runtime: Runtime, job: JobName, run: OfRun = None, as_of: AsOf = None, keys: Keys = None, as_json: AsJson = False
) -> int:
    """Refuse held changes, until the source gives that field another value or that row returns."""
    options = await _decision(runtime, job, run, as_of, keys, approve=False)
    return await in_foreground(runtime, job, as_json=as_json, trigger="decline", options=options)


@command
async def undo(
    runtime: Runtime,
    run_id: RunId,
    keys: Keys = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would be put back, and write nothing.")] = False,
    limit: Limit = 50,
    as_json: AsJson = False,
    export: CsvFile = None,
) -> int:
    """Put back what a run changed, wherever the target still holds what it wrote, and decline those changes."""
    job, _, options = await undoing.prepare(runtime, run_id, keys or ())
    if not dry_run:
        if export:
            raise UsageError("--csv goes with --dry-run; `differ show RUN --csv FILE` writes what an undo did")
        return await in_foreground(runtime, job, as_json=as_json, trigger="undo", options=options)
    return await print_preview(
        runtime,
        job,
        lambda take, _: previews.of_undo(runtime, run_id, keys or (), limit=limit, take=take),
        as_json,
        export,
        is_undo=True,
    )
