"""Hands columns of stored forms to PostgreSQL as array literals.

The driver takes a microsecond over each item of a parameter, and a parameter does not tell the planner its length.
"""

from collections.abc import Sequence

import polars as pl

from importer.databases.catalog import Column
from importer.databases.frames import json_list
from importer.databases.postgresql.dialect import DIALECT
from importer.databases.selection import Expression

_FEW_VALUES = 10


def _quoted(item: str) -> str:
    return '"' + item.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _items(column: Column, values: pl.Series) -> str:
    """A JSON list of texts differs from an array only in its brackets, unless something in it has been escaped."""
    values = "\\x" + values if column.kind == "bytes" else values
    listed = json_list(values)[1:-1].decode()
    if "\\" in listed:
        listed = ",".join("NULL" if item is None else _quoted(item) for item in values.to_list())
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


def matching(exprs: Sequence[Expression], columns: Sequence[Column], rows: pl.DataFrame) -> str:
    """A condition: the expressions, which stand for these columns, hold one of the rows."""
    if rows.is_empty():
        return "false"
    if len(columns) == 1 and not columns[0].cast.endswith("[]"):  # There is no array of arrays.
        return f"{exprs[0].sql} = ANY({literal(columns[0], rows.to_series())})"
    if len(columns) == 2 and len(rows) > _FEW_VALUES and rows.to_series().n_unique() <= _FEW_VALUES:
        # Most keys begin with a term. A list for each lets the key's index be read in order, where a join would
        # not.
        each = (
            " AND ".join(map(matching, [exprs[:1], exprs[1:]], [columns[:1], columns[1:]], [some[:1, :1], some[:, 1:]]))
            for some in rows.partition_by(rows.columns[0])
        )
        return f"({' OR '.join(each)})"
    lists = list(map(uncast, columns, rows.get_columns()))
    names = [f"differ_{n}" for n in range(len(columns))]
    same = " AND ".join(f"{expr.sql} = {name}::{column.cast}" for expr, name, column in zip(exprs, names, columns))
    return f"EXISTS (SELECT FROM unnest({', '.join(lists)}) wanted({', '.join(names)}) WHERE {same})"
