"""Searches over runs, each on an index however many runs there are."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from differ.state.bulk import among
from differ.state.run import COMPLETED, STATUSES, Run, Status
from differ.state.runs import fetch, runs

ENDED: tuple[Status, ...] = (*COMPLETED, "failed", "stopped")
"""The statuses of runs that did some work and are over."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Filter:
    """Which runs to find. What is left out matches all."""

    job: str | None = None
    name: str | None = None
    """Part of a job's name, in any case."""
    type: str | None = None
    statuses: Collection[Status] = ()
    trigger: str | None = None
    requested_by: str | None = None
    """Part of the requester's name, in any case."""
    since: datetime | None = None
    before: datetime | None = None

    def admits(self, run: Run) -> bool:
        """The same test for a run that is not stored yet."""
        return (
            self.job in (None, run.job)
            and self.type in (None, run.type)
            and self.trigger in (None, run.trigger)
            and (self.name or "").lower() in run.job.lower()
            and (self.requested_by or "").lower() in (run.requested_by or "").lower()
            and (not self.statuses or run.status in self.statuses)
            and (self.since is None or run.scheduled_for >= self.since)
            and (self.before is None or run.scheduled_for < self.before)
        )


def _job_names() -> sa.CTE:
    """Every job that has runs, by hopping along the index from one name to the next."""
    each = runs.alias("each")
    names = sa.select(sa.func.min(each.c.job).label("name")).cte("names", recursive=True)
    following = sa.select(sa.func.min(each.c.job)).where(each.c.job > names.c.name).scalar_subquery()
    return names.union_all(sa.select(following).where(names.c.name.is_not(None)))


def job_names(db: sa.Connection) -> list[str]:
    return [name for name in db.scalars(sa.select(_job_names().c.name)) if name is not None]


def _conditions(db: sa.Connection, wanted: Filter) -> list[sa.ColumnElement[bool]]:
    """All but the statuses."""
    equal = {"job": wanted.job, "type": wanted.type, "trigger": wanted.trigger}
    found = [runs.c[column] == value for column, value in equal.items() if value is not None]
    if wanted.name:
        names = [name for name in job_names(db) if wanted.name.lower() in name.lower()]
        # A database picks the job's index only for names that it can see, but hundreds of them are slow to bind.
        listed = runs.c.job.in_(names) if names else sa.false()
        found.append(among(db, runs.c.job, names) if len(names) > 300 else listed)
    if wanted.requested_by:
        found += [runs.c.requested_by.is_not(None), runs.c.requested_by.icontains(wanted.requested_by, autoescape=True)]
    if wanted.since:
        found.append(runs.c.scheduled_for >= wanted.since)
    if wanted.before:
        found.append(runs.c.scheduled_for < wanted.before)
    return found


def search(db: sa.Connection, wanted: Filter, *, limit: int = 50, offset: int = 0) -> list[Run]:
    """Newest first, by the time for which they were scheduled."""
    conditions, newest = _conditions(db, wanted), (runs.c.scheduled_for.desc(), runs.c.id.desc())
    # Every index that a filter needs has the status before the time, so each status is read by itself.
    each = [
        sa.select(runs.c.id, runs.c.scheduled_for).where(runs.c.status == status, *conditions).order_by(*newest)
        for status in set(wanted.statuses or STATUSES)
    ]
    found = sa.union_all(*(sa.select(query.limit(offset + limit).subquery()) for query in each)).subquery()
    page = sa.select(found.c.id).order_by(found.c.scheduled_for.desc(), found.c.id.desc()).limit(limit).offset(offset)
    return fetch(db, runs.select().where(runs.c.id.in_(page)).order_by(*newest))


def count_by_status(db: sa.Connection, wanted: Filter, *, up_to: int = 10_000) -> dict[Status, int]:
    """How many runs of each status match the rest of the filter. Counting stops at `up_to`."""
    conditions = _conditions(db, wanted)
    some = [sa.select(sa.literal(1)).where(runs.c.status == each, *conditions).limit(up_to) for each in STATUSES]
    counts = [sa.select(sa.func.count()).select_from(each.subquery()).scalar_subquery() for each in some]
    return dict(zip(STATUSES, db.execute(sa.select(*counts)).one()))


def last_of_each_job(
    db: sa.Connection, statuses: Collection[Status] = ENDED, *, names: Collection[str] | None = None
) -> dict[str, Run]:
    """The newest run with one of the statuses, of each job or of the named ones. A cancelled run does not count."""
    every, last = _job_names(), runs.alias("last")
    if names is not None and len(names) == 1:
        jobs = sa.select(sa.literal(min(names), sa.Text).label("name")).cte("named")
    else:
        jobs = every if names is None else sa.select(every.c.name).where(every.c.name.in_(names)).cte("named")
    newest = sa.select(last.c.id).where(last.c.job == jobs.c.name).order_by(last.c.scheduled_for.desc()).limit(1)
    newest = newest.where((last.c.status != "stopped") | last.c.started_at.is_not(None))
    # One probe for each status, since a single one would read past every run of the others.
    probes = [sa.select(newest.where(last.c.status == each).scalar_subquery()).select_from(jobs) for each in statuses]
    rank = sa.func.row_number().over(partition_by=runs.c.job, order_by=runs.c.scheduled_for.desc())
    ranked = sa.select(runs.c.id, rank.label("rank")).where(runs.c.id.in_(sa.union_all(*probes))).subquery()
    found = fetch(db, runs.select().where(runs.c.id.in_(sa.select(ranked.c.id).where(ranked.c.rank == 1))))
    return {run.job: run for run in found}


def last_whole(
    db: sa.Connection, job: str, statuses: Collection[Status] = ENDED, due_by: datetime | None = None
) -> Run | None:
    """Of a job's runs that covered all its work, the newest with one of the statuses."""
    whole = runs.select().where(runs.c.job == job, runs.c.kind == "whole").order_by(runs.c.scheduled_for.desc())
    whole = whole.where(runs.c.scheduled_for <= due_by) if due_by else whole
    found = [run for status in statuses for run in fetch(db, whole.where(runs.c.status == status).limit(1))]
    return max(found, key=lambda run: run.started_at or run.scheduled_for, default=None)


def retries_of(db: sa.Connection, run: Run, limit: int) -> list[Run]:
    """The runs that took up a run's work after it, oldest first."""
    later = (runs.c.job == run.job, runs.c.scheduled_for >= run.scheduled_for, runs.c.trigger == "retry")
    same = (runs.c.parent == run.id) | ((runs.c.resumes == run.work) & (runs.c.id > run.id))
    return fetch(db, runs.select().where(*later, same).order_by(runs.c.scheduled_for).limit(limit))
