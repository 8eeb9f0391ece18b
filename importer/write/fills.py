"""Adds the columns of `on_insert` and `on_write` to a statement."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from importer.databases.catalog import Column, Table
from importer.databases.columns import Values
from importer.databases.scanner import Batch
from importer.databases.transaction import Computed, Returning, TargetTransaction
from importer.schema.fills import Filled

_SUBQUERY = re.compile(r"\bselect\b", re.IGNORECASE)


class Assignments(NamedTuple):
    """What a statement writes."""

    columns: Sequence[Column]
    rows: pl.DataFrame
    """A row for each one to write: its identity if it is an update, and then the columns' values."""
    computed: Computed = ()

    def with_fills(self, fills: Sequence[Filled], frame: pl.DataFrame) -> Self:
        """Add the fills' columns.

        `frame` has the same rows with the query's values, which a row marked as gone lacks.
        """
        fills = [
            each
            for each in fills
            if each.column not in self.columns and (not each.source or each.place in frame.columns)
        ]
        if not fills:
            return self
        given = [each for each in fills if not each.sql]
        values = {each.place: frame[each.place] if each.source else pl.lit(each.constant, pl.String) for each in given}
        return type(self)(
            [*self.columns, *(each.column for each in given)],
            self.rows.with_columns(**values),
            [(each.column, each.sql) for each in fills if each.sql],
        )


async def insert(transaction: TargetTransaction, table: Table, values: Assignments, returning: Returning) -> Batch:
    """Insert rows.

    A subquery is evaluated once for a statement, so an ID such as `max(id) + 1` needs a statement for each row.
    """
    columns, rows, computed = values
    if not any(_SUBQUERY.search(sql) and frozenset([column.name]) in table.unique for column, sql in computed):
        return await transaction.insert(table, columns, rows, returning, computed)
    each = [await transaction.insert(table, columns, row, returning, computed) for row in rows.iter_slices(1)]
    returned: list[Values] = [
        pl.concat(parts) if isinstance(parts[0], pl.Series) else [*chain(*parts)]
        for parts in zip(*(one.columns for one in each))
    ]
    return Batch(
        np.concatenate([one.key_hashes for one in each]), np.concatenate([one.hashes for one in each]), returned
    )
