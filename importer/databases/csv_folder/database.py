"""Implements `Database` for a folder of text files and workbooks."""

import asyncio
import os
import re
import sqlite3
import time
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, aclosing, asynccontextmanager
from datetime import datetime, timedelta
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from importer.databases.contract import Database, Identity, Parameters, Position, Reader, Row, Session
from importer.databases.csv_folder.folder import File, Folder, Source
from importer.databases.csv_folder.options import Options
from importer.databases.csv_folder.store import Store
from importer.databases.listing import STANDARD
from importer.databases.sqlite.database import SQLite
from importer.databases.staging import in_thread, missing_table, with_strict_names
from importer.databases.url import Url
from importer.durations import spell_duration
from importer.errors import DatabaseError, DefinitionError, UnavailableError
from importer.wording import quote

if TYPE_CHECKING:
    from importer.databases.scanner import Scanner


class _Reader(Reader):
    """SQLite's reader, saying why a table or a column is not there."""

    def __init__(
        self, name: str, reader: Reader, tables: Mapping[str, list[Source]], unusable: Mapping[str, str]
    ) -> None:
        self._name = name
        self._reader = reader
        self._tables = tables
        self._unusable = unusable

    @asynccontextmanager
    async def _explaining(self, sql: str) -> AsyncIterator[None]:
        try:
            yield
        except DatabaseError as error:
            if table := missing_table(error):
                raise DatabaseError(f"{self._name}: {self._why_absent(table)}") from None
            if "no such column" not in str(error):
                raise
            used = sorted(set(re.findall(r"\w+", sql.lower())) & self._tables.keys() - self._unusable.keys())
            raise DatabaseError(". ".join([str(error), *[await self._headings(table) for table in used]])) from None

    def _why_absent(self, table: str) -> str:
        listed = ", ".join(sorted(self._tables)) or "none, since no file ends in .csv, .tsv, .psv, .txt or .xlsx"
        absent = f"there is no file {table}.csv; the folder's tables are: {listed}"
        # The table may be a sheet of a workbook that could not be opened.
        sources = ((why, source) for name, why in self._unusable.items() for source in self._tables[name])
        unopened = [why for why, source in sources if source.file.is_workbook and not source.sheet]
        return self._unusable.get(table.lower()) or ". ".join([absent, *unopened])

    async def _headings(self, table: str) -> str:
        (file, sheet), names = self._tables[table][0], await self._reader.columns(f"SELECT * FROM `{table}`")
        place = f"the sheet {sheet} of {file.name}" if sheet else file.name
        return f"The headings in {place} are: {', '.join(map(quote, names[:50]))}"

    async def columns(self, sql: str, parameters: Parameters | None = None) -> list[str]:
        async with self._explaining(sql):
            return await self._reader.columns(with_strict_names(sql), parameters)

    async def stream(self, sql: str, parameters: Parameters | None = None) -> AsyncGenerator[list[Row], None]:
        async with self._explaining(sql), aclosing(self._reader.stream(sql, parameters)) as batches:
            async for batch in batches:
                yield batch

    def scanner(self) -> "Scanner":
        return self._reader.scanner()


class CsvFolder(Database):
    """csv:///folder. Each file is a table of text, queried in SQLite's SQL."""

    dialect = SQLite.dialect

    def __init__(self, name: str, url: Url, base: Path) -> None:
        super().__init__(name, url, base)
        self._options = Options.of(name, url)
        self._folder = Folder(name, base / url.path, self._options.patterns, self._options.settle.total_seconds())
        self._turn = asyncio.Lock()
        self._readers = 0

    @cached_property
    def _store(self) -> Store:
        return Store(self._folder.path, self._options.format)

    @cached_property
    def _sqlite(self) -> Database:
        options = {name: value for name, value in self.url.options.items() if name == "timeout"}
        url = Url("sqlite", path=str(self._store.staging.path), options=options)
        return SQLite(self.name, url, self.base, self._store.scans)

    async def identify(self) -> Identity:
        await asyncio.to_thread(self._folder.files)
        return Identity("CSV", f"in SQLite {sqlite3.sqlite_version}", "this machine", str(self._folder.path.resolve()))

    @asynccontextmanager
    async def snapshot(self) -> AsyncIterator[Reader]:
        self._readers += 1
        try:
            async with self._turn:
                tables, unusable = await self._refresh()
            async with self._sqlite.snapshot() as reader:
                explaining = _Reader(self.name, reader, tables, unusable)
                explaining.files = {table: self._position(table, one[0].file) for table, one in tables.items() if one}
                yield explaining
        finally:
            self._readers -= 1

    def _position(self, table: str, file: File) -> Position:
        history = f"{self._folder.path.absolute()}/{self._options.patterns.get(table, table)}"
        name = os.fsencode(file.name).decode(errors="replace")
        return Position(history, file.modified_ns, file.changed_ns / 1e9, file=name)

    async def _refresh(self) -> tuple[dict[str, list[Source]], dict[str, str]]:
        """Bring the store up to date. Gives the folder's tables, and why some of them cannot be used."""
        deadline = time.monotonic() + self.url.seconds("timeout", 600)
        while True:
            listing = await self._folder.settled(deadline)
            tables = await asyncio.to_thread(self._folder.tables, listing, self._store.sheets)
            unusable = {table: why for table, found in tables.items() if (why := self._objection(table, found))}
            wanted = {table: found[0] for table, found in tables.items() if table not in unusable}
            if wanted == self._store.sources or await self._load(wanted, listing):
                return tables, {**unusable, **self._store.broken}
            if time.monotonic() > deadline:
                raise UnavailableError(f"{self.name}: the folder changed each time that it was read")

    def _objection(self, table: str, sources: list[Source]) -> str | None:
        files = [source.file for source in sources]
        if not files:
            return f"no file in {self._folder.path} matches {self._options.patterns[table]}"
        if len(files) > 1:
            names = " and ".join(sorted(file.name for file in files))
            return f"both {names} could be the table {table}; choose with {table}={files[0].name} in the URL"
        if table.startswith("sqlite_"):
            return f"a table's name cannot start with sqlite_; give it another with NAME={files[0].name} in the URL"
        age, limit = timedelta(seconds=time.time() - files[0].modified_ns / 1e9), self._options.max_age
        if limit is not None and age > limit:
            written = f"{datetime.fromtimestamp(files[0].modified_ns / 1e9, self.url.zone):%Y-%m-%d %H:%M %Z}"
            return f"{files[0].name} is stale: it was written at {written}, and max_age is {spell_duration(limit)}"
        return None

    async def _load(self, wanted: Mapping[str, Source], listing: frozenset[File]) -> bool:
        return await in_thread(partial(self._store.load, wanted, lambda: self._folder.files() == listing))

    async def tables(self) -> list[str]:
        async with self.snapshot():
            return STANDARD.names([name] for name in self._store.sources or ())

    def session(self, *, transaction: bool = True) -> AbstractAsyncContextManager[Session]:
        raise DefinitionError(f"{self.name} is a folder of CSV files, which can only be read")

    async def close(self) -> None:
        if self._readers:
            return  # The parsed files are then deleted along with this object.
        sqlite, store = (vars(self).pop(name, None) for name in ("_sqlite", "_store"))
        if sqlite:
            await sqlite.close()
        if store:
            store.staging.delete()
