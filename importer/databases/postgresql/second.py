"""A second connection on a source's snapshot, which takes a share of a long scan of several tables.

The server's own workers take some milliseconds to start for each statement, and pass all their rows through one
process. One correlated subquery is enough to keep them out altogether.
"""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack

from importer.databases.postgresql.dialect import DIALECT
from importer.databases.postgresql.link import Link
from importer.databases.postgresql.plans import Plan
from importer.errors import DatabaseError

_LONG = 10_000
"""In the planner's units of cost. It is some tens of milliseconds."""
_EVEN = 0.65
"""If one connection would have more than this share of the work, the server's workers divide it better."""
_SECONDS_TO_OPEN = 2
# Two connections take as many cores as a scan may have.
_NO_WORKERS = "set_config('max_parallel_workers_per_gather', '0', true)"
_EXPORT = f"SELECT pg_export_snapshot(), {_NO_WORKERS} WHERE current_setting('max_parallel_workers_per_gather') <> '0'"


def share(plans: Sequence[Plan]) -> list[int]:
    """Which of a scan's queries are for a second connection. None are if it would not help.

    The first connection keeps the longer task, since the second starts later.
    """
    costs, shares = [plan.cost for plan in plans], [list[int](), list[int]()]

    def cost(some: Sequence[int]) -> float:
        return sum(costs[n] for n in some)

    for n in sorted(range(len(plans)), key=lambda n: -costs[n]):
        min(shares, key=cost).append(n)
    lighter, heavier = sorted(shares, key=cost)
    is_uneven = cost(heavier) > _EVEN * sum(costs) and all(plans[n].is_parallel for n in heavier)
    return [] if is_uneven or sum(costs) <= _LONG else lighter


class SecondConnections:
    """Lends them for one database."""

    def __init__(self, lend: Callable[[str], AbstractAsyncContextManager[Link]]) -> None:
        """`lend` gives a connection in a transaction that begins with a statement."""
        self.lend = lend
        self.were_refused = False


class SecondConnection:
    """The one for a snapshot. It is opened when first needed, and given back with the `stack`."""

    def __init__(self, connections: SecondConnections, first: Link, stack: AsyncExitStack) -> None:
        self._connections, self._first, self._stack = connections, first, stack
        self._snapshot: str | None = None
        self.link: Link | None = None

    async def prepare(self) -> bool:
        """Export the snapshot, before the first connection is busy.

        False if a second one has been refused before, or the server has parallel queries turned off.
        """
        if not (self._snapshot or self._connections.were_refused):
            self._snapshot = next((row[0].decode() for row in await self._first.fetch_binary(_EXPORT)), None)
        return bool(self._snapshot)

    async def open(self) -> Link | None:
        """None if there is no connection to be had, or it reaches another server."""
        assert self._snapshot
        begin = f"SET TRANSACTION SNAPSHOT {DIALECT.text(self._snapshot)}; SELECT {_NO_WORKERS}"
        try:
            async with asyncio.timeout(_SECONDS_TO_OPEN):
                self.link = self.link or await self._stack.enter_async_context(self._connections.lend(begin))
        except (DatabaseError, TimeoutError):
            self._connections.were_refused = True
        return self.link
