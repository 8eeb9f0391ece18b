"""What an engine supplies to the generic target.

The methods that ask the server block, and so run on the connection's thread.
"""

import hashlib
import re
from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, ClassVar, NamedTuple, TypeVar

import polars as pl
import sqlalchemy as sa

from importer.databases.catalog import Column, Table
from importer.databases.contract import Row
from importer.databases.dbapi.connection import Connection
from importer.databases.selection import Expression, Selection
from importer.errors import DatabaseError

Statement = TypeVar("Statement", sa.Update, sa.Delete)
Element = sa.ColumnElement[Any]

IDLE_SECONDS = 20
"""How long a frozen updater keeps its locks, where the engine can end an idle session."""

_SAVEPOINT = "differ_attempt"
_NAME_PART = re.compile(r'"((?:[^"]|"")+)"|`((?:[^`]|``)+)`|\[([^\]]+)\]|([^.]+)')


class Detail(NamedTuple):
    """What SQLAlchemy does not report of a column."""

    collation: str | None = None
    scale: int | None = None
    """Digits after a second's point."""
    restamped: bool = False
    defaulted: bool = False
    in_period: bool = False
    """Whether the engine fills it with the start or the end of a row's version."""


class Facts(NamedTuple):
    """What SQLAlchemy does not report of a table."""

    is_view: bool
    has_triggers: bool
    details: dict[str, Detail]
    """By column."""
    unwritable: str | None = None


class TypeName(sa.types.UserDefinedType[Any]):
    """A type to cast to, as the engine writes it."""

    cache_ok = True

    def __init__(self, name: str) -> None:
        self.name = name

    def get_col_spec(self, **_: Any) -> str:
        return self.name


