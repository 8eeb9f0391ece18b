"""A second connection on a source's snapshot, for a long scan that the server will not share among its own workers.

One correlated subquery is enough to keep a scan of several tables on one core.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from typing import Any

import orjson

from importer.databases.postgresql.dialect import DIALECT
from importer.databases.postgresql.link import Link
from importer.errors import DatabaseError

_LONG = 100_000
"""In the planner's units of cost. It is some tens of milliseconds."""
_SECONDS_TO_OPEN = 2
_NO_WORKERS = "SET LOCAL max_parallel_workers_per_gather = 0"
"""Parallel workers would take cores from the first connection, which has the longer task."""


def _is_shared(plan: dict[str, Any]) -> bool:
    return (plan["Node Type"] == "Append" and plan["Parallel Aware"]) or any(map(_is_shared, plan.get("Plans", ())))


class SecondConnection:
    def __init__(self, on_snapshot: Callable[[str], AbstractAsyncContextManager[Link]]) -> None:
        """`on_snapshot` lends a connection in a transaction that begins with a statement."""
        self._on_snapshot = on_snapshot
        self._helps: dict[str, bool] = {}
        self._was_refused = False

    async def helps(self, link: Link, union: str) -> bool:
        """Whether it is worth having for a query. It is never used on a server that has parallel queries turned off."""
        if union not in self._helps:
            [(workers,)] = await link.fetch("SHOW max_parallel_workers_per_gather")
            [(explained,)] = await link.fetch(f"EXPLAIN (FORMAT JSON) {union}")
            plan = orjson.loads(explained)[0]["Plan"]
            self._helps[union] = workers != "0" and plan["Total Cost"] > _LONG and not _is_shared(plan)
        return self._helps[union] and not self._was_refused

    @asynccontextmanager
    async def open(self, snapshot: str) -> AsyncIterator[Link | None]:
        """A second connection on an exported snapshot.

        None if there is none to be had, or it reaches another server.
        """
        async with AsyncExitStack() as stack:
            link = None
            try:
                async with asyncio.timeout(_SECONDS_TO_OPEN):
                    begin = f"SET TRANSACTION SNAPSHOT {DIALECT.text(snapshot)}; {_NO_WORKERS}"
                    link = await stack.enter_async_context(self._on_snapshot(begin))
            except (DatabaseError, TimeoutError):
                self._was_refused = True
            yield link
