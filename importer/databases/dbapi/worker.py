"""Threads for drivers that block."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")


class Worker:
    """Makes calls in order on a thread of its own.

    An executor's threads are joined when the process exits, so one call to a hung server would keep it alive.
    """

    def __init__(self, name: str) -> None:
        self._calls: SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = SimpleQueue()
        threading.Thread(target=self._work, name=name, daemon=True).start()

    def submit(self, call: Callable[[], T]) -> Future[T]:
        """Queue a call."""
        future: Future[T] = Future()
        future.set_running_or_notify_cancel()
        self._calls.put((future, call))
        return future

    def finish(self, call: Callable[[], T]) -> Future[T]:
        """Queue a last call, after which the thread ends."""
        future = self.submit(call)
        self._calls.put(None)
        return future

    def _work(self) -> None:
        while item := self._calls.get():
            future, call = item
            try:
                future.set_result(call())
            except Exception as error:
                future.set_exception(error)
            del item, future, call  # An idle thread must not keep rows, or its own connection, alive.


async def ended(future: Future[Any], seconds: float) -> bool:
    """Wait for a call to end, whether it succeeds or fails, and say whether it did in time."""
    waiter = asyncio.wrap_future(future)
    try:
        await asyncio.wait([waiter], timeout=seconds)
    finally:
        if not waiter.cancel():
            waiter.exception()  # The caller reads it from the future; unread here, asyncio would log it.
    return future.done()
