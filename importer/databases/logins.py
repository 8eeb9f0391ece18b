"""Logins that fail. A refused password is not tried on every tick, which would lock the account."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from importer.errors import UnavailableError

T = TypeVar("T")

_WAITS = (60, 600, 3600, 6 * 3600, 24 * 3600)


class RefusedLoginError(UnavailableError):
    """The server refused the user or the password."""


def untrusted_certificate(error: BaseException) -> str | None:
    """OpenSSL's complaint about a server's certificate in plain words, if that is what a driver's error holds."""
    match = re.search(r"certificate verify failed:? ?([^\]\[(]*)", str(error))
    return match and f"the server's certificate is not trusted ({match[1].strip(' .') or 'no reason was given'})"


class Logins:
    """Lets logins through until one is refused, and then ever more rarely."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._turn = asyncio.Lock()
        self._accepted = False
        self._refusals = 0
        self._next_try = 0.0
        self._message = ""

    async def attempt(self, log_in: Callable[[], Awaitable[T]]) -> T:
        """Log in, or repeat the last refusal without asking the server."""
        if self._accepted:
            return await self._attempt(log_in)
        # Until a login has worked they go one at a time, so that ten jobs starting together are not ten failures.
        async with self._turn:
            return await self._attempt(log_in)

    async def _attempt(self, log_in: Callable[[], Awaitable[T]]) -> T:
        if self._clock() < self._next_try:
            raise RefusedLoginError(self._message)
        try:
            connection = await log_in()
        except RefusedLoginError as error:
            wait = _WAITS[min(self._refusals, len(_WAITS) - 1)]
            self._accepted, self._refusals, self._next_try = False, self._refusals + 1, self._clock() + wait
            self._message = (
                f"{str(error).removesuffix('.')}. So that the account is not locked, the next try comes "
                f"{wait // 60} min after that one, or when the connection's settings change"
            )
            raise RefusedLoginError(self._message) from None
        self._accepted, self._refusals = True, 0
        return connection
