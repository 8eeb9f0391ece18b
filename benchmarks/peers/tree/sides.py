"""The databases of the hand-written script, each through its usual driver. Every value is text, or None."""

import asyncio
import csv
import io
import sqlite3
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import asyncpg

from benchmarks.workloads.tables import Table, as_text

Rows = Sequence[Sequence[Any]]
Columns = Mapping[str, str]
"""Names, with their types."""


def _select(table: str, columns: Columns) -> str:
    return f"select {', '.join(as_text(name, kind) for name, kind in columns.items())} from {table}"


class PostgresSide:
    def __init__(self, connection: asyncpg.Connection) -> None:
        self._connection = connection
        self.transaction = connection.transaction
        self.close = connection.close

    async def read(self, table: str, columns: Columns) -> Rows:
        return await self._connection.fetch(_select(table, columns))

    async def _copy(self, table: str, columns: Sequence[str], rows: Rows) -> None:
        csv.writer(text := io.StringIO()).writerows(rows)
        data = io.BytesIO(text.getvalue().encode())
        await self._connection.copy_to_table(table, source=data, columns=columns, format="csv")

    async def _apply(self, table: Table, columns: Sequence[str], rows: Rows, statement: str) -> None:
        await self._connection.execute(
            f"create temp table staged as select {', '.join(columns)} from {table.name} limit 0"
        )
        await self._copy("staged", columns, rows)
        await self._connection.execute(f"{statement}; drop table staged")

    async def insert(self, table: Table, rows: Rows) -> None:
        await self._copy(table.name, table.columns, rows)

    async def update(self, table: Table, rows: Rows) -> None:
        await self._apply(table, [*table.values, *table.identity], rows, table.update("staged", table.values))

    async def delete(self, table: Table, rows: Rows) -> None:
        statement = f"delete from {table.name} using staged where {table.same_row('staged')}"
        await self._apply(table, table.identity, rows, statement)


class SqliteSide:
    def __init__(self, path: str) -> None:
        self._connection = sqlite3.connect(path)
        self._connection.execute("pragma foreign_keys = on")

    async def close(self) -> None:
        self._connection.close()

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[None]:
        with self._connection:
            yield

    async def read(self, table: str, columns: Columns) -> Rows:
        return self._connection.execute(_select(table, columns)).fetchall()

    async def insert(self, table: Table, rows: Rows) -> None:
        marks = ", ".join("?" * len(table.columns))
        self._connection.executemany(f"insert into {table.name} ({', '.join(table.columns)}) values ({marks})", rows)

    async def update(self, table: Table, rows: Rows) -> None:
        values = ", ".join(f"{name} = ?" for name in table.values)
        self._connection.executemany(f"update {table.name} set {values} where {self._one_row(table)}", rows)

    async def delete(self, table: Table, rows: Rows) -> None:
        self._connection.executemany(f"delete from {table.name} where {self._one_row(table)}", rows)

    @staticmethod
    def _one_row(table: Table) -> str:
        return " and ".join(f"{name} = ?" for name in table.identity)


class MySqlSide:
    def __init__(self, url: str) -> None:
        import pymysql

        parts = urlsplit(url)
        self._connection = pymysql.connect(
            host=parts.hostname, port=parts.port, user=parts.username, database=parts.path[1:], autocommit=True
        )
        self._connection.decoders.clear()  # Values stay text, which is PyMySQL at its fastest.

    async def close(self) -> None:
        self._connection.close()

    async def read(self, table: str, columns: Columns) -> Rows:
        with self._connection.cursor() as cursor:
            await asyncio.to_thread(cursor.execute, f"select {', '.join(columns)} from {table}")
            return cursor.fetchall()


class CsvSide:
    def __init__(self, folder: str) -> None:
        self._folder = Path(folder)

    async def close(self) -> None:
        """No file is kept open."""

    async def read(self, table: str, columns: Columns) -> Rows:
        """The file has these columns, in this order."""
        with (self._folder / f"{table}.csv").open(newline="") as file:
            _, *rows = csv.reader(file)
        return [[cell or None for cell in row] if "" in row else row for row in rows]


Side = PostgresSide | SqliteSide | MySqlSide | CsvSide


async def connect(url: str) -> Side:
    engine, _, path = url.partition(":///")
    if engine in ("sqlite", "csv"):
        return SqliteSide(path) if engine == "sqlite" else CsvSide(path)
    return MySqlSide(url) if url.startswith("mysql:") else PostgresSide(await asyncpg.connect(url))
