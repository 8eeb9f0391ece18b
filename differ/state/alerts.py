"""The troubles that people have been told of, and that have not yet ended."""

from collections.abc import Collection
from datetime import datetime
from typing import Literal

import sqlalchemy as sa

from differ.state.jobs import jobs
from differ.state.runs import runs
from differ.state.schema import Instant, insert, metadata

Trouble = Literal["failure", "errors", "held", "overdue", "events"]

alerts = sa.Table(
    "alerts",
    metadata,
    sa.Column("job", sa.Text, primary_key=True),
    sa.Column("trouble", sa.Text, primary_key=True),
    sa.Column("since", Instant),
)

_OF_JOB = sa.select(alerts.c.trouble, alerts.c.since).where(alerts.c.job == sa.bindparam("job"))
_FIRED = sa.select(jobs.c.fired).where(jobs.c.name == sa.bindparam("job"))
_LAST_ACTIVE = (
    sa.select(runs.c.scheduled_for, runs.c.started_at, runs.c.finished_at)
    .where(runs.c.job == sa.bindparam("job"), runs.c.started_at.is_not(None), runs.c.status != "skipped")
    .order_by(runs.c.scheduled_for.desc())
    .limit(1)
)


def of_job(db: sa.Connection, job: str) -> dict[Trouble, datetime]:
    """A job's troubles, each with when it began."""
    return dict(db.execute(_OF_JOB, {"job": job}).all())


def jobs_with(db: sa.Connection, trouble: Trouble) -> set[str]:
    return set(db.scalars(sa.select(alerts.c.job).where(alerts.c.trouble == trouble)))


def begin(db: sa.Connection, job: str, trouble: Trouble, at: datetime) -> bool:
    """Note a trouble, and say whether it is new. If several servers note it at once, it is new to only one."""
    statement = insert(db, alerts).values(job=job, trouble=trouble, since=at).on_conflict_do_nothing()
    return db.scalar(statement.returning(alerts.c.job)) is not None


def end(db: sa.Connection, job: str, troubles: Collection[Trouble]) -> list[datetime]:
    """Remove troubles, and say when each that was there had begun."""
    if not troubles:
        return []
    statement = alerts.delete().where(alerts.c.job == job, alerts.c.trouble.in_(troubles))
    return list(db.scalars(statement.returning(alerts.c.since)))


def last_active(db: sa.Connection, job: str) -> datetime | None:
    """When a job's latest run ended or, if it is still going, began. Once all are pruned, when it last fired."""
    row = db.execute(_LAST_ACTIVE, {"job": job}).first()
    moments: list[datetime | None] = list(row) if row else [db.scalar(_FIRED, {"job": job})]
    return max(filter(None, moments), default=None)
