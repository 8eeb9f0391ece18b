"""Hands columns of stored forms to PostgreSQL as array literals.

The driver takes a microsecond over each item of a parameter, and a parameter does not tell the planner its length.
"""

from collections.abc import Sequence

import orjson
import polars as pl

from importer.databases.catalog import Column
from importer.databases.postgresql.dialect import DIALECT

_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"'})


def _items(column: Column, values: pl.Series) -> str:
    """A JSON list of texts differs from an array only in its brackets, unless something in it has been escaped."""
    items = values.to_list()
    if column.kind == "bytes":
        items = [item if item is None else "\\x" + item for item in items]
    listed = orjson.dumps(items)[1:-1].decode()
    if "\\" in listed:
        listed = ",".join("NULL" if item is None else '"' + item.translate(_ESCAPES) + '"' for item in items)
    return DIALECT.text("{" + listed + "}")


def literal(column: Column, values: pl.Series) -> str:
    """An array of the column's type."""
    return f"{_items(column, values)}{'::text[]' if column.opaque else ''}::{column.cast}[]"


def uncast(column: Column, values: pl.Series) -> str:
    """An array whose items are each to be cast alone, since an opaque type may be an array or a row itself."""
    return f"{_items(column, values)}::{'text' if column.opaque else column.cast}[]"


def table(columns: Sequence[Column], rows: pl.DataFrame, *, as_few: bool = False) -> tuple[str, list[str]]:
    """A table `given` of these rows, each with its `place` from 1, and an expression for each column's value in it.

    With `as_few` the planner cannot count the rows, and so looks each one up by an index.
    """
    arrays = list(map(uncast, columns, rows.get_columns()))
    arrays.append(f"ARRAY(SELECT generate_series(1, {len(rows)}))")
    names = [*(f"c{n}" for n in range(len(columns))), "place"]
    # In a select list, the arrays are not first copied to a temporary table.
    lists = (f"unnest({f'(SELECT {array})' if as_few else array}) AS {name}" for array, name in zip(arrays, names))
    values = [f"given.c{n}::{column.cast}" for n, column in enumerate(columns)]
    return f"(SELECT {', '.join(lists)}) given", values
