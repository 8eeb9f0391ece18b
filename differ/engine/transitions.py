"""A run's start and end. Each is one transaction, with all that follows from it."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

import sqlalchemy as sa

from differ.clock import Clock
from differ.engine import following
from differ.engine.catalog import Catalog, Entry
from differ.engine.execution import Cancellation
from differ.notify import hooks
from differ.scheduling.firing import ON_TIME
from differ.state import runs, servers, steps
from differ.state.run import COMPLETED, Run

_TIME_TO_RELOAD = timedelta(seconds=5)


class Ending(NamedTuple):
    """A run as it was recorded, and the runs of the jobs that follow it."""

    run: Run
    queued: Sequence[Run] = ()
    left_out: Sequence[Run] = ()
    """Not queued, since no service is running and they would fire whenever one next started."""


def begin_queued(db: sa.Connection, catalog: Catalog, run_id: str, server: str, clock: Clock) -> Run | None:
    """Start or skip a delivered run, and return it. One that this server cannot start yet is put back."""
    run, current, busy = runs.to_begin(db, run_id)
    if run and run.status == "processing" and run.server == server:
        return run  # An earlier attempt committed, but its reply was lost.
    if not run or run.status != "scheduled" or run.deliver_at:
        return None  # It has been started, cancelled or moved since it was enqueued.
    entry, now = catalog.entries.get(run.job), clock.now()
    if not entry and not current and now - run.scheduled_for > _TIME_TO_RELOAD:
        return _skip(db, run.skipped(now, f"the job {run.job} no longer exists"))
    if not entry or entry.digest != current:
        runs.put_back(db, now + timedelta(seconds=0.5), run.id)
        return None
    if reason := _barred(entry, run, now):
        hooks.retry_given_up(db, catalog.site, run)
        return _skip(db, run.skipped(now, reason))
    if busy and not run.waits:
        return _skip(db, run.overlapping(now))
    if not (begun := None if busy else _begin(db, catalog, run, server, now)):
        if runs.is_overtaken(db, run.id):
            return _skip(db, run.skipped(now, f"a later instant of {run.job} has already started"))
        runs.put_back(db, now, run.id)
    return begun


def begin_now(db: sa.Connection, catalog: Catalog, run: Run, server: str, patient: bool) -> Run | None:
    """Store a run that a person asks for, and start it. If its job is busy, skip it or, if `patient`, do nothing."""
    if (running := runs.running_id(db, run.job)) == run.id:
        return runs.get(db, run.id)  # An earlier attempt committed, but its reply was lost.
    if running:
        return None if patient else runs.add(db, [run.overlapping(run.scheduled_for)])[0]
    runs.add(db, [run])
    return _begin(db, catalog, run, server, run.scheduled_for)


def _barred(entry: Entry, run: Run, now: datetime) -> str | None:
    """Why a run may not start now."""
    if run.trigger == "schedule":
        if now - run.scheduled_for > ON_TIME and not entry.timetable.is_open(run.schedules, now):
            return "it was held up until its schedule was off or its window had closed"
    elif not run.requested_by:
        if not entry.is_on(now):
            return f"{run.job} is switched off"
        if entry.timetable.blacked_out(now):
            return "it fell in a blackout"
    return None


def _begin(db: sa.Connection, catalog: Catalog, run: Run, server: str, now: datetime) -> Run | None:
    if not runs.claim(db, run.id, server, now):
        return None
    run = replace(run, status="processing", server=server, started_at=now, deliver_at=None)
    hooks.run_started(db, catalog.site, catalog.entries[run.job].job, run)
    return run


def _skip(db: sa.Connection, run: Run) -> Run | None:
    # A run that had begun on a lost server may have done some work, so it is failed and not skipped.
    run = replace(run, status="failed", message=f"its server was lost, and {run.message}") if run.crashes else run
    return run if runs.end_queued(db, run) else None


def end(
    db: sa.Connection, catalog: Catalog, run: Run, stop: Cancellation | None = None, *, foreground: bool = False
) -> Ending | None:
    """Record a run's end, and queue what follows. None means that its server had already lost it."""
    if stop or not runs.end_running(db, run, unless_stopping=True):
        # A person may have stopped it too recently for its server to have noticed.
        if (stored := runs.get(db, run.id)) and stored.status == "stopping":
            stop = Cancellation("stop", stored.message)
        run = run.despite(stop.message) if stop and run.status in COMPLETED else run
        if not runs.end_running(db, run):
            return None
    now, entry = run.finished_at or run.scheduled_for, catalog.entries.get(run.job)
    if not entry:
        return Ending(run)
    if again := following.retry(db, entry, run, stop and stop.cause, now):
        runs.add(db, [again])
        return Ending(run)
    # Work that was resumed keeps its steps, so that a second retry of the same failure repeats nothing.
    if entry.job.resumable and run.status == "success" and not run.resumes:
        steps.forget(db, run)
    following.drop_retries(db, run, now)
    hooks.run_finished(db, catalog.site, entry.job, run)
    if run.status == "stopped":
        hooks.retry_given_up(db, catalog.site, run)
    followers = list(following.followers(db, catalog, run, now))
    if followers and foreground and not servers.any_service(db):
        return Ending(run, left_out=followers)
    return Ending(run, queued=runs.add(db, followers))
