"""Implements `Database` on top of any engine's blocking `Connection`."""

from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from importer.databases.contract import Database, Identity, Parameters, Reader, Result, Row, Session
from importer.databases.dbapi.connection import Connection, Settings
from importer.databases.dbapi.link import Link
from importer.databases.dbapi.options import COMMON_OPTIONS
from importer.databases.placeholders import bind, statement_text
from importer.databases.pool import Pool
from importer.databases.url import Url
from importer.errors import DatabaseError

if TYPE_CHECKING:
    from importer.databases.scanner import Scanner


def bound(connection: Connection, sql: str, parameters: Parameters | None) -> tuple[str, list[object]]:
    """A statement as its driver takes it, and the values for it."""
    text, values = bind(sql, parameters, connection.dialect, connection.marker, connection.escape)
    # A driver that is given no values undoes no escaping.
    return (text, values) if values else bind(sql, parameters, connection.dialect, connection.marker)


def without_rows(connection: Connection, sql: str) -> str:
    """A query that has the columns of another, and is described but not run."""
    dialect = connection.dialect
    hoisted, table = dialect.nest(statement_text(sql, dialect), "q")
    head = f"WITH {', '.join(hoisted)} " if hoisted else ""
    return f"{head}SELECT * FROM {table} {connection.no_rows}"


class _Reader(Reader):
    def __init__(self, link: Link) -> None:
        self._link = link
        self._connection = link.connection
        self._statements = 0
        self.zone_fault = link.connection.zone_fault

    async def _start(self, sql: str, parameters: Parameters | None) -> list[str]:
        self._statements += 1
        text, values = bound(self._connection, sql, parameters)
        return await self._link.call(lambda: self._connection.start(text, values))

    async def columns(self, sql: str, parameters: Parameters | None = None) -> list[str]:
        return await self._start(without_rows(self._connection, sql), parameters)

    async def pin_tables(self, queries: Sequence[str]) -> None:
        if len(queries) > 1 and self._connection.locks_first:
            each = (f"EXISTS ({without_rows(self._connection, sql)})" for sql in queries)
            await self.columns(f"SELECT 1 AS one FROM DUAL WHERE {' AND '.join(['1 = 0', *each])}")

    async def describe(self, sql: str) -> list[tuple[str, str | None]]:
        return list(zip(await self.columns(sql), await self._link.call(self._connection.types)))

    async def stream(self, sql: str, parameters: Parameters | None = None) -> AsyncGenerator[list[Row], None]:
        if not await self._start(sql, parameters):
            raise DatabaseError("the statement is not a query: it returns no columns")
        turn, self._link.mid_result = self._statements, True
        while rows := await self._link.call(self._connection.fetch):
            yield rows
            if turn != self._statements:
                raise DatabaseError("a query's rows were cut short by a later statement on the same connection")
        self._link.mid_result = False

    def scanner(self) -> "Scanner":
        return self._connection.scanner(self.stream)


class _Session(Session):
    def __init__(self, link: Link) -> None:
        self._link = link

    async def execute(self, sql: str, parameters: Parameters | None = None) -> Result:
        connection = self._link.connection
        text, values = bound(connection, sql, parameters)
        return await self._link.call(lambda: connection.execute(text, values))


class DbApiDatabase(Database):
    """A database reached through a blocking driver, with a thread for each connection."""

    connection_type: ClassVar[type[Connection]]

    def __init__(self, name: str, url: Url, base: Path) -> None:
        super().__init__(name, url, base)
        options = {key: value for key, value in url.options.items() if key not in COMMON_OPTIONS}
        self._settings = Settings(url, base, url.seconds("connect_timeout", 10), url.seconds("timeout", 600), options)
        self._pool = Pool(self._connect, Link.close)
        self.dialect = self.connection_type(self._settings).dialect

    async def _connect(self) -> Link:
        link = Link(self.name, self.connection_type(self._settings))
        try:
            await link.call(link.connection.open, connecting=True)
        except BaseException:
            await link.close()
            raise
        self.dialect = link.connection.dialect
        return link

    @asynccontextmanager
    async def _reading(self) -> AsyncIterator[Link]:
        async with self._pool.lend(lambda link: link.call(link.connection.begin_snapshot, connecting=True)) as link:
            yield link
            if link.mid_result:
                await link.close()
            else:
                await link.call(lambda: link.connection.end(commit=False))

    async def identify(self) -> Identity:
        async with self._reading() as link:
            return await link.call(link.connection.identify)

    @asynccontextmanager
    async def snapshot(self) -> AsyncIterator[Reader]:
        async with self._reading() as link:
            yield _Reader(link)

    @asynccontextmanager
    async def session(self, *, transaction: bool = True) -> AsyncIterator[Session]:
        async def begin(link: Link) -> None:
            await link.call(lambda: link.connection.begin_session(transaction), connecting=True)

        async with self._pool.lend(begin, reuse=False) as link:
            yield _Session(link)
            await link.call(lambda: link.connection.end(commit=True))

    async def close(self) -> None:
        await self._pool.close()
