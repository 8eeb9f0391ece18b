"""Hands columns of stored forms to PostgreSQL, as arrays."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from importer.databases.catalog import Column
from importer.databases.postgresql.dialect import DIALECT


def literal(column: Column, values: pl.Series) -> str:
    """An array of the column's type. Unlike a parameter, it tells the planner how many items there are."""
    if column.kind == "bytes":
        values = "\\x" + values
    if column.kind != "integer":
        values = '"' + values.str.replace_many(["\\", '"'], ["\\\\", '\\"']) + '"'
    items = DIALECT.text("{" + values.str.join(",").item() + "}")
    return f"{items}::text[]::{column.cast}[]" if column.opaque else f"{items}::{column.cast}[]"


def table(columns: Sequence[Column]) -> tuple[str, list[str]]:
    """A table made of one array parameter for each column, and an expression for each column's value in it."""
    arrays = ", ".join(f"${n + 1}::{'int8' if c.kind == 'integer' else 'text'}[]" for n, c in enumerate(columns))
    names = [f"c{n}" for n in range(len(columns))]
    values = [
        f"decode(given.{name}, 'hex')" if column.kind == "bytes" else f"given.{name}::{column.cast}"
        for name, column in zip(names, columns)
    ]
    return f"unnest({arrays}) WITH ORDINALITY given({', '.join(names)}, place)", values


def parameters(columns: Sequence[Column], rows: pl.DataFrame) -> list[list[Any]]:
    """The parameters of such a table."""
    return [
        (values.cast(pl.Int64) if column.kind == "integer" else values).to_list()
        for column, values in zip(columns, rows.get_columns())
    ]
