"""A run's start and end. Each is one transaction, with all that follows from it."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta

import sqlalchemy as sa

from differ.engine.catalog import Catalog, Entry
from differ.notify import hooks
from differ.scheduling.firing import ON_TIME
from differ.state import jobs, runs
from differ.state.run import COMPLETED, Run

BACKLOG = 10
"""The most runs that wait for one busy job because of `after`. More would only repeat their work."""

_CLOCK_DIFFERENCE = timedelta(seconds=2)
_TIME_TO_RELOAD = timedelta(seconds=5)


def begin_queued(db: sa.Connection, catalog: Catalog, run_id: str, server: str, now: datetime) -> Run | None:
    """Start or skip a delivered run, and return it. None means that it is not this server's to start, or not yet."""
    run = runs.get(db, run_id)
    if run and run.status == "processing" and run.server == server:
        return run  # An earlier attempt committed, but its reply was lost.
    if not run or run.status != "scheduled":
        return None
    if run.trigger != "schedule" and run.scheduled_for > now + _CLOCK_DIFFERENCE:
        return None  # It was moved after it had been sent.
    entry, current = catalog.entries.get(run.job), jobs.digest(db, run.job)
    if not entry and not current and now - run.scheduled_for > _TIME_TO_RELOAD:
        return _skip(db, run.skipped(now, f"the job {run.job} no longer exists"))
    if not entry or entry.digest != current:
        runs.change_queued(db, run.id, deliver_at=now + timedelta(seconds=0.5))
        return None
    if reason := _barred(entry, run, now):
        return _skip(db, run.skipped(now, reason))
    return _begin(db, catalog, entry, run, server, now)


def begin_now(db: sa.Connection, catalog: Catalog, run: Run, server: str, patient: bool) -> Run | None:
    """Store a run that a person asks for, and start it. If its job is busy, skip it or, if `patient`, do nothing."""
    if runs.running_id(db, run.job) not in (None, run.id):
        return None if patient else runs.add(db, [run.overlapping(run.scheduled_for)])[0]
    runs.add(db, [run])
    return _begin(db, catalog, catalog.entries[run.job], run, server, run.scheduled_for)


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


def _begin(db: sa.Connection, catalog: Catalog, entry: Entry, run: Run, server: str, now: datetime) -> Run | None:
    if (running := runs.running_id(db, run.job)) == run.id:
        found = runs.get(db, run.id)
        return found if found and found.server == server else None
    if running:
        if not run.waits:
            return _skip(db, run.overlapping(now))
        runs.change_queued(db, run.id, deliver_at=now)
        return None
    if not runs.claim(db, run.id, server, now):
        return None
    run = replace(run, status="processing", server=server, started_at=now, deliver_at=None)
    hooks.run_started(db, catalog.site, entry.job, run)
    return run


def _skip(db: sa.Connection, run: Run) -> Run | None:
    # One that had begun on a server that was lost did not simply not happen.
    run = replace(run, status="failed", message=f"its server was lost, and {run.message}") if run.crashes else run
    changes = {"status": run.status, "finished_at": run.finished_at, "message": run.message, "deliver_at": None}
    return run if runs.change_queued(db, run.id, **changes) else None


def end(db: sa.Connection, catalog: Catalog, run: Run, *, repeat: bool = False) -> bool:
    """Record a run's end, and queue what follows. False means that its server had already lost it.

    `repeat` queues it again, for work that a shutdown cut short.
    """
    if not end_alone(db, run):
        return False
    now, entry = run.finished_at or run.scheduled_for, catalog.entries.get(run.job)
    if repeat:
        runs.add(db, [_again(run, now, run.retry)])
    elif entry and (wait := _wait_to_retry(db, entry, run)) is not None:
        runs.add(db, [_again(run, now + wait, run.retry + 1)])
    elif entry:
        hooks.run_finished(db, catalog.site, entry.job, run)
        runs.add(db, list(_followers(db, catalog, run, now)))
    return True


def end_alone(db: sa.Connection, run: Run) -> bool:
    """Record a run's end and nothing more."""
    ended = ("status", "started_at", "finished_at", "counts", "message", "result", "idle", "crashes")
    return runs.change_running(db, run, progress=None, **{name: getattr(run, name) for name in ended})


def _wait_to_retry(db: sa.Connection, entry: Entry, run: Run) -> timedelta | None:
    # A person watches a run in the foreground, and `on_crash` has already spoken for one whose server died.
    if run.status != "failed" or run.trigger in ("manual", "approve") or run.crashes:
        return None
    wait = entry.job.retries.wait(run.retry + 1)
    # Through an outage, a frequent schedule would otherwise start a series of retries at every tick.
    if wait is not None and run.trigger == "schedule" and runs.count_waiting(db, run.job, "retry"):
        return None
    return wait


def _again(run: Run, at: datetime, retry: int) -> Run:
    return Run(
        job=run.job,
        type=run.type,
        trigger="retry",
        schedules=run.schedules,
        scheduled_for=at,
        deliver_at=at,
        parameters=run.parameters,
        options=run.options,
        parent=run.id,
        retry=retry,
    )


def _followers(db: sa.Connection, catalog: Catalog, run: Run, now: datetime) -> Iterator[Run]:
    for entry, after in catalog.followers.get(run.job, ()):
        if (run.status in COMPLETED or (run.status == "failed" and after.even_if_failed)) and entry.is_on(now):
            at = now + after.delay
            new = Run(
                job=entry.name, type=entry.job.type, trigger="after", scheduled_for=at, deliver_at=at, parent=run.id
            )
            if runs.count_waiting(db, entry.name, "after", due_by=now) >= BACKLOG:
                new = new.skipped(now, f"{BACKLOG} runs of {entry.name} are already waiting for it to be free")
            yield new
