"""The SQLite adapter. It never creates a database file: a mistyped path is an error, not an empty source."""

import asyncio
import sqlite3
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from importer.databases.contract import Identity, Reader, Session
from importer.databases.pool import Pool
from importer.databases.sqlite.dialect import DIALECT
from importer.databases.sqlite.kept import KeptScans
from importer.databases.sqlite.link import Link
from importer.databases.sqlite.reader import SqliteReader, SqliteSnapshot
from importer.databases.target import Target
from importer.databases.url import Url
from importer.errors import DefinitionError, UnavailableError

if TYPE_CHECKING:
    from importer.databases.transaction import TargetTransaction

_WRITING = "PRAGMA foreign_keys = ON; PRAGMA cache_size = -32768;"


class SQLite(Target):
    dialect = DIALECT

    def __init__(self, name: str, url: Url, base: Path, scans: KeptScans | None = None) -> None:
        """With `scans`, all its connections share what their scans have found."""
        super().__init__(name, url, base)
        if url.host or not url.path:
            raise DefinitionError(f"the URL of {name} needs three slashes: sqlite:///data/file.db")
        self.path = (base / url.path).resolve()
        named = (base / url.path).absolute()  # A symbolic link may be pointed at another file at any time.
        self._readers = Pool(lambda: Link(name, url, named, writable=False, scans=scans).open(), Link.close)
        self._writers = Pool(lambda: Link(name, url, named, writable=True).open(), Link.close)

    async def identify(self) -> Identity:
        async with self.snapshot() as reader:
            await reader.fetch("SELECT count(*) FROM sqlite_master")
        return Identity("SQLite", sqlite3.sqlite_version, "this machine", str(self.path))

    @cached_property
    def _place(self) -> str:
        # A site that is moved whole, with its state and its target, keeps its holds.
        home = self.base.resolve()
        return (self.path.relative_to(home) if self.path.is_relative_to(home) else self.path).as_posix()

    def address(self, table: str) -> str:
        return f"sqlite:///{self._place}#{table.strip('`[]' + chr(34)).lower().removeprefix('main.')}"

    @asynccontextmanager
    async def snapshot(self) -> AsyncIterator[Reader]:
        async with self._readers.lend(Link.begin_snapshot) as link:
            yield SqliteSnapshot(link)
            await link.end()

    @asynccontextmanager
    async def session(self, *, transaction: bool = True) -> AsyncIterator[Session]:
        begin = _WRITING + ("BEGIN IMMEDIATE" if transaction else "")
        async with self._writers.lend(lambda link: link.begin(begin), reuse=False) as link:
            yield SqliteReader(link)
            if link.connection.in_transaction:
                await link.fetch("COMMIT")

    @asynccontextmanager
    async def transaction(self, lock: Sequence[str]) -> AsyncIterator["TargetTransaction"]:
        from importer.databases.sqlite.transaction import SqliteTransaction  # It brings Polars.

        pool = self._writers if lock else self._readers
        async with self._locked(bool(lock)), pool.lend(lambda link: link.begin(_WRITING)) as link:
            yield await SqliteTransaction(link).begin()
            await link.end()

    @asynccontextmanager
    async def _locked(self, wanted: bool) -> AsyncIterator[None]:
        """A lock beside the file, so that the database's own is held only for as long as the writes take."""
        lock = FileLock(f"{self.path}.differ-lock", thread_local=False)
        while wanted and self.path.exists() and not lock.is_locked:
            try:
                lock.acquire(blocking=False)
            except Timeout:
                await asyncio.sleep(0.02)
            except OSError as error:
                raise UnavailableError(f"cannot lock {self.name} ({lock.lock_file}): {error.strerror}") from None
        try:
            yield
        finally:
            lock.release()

    async def close(self) -> None:
        await self._readers.close()
        await self._writers.close()
