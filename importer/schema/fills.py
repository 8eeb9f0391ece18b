"""Binds `on_insert` and `on_write`: the columns that are written and never compared."""

from collections.abc import Mapping
from dataclasses import dataclass

from importer.databases.catalog import Column, Table
from importer.databases.conversion import Bad, convert
from importer.databases.stored import form_of
from importer.definition import Fill
from importer.errors import DefinitionError
from importer.schema.columns import column_of


@dataclass(frozen=True)
class Filled:
    """A column, and what fills it: an expression, a column of the query, or else a constant."""

    column: Column
    place: str
    """Where the import says so, such as `meetings.on_insert.id`. Frames have the query's values under this name."""
    sql: str | None = None
    source: str | None = None
    constant: str | None = None
    """The constant's stored form."""


def bind_fills(table: Table, given: Mapping[str, str | Fill | None], why: str) -> list[Filled]:
    return [_filled(column_of(table, name, why), f"{why}.{name}", value) for name, value in given.items()]


def _filled(column: Column, place: str, value: str | Fill | None) -> Filled:
    if column.generated:
        raise DefinitionError(f"{place}: {column.name} is generated, so nothing can be written to it")
    if isinstance(value, Fill):
        # The line break ends any comment in the expression.
        return Filled(column, place, value.sql and f"({value.sql}\n)", value.source and value.source.lower())
    converted = convert(column, value)
    if isinstance(converted, Bad):
        raise DefinitionError(f"{place}: {converted.reason}; write an expression as {{sql: ...}}")
    return Filled(column, place, constant=form_of(column, converted))


def for_inserts(on_insert: list[Filled], on_write: list[Filled]) -> list[Filled]:
    """The fills of a new row. `on_insert` wins for a column in both, such as a version that starts at 1."""
    return list({each.column: each for each in (*on_write, *on_insert)}.values())
