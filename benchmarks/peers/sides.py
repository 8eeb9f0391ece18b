"""The databases of the hand-written script, each through its usual driver."""

import asyncio
import csv
import io
import sqlite3
from collections.abc import Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any

import asyncpg

from benchmarks.race import as_text
from benchmarks.workloads import Workload

Rows = Sequence[Sequence[Any]]


class PostgresSide:
    """Between two PostgreSQL databases values keep their types. With any other engine, both sides compare text."""

    def __init__(self, connection: asyncpg.Connection, workload: Workload, query: str, text: bool) -> None:
        self._connection, self._workload, self._query, self._text = connection, workload, query, text
        key = workload.key
        casts = (
            f"::text[]::{kind}[]" if text else f"::{kind}[]"
            for kind in (workload.types[name].split()[0] for name in key)
        )
        arrays = ", ".join(f"${place}{cast}" for place, cast in enumerate(casts, 1))
        self._has_key = f"({', '.join(key)}) in (select * from unnest({arrays}))"

    async def read(self, columns: Sequence[str], keys: Rows | None = None) -> Rows:
        selected = ", ".join(f"{name}::text" if self._text else name for name in columns)
        sql = f"select {selected} from ({self._query}) q"
        if keys is None:
            return await self._connection.fetch(sql)
        return await self._connection.fetch(f"{sql} where {self._has_key}", *zip(*keys))

    async def _copy(self, table: str, rows: Rows) -> None:
        if self._text:
            csv.writer(text := io.StringIO()).writerows(rows)
            await self._connection.copy_to_table(table, source=io.BytesIO(text.getvalue().encode()), format="csv")
        else:
            await self._connection.copy_records_to_table(table, records=rows)

    async def load(self, rows: Rows) -> None:
        await self._copy("section", rows)

    async def write(self, rows: Rows, gone: Rows) -> None:
        async with self._connection.transaction():
            if gone:
                await self._connection.execute(f"delete from section where {self._has_key}", *zip(*gone))
            if rows:
                await self._connection.execute("create temp table incoming (like section) on commit drop")
                await self._copy("incoming", rows)
                await self._connection.execute(f"insert into section table incoming {on_conflict(self._workload)}")


def on_conflict(workload: Workload) -> str:
    updates = ", ".join(f"{name} = excluded.{name}" for name in workload.types if name not in workload.key)
    return f"on conflict ({', '.join(workload.key)}) do update set {updates}"


def _among(workload: Workload, keys: Rows | None) -> str:
    return "" if keys is None else f"where {workload.key[0]} in ({', '.join(str(int(key[0])) for key in keys)})"


class SqliteSide:
    def __init__(self, connection: sqlite3.Connection, workload: Workload) -> None:
        self._connection, self._workload = connection, workload
        self._insert = f"insert into section values ({', '.join('?' * len(workload.types))})"

    async def read(self, columns: Sequence[str], keys: Rows | None = None) -> Rows:
        selected = ", ".join(as_text("sqlite", name, self._workload.types[name]) for name in columns)
        return self._connection.execute(f"select {selected} from section {_among(self._workload, keys)}").fetchall()

    async def load(self, rows: Rows) -> None:
        with self._connection:
            self._connection.executemany(self._insert, rows)

    async def write(self, rows: Rows, gone: Rows) -> None:
        with self._connection:
            self._connection.execute(f"delete from section {_among(self._workload, gone)}")
            self._connection.executemany(f"{self._insert} {on_conflict(self._workload)}", rows)


class MySqlSide:
    def __init__(self, connection: Any, workload: Workload) -> None:
        self._connection, self._workload = connection, workload
        connection.decoders.clear()  # Values stay text, which is PyMySQL at its fastest.

    async def read(self, columns: Sequence[str], keys: Rows | None = None) -> Rows:
        with self._connection.cursor() as cursor:
            sql = f"select {', '.join(columns)} from section {_among(self._workload, keys)}"
            await asyncio.to_thread(cursor.execute, sql)
            return list(cursor.fetchall())


class CsvSide:
    def __init__(self, path: Path) -> None:
        self._path = path

    async def read(self, columns: Sequence[str], keys: Rows | None = None) -> Rows:
        if keys is None:
            with self._path.open(newline="") as file:
                self._header, *self._rows = csv.reader(file)
        wanted = None if keys is None else {key[0] for key in keys}
        pick = itemgetter(*map(self._header.index, columns))
        return [[cell or None for cell in pick(row)] for row in self._rows if wanted is None or row[0] in wanted]
