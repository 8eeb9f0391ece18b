"""Shares the event loop: long stretches of Python go to a thread, and waits on two databases overlap."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar, TypeVarTuple

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_ROWS_INLINE = 1500


async def paced(rows: int, work: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    """Call `work` directly if it handles few `rows`, and otherwise in a thread, to keep the event loop free."""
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


async def uninterrupted(work: Coroutine[Any, Any, T]) -> T:
    """Await work that must not be interrupted. A cancellation waits for the work to end, and is then raised."""
    task = asyncio.create_task(work)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        with suppress(Exception):
            await task
        raise


async def prefetched(items: AsyncGenerator[T, None], count: int = 2) -> AsyncGenerator[T, None]:
    """Prefetch a generator's items: so many are made while the caller works on one."""
    made: asyncio.Queue[list[T]] = asyncio.Queue()
    room = asyncio.Semaphore(count)

    async def make() -> None:
        try:
            while await room.acquire() and (item := await anext(items, None)) is not None:
                made.put_nowait([item])
                del item
        finally:
            made.put_nowait([])

    making = asyncio.create_task(make())
    try:
        while item := await made.get():
            room.release()
            yield item.pop()
        await making
    finally:
        if not making.cancelling():
            making.cancel()
        await asyncio.gather(making, return_exceptions=True)
        await items.aclose()
