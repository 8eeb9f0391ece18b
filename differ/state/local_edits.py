"""The edits that write-backs have found in a target table, until the source shows them or they are undone."""

from collections.abc import Collection, Sequence
from datetime import datetime
from itertools import starmap

import orjson
import sqlalchemy as sa

from differ.state import problems
from differ.state.bulk import among
from differ.state.records import storable
from differ.state.schema import bulk_insert, metadata, to_json
from importer.problems import Update
from importer.report import FieldChange
from importer.writeback.edits import Edit, problems_of

local_edits = sa.Table(
    "local_edits",
    metadata,
    *(sa.Column(name, sa.Text, primary_key=True) for name in ("table_id", "key", "id")),
    sa.Column("details", sa.Text),
)


def _decoded(details: str) -> Edit:
    found = orjson.loads(details)
    return Edit(**found | {"cells": [*map(tuple, found["cells"])], "fields": [*starmap(FieldChange, found["fields"])]})


def load(db: sa.Connection, table_id: str, keys: Collection[str] | None = None, *, lock: bool = False) -> list[Edit]:
    query = sa.select(local_edits.c.details).where(local_edits.c.table_id == table_id)
    query = query if keys is None else query.where(among(db, local_edits.c.key, map(storable, keys)))
    query = query.order_by(local_edits.c.key, local_edits.c.id)
    return list(map(_decoded, db.scalars(query.with_for_update() if lock else query)))


def replace(
    db: sa.Connection, table_id: str, changes: Sequence[tuple[Edit | None, Edit | None]], now: datetime
) -> bool:
    """Put the second of each pair in the place of the first, and bring the table's list of problems up to date.

    False means that another run has changed one of the edits meanwhile, and nothing was stored.
    """
    keys = {edit.key for pair in changes for edit in pair if edit}
    before = {edit.id: edit for edit in load(db, table_id, keys, lock=True)}
    olds, news = ({edit.id: edit for edit in side if edit} for side in zip(*changes))
    if any(before.get(name) != olds.get(name) for name in olds | news):
        # This may be a second try, after the answer to the first was lost.
        return all(before.get(name) == news.get(name) for name in olds | news)
    ours = (local_edits.c.table_id == table_id, among(db, local_edits.c.key, map(storable, keys)))
    db.execute(local_edits.delete().where(*ours, among(db, local_edits.c.id, olds)))
    rows = [(table_id, storable(edit.key), name, to_json(vars(edit))) for name, edit in news.items()]
    bulk_insert(db, local_edits, ("table_id", "key", "id", "details"), rows)
    after = {name: edit for name, edit in before.items() if name not in olds} | news
    listed, current = ({each.id: each for each in problems_of(side.values())} for side in (before, after))
    # A review that has been ticked off returns only with another edit.
    opened = [
        each
        for name, each in current.items()
        if name not in listed or (each.digest, each.reason) != (listed[name].digest, listed[name].reason)
    ]
    problems.update(db, table_id, Update(opened, list(listed.keys() - current.keys())), now)
    return True
