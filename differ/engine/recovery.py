"""What becomes of the runs of a server that has died."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import sqlalchemy as sa

from differ import logs
from differ.engine import transitions
from differ.engine.catalog import Catalog
from differ.engine.runner import log_end
from differ.engine.runtime import Runtime
from differ.state import runs, servers
from differ.state.run import Run
from differ.state.servers import Server

MOST_CRASHES = 3
"""A run that has lost this many servers may well be what kills them."""


async def expel(runtime: Runtime, dead: Sequence[Server]) -> list[str]:
    """Strike servers off, and return those that nobody else did first."""
    expelled = []
    for server in dead:
        if await runtime.state.write(servers.expel, server):
            expelled.append(server.id)
            logs.channel("Service").warning("server.lost", server=server.id, message="a server has died or gone silent")
            if (
                server.lock_file
                and Path(server.lock_file).name == f"{server.id}.lock"
                and server.is_alive_here() is False
            ):
                Path(server.lock_file).unlink(missing_ok=True)
    return expelled


async def recover(runtime: Runtime, job: str | None = None, successor: str | None = None) -> None:
    """Queue again, or end, each run that has no server. A `successor` is a run that takes its place."""
    for orphan in await runtime.state.read(runs.orphans):
        if job not in (None, orphan.job):
            continue
        run = await runtime.state.write(_recover, runtime.last_catalog, orphan, runtime.clock.now(), successor)
        if run and run.status == "scheduled":
            logs.channel("Service").warning("run.recovered", job=run.job, run=run.id, message=run.message)
        elif run:
            log_end(run)


def _recover(db: sa.Connection, catalog: Catalog, orphan: Run, now: datetime, successor: str | None) -> Run | None:
    entry, lost = catalog.entries.get(orphan.job), f"its server, {orphan.server}, was lost"
    run = replace(orphan, status="failed", finished_at=now, crashes=orphan.crashes + 1)
    if orphan.status == "stopping":
        run = replace(run, status="stopped")
    elif successor:
        run = replace(run, message=f"{lost}; run {successor} took its place")
    elif run.crashes >= MOST_CRASHES:
        run = replace(run, message=f"{run.crashes} servers were lost while running it, so it is not tried again")
    elif not entry or entry.job.on_crash == "fail":
        run = replace(run, message=f"{lost} in mid-run; it is not repeated, since on_crash is fail")
    else:
        run = replace(run, status="scheduled", message=f"{lost}, so it is run again")
        changes = {"server": None, "started_at": None, "progress": None, "deliver_at": now}
        changed = runs.change_running(
            db, orphan, status=run.status, crashes=run.crashes, message=run.message, **changes
        )
        return run if changed else None
    return run if transitions.end(db, catalog, run) else None
