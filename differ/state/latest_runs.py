"""Just enough of each job's latest runs to say how it is doing, read by index for many jobs at once."""

from collections.abc import Collection, Mapping
from datetime import datetime
from functools import cache
from itertools import starmap
from typing import Any, NamedTuple

import sqlalchemy as sa

from differ.state.jobs import jobs
from differ.state.run import COMPLETED, UNFINISHED, Status
from differ.state.runs import runs


class Ending(NamedTuple):
    """A run that is over."""

    id: str
    job: str
    status: Status
    started_at: datetime
    finished_at: datetime
    counts: Mapping[str, int]
    message: str | None
    result: Any
    """Only read for a run that failed, since other runs' results may be large."""


class Latest(NamedTuple):
    """By job, among the runs that covered their whole job."""

    ended: dict[str, Ending]
    completed: dict[str, Ending]
    failed: dict[str, Ending]
    """The last failure, if it is recent or no run has completed since."""


_LAST = runs.alias("last")
_ENDINGS = sa.select(
    *(runs.c[name] for name in Ending._fields[:-1]), sa.case((runs.c.status == "failed", runs.c.result))
)


def _newest(db: sa.Connection, names: Collection[str] | None, *tests: sa.ColumnElement[bool]) -> dict[str, Ending]:
    """Each job's newest run to pass any of the tests. Each test costs one probe of an index for each job."""
    whole = (_LAST.c.started_at.is_not(None), _LAST.c.kind == "whole")
    newest = sa.select(_LAST.c.id).where(_LAST.c.job == jobs.c.name, *whole).order_by(_LAST.c.scheduled_for.desc())
    wanted = sa.true() if names is None else jobs.c.name.in_(names)
    probes = (
        sa.select(newest.where(test).limit(1).scalar_subquery()).select_from(jobs).where(wanted) for test in tests
    )
    found = db.execute(_ENDINGS.where(runs.c.id.in_(sa.union_all(*probes))).order_by(runs.c.finished_at)).all()
    return {run.job: run for run in starmap(Ending, found)}


@cache
def _recent(width: int, count: int) -> sa.Executable:
    """One statement for a page of jobs, whose names are the parameters `job0`, `job1` and so on."""
    newest = sa.select(runs.c.job, runs.c.status, runs.c.scheduled_for).where(runs.c.status != "scheduled")
    newest = newest.order_by(runs.c.scheduled_for.desc()).limit(count)
    each = (newest.where(runs.c.job == sa.bindparam(f"job{number}")).subquery() for number in range(width))
    return sa.union_all(*map(sa.select, each)).order_by("scheduled_for")


def latest(db: sa.Connection, recent: datetime, names: Collection[str] | None = None) -> Latest:
    """Each job's last run to end, its last to complete and its last to fail. Failures after `recent` are recent."""
    ended = _newest(db, names, _LAST.c.status.not_in((*UNFINISHED, "skipped")))
    completed = {name: run for name, run in ended.items() if run.status in COMPLETED}
    failure = _LAST.c.status == "failed"
    failed = _newest(db, names, failure & (_LAST.c.scheduled_for > recent))
    if others := ended.keys() - completed.keys():
        # By status, so as not to read past every failure of a long outage.
        completed |= _newest(db, others, *(_LAST.c.status == each for each in COMPLETED))
        failed |= _newest(db, others, failure)
    return Latest(ended, completed, failed)


def recent(db: sa.Connection, names: Collection[str], count: int) -> dict[str, list[Status]]:
    """The statuses of each job's last runs, oldest first."""
    found: dict[str, list[Status]] = {name: [] for name in names}
    parameters = {f"job{number}": name for number, name in enumerate(found)}
    for job, status, _ in db.execute(_recent(len(found), count), parameters).all() if found else ():
        found[job].append(status)
    return found


def eventful(db: sa.Connection, job: str, among: int, limit: int) -> list[Ending]:
    """Of a job's last `among` runs, the newest that completed and were not idle."""
    newest = sa.select(runs.c.id).where(runs.c.job == job).order_by(runs.c.scheduled_for.desc()).limit(among)
    query = _ENDINGS.where(runs.c.id.in_(newest), ~runs.c.idle)
    found = starmap(Ending, db.execute(query.order_by(runs.c.scheduled_for.desc()).limit(limit)).all())
    return [run for run in found if run.status in COMPLETED]
