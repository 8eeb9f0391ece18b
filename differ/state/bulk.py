"""Gets many rows or keys to the state database quickly, without keeping it from other work."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import TypeVar

import sqlalchemy as sa

from differ.state.schema import to_json

T = TypeVar("T")

_A_TRANSACTION = 10_000
"""Rows. On SQLite, other jobs' ticks wait while one transaction writes."""


def batches(items: Iterable[T]) -> Iterator[list[T]]:
    """The items in lists, each enough for one transaction."""
    remaining = iter(items)
    while batch := list(islice(remaining, _A_TRANSACTION)):
        yield batch


def json_pairs(db: sa.Connection, pairs: Mapping[str, str | None]) -> sa.TableValuedAlias:
    """A table with the columns `key` and `value`. It is one parameter, so it binds quickly at any size."""
    text = sa.literal(to_json(pairs), sa.Text)
    rows = sa.func.json_each(text) if db.dialect.name == "sqlite" else sa.func.json_each_text(sa.cast(text, sa.JSON))
    return rows.table_valued("key", "value")
