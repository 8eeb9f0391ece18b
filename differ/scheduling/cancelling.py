"""Ending runs that are queued, before they start."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime, tzinfo

import sqlalchemy as sa

from differ.scheduling.english import spell_time
from differ.state import runs
from differ.state.run import Run


def cancel(db: sa.Connection, run: Run, message: str, now: datetime, zone: tzinfo) -> bool:
    """End a run that is queued, and say whether it still was."""
    if run.scheduled_for > now:
        message += f"; it was due on {spell_time(run.scheduled_for.replace(second=0), zone)}"
    return runs.end_queued(db, replace(run, status="stopped", finished_at=now, message=message))


def cancel_queued(db: sa.Connection, jobs: Collection[str], why: str, now: datetime, zone: tzinfo) -> None:
    """Cancel the queued runs of jobs that are gone, so that no later job of the same name executes them."""
    for run in runs.queued(db):
        if run.job in jobs:
            cancel(db, run, f"cancelled before it started, since {why}", now, zone)
