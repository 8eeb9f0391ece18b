"""Runs queries and users' statements on SQLite."""

import sqlite3
from collections.abc import AsyncGenerator
from typing import TYPE_CHECKING, Any, cast

from importer.databases import values
from importer.databases.contract import BATCH, Parameters, Reader, Result, Row, Session
from importer.databases.placeholders import bind, statement, statement_text
from importer.databases.sqlite.dialect import DIALECT
from importer.databases.sqlite.link import Link

if TYPE_CHECKING:
    from importer.databases.local_scanner import LocalScanner


def _bound(sql: str, parameters: Parameters | None) -> tuple[str, list[object]]:
    sql, given = bind(sql, parameters, DIALECT, lambda _: "?")
    return sql, [v if v is None or isinstance(v, int | float | bytes) else values.text(v) for v in given]


def _statements(sql: str) -> list[str]:
    """Split at the semicolons that end a statement, which those inside a trigger do not."""
    found = [""]
    for token in statement(sql, DIALECT):
        found[-1] += token.text
        if token.text == ";" and sqlite3.complete_statement(found[-1]):
            found.append("")
    return found


class SqliteReader(Reader, Session):
    """Works inside whatever transaction its link is in."""

    def __init__(self, link: Link) -> None:
        self.link = link

    async def columns(self, sql: str, parameters: Parameters | None = None) -> list[str]:
        query = statement_text(sql, DIALECT)
        async with self.link.call():
            cursor = await self.link.start(*_bound(f"SELECT * FROM (\n{query}\n) LIMIT 0", parameters))
            return [column[0] for column in cursor.description]

    async def fetch(self, sql: str, parameters: Parameters | None = None) -> list[Row]:
        sql, arguments = _bound(sql, parameters)
        return await self.link.fetch(sql, *arguments)

    async def stream(self, sql: str, parameters: Parameters | None = None) -> AsyncGenerator[list[Row], None]:
        async with self.link.call():
            cursor = await self.link.start(*_bound(sql, parameters))
        while True:
            async with self.link.call():
                rows = cast(list[Row], await cursor.fetchmany(BATCH))
            if not rows:
                return
            try:
                yield rows
            except GeneratorExit:
                await self.link.release(cursor)
                raise

    async def execute(self, sql: str, parameters: Parameters | None = None) -> Result:
        async with self.link.call(limited=False):
            for part in _statements(sql):
                cursor = await self.link.start(*_bound(part, parameters))
                rows: Any = await cursor.fetchmany(BATCH)
                count = len(rows)
                while more := list(await cursor.fetchmany(BATCH)):
                    count += len(more)
            if cursor.description:
                return Result([column[0] for column in cursor.description], rows, count)
            return Result(row_count=cursor.rowcount if cursor.rowcount >= 0 else None)

    def scanner(self) -> "LocalScanner":
        from importer.databases.sqlite.scanner import SqliteScanner

        return SqliteScanner(self.link, self.stream)


class SqliteSnapshot(SqliteReader):
    """Reads a source."""

    def scanner(self) -> "LocalScanner":
        from importer.databases.sqlite.scanner import SourceScanner

        return SourceScanner(self.link, self.stream)
