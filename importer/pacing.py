"""Keeps long stretches of Python off the event loop, so that other jobs' ticks stay on time."""

import asyncio
from collections.abc import Callable
from typing import TypeVar, TypeVarTuple

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_ROWS_INLINE = 1500


async def paced(rows: int, work: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
    """Do work on so many rows: at once if they are few, or else in a thread."""
    return work(*arguments) if rows <= _ROWS_INLINE else await asyncio.to_thread(work, *arguments)
