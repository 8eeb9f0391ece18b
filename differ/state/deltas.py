"""The changes that each export with `changes_of` has yet to write.

The transaction that confirms a commit copies its changesets for each such export, and an export deletes the copies that
it read once its file is whole. So neither a failed run, nor a late confirmation, nor pruning can make it miss one.
"""

from collections.abc import Collection
from typing import NamedTuple

import orjson
import sqlalchemy as sa

from differ.state.bulk import among
from differ.state.changesets import changesets, unpack
from differ.state.schema import Serial, metadata, upsert
from importer.report import WRITES

delta_exports = sa.Table(
    "delta_exports",
    metadata,
    sa.Column("job", sa.Text, primary_key=True),
    sa.Column("table_id", sa.Text),
    # The scope of its last success, or NULL before the first.
    sa.Column("exported_scope", sa.Text),
)
unexported = sa.Table(
    "unexported",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    sa.Column("job", sa.Text),
    sa.Column("keys", sa.Text),
    sa.Column("data", sa.LargeBinary),
)

_COPY = unexported.insert().from_select(
    ["job", "keys", "data"],
    sa.select(delta_exports.c.job, changesets.c["keys"], changesets.c.data)
    .join_from(changesets, delta_exports, delta_exports.c.table_id == changesets.c.table_id)
    .where(changesets.c.run_id == sa.bindparam("run"), changesets.c.commit_id == sa.bindparam("commit"))
    .order_by(changesets.c.id),
)


class Waiting(NamedTuple):
    ids: list[int]
    actions: dict[str, str]
    """By key, what all the changes to a record come to: inserted, updated or removed."""
    everything: bool
    """Whether every record is due: on the first run, after a change of scope, and after a large first load."""


def follow(db: sa.Connection, job: str, table_id: str) -> None:
    """From now on, keep a table's changes for an export."""
    db.execute(delta_exports.delete().where(delta_exports.c.job == job, delta_exports.c.table_id != table_id))
    upsert(db, delta_exports, [{"job": job, "table_id": table_id}])


def unfollow(db: sa.Connection, job: str) -> None:
    db.execute(delta_exports.delete().where(delta_exports.c.job == job))


def add(db: sa.Connection, run_id: str | None, commit_id: str) -> None:
    """Keep a commit's changes for the exports that follow its table."""
    db.execute(_COPY, {"run": run_id, "commit": commit_id})


def waiting(db: sa.Connection, job: str, scope: str) -> Waiting:
    everything = db.scalar(sa.select(delta_exports.c.exported_scope).where(delta_exports.c.job == job)) != scope
    ids = list(db.scalars(sa.select(unexported.c.id).where(unexported.c.job == job).order_by(unexported.c.id)))
    actions: dict[str, str] = {}
    one = sa.select(unexported.c["keys"], unexported.c.data).where(unexported.c.id == sa.bindparam("id"))
    for each in ids:
        keys, data = db.execute(one, {"id": each}).one()
        plain = unpack(orjson.loads(keys), data)
        for key, action in zip(plain["keys"], plain["actions"]):
            if action == "loaded":
                everything = True
            elif action in WRITES and (actions.get(key), action) != ("inserted", "updated"):
                actions[key] = action
    return Waiting(ids, actions, everything)


def exported(db: sa.Connection, job: str, scope: str, ids: Collection[int]) -> None:
    db.execute(unexported.delete().where(unexported.c.job == job, among(db, unexported.c.id, ids)))
    db.execute(delta_exports.update().where(delta_exports.c.job == job).values(exported_scope=scope))
