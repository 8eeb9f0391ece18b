"""What becomes of the runs of a server that has died."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from differ import logs
from differ.engine import transitions
from differ.engine.runner import log_end
from differ.engine.runtime import Runtime
from differ.state import runs, servers
from differ.state.run import Run
from differ.state.servers import Server

MOST_CRASHES = 3
"""A run that has lost this many servers may well be what kills them."""


async def expel(runtime: Runtime, dead: Sequence[Server]) -> None:
    """Remove dead servers, except any that has sent a heartbeat since it was listed."""
    for server in dead:
        if await runtime.state.write(servers.expel, server):
            logs.channel("Service").warning("server.lost", server=server.id, message="a server has died or gone silent")
            if (lock := Path(server.lock_file or "")).name == f"{server.id}.lock" and server.is_alive_here() is False:
                lock.unlink(missing_ok=True)


async def recover(runtime: Runtime, job: str | None = None, successor: str | None = None) -> list[Run]:
    """Queue again, or end, each run that has no server, and return them. A `successor` takes their place."""
    orphans = [run for run in await runtime.state.read(runs.orphans) if job in (None, run.job)]
    await asyncio.gather(*(_recover(runtime, orphan, successor) for orphan in orphans))
    return orphans


async def _recover(runtime: Runtime, orphan: Run, successor: str | None) -> None:
    catalog, lost = runtime.last_catalog, f"its server, {orphan.server}, was lost"
    entry = catalog.entries.get(orphan.job)
    found = await entry.job.after_crash(runtime.resources(), orphan) if entry else None
    run = replace(orphan, status="failed", finished_at=runtime.clock.now(), crashes=orphan.crashes + 1)
    if found and not found.failed:
        run = replace(run, status=found.status, message=lost)
    elif orphan.status == "stopping":
        run = replace(run, status="stopped")
    elif successor:
        run = replace(run, message=f"{lost}; run {successor} took its place")
    elif run.crashes >= MOST_CRASHES:
        run = replace(run, message=f"{run.crashes} servers were lost while running it, so it is not tried again")
    elif not entry or entry.job.on_crash == "fail":
        run = replace(run, message=f"{lost} in mid-run; it is not repeated, since on_crash is fail")
    else:
        message = f"{lost}, so it is run again"
        if await runtime.state.write(runs.requeue, orphan, message, runtime.clock.now()):
            logs.channel("Service").warning("run.recovered", job=run.job, run=run.id, message=message)
        return
    run = replace(run, message=f"{run.message}; {found.message}") if found else run
    if ending := await runtime.state.write(transitions.end, catalog, run):
        log_end(ending.run)
