"""The changes that wait for approval. They belong to a target table, so all its jobs share them."""

import secrets
from collections.abc import Collection, Sequence
from datetime import datetime
from itertools import starmap

import sqlalchemy as sa

from differ.state import records
from differ.state.bulk import among
from differ.state.run import Run
from differ.state.schema import Instant, Json, insert, metadata, upsert
from importer.memory import Hold
from importer.report import FieldChange

holds = sa.Table(
    "holds",
    metadata,
    sa.Column("subject", sa.Text, primary_key=True),
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("term", sa.Text),
    sa.Column("campus", sa.Text),
    sa.Column("reason", sa.Text),
    sa.Column("fields", Json),
    sa.Column("digest", sa.Text),
    sa.Column("since", Instant),
)
versions = sa.Table(
    "hold_versions", metadata, sa.Column("subject", sa.Text, primary_key=True), sa.Column("version", sa.Text)
)
_VERSION = sa.select(versions.c.version).where(versions.c.subject == sa.bindparam("subject"))


def version(db: sa.Connection, table_id: str) -> str | None:
    """A value that changes whenever the table's holds do, which saves reading them on every tick."""
    found: str | None = db.scalar(_VERSION, {"subject": table_id})
    return found


def _fetch(db: sa.Connection, *conditions: sa.ColumnElement[bool]) -> dict[str, Hold]:
    query = sa.select(*(holds.c[name] for name in Hold._fields)).where(*conditions)
    return {
        key: Hold(key, term, campus, reason, list(starmap(FieldChange, fields)), digest)
        for key, term, campus, reason, fields, digest in db.execute(query)
    }


def of_table(db: sa.Connection, table_id: str) -> dict[str, Hold]:
    return _fetch(db, holds.c.subject == table_id)


def of_run(db: sa.Connection, table_id: str, run: Run) -> list[Hold]:
    """What a run held, but for the holds that have ended or changed since."""
    keys = [record.key for record in records.stream(db, run.id, ["held"])]
    current = _fetch(db, holds.c.subject == table_id, holds.c.since <= run.finished_at)
    return [current[key] for key in keys if key in current]


def update(db: sa.Connection, table_id: str, held: Sequence[Hold], ended: Collection[str], now: datetime) -> None:
    """Add or replace some holds, and end others. A hold keeps its age as long as it holds the same change."""
    upsert(db, versions, [{"subject": table_id, "version": secrets.token_hex(8)}])
    if held:
        statement = insert(db, holds)
        new = statement.excluded
        changes = {name: new[name] for name in Hold._fields[1:]}
        since = sa.case((holds.c.digest == new.digest, holds.c.since), else_=new.since)
        db.execute(
            statement.on_conflict_do_update(index_elements=list(holds.primary_key), set_={**changes, "since": since}),
            [{**hold._asdict(), "subject": table_id, "since": now} for hold in held],
        )
    if ended:
        db.execute(holds.delete().where(holds.c.subject == table_id, among(db, holds.c.key, ended)))
