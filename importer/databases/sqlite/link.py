"""One connection to a SQLite file, with plain errors and real cancellation."""

import asyncio
import contextlib
import os
import sqlite3
import traceback
from collections.abc import AsyncIterator, Sequence
from pathlib import Path
from weakref import WeakSet

import aiosqlite

from importer.databases.contract import Row
from importer.databases.sqlite.kept import KeptScans
from importer.databases.url import Url
from importer.errors import ClashError, DatabaseError, DataError, InTransactionError, UnavailableError

_STEPS_BETWEEN_CHECKS = 1_000_000
# Rows pass through temporary tables as they are read. Those are in a private file that has no name.
_FOR_PAGES = "PRAGMA temp.page_size = 32768; PRAGMA temp.secure_delete = OFF"
_CLASHING = ("SQLITE_CONSTRAINT_UNIQUE", "SQLITE_CONSTRAINT_PRIMARYKEY")
_UNAVAILABLE = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_CANTOPEN", "SQLITE_IOERR", "SQLITE_FULL", "SQLITE_NOTADB")


class Link:
    def __init__(self, name: str, url: Url, path: Path, *, writable: bool, scans: KeptScans | None = None) -> None:
        self.name = name
        self.path = path
        self._mode = "rw" if writable else "ro"
        self._patience = url.seconds("connect_timeout", 10)
        """How long to wait for another program's lock."""
        self._timeout = url.seconds("timeout", 600)
        self._abandoned = False
        self._last_changed: int | None = None
        self._cursors: WeakSet[aiosqlite.Cursor] = WeakSet()
        self.scans = scans or KeptScans()
        self.connection: aiosqlite.Connection

    def _stat(self) -> os.stat_result:
        try:
            return self.path.stat()
        except OSError as error:
            raise UnavailableError(f"cannot open {self.name} ({self.path}): {error.strerror}") from None

    async def open(self) -> "Link":
        self.inode = self._stat().st_ino
        uri = f"{self.path.absolute().as_uri()}?mode={self._mode}"
        try:
            self.connection = await aiosqlite.connect(uri, uri=True, isolation_level=None, timeout=self._patience)
        except sqlite3.Error as error:
            raise UnavailableError(f"cannot open {self.name} ({self.path}): {error}") from None
        # Unlike an interrupt, this also stops a statement that the connection's thread has not yet begun.
        await self.connection.set_progress_handler(lambda: self._abandoned, _STEPS_BETWEEN_CHECKS)
        await self.connection.executescript(_FOR_PAGES)
        return self

    async def begin(self, statements: str) -> None:
        """Start work, unless the file was replaced, as by a restore: this connection would still see the old one."""
        if self._stat().st_ino != self.inode:
            raise UnavailableError(f"{self.name} ({self.path}) was replaced while in use")
        async with self.call() as connection:
            await connection.executescript(statements)

    async def begin_snapshot(self) -> None:
        """Begin a read, or raise if the file has changed since the last one, so that the pool opens a new connection.

        If another file with as many commits were copied over it, SQLite would go on using its cached pages.
        """
        before, self._last_changed = self._last_changed, self._stat().st_ctime_ns
        if before not in (None, self._last_changed):
            raise UnavailableError(f"{self.name} ({self.path}) was changed while its connection was idle")
        await self.begin("BEGIN")

    async def close(self) -> None:
        self._abandoned = True
        try:
            await self._release_all()
        finally:
            with contextlib.suppress(sqlite3.Error, ValueError):
                await self.connection.close()

    async def end(self) -> None:
        """Let go of the file, and of whatever has not been committed."""
        await self._release_all()
        if self.connection.in_transaction:
            await self.fetch("ROLLBACK")

    async def start(self, sql: str, arguments: Sequence[object]) -> aiosqlite.Cursor:
        """Begin a statement, within a `call`."""
        self._cursors.add(cursor := await self.connection.cursor())
        return await cursor.execute(sql, arguments)

    async def release(self, cursor: aiosqlite.Cursor) -> None:
        """A statement that is left half-way keeps its lock on the file, even once its connection is closed."""
        self._cursors.discard(cursor)
        with contextlib.suppress(sqlite3.Error, ValueError):
            await cursor.close()

    async def _release_all(self) -> None:
        for cursor in list(self._cursors):
            await self.release(cursor)

    @contextlib.asynccontextmanager
    async def call(self, *, limited: bool = True) -> AsyncIterator[aiosqlite.Connection]:
        """The driver's connection for one call, within the URL's time limit if `limited`."""
        try:
            async with asyncio.timeout(self._timeout if limited else None):
                yield self.connection
        except TimeoutError:
            raise UnavailableError(f"{self.name} did not answer in {self._timeout:g} s") from None
        except (sqlite3.IntegrityError, sqlite3.DataError, OverflowError) as error:
            kind = ClashError if getattr(error, "sqlite_errorname", "") in _CLASHING else DataError
            raise kind(f"{self.name}: {error}") from None
        except sqlite3.Error as error:
            # The driver's frames may hold a cursor that stopped half-way, and with it a lock on the file.
            traceback.clear_frames(error.__traceback__)
            if "within a transaction" in str(error):  # SQLite has no code of its own for this.
                raise InTransactionError(f"{self.name}: {error}") from None
            unavailable = getattr(error, "sqlite_errorname", "").startswith(_UNAVAILABLE)
            raise (UnavailableError if unavailable else DatabaseError)(f"{self.name}: {error}") from None

    async def fetch(self, sql: str, *arguments: object) -> list[Row]:
        async with self.call() as connection:
            return await connection.execute_fetchall(sql, arguments)  # type: ignore[return-value]
