"""The jobs that were made in the dashboard, and what it has added to the jobs of files."""

from typing import Any, Literal

import sqlalchemy as sa

from differ.state.schema import Json, insert, metadata, upsert

Kind = Literal["job", "additions"]

stored_jobs = sa.Table(
    "stored_jobs",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("kind", sa.Text, primary_key=True),
    sa.Column("definition", Json),
)


def load(db: sa.Connection, kind: Kind) -> dict[str, dict[str, Any]]:
    query = sa.select(stored_jobs.c.name, stored_jobs.c.definition).where(stored_jobs.c.kind == kind)
    return dict(db.execute(query.order_by(stored_jobs.c.name)).all())


def add(db: sa.Connection, name: str, kind: Kind, definition: dict[str, Any]) -> bool:
    """False if the name is taken."""
    statement = insert(db, stored_jobs).values(name=name, kind=kind, definition=definition).on_conflict_do_nothing()
    return db.execute(statement.returning(stored_jobs.c.name)).first() is not None


def put(db: sa.Connection, name: str, kind: Kind, definition: dict[str, Any]) -> None:
    upsert(db, stored_jobs, [{"name": name, "kind": kind, "definition": definition}])


def remove(db: sa.Connection, name: str, kind: Kind) -> bool:
    statement = stored_jobs.delete().where(stored_jobs.c.name == name, stored_jobs.c.kind == kind)
    return db.execute(statement).rowcount == 1
