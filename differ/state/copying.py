"""Copying a whole state from one database to another, of either kind."""

from collections.abc import Callable
from typing import Any

import sqlalchemy as sa

from differ.state.migrations import VERSION_TABLE
from differ.state.schema import Instant

_ROWS_AT_ONCE = 5000
_LEFT_BEHIND = (VERSION_TABLE, "servers")


def tables(db: sa.Connection) -> list[sa.Table]:
    """The tables that hold the state, parents first. They are read from the database, so that none is forgotten."""
    found = sa.MetaData()

    @sa.event.listens_for(found, "column_reflect")
    def in_utc(_inspector: object, _table: object, column: dict[str, Any]) -> None:
        if isinstance(column["type"], sa.DateTime):
            column["type"] = Instant()

    found.reflect(db)
    return [table for table in found.sorted_tables if table.name not in _LEFT_BEHIND]


def is_empty(db: sa.Connection, names: list[str]) -> bool:
    return not any(db.execute(sa.select(1).select_from(sa.table(name)).limit(1)).first() for name in names)


def copy(
    source: sa.Connection, target: sa.Connection, ours: list[sa.Table], progress: Callable[[str, int, int | None], None]
) -> dict[str, int]:
    """Replace the target's rows with the source's, and return how many each table has."""
    for db in (source, target):
        if db.dialect.name == "postgresql":
            if db is source:
                db.exec_driver_sql("set transaction isolation level repeatable read, read only")
            db.exec_driver_sql("set local idle_in_transaction_session_timeout = 0")
    if source.dialect.name == "sqlite":
        source.exec_driver_sql("begin")
    for table in reversed(ours):
        target.execute(table.delete())
    counts = dict.fromkeys((table.name for table in ours), 0)
    for table in ours:
        for rows in source.execute(table.select().execution_options(yield_per=_ROWS_AT_ONCE)).mappings().partitions():
            target.execute(table.insert(), [dict(row) for row in rows])
            counts[table.name] += len(rows)
            progress(f"copying {table.name}", counts[table.name], None)
        _continue_numbering(target, table)
    return counts


def _continue_numbering(db: sa.Connection, table: sa.Table) -> None:
    if db.dialect.name == "postgresql" and (column := table.autoincrement_column) is not None:
        sequence = sa.func.pg_get_serial_sequence(table.name, column.name)
        db.execute(sa.select(sa.func.setval(sequence, sa.func.coalesce(sa.func.max(column), 0) + 1, False)))
