"""Empties one channel of the outbox, beside any number of other servers that do the same."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection, Mapping
from typing import TYPE_CHECKING, Protocol

from differ.notify.errors import DeliveryError
from differ.state import outbox
from differ.state.outbox import Channel, Failure, Item

if TYPE_CHECKING:
    from sqlalchemy import Connection
    from structlog.typing import FilteringBoundLogger

    from differ.clock import Clock
    from differ.config.site import Site
    from differ.state.database import State

AT_ONCE = 4
LONGEST_WAIT = 60
"""Seconds between attempts, which start at one and double."""
PATIENCE = 1
"""A destination that has done nothing but fail for so many seconds is left until the next pass, to let others go."""


class SendContext(Protocol):
    """What sending needs."""

    @property
    def site(self) -> Site: ...
    @property
    def state(self) -> State: ...
    @property
    def clock(self) -> Clock: ...
    @property
    def log(self) -> FilteringBoundLogger: ...


class Courier:
    """One pass over a channel. An item is removed after it has gone out, so a crash may repeat it but not lose it."""

    def __init__(self, context: SendContext, channel: Channel, send: Callable[[Item], Awaitable[None]]) -> None:
        self._context = context
        self._channel = channel
        self._send = send
        self._lease = context.site.settings.heartbeat_timeout.total_seconds()
        self._sending: dict[asyncio.Task[Failure | None], str] = {}
        self._failing_since: dict[str, float] = {}

    async def run(self) -> None:
        """Send until nothing is due."""
        try:
            while await self._turn():
                await asyncio.wait(self._sending, timeout=min(2, self._lease / 3), return_when=asyncio.FIRST_COMPLETED)
        finally:
            if self._sending:
                await self._hand_back()

    async def _turn(self) -> bool:
        ended = {task: task.result() for task in self._sending if task.done()}
        outcomes = {self._sending[task]: failure for task, failure in ended.items()}
        busy = [item_id for task, item_id in self._sending.items() if task not in ended]
        dead = [name for name, since in self._failing_since.items() if time.monotonic() - since > PATIENCE]
        taken = await self._context.state.write(self._exchange, outcomes, busy, dead)
        for task in ended:
            del self._sending[task]
        self._sending |= {asyncio.create_task(self._attempt(item)): item.id for item in taken}
        return bool(self._sending)

    def _exchange(
        self, db: Connection, outcomes: Mapping[str, Failure | None], busy: Collection[str], dead: Collection[str]
    ) -> list[Item]:
        _record(db, outcomes, busy, self._lease)
        return outbox.take(db, self._channel, AT_ONCE - len(busy), self._lease, but=dead)

    async def _hand_back(self) -> None:
        """At shutdown, let another server have the unfinished items at once."""
        for task in self._sending:
            task.cancel()
        await asyncio.wait(self._sending)
        outcomes = {item_id: task.result() for task, item_id in self._sending.items() if not task.cancelled()}
        await self._context.state.write(_record, outcomes, set(self._sending.values()) - set(outcomes), 0)

    async def _attempt(self, item: Item) -> Failure | None:
        shown, began = item.as_json(), time.monotonic()
        log = self._context.log.bind(job=item.job, id=item.id, to=shown["to"], about=shown["about"])
        try:
            await self._send(item)
        except Exception as caught:
            error = caught if isinstance(caught, DeliveryError) else DeliveryError(f"{type(caught).__name__}: {caught}")
            message = self._context.site.settings.redact(str(error))
            if message != item.error:
                log.warning(f"{self._channel}.{'refused' if error.final else 'delayed'}", error=message)
            self._failing_since.setdefault(item.destination, began)
            wait = None if error.final else max(error.wait, min(2 ** min(item.attempts, 10), LONGEST_WAIT))
            return Failure(item.id, message, wait, error.remaining or item.recipients, error.wait)
        self._failing_since.pop(item.destination, None)
        log.info(f"{self._channel}.delivered")
        return None


def _record(db: Connection, outcomes: Mapping[str, Failure | None], busy: Collection[str], lease: float) -> None:
    outbox.remove(db, [item_id for item_id, failure in outcomes.items() if failure is None])
    for failure in filter(None, outcomes.values()):
        outbox.fail(db, failure)
    outbox.postpone(db, busy, lease)
