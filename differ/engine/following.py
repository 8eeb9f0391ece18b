"""What follows from a run's end: another try, or the jobs that run after it."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

import sqlalchemy as sa

from differ.config.job import After
from differ.engine.catalog import Catalog, Entry
from differ.engine.execution import Cause
from differ.state import history, jobs, runs
from differ.state.run import COMPLETED, UNFINISHED, Run
from differ.state.switches import WHOLE_JOB

BACKLOG = 10
"""The most runs that wait for one busy job because of `after`. More would only repeat their work."""


def retry(db: sa.Connection, entry: Entry, run: Run, cause: Cause | None, now: datetime) -> Run | None:
    """The automatic retry of a run, if it gets one. `cause` is why it was told to end, if it was."""
    if cause == "shutdown" and run.status == "stopped" and entry.job.on_crash == "rerun":
        return run.again(now)
    # A person watches a run in the foreground, and `on_crash` has already decided about one whose server died.
    if run.status != "failed" or cause == "stop" or run.trigger == "manual" or run.is_decision or run.crashes:
        return None
    if (wait := entry.job.retries.wait(run.retry + 1)) is None:
        return None
    # One series of retries is enough for the same work, and for a frequent schedule that fails at every tick.
    if any(run.trigger == "schedule" or each.work == run.work for each in runs.waiting(db, run.job, "retry")):
        return None
    return replace(run.again(now + wait), retry=run.retry + 1)


def drop_retries(db: sa.Connection, run: Run, now: datetime) -> None:
    """A person's run that has completed makes the automatic repeats of the same work needless."""
    if run.requested_by and run.status in COMPLETED:
        for waiting in runs.waiting_repeats(db, run):
            runs.end_queued(db, waiting.skipped(now, f"run {run.id} has done its work"))


def followers(db: sa.Connection, catalog: Catalog, run: Run, now: datetime) -> Iterator[Run]:
    """A run of each job whose `after` this run's end fulfils."""
    found = [each for each in catalog.followers.get(run.job, ()) if _counts(run, each[1]) and each[0].is_on(now)]
    if joins := [entry.name for entry, after in found if after.all]:
        # Without the lock, two jobs that end together on different servers would each see the other still running.
        jobs.lock_for_firing(db, joins)
    queued = set()
    for entry, after in sorted(found, key=lambda each: (bool(each[1].all), each[1].delay)):
        waiting = runs.waiting(db, entry.name, "after")
        if after.all and (waiting or entry.name in queued or not _all_finished(db, entry, after, run)):
            continue
        queued.add(entry.name)
        at = now + after.delay
        new = Run(job=entry.name, type=entry.job.type, trigger="after", scheduled_for=at, deliver_at=at, parent=run.id)
        if sum(each.scheduled_for <= now for each in waiting) >= BACKLOG:
            new = new.skipped(now, f"{BACKLOG} runs of {entry.name} are already waiting for it to be free")
        yield new


def _counts(run: Run, after: After) -> bool:
    return run.status in COMPLETED or (run.status == "failed" and after.even_if_failed)


def _all_finished(db: sa.Connection, entry: Entry, after: After, run: Run) -> bool:
    """Whether each job that `after` names has finished since the follower last started, or was first defined."""
    if last := history.last_whole(db, entry.name, (*history.ENDED, "processing", "stopping")):
        since = last.started_at
    else:
        since = entry.timings[WHOLE_JOB].since if entry.timings else None
    for name in after.all:
        ended, under_way = history.last_whole(db, name), history.last_whole(db, name, UNFINISHED, run.started_at)
        # If that job had a run due when this one began, wait for that run. An earlier finish does not count.
        if not ended or under_way or not _counts(ended, after):
            return False
        if since and (ended.finished_at or ended.scheduled_for) < since:
            return False
        if ended.status == "failed" and any(each.parent == ended.id for each in runs.waiting(db, name, "retry")):
            return False
    return True
