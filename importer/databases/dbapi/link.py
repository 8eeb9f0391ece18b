"""A blocking connection as asyncio sees it, with time limits and cancellation."""

import weakref
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import TypeVar

from importer.databases.dbapi.connection import Connection
from importer.databases.dbapi.worker import Worker, ended
from importer.databases.logins import untrusted_certificate
from importer.errors import DatabaseError, ImporterError, UnavailableError

T = TypeVar("T")

_PATIENCE = 2
"""Seconds that a caller waits for a connection to close. After that it closes in the background."""


class Link:
    """Runs a connection's calls on its own thread. One that is cancelled or late is stopped, and closes the link."""

    def __init__(self, name: str, connection: Connection) -> None:
        self.connection = connection
        self.mid_result = False
        """Whether the server may still be sending rows."""
        self._name = name
        self._worker = Worker(f"database {name}")
        # Also run if the link is dropped while open, as when a reload replaces its database.
        self._disconnect = weakref.finalize(self, self._worker.finish, connection.close)
        self._disconnect.atexit = False

    async def call(self, work: Callable[[], T], *, connecting: bool = False) -> T:
        """The result of a call to the connection, with the driver's errors translated."""
        if not self._disconnect.alive:
            raise UnavailableError(f"{self._name}: the connection was closed")
        settings = self.connection.settings
        option, limit = ("connect_timeout", settings.connect_timeout) if connecting else ("timeout", settings.timeout)
        future = self._worker.submit(work)
        try:
            in_time = await ended(future, limit)
        except BaseException:
            await self.close(interrupt=True)
            raise
        if not in_time:
            await self.close(interrupt=True)
            raise UnavailableError(f"{self._name} did not answer within {limit:g} s (the URL's {option} option)")
        try:
            return future.result()
        except Exception as error:
            raise self._translate(error, connecting) from None

    def _translate(self, error: Exception, connecting: bool) -> ImporterError:
        if untrusted := untrusted_certificate(error):
            return UnavailableError(f"{self._name}: {untrusted}. {self.connection.certificate_remedy}")
        ours = error if isinstance(error, ImporterError) else self.connection.diagnose(error)
        kind = UnavailableError if connecting and type(ours) is DatabaseError else type(ours)
        return kind(f"{self._name}: {' '.join(self.connection.settings.url.redact(str(ours)).split())}")

    async def close(self, *, interrupt: bool = False) -> None:
        """Disconnect, first stopping whatever the server is still doing for us."""
        closed = self._disconnect()
        if closed is None or self.connection.raw is None:
            return
        if interrupt or self.mid_result:
            Worker(f"interrupt {self._name}").finish(lambda: self._interrupt_until(closed))
        await ended(closed, _PATIENCE)

    def _interrupt_until(self, closed: Future[None]) -> None:
        """Ask more than once, since a request that overtakes its statement stops nothing."""
        with suppress(Exception):  # One that fails is not repeated: it may be a login that was refused.
            for pause in (0.1, 0.4, 1, 3, 10, 30):
                if not closed.done():
                    self.connection.interrupt()
                    wait([closed], timeout=pause)
