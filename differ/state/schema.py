"""What the tables share. A module declares its columns here for its statements; migrations make tables and indexes."""

from collections.abc import Sequence
from datetime import UTC, datetime
from importlib import import_module
from itertools import chain
from typing import TYPE_CHECKING, Any, cast

import orjson
import sqlalchemy as sa

if TYPE_CHECKING:
    from sqlalchemy.dialects.postgresql import Insert

metadata = sa.MetaData()

_ROWS_A_STATEMENT = 500


class Instant(sa.TypeDecorator[datetime]):
    """A moment. It comes back in UTC, whatever the zone of the value, the connection or the process."""

    impl = sa.DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


class Json(sa.TypeDecorator[Any]):
    """Any value as JSON text, which unlike jsonb can hold a NUL. What JSON has no form for is stored as its text."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: sa.Dialect) -> str | None:
        return None if value is None else to_json(value)

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> Any:
        return None if value is None else orjson.loads(value)


Serial = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
"""The type of a generated primary key."""


def microseconds(moment: datetime) -> int:
    """A moment as a number, for the tables that are filled by `bulk_insert`."""
    return round(moment.timestamp() * 1_000_000)


def _plain(value: object) -> object:
    return list(value) if isinstance(value, tuple | set | frozenset) else str(value)


def to_json(value: Any) -> str:
    return orjson.dumps(value, default=_plain, option=orjson.OPT_NON_STR_KEYS).decode()


def insert(db: sa.Connection, table: sa.Table) -> "Insert":
    """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update` on either database."""
    return cast("Insert", import_module(f"sqlalchemy.dialects.{db.dialect.name}").insert(table))


def holds_text(db: sa.Connection, column: sa.ColumnElement[str], text: str) -> sa.ColumnElement[bool]:
    """A condition: the column has exactly this text somewhere in it."""
    find: Any = sa.func.instr if db.dialect.name == "sqlite" else sa.func.strpos
    return cast(sa.ColumnElement[bool], find(column, text) > 0)


def upsert(db: sa.Connection, table: sa.Table, rows: Sequence[dict[str, Any]]) -> None:
    """Insert rows, or update the given columns of those whose primary key is taken."""
    if rows:
        statement = insert(db, table)
        changes = {name: statement.excluded[name] for name in rows[0] if name not in table.primary_key.columns}
        db.execute(statement.on_conflict_do_update(index_elements=list(table.primary_key), set_=changes), rows)


def bulk_insert(
    db: sa.Connection, table: sa.Table, columns: Sequence[str], rows: Sequence[Sequence[Any]], on_conflict: str = ""
) -> None:
    """Insert many rows by the driver's fastest path. Values are text, numbers or None: no column type converts them.

    `on_conflict` is a clause for SQLite only, since COPY has none.
    """
    if not rows:
        return
    quote = db.dialect.identifier_preparer.quote
    into = f"{quote(table.name)} ({', '.join(map(quote, columns))})"
    if db.dialect.name == "sqlite":
        # Not executemany, which gives up the GIL at every row and then waits for it behind a busy event loop.
        marks = f"({', '.join('?' * len(columns))})"
        for start in range(0, len(rows), _ROWS_A_STATEMENT):
            some = rows[start : start + _ROWS_A_STATEMENT]
            values = tuple(chain.from_iterable(some))
            db.exec_driver_sql(f"insert into {into} values {', '.join([marks] * len(some))} {on_conflict}", values)
        return
    with db.connection.cursor().copy(f"copy {into} from stdin") as copy:
        for row in rows:
            copy.write_row(row)
