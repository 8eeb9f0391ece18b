"""The table of runs."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import sqlalchemy as sa

from differ.state.records import records
from differ.state.run import Run
from differ.state.schema import Instant, Json, insert, metadata

runs = sa.Table(
    "runs",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("job", sa.Text),
    sa.Column("type", sa.Text),
    sa.Column("status", sa.Text),
    sa.Column("trigger", sa.Text),
    sa.Column("schedules", Json),
    sa.Column("requested_by", sa.Text),
    sa.Column("server", sa.Text),
    sa.Column("scheduled_for", Instant),
    sa.Column("started_at", Instant),
    sa.Column("finished_at", Instant),
    sa.Column("parameters", Json),
    sa.Column("options", Json),
    sa.Column("counts", Json),
    sa.Column("message", sa.Text),
    sa.Column("result", Json),
    sa.Column("progress", Json),
    sa.Column("idle", sa.Boolean),
    sa.Column("parent", sa.Text),
    sa.Column("retry", sa.Integer),
    sa.Column("crashes", sa.Integer),
    sa.Column("deliver_at", Instant),
)

_NAMES = [field.name for field in fields(Run)]


def fetch(db: sa.Connection, statement: sa.Executable, parameters: dict[str, Any] | None = None) -> list[Run]:
    """The runs that a statement returns whole."""
    return [Run(**row) for row in db.execute(statement, parameters).mappings()]


def get(db: sa.Connection, run_id: str) -> Run | None:
    return next(iter(fetch(db, runs.select().where(runs.c.id == run_id))), None)


def add(db: sa.Connection, new: Sequence[Run]) -> list[Run]:
    """Store runs, and return those that no unique index refused."""
    if not new:
        return []
    statement = insert(db, runs).on_conflict_do_nothing().returning(runs.c.id)
    stored = set(db.scalars(statement, [{name: getattr(run, name) for name in _NAMES} for run in new]))
    return [run for run in new if run.id in stored]


def delete(db: sa.Connection, run_ids: Sequence[str]) -> None:
    """Remove up to a few thousand runs, with their records."""
    db.execute(records.delete().where(records.c.run_id.in_(run_ids)))
    db.execute(runs.delete().where(runs.c.id.in_(run_ids)))
