"""Shares the event loop: long stretches of Python go to a thread, and waits on two databases overlap."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Coroutine
from contextlib import suppress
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


async def to_the_end(work: Coroutine[Any, Any, T]) -> T:
    """The work's result. A cancellation waits for the work to end, and is then raised."""
    task = asyncio.create_task(work)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        with suppress(Exception):
            await task
        raise


async def ahead(items: AsyncGenerator[T, None]) -> AsyncGenerator[T, None]:
    """The same items, each made while the caller works on the one before."""

    async def following() -> list[T]:
        return [item] if (item := await anext(items, None)) is not None else []

    coming = asyncio.create_task(following())
    try:
        while made := await coming:
            coming = asyncio.create_task(following())
            yield made[0]
    finally:
        if not coming.cancelling():
            coming.cancel()
        await asyncio.gather(coming, return_exceptions=True)
        await items.aclose()
