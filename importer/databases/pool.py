"""Keeps a few idle connections, so that a tick does not pay for a login."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Generic, TypeVar

from importer.databases.logins import Logins
from importer.errors import UnavailableError

C = TypeVar("C")

_MOST_IDLE = 4
_SPARE_FOR = 1
"""The seconds for which any others are kept, so that a burst of runs does not log in again and again."""


class Pool(Generic[C]):
    """Lends connections. One whose user failed or was cancelled is closed, which also ends its transaction."""

    def __init__(self, connect: Callable[[], Awaitable[C]], disconnect: Callable[[C], Awaitable[None]]) -> None:
        """`disconnect` must not raise or hang."""
        self._connect = connect
        self._disconnect = disconnect
        self._logins = Logins()
        self._idle: list[C] = []
        self._trimming: asyncio.Task[None] | None = None

    @asynccontextmanager
    async def lend(self, begin: Callable[[C], Awaitable[object]], *, reuse: bool = True) -> AsyncIterator[C]:
        """A connection on which `begin` has worked. If it finds an idle one dead, a new one is opened.

        Without `reuse` the connection is closed afterwards, with whatever settings its user left on it.
        """
        connection = await self._begin(begin)
        try:
            yield connection
        except BaseException:
            await self._disconnect(connection)
            raise
        if not reuse:
            await self._disconnect(connection)
            return
        self._idle.append(connection)
        if len(self._idle) > _MOST_IDLE and (not self._trimming or self._trimming.done()):
            self._trimming = asyncio.create_task(self._trim())

    async def _trim(self) -> None:
        await asyncio.sleep(_SPARE_FOR)
        while len(self._idle) > _MOST_IDLE:
            await self._disconnect(self._idle.pop(0))

    async def _begin(self, begin: Callable[[C], Awaitable[object]]) -> C:
        was_idle = bool(self._idle)
        connection = self._idle.pop() if was_idle else await self._logins.attempt(self._connect)
        try:
            await begin(connection)
        except BaseException as error:
            await self._disconnect(connection)
            if not (was_idle and isinstance(error, UnavailableError)):
                raise
            await self.close()
            return await self._begin(begin)
        return connection

    async def close(self) -> None:
        """Close the idle connections."""
        while self._idle:
            await self._disconnect(self._idle.pop())
