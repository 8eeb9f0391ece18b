"""Named background tasks, which are started again whenever they fail."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from differ import logs
from differ.engine.outages import PAUSE
from differ.engine.runtime import Runtime
from differ.jobs.changes import delivery as change_events
from differ.jobs.sync import confirming
from differ.notify import delivery as notifications
from differ.state.errors import OutageError

DELIVERIES = {
    "commits": confirming.confirm,
    "change events": change_events.deliver,
    "notifications": notifications.deliver,
}
"""Each makes one pass over what runs have left to send. Every server calls them, and so does a foreground run."""

_LONGEST_PAUSE = 30


class BackgroundTasks:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._wake_ups: dict[str, asyncio.Event] = {}

    def start(self, name: str, work: Callable[[], Awaitable[object]], *, every: float = 1) -> None:
        """Call `work` again and again, resting in between for `every` seconds or until it is woken."""
        if name not in self._tasks:
            self._wake_ups[name] = asyncio.Event()
            self._tasks[name] = asyncio.create_task(self._supervise(name, work, every), name=name)

    def wake(self, *names: str) -> None:
        for name in self._wake_ups.keys() & names:
            self._wake_ups[name].set()

    async def _supervise(self, name: str, work: Callable[[], Awaitable[object]], every: float) -> None:
        wake_up, failures = self._wake_ups[name], 0
        while True:
            wake_up.clear()
            try:
                await work()
            except OutageError as error:
                self._runtime.outages.failed(error)
                await self._runtime.clock.sleep(PAUSE)
            except Exception as error:
                logs.channel("Service").exception("duty.failed", duty=name, message=str(error))
                await self._runtime.clock.sleep(min(2**failures, _LONGEST_PAUSE))
                failures += 1
            else:
                failures = 0
                with suppress(TimeoutError):
                    async with asyncio.timeout(every):
                        await wake_up.wait()
                        # A burst of runs wakes a task hundreds of times a second, and one pass serves them all.
                        await asyncio.sleep(every / 20)

    def cancel(self, *names: str) -> list[asyncio.Task[None]]:
        tasks = [self._tasks.pop(name) for name in self._tasks.keys() & names]
        for task in tasks:
            task.cancel()
        return tasks

    async def stop(self) -> None:
        """Cancel those that are left, and give them a moment to tidy up."""
        if tasks := self.cancel(*self._tasks):
            await asyncio.wait(tasks, timeout=2)
