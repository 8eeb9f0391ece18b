"""Work that a stop must not cut in two."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")


async def finishing(work: Coroutine[Any, Any, T], seconds: Callable[[], float]) -> T:
    """The work's result. A cancellation reaches the work only after so many seconds, and is raised at its end."""
    task = asyncio.create_task(work)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        timer = asyncio.get_running_loop().call_later(seconds(), task.cancel)
        with suppress(Exception, asyncio.CancelledError):
            await task
        timer.cancel()
        raise
