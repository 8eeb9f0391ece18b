"""The service: what it starts, what it keeps doing, and how it shuts down."""

import asyncio
import gc
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import datetime
from functools import partial

from differ import logs
from differ.config.errors import ConfigError
from differ.config.loading import STORED
from differ.config.watcher import changes
from differ.engine import recovery
from differ.engine.background import DELIVERIES, BackgroundTasks
from differ.engine.definitions import Definitions
from differ.engine.dispatch import Dispatcher
from differ.engine.membership import Member
from differ.engine.runner import STEP, Runner
from differ.engine.runtime import Runtime
from differ.engine.transitions import Ending
from differ.notify import hooks
from differ.scheduling.firing import FiringLoop
from differ.state import runs, servers
from differ.state.errors import OutageError

TIME_TO_CANCEL = 5


async def _collect_garbage() -> None:
    """Python collects after so many objects, whatever their size, and a failure's traceback can hold a run's rows."""
    gc.collect()


class Service:
    def __init__(self, runtime: Runtime, serve_dashboard: Callable[[Runtime], Awaitable[None]]) -> None:
        self._runtime = runtime
        self._serve_dashboard = partial(serve_dashboard, runtime)
        self._member = Member(runtime, "service")
        self._background = BackgroundTasks(runtime)
        self._runner = Runner(runtime, self._member, self._after_run)
        self._dispatcher = Dispatcher(runtime, self._member.id, self._runner)
        self._firing = FiringLoop(runtime.clock, self._dispatcher.fire, up_since=self._member.started_at)
        self._definitions = Definitions(runtime, self._member.id, self._firing)
        self._log = logs.channel("Service").bind(server=self._member.id)
        self._stopping = asyncio.Event()
        self._hurry = asyncio.Event()

    def stop(self) -> None:
        """Begin to shut down. A second call cancels the runs without waiting for them."""
        (self._hurry if self._stopping.is_set() else self._stopping).set()

    async def run(self) -> None:
        starting = asyncio.create_task(self._runtime.outages.persist(self._start))
        stopping = asyncio.create_task(self._stopping.wait())
        try:
            await asyncio.wait([starting, stopping], return_when=asyncio.FIRST_COMPLETED)
            if not starting.cancel():
                starting.result()
                # Searching the loaded modules for garbage would pause a tick for tens of milliseconds.
                gc.freeze()
                self._start_background_tasks()
                self._log.info("service.started", jobs=len(self._runtime.site.jobs), site=self._runtime.folder)
                await stopping
        finally:
            await self._shut_down()
        self._log.info("service.stopped")

    async def _start(self) -> None:
        runtime = self._runtime
        # A broken job that was made in the dashboard can only be mended there, so it must not prevent the start.
        if problems := [each for each in (await runtime.catalog()).site.problems if each.position.file != STORED]:
            raise ConfigError(*problems)
        await self._member.join()
        self._background.start("heartbeat", self._beat, every=self._member.interval)
        await self._dispatcher.queue.start()
        await self._recover()
        listed, now = await runtime.state.read(servers.listed)
        await self._definitions.refresh()
        # While any server has been firing there has been no downtime, so each missed instant is recorded.
        up = [each for each in listed if each.is_ready and (each.is_alive_here() or not each.is_silent(now))]
        self._firing.up_since = min([runtime.clock.now(), *(each.started_at for each in up)])

    def _start_background_tasks(self) -> None:
        start, runtime = self._background.start, self._runtime
        start("recovery", self._recover, every=self._member.interval)
        start("firing", partial(self._firing.run, self._definitions.refresh))
        start("definitions", self._definitions.refresh, every=1)
        start("queued runs", lambda: self._dispatcher.send_due(self._definitions.outdated), every=0.5)
        start("running runs", self._runner.keep_in_step, every=STEP)
        start("files", self._watch_files)
        kept = min(runtime.settings.keep_history.total_seconds(), 3600)
        start("queue records", lambda: asyncio.to_thread(self._dispatcher.queue.prune, kept), every=min(60, kept))
        start("overdue jobs", self._watch_overdue, every=10)
        start("garbage", _collect_garbage, every=30)
        for name in DELIVERIES:
            start(name, partial(self._deliver, name), every=2)
        self._start_dashboard()

    def _start_dashboard(self) -> None:
        self._dashboard = self._runtime.settings.dashboard
        if self._dashboard.enabled:
            self._background.start("dashboard", self._serve_dashboard)

    def _after_run(self, ending: Ending) -> None:
        self._background.wake("queued runs")
        if not ending.run.idle:
            self._background.wake(*DELIVERIES)
        if ending.run.status in ("failed", "skipped", "stopped"):
            self._background.wake("garbage")

    async def _deliver(self, name: str) -> None:
        await DELIVERIES[name](self._runtime.resources())

    async def _beat(self) -> None:
        if not await self._member.beat():
            self._definitions.reconsider()

    async def _recover(self) -> None:
        await recovery.expel(self._runtime, dead := await self._member.find_dead())
        await recovery.recover(self._runtime)
        if dead or self._definitions.outdated:
            self._definitions.reconsider()
        if self._runtime.outages.was_away:
            # Before a start, or in an outage, the queue's tables may have been lost or restored.
            await self._runtime.state.write(runs.put_back, self._runtime.clock.now())
            self._runtime.outages.was_away = False
        await self._dispatcher.queue.recover()
        self._background.wake("queued runs")

    async def _watch_files(self) -> None:
        async for _ in changes(self._runtime.folder, also=lambda: self._runtime.site.files):
            await self._runtime.reload()
            self._background.wake("definitions")
            if self._runtime.settings.dashboard != self._dashboard:
                await asyncio.gather(*self._background.cancel("dashboard"), return_exceptions=True)
                self._start_dashboard()

    async def _watch_overdue(self) -> None:
        entries, now = self._runtime.last_catalog.entries, self._runtime.clock.now()

        def due(name: str, after: datetime) -> datetime | None:
            occurrence = entries[name].owed.next(after)
            return occurrence.at if occurrence else None

        watched = {name: entry.job for name, entry in entries.items() if entry.is_on(now)}
        await hooks.watch(self._runtime.resources(), watched, due)

    async def _shut_down(self) -> None:
        deadline = self._runtime.settings.shutdown_deadline.total_seconds()
        self._background.cancel("firing", "queued runs", "recovery", "files", "definitions", "overdue jobs")
        await self._dispatcher.close()
        if self._runner.tasks:
            self._log.info("service.draining", message=f"waiting up to {deadline:g} s for the runs in hand")
            await self._wait_for_runs(deadline, self._hurry)
        self._runner.cancel_all("shutdown", "the server was shut down before it had finished")
        await self._wait_for_runs(TIME_TO_CANCEL, asyncio.Event())
        await self._background.stop()
        # If the state is away, the others find out by this server's silence.
        with suppress(OutageError, TimeoutError):
            await asyncio.wait_for(self._member.leave(), 2)

    async def _wait_for_runs(self, seconds: float, give_up: asyncio.Event) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while self._runner.tasks and not give_up.is_set():
                    await self._runtime.clock.sleep(0.02)
