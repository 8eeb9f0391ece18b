"""Shares the event loop: long stretches of Python go to a thread, and waits on two databases overlap."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar, TypeVarTuple

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_ROWS_INLINE = 1500


async def paced(rows: int, work: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    """Do work on so many rows: at once if they are few, or else in a thread."""
    return work(*arguments) if rows <= _ROWS_INLINE else await asyncio.to_thread(work, *arguments)


async def together(*work: Coroutine[Any, Any, Any]) -> list[Any]:
    """Like `asyncio.gather`, but the first failure cancels the rest, and waits for them to end."""
    tasks = [asyncio.create_task(item) for item in work]
    try:
        return await asyncio.gather(*tasks)
    except BaseException:
        for task in tasks:
            if not task.cancelling():  # A second cancellation would cut short its rolling back.
                task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        raise
