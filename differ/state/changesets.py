"""What sync runs wrote and noticed: each changeset in its plain form, compressed, many records to a row.

A changeset is stored before the target commits, and counts only once its commit is confirmed.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import orjson
import sqlalchemy as sa
from isal import isal_zlib

from differ.state.schema import Json, Serial, holds_text, insert, metadata, to_json
from importer.entries import Plain, entries
from importer.report import Entry

_PAGE = 100

commits = sa.Table(
    "commits",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("table_id", sa.Text),
    sa.Column("run_id", sa.Text),
    sa.Column("receipt", sa.Text),
    sa.Column("counts", Json),
    sa.Column("confirmed", sa.Boolean),
    # Until it is confirmed: what it adds to the table's list of problems and to the guard's counts.
    sa.Column("effects", sa.LargeBinary),
)
changesets = sa.Table(
    "changesets",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    sa.Column("commit_id", sa.Text),
    sa.Column("run_id", sa.Text),
    # NULL for notices that a run repeated to the person who asked for it. Those stay out of each record's history.
    sa.Column("table_id", sa.Text),
    sa.Column("outcomes", Json),
    sa.Column("keys", sa.Text),
    sa.Column("data", sa.LargeBinary),
    # NULL if its job has only one import.
    sa.Column("import_name", sa.Text),
)
CONFIRMED = sa.exists().where(commits.c.id == changesets.c.commit_id, commits.c.confirmed)


class Encoded(NamedTuple):
    outcomes: Mapping[str, int]
    """How many entries it has of each action."""
    keys: str
    """As a JSON list, in which a key can be looked for."""
    data: bytes


def encode(plain: Plain, outcomes: Mapping[str, int]) -> Encoded:
    return Encoded(outcomes, to_json(plain["keys"]), isal_zlib.compress(orjson.dumps({**plain, "keys": None}), 1))


def unpack(keys: list[str], data: bytes) -> Plain:
    plain: Plain = orjson.loads(isal_zlib.decompress(data))
    plain["keys"] = keys
    return plain


def add(
    db: sa.Connection,
    commit_id: str,
    run_id: str,
    table_id: str,
    changeset: Encoded,
    *,
    is_news: bool,
    import_name: str | None = None,
) -> None:
    commit = {"id": commit_id, "table_id": table_id, "run_id": run_id, "confirmed": False}
    db.execute(insert(db, commits).on_conflict_do_nothing(), commit)
    row = {"commit_id": commit_id, "run_id": run_id, "table_id": table_id if is_news else None}
    db.execute(changesets.insert(), row | changeset._asdict() | {"import_name": import_name})


def of_run(db: sa.Connection, run_id: str) -> list[tuple[int, Mapping[str, int]]]:
    """The ID and the outcomes of each of a run's changesets, in order."""
    query = sa.select(changesets.c.id, changesets.c.outcomes).where(changesets.c.run_id == run_id, CONFIRMED)
    return [(row.id, row.outcomes) for row in db.execute(query.order_by(changesets.c.id))]


def import_name(db: sa.Connection, changeset_id: int) -> str | None:
    name: str | None = db.scalar(sa.select(changesets.c.import_name).where(changesets.c.id == changeset_id))
    return name


def written_by(db: sa.Connection, run_id: str, table_id: str) -> list[tuple[int, str | None]]:
    """The IDs of a run's changesets for a table, newest first, each with the name of its import."""
    query = sa.select(changesets.c.id, changesets.c.import_name).where(
        changesets.c.run_id == run_id, changesets.c.table_id == table_id, CONFIRMED
    )
    return [(row.id, row.import_name) for row in db.execute(query.order_by(changesets.c.id.desc()))]


def before(db: sa.Connection, table_id: str, changeset_id: int | None) -> list[tuple[int, str]]:
    """The IDs and the commits of some of a table's changesets, going back from one of them or from the newest."""
    query = sa.select(changesets.c.id, changesets.c.commit_id).where(changesets.c.table_id == table_id, CONFIRMED)
    query = query if changeset_id is None else query.where(changesets.c.id < changeset_id)
    return [(row.id, row.commit_id) for row in db.execute(query.order_by(changesets.c.id.desc()).limit(_PAGE))]


def plain(db: sa.Connection, changeset_id: int) -> Plain | None:
    row = db.execute(sa.select(changesets.c["keys"], changesets.c.data).where(changesets.c.id == changeset_id)).first()
    return unpack(orjson.loads(row[0]), row[1]) if row else None


def read(db: sa.Connection, changeset_id: int, only: str | None = None) -> list[Entry]:
    """A stored changeset's entries, or those of one key."""
    return entries(found, None if only is None else [only]) if (found := plain(db, changeset_id)) else []


def with_key(db: sa.Connection, table_id: str, key: str, limit: int) -> Iterator[tuple[str, list[Entry]]]:
    """The run and the entries of each of the last changesets that have a record, newest first."""
    wanted = (changesets.c.table_id == table_id, holds_text(db, changesets.c["keys"], to_json(key)), CONFIRMED)
    query = sa.select(changesets.c.id, changesets.c.run_id).where(*wanted).order_by(changesets.c.id.desc()).limit(limit)
    return ((run_id, read(db, changeset_id, key)) for changeset_id, run_id in db.execute(query).all())


def delete(db: sa.Connection, run_ids: Sequence[str]) -> None:
    """Remove runs' changesets. An unconfirmed commit stays, since its baselines and its events still wait for it."""
    db.execute(changesets.delete().where(changesets.c.run_id.in_(run_ids)))
    db.execute(commits.delete().where(commits.c.run_id.in_(run_ids), commits.c.confirmed))
