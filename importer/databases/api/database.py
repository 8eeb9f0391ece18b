"""Implements `Database` for a web API."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, tzinfo
from functools import partial
from pathlib import Path

import httpx

from importer.databases.api.client import Client
from importer.databases.api.definition import Api, table_label
from importer.databases.api.fetching import Fetcher, first_addresses
from importer.databases.api.paging import Reading, read_all
from importer.databases.api.reader import ApiReader
from importer.databases.api.tables import Tables
from importer.databases.api.transport import new_client
from importer.databases.contract import Database, Identity, Reader, Session
from importer.databases.listing import STANDARD
from importer.databases.pool import Pool
from importer.databases.sqlite.dialect import DIALECT
from importer.databases.sqlite.link import Link
from importer.databases.url import Url
from importer.databases.values import moment
from importer.errors import DatabaseError, DefinitionError, UnavailableError


def _local_time(zone: tzinfo, value: object) -> object:
    """A timestamp with an offset, as the clock in the zone shows it. SQLite's own functions know only UTC."""
    with suppress(ValueError, OverflowError):
        if (read := moment(value)).tzinfo:
            return read.astimezone(zone).replace(tzinfo=None).isoformat()
    return value


@dataclass(frozen=True, slots=True)
class _Connection:
    """What one snapshot has to itself."""

    http: httpx.AsyncClient
    tables: Tables
    link: Link

    async def close(self) -> None:
        await self.link.close()
        await self.http.aclose()
        self.tables.staging.delete()


class RestApi(Database):
    """Each table is a list of records, fetched when a snapshot first needs it and queried in SQLite's SQL."""

    dialect = DIALECT

    def __init__(self, name: str, url: Url, base: Path) -> None:
        super().__init__(name, url, base)
        if not isinstance(url.api, Api):
            raise DefinitionError(f"{name} is the address of an API, which also needs its tables")
        self.api = url.api
        self._client = Client(name, self.api)
        self._pool = Pool(self._connect, _Connection.close)
        self._readings: dict[tuple[str, httpx.URL], Reading] = {}

    async def _connect(self) -> _Connection:
        ca_file = self.api.ca_file and self.base / self.api.ca_file
        try:
            http = await asyncio.to_thread(new_client, ca_file)
        except OSError as error:
            raise DefinitionError(f"{self.name}: cannot use {ca_file} as ca_file: {error.strerror}") from None
        tables = Tables()
        link = await Link(self.name, self.url, tables.staging.path, writable=False).open()
        local_time = partial(_local_time, self.api.timezone or UTC)
        await link.connection.create_function("local_time", 1, local_time, deterministic=True)
        return _Connection(http, tables, link)

    def _lend(self) -> AbstractAsyncContextManager[_Connection]:
        return self._pool.lend(lambda connection: connection.link.begin(""))

    def _fetcher(self, http: httpx.AsyncClient, table: str, before: Reading) -> Fetcher:
        return Fetcher(
            self._client, http, table_label(self.name, table), self.api, self.api.tables[table], before.fetched
        )

    async def _read(self, http: httpx.AsyncClient, table: str) -> list[Reading]:
        """A table as the API has it now: one reading for each of its sets of parameters."""
        readings = []
        for url in first_addresses(table_label(self.name, table), self.api, self.api.tables[table]):
            before = self._readings.get((table, url), Reading())
            try:
                readings.append(await read_all(partial(self._fetcher, http, table), url, before))
            except DatabaseError as error:
                # The last reading says how far to ask ahead, and a list that has shrunk may refuse those pages.
                if not isinstance(error, UnavailableError):
                    self._readings.pop((table, url), None)
                raise
            self._readings[table, url] = readings[-1]
        return readings

    async def identify(self) -> Identity:
        name, table = next(iter(self.api.tables.items()))
        async with self._lend() as connection:
            url = first_addresses(table_label(self.name, name), self.api, table)[0]
            await self._fetcher(connection.http, name, Reading()).page(url)
        return Identity("API", "", self.url.host or "", self.api.url)

    @asynccontextmanager
    async def snapshot(self) -> AsyncIterator[Reader]:
        async with self._lend() as connection:
            reader = ApiReader(connection.link, self.api, connection.tables, partial(self._read, connection.http))
            yield reader
            await reader.close()

    async def tables(self) -> list[str]:
        return STANDARD.names([name] for name in self.api.tables)

    def session(self, *, transaction: bool = True) -> AbstractAsyncContextManager[Session]:
        raise DefinitionError(f"{self.name} is an API, which can only be read")

    async def close(self) -> None:
        await self._pool.close()
