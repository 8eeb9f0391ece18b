"""Queueing runs for the service, and moving, repeating and stopping them."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta, tzinfo
from typing import Any

import sqlalchemy as sa

from differ.engine.runtime import Runtime
from differ.jobs.contract import JobError
from differ.jobs.sync.job import SyncJob
from differ.jobs.writeback.job import WritebackJob
from differ.notify import hooks
from differ.operations import history, jobs
from differ.operations.errors import ConflictError, StartedError, UsageError
from differ.scheduling.cancelling import cancel
from differ.scheduling.english import spell_time
from differ.state import audit, runs
from differ.state.history import Filter, search
from differ.state.run import RUNNING, UNFINISHED, Options, Run, Trigger

_SLACK = timedelta(minutes=1)
"""A time that was typed to the minute may be this far in the past and still mean now."""


async def requested(
    runtime: Runtime, job: str, by: str, parameters: Mapping[str, Any] | None, options: Options | None
) -> Run:
    """A run that a person asks for now, checked but not stored."""
    entry, now = await jobs.find(runtime, job), runtime.clock.now()
    run = Run(
        job=job,
        type=entry.job.type,
        trigger="submit",
        requested_by=by,
        scheduled_for=now,
        deliver_at=now,
        parameters=parameters or {},
        options=options or {},
    )
    try:
        entry.job.check_parameters(run.parameters)
        if isinstance(entry.job, SyncJob):
            entry.job.for_terms(run.options.get("terms"))
        elif "terms" in run.options:
            raise UsageError(f"{job} is a {entry.job.type} job; only batch and realtime jobs can be narrowed to terms")
        if isinstance(entry.job, SyncJob | WritebackJob):
            entry.job.check_keys(run.options.get("keys", ()))
        elif not run.is_whole:
            raise UsageError(
                f"{job} is a {entry.job.type} job; only batch, realtime and writeback jobs have records and holds"
            )
    except JobError as error:
        raise UsageError(f"{job}: {error}") from None
    return run


def _not_past(at: datetime | None, now: datetime, zone: tzinfo) -> datetime:
    if at and at < now - _SLACK:
        raise UsageError(f"{spell_time(at, zone)} has passed; give a time to come")
    return max(at or now, now)


async def submit(
    runtime: Runtime,
    job: str,
    *,
    by: str,
    at: datetime | None = None,
    parameters: Mapping[str, Any] | None = None,
    options: Options | None = None,
    trigger: Trigger = "submit",
) -> Run:
    """Queue a run, for now or for later."""
    return await _store(runtime, replace(await requested(runtime, job, by, parameters, options), trigger=trigger), at)


async def _store(runtime: Runtime, run: Run, at: datetime | None) -> Run:
    now, at = run.scheduled_for, _not_past(at, run.scheduled_for, runtime.settings.timezone)
    run = replace(run, scheduled_for=at, deliver_at=at)

    def store(db: sa.Connection) -> None:
        runs.add(db, [run])
        audit.add(db, now, run.requested_by or "", run.trigger, run.job, f"run {run.id}")

    await runtime.state.write(store)
    return run


async def _recover_lost_run(runtime: Runtime, job: str) -> None:
    # Imported here, since it loads all that runs a job, which queueing does not need.
    from differ.engine.foreground import recover_lost_run

    await runtime.catalog()
    await recover_lost_run(runtime, job)


async def retry(runtime: Runtime, run_id: str, *, by: str, at: datetime | None = None) -> Run:
    """Queue a new run with the options of a finished one. It takes up whatever work that one left undone."""
    if (old := await history.find(runtime, run_id)).status in RUNNING:
        await _recover_lost_run(runtime, old.job)
        old = await history.find(runtime, old.id)
    if old.status in UNFINISHED:
        raise ConflictError(f"run {old.id} is {old.status}; only a finished run can be tried again")
    run = await requested(runtime, old.job, by, old.parameters, old.options)
    # The steps of a job that has since been given another type mean nothing to it.
    again = old.again(run.scheduled_for) if old.type == run.type else replace(run, trigger="retry", parent=old.id)
    return await _store(runtime, replace(again, requested_by=by, retry=0), at)


async def reschedule(runtime: Runtime, run_id: str, at: datetime, *, by: str) -> Run:
    """Move a queued run."""
    run, now = await history.find(runtime, run_id), runtime.clock.now()
    zone = runtime.settings.timezone
    at = _not_past(at, now, zone)

    def move(db: sa.Connection) -> None:
        if run.trigger == "schedule" and run.status == "scheduled":
            raise ConflictError(f"run {run.id} belongs to an instant of a schedule; stop it and submit another")
        if not runs.change_queued(db, run.id, scheduled_for=at, deliver_at=at):
            raise ConflictError(f"run {run.id} is no longer queued, so it cannot be moved")
        audit.add(db, now, by, "reschedule", run.job, f"run {run.id} to {spell_time(at, zone)}")

    await runtime.state.write(move)
    return await history.find(runtime, run.id)


async def stop(
    runtime: Runtime, job: str, run_id: str | None = None, *, by: str, wait: float = 0, only_queued: bool = False
) -> Run:
    """Stop a job's running run, or cancel a queued one. Wait up to `wait` seconds for it to have ended.

    With `only_queued`, a run that has started raises StartedError and goes on.
    """
    await jobs.require_known(runtime, job)
    if run_id and (named := await history.find(runtime, run_id)).job != job:
        raise UsageError(f"run {run_id} belongs to {named.job}, not to {job}")
    run = await runtime.state.write(_stop, runtime, job, run_id and named.id, by, only_queued)
    await _recover_lost_run(runtime, job)
    for _ in range(int(wait / 0.05)):
        if (await history.find(runtime, run.id)).status not in RUNNING:
            break
        await runtime.clock.sleep(0.05)
    return await history.find(runtime, run.id)


def _stop(db: sa.Connection, runtime: Runtime, job: str, run_id: str | None, by: str, only_queued: bool) -> Run:
    now = runtime.clock.now()
    # A run may start or end between the look and the change, which then has no effect.
    while True:
        run = _to_stop(db, job, run_id, now)
        if run.status == "scheduled":
            if done := cancel(db, run, f"cancelled by {by} before it started", now, runtime.settings.timezone):
                hooks.retry_given_up(db, runtime.last_catalog.site, run)
        elif only_queued:
            raise StartedError(f"this run of {job} has started in the meantime, so it was not cancelled")
        else:
            done = runs.change_running(db, run, status="stopping", message=f"stopped by {by}")
        if done:
            audit.add(db, now, by, "stop", job, f"run {run.id}")
            return run


def _to_stop(db: sa.Connection, job: str, run_id: str | None, now: datetime) -> Run:
    if (run_id := run_id or runs.running_id(db, job)) and (run := runs.get(db, run_id)):
        if run.status not in UNFINISHED:
            raise ConflictError(f"run {run.id} has ended already: {run.status}")
        return run
    queued = search(db, Filter(job=job, statuses=UNFINISHED), limit=1000)[::-1]
    if queued and queued[0].scheduled_for <= now:
        return queued[0]
    hint = f"; to cancel a queued run, name it: {', '.join(run.id for run in queued[:5])}" if queued else ""
    raise ConflictError(f"{job} is not running{hint}")
