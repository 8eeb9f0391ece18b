"""Gets many rows or keys to the state database quickly, without keeping it from other work."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, TypeVar

import sqlalchemy as sa

from differ.state.schema import to_json

T = TypeVar("T")

_A_TRANSACTION = 10_000
"""Rows. On SQLite, other jobs' ticks wait while one transaction writes."""


def batches(items: Iterable[T], size: int = _A_TRANSACTION) -> Iterator[list[T]]:
    """The items in lists of up to `size`. The default suits one transaction."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def json_pairs(db: sa.Connection, pairs: Mapping[str, str | None]) -> sa.TableValuedAlias:
    """A table with the columns `key` and `value`. It is one parameter, so it binds quickly at any size."""
    text = sa.literal(to_json(pairs), sa.Text)
    rows = sa.func.json_each(text) if db.dialect.name == "sqlite" else sa.func.json_each_text(sa.cast(text, sa.JSON))
    return rows.table_valued("key", "value")


def among(db: sa.Connection, column: sa.ColumnElement[Any], values: Iterable[object]) -> sa.ColumnElement[bool]:
    """A condition: the column has one of these values, however many they are."""
    listed = sa.select(sa.cast(json_pairs(db, dict.fromkeys(map(str, values))).c.key, column.type))
    if db.dialect.name == "sqlite":
        return column.in_(listed)
    # With IN, PostgreSQL scans a freshly filled table whole, even for one value.
    return column == sa.any_(sa.func.array(listed.scalar_subquery()))
