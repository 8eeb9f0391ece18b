"""When a real-time job that watches only some fields compares them all, so that none stays stale for good.

The job goes on comparing every field for as long as that shows held or rejected records which its ordinary ticks would
not meet. Otherwise the next tick would take them off the lists.
"""

from collections.abc import Mapping
from datetime import datetime, timedelta

import sqlalchemy as sa

from differ.jobs.contract import Context
from differ.state import history, jobs
from differ.state.run import COMPLETED

_AFTER_A_FAILURE = timedelta(hours=1)


async def due_since(context: Context, every: timedelta) -> datetime | None:
    """When the job fell due, if it has. Its first run only starts the clock."""
    run = context.run
    last = await context.state.read(jobs.reconciled_at, run.job)
    if last is None or last > run.scheduled_for + every:  # The second, after a clock was set back.
        await _note(context, run.scheduled_for)
        return None
    return last + every if last + every <= run.scheduled_for else None


async def finish(context: Context, since: datetime) -> None:
    """Go back to ordinary ticks, unless this run found more problems than the last ordinary tick."""

    def problems_before(db: sa.Connection) -> int:
        tick = history.last_whole(db, context.run.job, COMPLETED, due_by=since - since.resolution)
        return _problems(tick.counts) if tick else 0

    if _problems(context.counts) <= await context.state.read(problems_before):
        await _note(context, context.run.scheduled_for)


async def put_off(context: Context, every: timedelta) -> None:
    """After a failure, let the ordinary ticks, whose query may still work, go on for a while."""
    await _note(context, context.run.scheduled_for - every + min(every, _AFTER_A_FAILURE))


def _problems(counts: Mapping[str, int]) -> int:
    return counts.get("held", 0) + counts.get("rejected", 0)


async def _note(context: Context, at: datetime) -> None:
    await context.state.write(jobs.note_reconciled, context.run.job, context.run.type, at)
