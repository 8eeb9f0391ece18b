"""Passes many keys to a statement as one parameter, which has no limit on their number and is quick to bind."""

from collections.abc import Mapping

import sqlalchemy as sa

from differ.state.schema import to_json


def json_pairs(db: sa.Connection, pairs: Mapping[str, str | None]) -> sa.TableValuedAlias:
    """A table with the columns `key` and `value`."""
    text = sa.literal(to_json(pairs), sa.Text)
    rows = sa.func.json_each(text) if db.dialect.name == "sqlite" else sa.func.json_each_text(sa.cast(text, sa.JSON))
    return rows.table_valued("key", "value")
