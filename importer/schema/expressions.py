"""Tries an import's SQL expressions on the target, so that a mistake in one is reported before anything is written."""

from collections.abc import Iterator, Mapping

from importer.databases.catalog import Table
from importer.databases.dialect import Dialect
from importer.databases.placeholders import names
from importer.databases.transaction import TargetTransaction
from importer.errors import DatabaseError, DefinitionError, UnavailableError
from importer.schema.bound import BoundImport
from importer.schema.fills import Filled


async def try_expressions(
    bound: BoundImport, created: Mapping[Filled, Table], transaction: TargetTransaction, dialect: Dialect
) -> None:
    """Raise `DefinitionError` for an expression that the target refuses. No row is selected, so no sequence moves.

    `created` has the further columns of created lookup rows, each with its table.
    """
    for level in bound.levels:
        _require_values(level.named("target_where"), level.mapping.target_where or "", dialect)
    for place, sql, rows in _expressions(bound, created):
        _require_values(place, sql, dialect)
        try:
            await transaction.fetch(f"SELECT {sql} FROM {rows} WHERE 1 = 0")
        except UnavailableError:
            raise
        except DatabaseError as error:
            raise DefinitionError(f"{place}: {error}") from None


def _require_values(place: str, sql: str, dialect: Dialect) -> None:
    for name in names(sql, dialect):
        raise DefinitionError(f"{place} uses :{name}, but only the site's vars have values here")


def _expressions(bound: BoundImport, created: Mapping[Filled, Table]) -> Iterator[tuple[str, str, str]]:
    """Each expression's place in the import, its SQL, and a table with the columns that it may name.

    An expression for a new row may name none.
    """
    for position, sql in bound.root.derived.items():
        yield f"{'term' if position == bound.term else 'campus'}.target", f"({sql}\n)", bound.root.table.sql
    inserted = [(each, level.table) for level in bound.levels for each in level.on_insert if level.inserts]
    for each, table in (*inserted, *created.items()):
        if each.sql:
            yield each.place, each.sql, f"(SELECT 1 AS no_column FROM {table.sql}) new_row"
    for level in bound.levels:
        yield from ((each.place, each.sql, level.table.sql) for each in level.on_write if each.sql)
