"""A second connection to a server, which takes a share of a run's long reads.

The server's own workers take some milliseconds to start for each statement, and pass all their rows through one
process. One correlated subquery is enough to keep them out altogether.
"""

import asyncio
import math
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, suppress
from typing import TypeVar

from importer.databases.postgresql.dialect import DIALECT
from importer.databases.postgresql.link import Link
from importer.databases.postgresql.plans import Plan
from importer.errors import BusyError, DatabaseError

T = TypeVar("T")

_LONG = 10_000
"""In the planner's units of cost. It is some tens of milliseconds."""
MANY_RECORDS = 10_000
"""Reading so many takes about as long."""
_EVEN = 0.65
"""If one connection would have more than this share of the work, the server's workers divide it better."""
NEAR = 0.004
"""The seconds of a round trip past which the workers do better too, since a second connection takes several more."""
_SECONDS_TO_OPEN = 2
_SECONDS_OF_PAUSE = 60
# Two connections take as many cores as a scan may have.
_NO_WORKERS = "set_config('max_parallel_workers_per_gather', '0', true)"
ALLOWED = "current_setting('max_parallel_workers_per_gather') <> '0'"
"""A condition: this account may have more than one of the server's cores."""
# Each connection has its own snapshot of a foreign table's server, whatever local one it is given.
_EXPORT = f"SELECT pg_export_snapshot(), {_NO_WORKERS} WHERE {ALLOWED} AND NOT EXISTS (SELECT FROM pg_foreign_table)"
_MAY_LOOK = "has_table_privilege('pg_foreign_table', 'SELECT')"


def share(plans: Sequence[Plan], round_trip: float) -> list[int]:
    """Which of a scan's queries are for a second connection. None are if it would not help.

    The first connection keeps the longer task, since the second starts later.
    """
    costs, shares = [plan.cost for plan in plans], [list[int](), list[int]()]

    def cost(some: Sequence[int]) -> float:
        return sum(costs[n] for n in some)

    for n in sorted(range(len(plans)), key=lambda n: -costs[n]):
        min(shares, key=cost).append(n)
    lighter, heavier = sorted(shares, key=cost)
    suits_workers = cost(heavier) > _EVEN * sum(costs) or round_trip > NEAR
    return [] if (suits_workers and all(plans[n].is_parallel for n in heavier)) or sum(costs) <= _LONG else lighter


class SecondConnections:
    """Opens them for one database, until it has refused one, and not just after a lock was in the way."""

    def __init__(self) -> None:
        self._not_before = 0.0

    @property
    def are_off(self) -> bool:
        return time.monotonic() < self._not_before

    async def open(self, stack: AsyncExitStack, opening: Callable[[], AbstractAsyncContextManager[T]]) -> T | None:
        if self.are_off:
            return None
        stack.push(self._pause_if_locked)
        with suppress(DatabaseError, TimeoutError):
            async with asyncio.timeout(_SECONDS_TO_OPEN):
                return await stack.enter_async_context(opening())
        self._not_before = math.inf
        return None

    def _pause_if_locked(self, kind: object, error: BaseException | None, traceback: object) -> None:
        """A TRUNCATE that waits for the first connection stands in the way of the second, so the next try has one."""
        if isinstance(error, BusyError):
            self._not_before = max(self._not_before, time.monotonic() + _SECONDS_OF_PAUSE)


class SecondConnection:
    """The one on a source's snapshot. It is opened when first needed, and given back with the `stack`."""

    def __init__(
        self,
        connections: SecondConnections,
        first: Link,
        lend: Callable[[str], AbstractAsyncContextManager[Link]],
        stack: AsyncExitStack,
    ) -> None:
        """`lend` gives a connection in a transaction that begins with a statement."""
        self._connections, self._first, self._lend, self._stack = connections, first, lend, stack
        self._snapshot: str | None = None
        self.link: Link | None = None

    async def prepare(self) -> bool:
        """Export the snapshot, before the first connection is busy. False if there is to be no second one."""
        if not (self._snapshot or self._connections.are_off) and await self._first.is_granted(_MAY_LOOK):
            exported = await self._first.fetch_binary(_EXPORT)
            self._snapshot = str(exported[0][0], "utf-8") if exported else None
        return bool(self._snapshot)

    async def open(self) -> Link | None:
        """None if there is no connection to be had, or it reaches another server."""
        assert self._snapshot
        begin = f"SET TRANSACTION SNAPSHOT {DIALECT.text(self._snapshot)}; SELECT {_NO_WORKERS}"
        self.link = self.link or await self._connections.open(self._stack, lambda: self._lend(begin))
        return self.link
