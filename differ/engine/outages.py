"""Retrying while the state database is unavailable, and logging that once."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from differ import logs
from differ.clock import Clock
from differ.state.errors import OutageError

T = TypeVar("T")

PAUSE = 0.5
_REPEAT_AFTER = 60


class Outages:
    """Many tasks meet the same outage. Together they log its start, a reminder a minute, and its end."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._told: float | None = None
        self.was_away = True
        """Set at the start and after each outage, until the service has enqueued the waiting runs again."""

    def failed(self, error: OutageError) -> None:
        now = self._clock.now().timestamp()
        if self._told is None or now - self._told >= _REPEAT_AFTER:
            self._told = now
            logs.channel("Service").error("state.unavailable", message=f"{error}. Work resumes when it is back")

    def ended(self) -> None:
        """Call after a write that worked: a full disk still lets reads through."""
        if self._told is not None:
            self._told, self.was_away = None, True
            logs.channel("Service").info("state.available", message="the state database is back")

    async def persist(self, attempt: Callable[[], Awaitable[T]]) -> T:
        """Try until the state database answers. It must be safe to repeat, as a commit's reply can be lost."""
        while True:
            try:
                return await attempt()
            except OutageError as error:
                self.failed(error)
                await self._clock.sleep(PAUSE)
