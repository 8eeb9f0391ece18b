"""Starts runs in this process, keeps them in step with the state database, and records their ends."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import sqlalchemy as sa

from differ import logs
from differ.engine import transitions
from differ.engine.catalog import Catalog
from differ.engine.execution import Cause, Execution, Watcher
from differ.engine.runtime import Runtime
from differ.jobs.contract import PruneEngine
from differ.state import runs
from differ.state.run import Run

STEP = 0.25
"""The seconds between calls of `keep_in_step`, and so the longest that a stop goes unnoticed."""
LOST = "this server was taken for dead, and the run was taken from it"


def log_end(run: Run) -> None:
    level = {"failed": "error", "success": "info"}.get(run.status, "warning")
    took = run.started_at and run.finished_at and round((run.finished_at - run.started_at).total_seconds(), 3)
    details = {"counts": run.counts, "message": run.message, "trigger": run.trigger, "seconds": took}
    getattr(logs.channel("Service"), level)("run.finished", job=run.job, run=run.id, status=run.status, **details)


class Runner:
    def __init__(self, runtime: Runtime, server: str, on_end: Callable[[Run], None] = lambda run: None) -> None:
        self._runtime = runtime
        self._server = server
        self._on_end = on_end
        self._executions: dict[str, Execution] = {}
        self.cancelled: tuple[Cause, str] | None = None
        self.tasks: dict[str, asyncio.Task[Run | None]] = {}
        """The runs that are being claimed, run or recorded."""

    def start_queued(self, run_id: str) -> asyncio.Task[Run | None]:
        def begin(db: sa.Connection, catalog: Catalog) -> Run | None:
            return transitions.begin_queued(db, catalog, run_id, self._server, self._runtime.clock.now())

        return self._start(run_id, begin, None)

    def start_now(self, run: Run, watcher: Watcher | None, *, patient: bool) -> asyncio.Task[Run | None]:
        begin = partial(transitions.begin_now, run=run, server=self._server, patient=patient)
        return self._start(run.id, begin, watcher)

    def _start(
        self, run_id: str, begin: Callable[[sa.Connection, Catalog], Run | None], watcher: Watcher | None
    ) -> asyncio.Task[Run | None]:
        if run_id not in self.tasks:
            self.tasks[run_id] = asyncio.create_task(self._see_through(begin, watcher))
            self.tasks[run_id].add_done_callback(lambda _: self.tasks.pop(run_id))
        return self.tasks[run_id]

    async def _see_through(
        self, begin: Callable[[sa.Connection, Catalog], Run | None], watcher: Watcher | None
    ) -> Run | None:
        runtime = self._runtime
        # Whatever is reloaded from here on, this run keeps the definition that it was claimed with.
        catalog, resources = runtime.last_catalog, runtime.resources()
        run = await runtime.outages.persist(lambda: self._claim(begin, catalog))
        if run and run.status == "processing":
            entry = catalog.entries[run.job]
            run = await self._execute(Execution(run, entry.job, resources, runtime.slot(entry, resources), watcher))
        if run:
            log_end(run)
            self._on_end(run)
        return run

    async def _claim(self, begin: Callable[[sa.Connection, Catalog], Run | None], catalog: Catalog) -> Run | None:
        while True:
            # Another server started the job between our look and our claim. The next look will see that.
            with suppress(sa.exc.IntegrityError):
                return await self._runtime.state.write(begin, catalog)

    async def _execute(self, execution: Execution) -> Run:
        run = execution.run
        execution.log.debug("run.started", trigger=run.trigger, server=self._server, requested_by=run.requested_by)
        self._executions[run.id] = execution
        if self.cancelled:
            execution.cancel(*self.cancelled)
        try:
            ended = await execution.outcome()
        finally:
            del self._executions[run.id]
        if execution.cause == "lost":
            return ended
        await self._prune_engine(execution)
        await self._record(execution, ended)
        return ended

    async def _prune_engine(self, execution: Execution) -> None:
        for work in execution.result.follow_up:
            try:
                await asyncio.to_thread(_prune, self._runtime, work)
            except Exception as error:
                execution.log.warning("queue.not_pruned", message=str(error).partition("\n")[0])

    async def _record(self, execution: Execution, run: Run) -> None:
        runtime = self._runtime
        repeat = execution.cause == "shutdown" and execution.job.on_crash == "rerun"
        try:
            await runtime.outages.persist(
                lambda: runtime.state.write(transitions.end, runtime.last_catalog, run, repeat=repeat)
            )
        except Exception:
            # Left running, it would block its job for as long as this server lives.
            execution.log.exception("run.error", message="what follows from this run could not be recorded")
            await runtime.outages.persist(lambda: runtime.state.write(transitions.end_alone, run))

    def cancel_all(self, cause: Cause, message: str) -> None:
        """Cancel the runs in hand, and those that are being claimed."""
        self.cancelled = cause, message
        for execution in self._executions.values():
            execution.cancel(cause, message)

    async def keep_in_step(self) -> None:
        """Cancel the runs that were stopped or taken away, and publish the progress of the others."""
        if not (executions := dict(self._executions)):
            return
        statuses = await self._runtime.state.read(runs.statuses_on, self._server)
        progress = []
        for run_id, execution in executions.items():
            if run_id not in statuses:
                execution.cancel("lost", LOST)
            elif statuses[run_id][0] == "stopping":
                execution.cancel("stop", statuses[run_id][1])
            elif run_id in self._executions and (latest := execution.take_progress()):
                progress.append((execution.run, logs.redact_all(latest)))
        if progress:
            await self._runtime.state.write(_publish, progress)


def _publish(db: sa.Connection, progress: list[tuple[Run, dict[str, Any]]]) -> None:
    for run, latest in progress:
        runs.change_running(db, run, progress=latest)


def _prune(runtime: Runtime, work: PruneEngine) -> None:
    from differ.engine import queue

    queue.prune(runtime.state, work.before)