class Backend(ABC):
    """One connection, with SQLAlchemy on top of it. The defaults are standard SQL."""

    url: ClassVar[str]
    """Names SQLAlchemy's dialect and driver."""
    defers_constraints = False
    takes_literals = False
    """Whether the driver would only spell out each parameter itself, which is quicker done by column."""
    sums_hashes = False
    """Whether it has `hash_of`. If not, a scan fetches the rows and hashes them here."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.dialect = connection.dialect
        self.prepare()
        # The connection stays ours, so the pool is to do nothing with it.
        pool = sa.StaticPool(lambda: connection.raw, reset_on_return=None)
        self.core = sa.create_engine(self.url, pool=pool).connect()

    @abstractmethod
    def prepare(self) -> None:
        """Set up a new connection: it reads what is committed, stores values strictly and hardly waits for locks."""

    def begin(self) -> None:
        """Start a run. It has to reach the server, which shows up a dead connection."""
        self.values("1")

    def end(self) -> None:  # noqa: B027
        """Undo what `begin` set."""

    @staticmethod
    @abstractmethod
    def diagnose(error: Exception) -> DatabaseError | None:
        """`BusyError` for a driver's error about a lock, and `DataError` for one about a row."""

    @staticmethod
    def is_forbidden(error: Exception) -> bool:
        """Whether a driver's error says that the account lacks a privilege."""
        return bool(re.search(r"command denied|permission (was )?denied|ORA-(01031|00942|41900)", str(error)))

    def describing(self) -> AbstractContextManager[None]:
        """Surrounds the questions about a table's columns and keys."""
        return nullcontext()

    def fetch(self, sql: str) -> list[Row]:
        """All the rows of a query."""
        self.connection.start(sql)
        return [row for rows in iter(self.connection.fetch, []) for row in rows]

    def packed(self, rows: Selection, exprs: Sequence[Expression], *, lock: bool) -> list[pl.Series] | None:
        """The rows' values as columns of text, if the engine can send those more quickly than the rows."""
        return None

    def values(self, *expressions: str) -> Row:
        """The values of some expressions."""
        named = ", ".join(f"{sql} AS c{n}" for n, sql in enumerate(expressions))
        return self.fetch(f"SELECT {named}{self.dialect.no_table}")[0]

    # Savepoints

    def savepoint(self) -> None:
        self.core.dialect.do_savepoint(self.core, _SAVEPOINT)
        if self.defers_constraints:
            self.core.exec_driver_sql("SET CONSTRAINTS ALL DEFERRED")

    def release(self) -> None:
        """Keep what was written since the savepoint, unless it breaks a deferred constraint."""
        if self.defers_constraints:
            self.core.exec_driver_sql("SET CONSTRAINTS ALL IMMEDIATE")
        self.core.dialect.do_release_savepoint(self.core, _SAVEPOINT)

    def roll_back(self) -> None:
        self.core.dialect.do_rollback_to_savepoint(self.core, _SAVEPOINT)

    # Locks

    def lock_name(self, table: str) -> str:
        """The same for every way of writing a table's name."""
        name = ".".join(self.parts(table)).lower()
        return f"differ {hashlib.sha256(name.encode()).hexdigest()[:32]}"

    @abstractmethod
    def try_lock(self, name: str) -> bool:
        """Take a named lock without waiting. It lasts until `unlock`, or as long as the connection."""

    @abstractmethod
    def unlock(self, name: str) -> None:
        """Give up a named lock."""

    def locking(self, rows: Selection, expressions: Sequence[str]) -> str:
        """A query that locks the selected rows of one table, and passes over those that another program holds."""
        return f"{rows.sql(expressions)} FOR UPDATE SKIP LOCKED"

    def holding(self, rows: Selection) -> str:
        """A query that locks the selected rows against new references, and fails if it cannot."""
        return f"{rows.sql(['1'])} FOR UPDATE NOWAIT"

    # Tables

    def parts(self, table: str) -> tuple[str, str]:
        """A table's schema and its own name, as they were typed."""
        parts = [a.replace('""', '"') or b.replace("``", "`") or c or d for a, b, c, d in _NAME_PART.findall(table)]
        schema, name = ["", "", *parts][-2:]
        return schema or self.default_schema, name

    @property
    def default_schema(self) -> str:
        return self.core.dialect.default_schema_name or ""

    @abstractmethod
    def find(self, schema: str, name: str) -> tuple[str, str] | None:
        """The schema and the name of a table or a view, as the engine spells them."""

    @abstractmethod
    def facts(self, schema: str, name: str) -> Facts:
        """More about a table that was found."""

    def grant_to_see_all(self, schema: str) -> str | None:
        """The grant that the account needs, if the engine may be hiding some of a schema's foreign keys from it."""
        return None

    @abstractmethod
    def referrers(self, schema: str, name: str) -> Sequence[tuple[str, str]]:
        """The schema and the name of each table that has a foreign key to this one."""

    @abstractmethod
    def version(self, schema: str, name: str) -> Hashable:
        """Something that changes when a table's definition or its triggers do. Every tick asks for it."""

    @abstractmethod
    def place(self, schema: str, name: str) -> str:
        """Something that changes when a table is restored from a backup, and seldom otherwise."""

    def refine(self, column: Column, reflected: sa.types.TypeEngine[Any], detail: Detail) -> Column:
        """A column as the standard types describe it, with what is special about it in this engine."""
        return column

    def as_compared(self, rows: Selection, expr: Expression) -> Column:
        """A query's column of text, with the differences in spelling that the engine overlooks in it."""
        return Column("", "text")

    # Values

    def printed(self, expr: Expression) -> str:
        """An expression whose value reaches us exactly."""
        return expr.sql

    def typed(self, column: Column, text: Element) -> Element:
        """A stored form, as a value of the column's type."""
        return text

    def text(self, value: str) -> str:
        """A literal for some text."""
        return self.dialect.text(value)

    def comparable(self, column: Column, literal: str) -> str:
        """A literal for some text that is not all ASCII, in a form that can be compared with a column."""
        return literal

    def binary(self, value: bytes) -> str:
        """A literal for some bytes."""
        return f"X'{value.hex()}'"

    def exactly(self, column: Column, expression: str) -> str:
        """Text in a form that equals no other text, whatever the column's collation."""
        return expression

    def among(self, exprs: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
        """A condition: the expressions hold one of these rows of literals."""
        if len(exprs) == 1:
            return f"{exprs[0]} IN ({', '.join(row[0] for row in rows)})"
        return f"({', '.join(exprs)}) IN (({'), ('.join(map(', '.join, rows))}))"

    def hash_of(self, exprs: Sequence[Expression]) -> str:
        """An expression for 64 bits of some values, without a sign."""
        raise NotImplementedError

    # Writes

    def writing(self, columns: Sequence[Column]) -> AbstractContextManager[None]:
        """Surrounds the statements that write to these columns."""
        return nullcontext()

    def advance(self, table: Table, columns: Sequence[Column]) -> None:  # noqa: B027
        """Move these columns' sequences past the IDs that were written, where that takes no DDL."""

    def left_behind(self, table: Table) -> Sequence[str]:
        """The columns whose sequence stays where it is when an ID is written to them."""
        return ()

    def can_return(self, has_triggers: bool, has_expressions: bool) -> bool:
        """Whether an insert of many rows can give back each one's key."""
        return self.core.dialect.insert_executemany_returning_sort_by_parameter_order

    @abstractmethod
    def one_row(self, statement: Statement, condition: str) -> Statement:
        """An update or a delete of just one of the rows that meet a condition."""
