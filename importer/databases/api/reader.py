"""Runs queries on an API's tables, and fetches each table when a query first needs it."""

import re
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from functools import partial

from importer.databases.api.definition import Api, table_label
from importer.databases.api.paging import Reading
from importer.databases.api.tables import Tables
from importer.databases.contract import Parameters, Row
from importer.databases.sqlite.dialect import DIALECT
from importer.databases.sqlite.link import Link
from importer.databases.sqlite.reader import SqliteSnapshot
from importer.databases.staging import in_thread, missing_table, with_strict_names
from importer.errors import DatabaseError


class ApiReader(SqliteSnapshot):
    """Within one snapshot, every query sees the same reading of a table.

    The records are stored under another name, and a temporary view gives them the table's name once they are
    current. So SQLite itself says which tables a query needs, and what an earlier snapshot read is never served.
    """

    def __init__(self, link: Link, api: Api, tables: Tables, read: Callable[[str], Awaitable[list[Reading]]]) -> None:
        super().__init__(link)
        self._tables = tables
        self._read = read
        self._names = {name.lower(): name for name in api.tables}
        self._declared = {name: list(table.columns) for name, table in api.tables.items()}
        self._readings: dict[str, list[Reading]] = {}

    async def columns(self, sql: str, parameters: Parameters | None = None) -> list[str]:
        while True:
            try:
                return await super().columns(with_strict_names(sql), parameters)
            except DatabaseError as error:
                await self._supply(error, sql)

    async def fetch(self, sql: str, parameters: Parameters | None = None) -> list[Row]:
        await self.columns(sql, parameters)
        return await super().fetch(sql, parameters)

    async def stream(self, sql: str, parameters: Parameters | None = None) -> AsyncGenerator[list[Row], None]:
        await self.columns(sql, parameters)
        async with aclosing(super().stream(sql, parameters)) as batches:
            async for batch in batches:
                yield batch

    async def close(self) -> None:
        for table in self._readings:
            await self.link.fetch(f"DROP VIEW IF EXISTS temp.{DIALECT.name(table)}")

    async def _supply(self, error: DatabaseError, sql: str) -> None:
        """Add the table or the column for want of which a query failed, or raise with the reason why there is none."""
        if name := missing_table(error):
            table = self._names.get(name.lower())
            if table is None or table in self._readings:
                listed = ", ".join(self._names.values())
                raise DatabaseError(f"{self.link.name}: there is no table {name}; its tables are: {listed}") from None
            self._readings[table] = await self._read(table)
            return await self._load(table)
        if not (match := re.search(r"no such column: (?:\w+\.)?(.*)|cannot join using column (.*) - ", str(error))):
            raise error
        column = match[1] or match[2]
        for table, readings in self._readings.items():
            # Nothing shows which keys an empty table's records would have, so it has whichever a query asks for.
            empty = not any(reading.count for reading in readings)
            named = re.search(rf"\b{re.escape(table)}\b", sql, re.IGNORECASE)
            if empty and named and column not in self._declared[table]:
                self._declared[table].append(column)
                return await self._load(table)
        hint = "If it is a key that the API leaves out when it is empty, list it under the table's columns"
        raise DatabaseError(f"{error}. {hint}") from None

    async def _load(self, table: str) -> None:
        stored, label = f"stored: {table}", table_label(self.link.name, table)
        await in_thread(partial(self._tables.load, label, stored, self._readings[table], self._declared[table]))
        view, stored = DIALECT.name(table), DIALECT.name(stored)
        # Reading the catalogue makes this connection notice that another has changed the table's columns.
        await self.link.begin(
            f"SELECT count(*) FROM sqlite_master; DROP VIEW IF EXISTS temp.{view}; "
            f"CREATE TEMP VIEW {view} AS SELECT * FROM {stored}"
        )
