"""The history of the records that a job rejects or holds run after run.

Each is stored once, with the span of runs in which it was open, so a week of one-second ticks adds nothing.
"""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from differ.state.bulk import among
from differ.state.schema import Instant, Json, Serial, bulk_insert, metadata, microseconds

open_problems = sa.Table(
    "standing",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    sa.Column("job", sa.Text),
    sa.Column("digest", sa.BigInteger),
    sa.Column("key", sa.Text),
    sa.Column("outcome", sa.Text),
    sa.Column("message", sa.Text),
    sa.Column("fields", Json),
    # In microseconds: a moment during the first run that met it, and one during the first that no longer did.
    sa.Column("since", sa.BigInteger),
    sa.Column("until", sa.BigInteger),
    sa.Column("import_name", sa.Text),
)
# Declared again here, since importing `runs` would make a cycle by way of `records`.
_runs = sa.table(
    "runs",
    *map(sa.column, ("id", "job", "status", "kind")),
    sa.column("scheduled_for", Instant),
    sa.column("started_at", Instant),
    sa.column("finished_at", Instant),
)
_OPEN = sa.select(open_problems.c.digest).where(
    open_problems.c.job == sa.bindparam("job"), open_problems.c.until.is_(None)
)


def digests(db: sa.Connection, job: str) -> set[int]:
    """The digests of the problems that were open after the job's last run."""
    return set(db.scalars(_OPEN, {"job": job}).all())


def begin(
    db: sa.Connection,
    job: str,
    now: datetime,
    rows: Iterable[tuple[int, Sequence[str | None]]],
    import_name: str | None = None,
) -> None:
    """Store records, each a digest and an encoded outcome, that are open from the running run on."""
    head = (job, import_name, microseconds(now))
    columns = ("job", "import_name", "since", "digest", "key", "outcome", "message", "fields")
    bulk_insert(db, open_problems, columns, [(*head, digest, *row) for digest, row in rows])


def end(db: sa.Connection, job: str, now: datetime, ended: Collection[int]) -> None:
    """Note that the running run no longer met some records, and forget those that no remaining run met."""
    ours = open_problems.c.job == job
    closing = open_problems.update().where(
        ours, open_problems.c.until.is_(None), among(db, open_problems.c.digest, ended)
    )
    db.execute(closing.values(until=microseconds(now)))
    oldest = db.scalar(sa.select(sa.func.min(_runs.c.scheduled_for)).where(_runs.c.job == job))
    db.execute(open_problems.delete().where(ours, open_problems.c.until <= microseconds(oldest or now)))


def carried(db: sa.Connection, run_id: str) -> sa.Select[*tuple[Any, ...]] | None:
    """A query for the problems that an earlier run stored and this one met again. None if it can have none."""
    run = db.execute(_runs.select().where(_runs.c.id == run_id, _runs.c.status == "completed_with_errors")).first()
    if run is None or run.kind != "whole":
        return None
    columns = (open_problems.c[name] for name in ("id", "import_name", "key", "outcome", "fields", "message"))
    still = sa.or_(open_problems.c.until.is_(None), open_problems.c.until > microseconds(run.finished_at))
    return sa.select(*columns).where(
        open_problems.c.job == run.job, open_problems.c.since < microseconds(run.started_at), still
    )
