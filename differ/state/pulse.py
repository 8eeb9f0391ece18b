"""Just enough of each job's latest runs to say how it is doing, read by index for many jobs at once."""

from collections.abc import Collection, Mapping
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

import sqlalchemy as sa

from differ.state.history import ENDED
from differ.state.holds import holds
from differ.state.jobs import jobs
from differ.state.run import COMPLETED, Status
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


def _endings() -> sa.Select[tuple[object, ...]]:
    last = runs.alias("last")
    options = sa.type_coerce(last.c.options, sa.Text)
    # A run over chosen records says nothing about the others.
    whole = (last.c.started_at.is_not(None), options.not_like('%"keys":%'), options.not_like('%"approve":%'))
    newest = sa.select(last.c.id).where(last.c.job == jobs.c.name, *whole).order_by(last.c.scheduled_for.desc())
    wanted = jobs.c.name == sa.func.coalesce(sa.bindparam("job", type_=sa.Text), jobs.c.name)
    probes = [
        sa.select(newest.where(last.c.status == each).limit(1).scalar_subquery()).select_from(jobs).where(wanted)
        for each in ENDED
    ]
    # Of each job's candidates, two count: the newest that completed, and the newest that did not.
    kind = (runs.c.job, runs.c.status.in_(COMPLETED))
    rank = sa.func.row_number().over(partition_by=kind, order_by=runs.c.finished_at.desc()).label("rank")
    columns = [runs.c[name] for name in Ending._fields]
    ranked = sa.select(*columns, rank).where(runs.c.id.in_(sa.union_all(*probes))).subquery()
    return sa.select(*list(ranked.c)[:-1]).where(ranked.c.rank == 1).order_by(ranked.c.finished_at)


_ENDINGS = _endings()


@cache
def _recent(width: int, count: int) -> sa.CompoundSelect[Any]:
    """One statement for a page of jobs, whose names are the parameters `job0`, `job1` and so on."""
    newest = sa.select(runs.c.job, runs.c.status, runs.c.scheduled_for).where(runs.c.status != "scheduled")
    newest = newest.order_by(runs.c.scheduled_for.desc()).limit(count)
    each = (newest.where(runs.c.job == sa.bindparam(f"job{number}")).subquery() for number in range(width))
    return sa.union_all(*map(sa.select, each)).order_by("scheduled_for")


def latest(db: sa.Connection, job: str | None = None) -> tuple[dict[str, Ending], dict[str, Ending]]:
    """Among the runs that covered their whole job: each job's last to end, and its last to complete."""
    found = [Ending(*row) for row in db.execute(_ENDINGS, {"job": job}).all()]
    return {run.job: run for run in found}, {run.job: run for run in found if run.status in COMPLETED}


def recent(db: sa.Connection, names: Collection[str], count: int) -> dict[str, list[Status]]:
    """The statuses of each job's last runs, oldest first."""
    found: dict[str, list[Status]] = {name: [] for name in names}
    parameters = {f"job{number}": name for number, name in enumerate(found)}
    for job, status, _ in db.execute(_recent(len(found), count), parameters).all() if found else ():
        found[job].append(status)
    return found


def eventful(db: sa.Connection, job: str, among: int, limit: int) -> list[Ending]:
    """Among so many of a job's last runs, the newest that completed and were not idle."""
    newest = sa.select(runs.c.id).where(runs.c.job == job).order_by(runs.c.scheduled_for.desc()).limit(among)
    query = sa.select(*(runs.c[name] for name in Ending._fields)).where(runs.c.id.in_(newest), ~runs.c.idle)
    found = (Ending(*row) for row in db.execute(query.order_by(runs.c.scheduled_for.desc()).limit(limit)))
    return [run for run in found if run.status in COMPLETED]


def count_holds(db: sa.Connection, subject: str, terms: Collection[str] | None) -> int:
    """The holds that stand on a target table, in some terms or in all."""
    query = sa.select(sa.func.count()).where(holds.c.subject == subject)
    return db.execute(query.where(holds.c.term.in_(terms)) if terms else query).scalar_one()
