"""Starts runs in this process, keeps them in step with the state database, and records their ends."""

import asyncio
from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import partial

import sqlalchemy as sa

from differ import logs
from differ.engine import transitions
from differ.engine.catalog import Catalog
from differ.engine.execution import Cancellation, Cause, Execution, Watcher
from differ.engine.membership import Member
from differ.engine.runtime import Runtime
from differ.engine.transitions import Ending
from differ.jobs.contract import TAKEN_AWAY
from differ.state import runs
from differ.state.run import Run

Begin = Callable[[sa.Connection, Catalog], Run | None]

STEP = 0.25
"""The seconds between calls of `keep_in_step`, and so the longest that a stop goes unnoticed."""
PATIENCE = 0.1
"""The seconds after which a run that is still going stops counting against its queue's limit."""


def log_end(run: Run) -> None:
    level = {"failed": "error", "success": "info"}.get(run.status, "warning")
    took = run.started_at and run.finished_at and round((run.finished_at - run.started_at).total_seconds(), 3)
    details = {"counts": run.counts, "message": run.message, "trigger": run.trigger, "seconds": took}
    getattr(logs.channel("Service"), level)("run.finished", job=run.job, run=run.id, status=run.status, **details)


class Runner:
    def __init__(self, runtime: Runtime, member: Member, on_end: Callable[[Ending], None]) -> None:
        self._runtime = runtime
        self.server = member.id
        self._foreground = member.kind == "foreground"
        self._on_end = on_end
        self._writers = asyncio.Semaphore(3)
        """Limits how many runs write to the state at once, so that a tick's claim never waits behind many."""
        self._executions: dict[str, Execution] = {}
        self.cancelled: Cancellation | None = None
        self.tasks: dict[str, asyncio.Task[Run | None]] = {}
        """The runs that are being claimed, run or recorded."""

    async def start_queued(self, run_id: str, *, urgent: bool) -> None:
        """Return once the run is over or well under way, so that a long run keeps no other in the queue."""
        begin = partial(transitions.begin_queued, run_id=run_id, server=self.server, clock=self._runtime.clock)
        while earlier := self.tasks.get(run_id):
            await asyncio.wait([earlier])
        task = self.start(run_id, begin, None, urgent=urgent)
        while not (await asyncio.wait([task], timeout=PATIENCE))[0]:
            if run_id in self._executions:
                return
        task.result()

    def start(self, run_id: str, begin: Begin, watcher: Watcher | None, *, urgent: bool) -> asyncio.Task[Run | None]:
        self.tasks[run_id] = task = asyncio.create_task(self._claim_and_run(begin, watcher, urgent))
        task.add_done_callback(lambda _: self.tasks.pop(run_id))
        return task

    async def _claim_and_run(self, begin: Begin, watcher: Watcher | None, urgent: bool) -> Run | None:
        runtime = self._runtime
        async with nullcontext() if urgent else self._writers:
            # Whatever is reloaded from here on, this run keeps the definition that it was claimed with.
            catalog, resources = runtime.last_catalog, runtime.resources()
            run = await runtime.outages.persist(lambda: self._claim(begin, catalog))
        if not run:
            return None
        ending = Ending(run)
        if run.status == "processing":
            entry = catalog.entries[run.job]
            ending = await self._execute(Execution(run, entry.job, resources, runtime.slot(entry, resources), watcher))
        log_end(ending.run)
        self._on_end(ending)
        return ending.run

    async def _claim(self, begin: Begin, catalog: Catalog) -> Run | None:
        while True:
            # Another server started the job between our look and our claim. The next look will see that.
            with suppress(sa.exc.IntegrityError):
                return await self._runtime.state.write(begin, catalog)

    async def _execute(self, execution: Execution) -> Ending:
        runtime, run = self._runtime, execution.run
        execution.log.debug("run.started", trigger=run.trigger, server=self.server, requested_by=run.requested_by)
        self._executions[run.id] = execution
        if self.cancelled:
            execution.cancel(*self.cancelled)
        try:
            run = await execution.outcome()
        finally:
            del self._executions[run.id]
        end = partial(transitions.end, run=run, stop=execution.cancelled, foreground=self._foreground)
        try:
            async with self._writers:
                ending = await runtime.outages.persist(lambda: runtime.state.write(end, runtime.last_catalog))
            return ending or Ending(run)
        except Exception:
            # Left running, it would block its job for as long as this server lives.
            execution.log.exception("run.error", message="what follows from this run could not be recorded")
            await runtime.outages.persist(lambda: runtime.state.write(runs.end_running, run))
            return Ending(run)

    def cancel_all(self, cause: Cause, message: str) -> None:
        """Cancel the running runs, and those that are being claimed."""
        self.cancelled = Cancellation(cause, message)
        for execution in self._executions.values():
            execution.cancel(cause, message)

    async def keep_in_step(self) -> None:
        """Cancel the runs that were stopped or taken away, and publish the progress of the others."""
        if not (executions := dict(self._executions)):
            return
        statuses = await self._runtime.state.read(runs.statuses_on, self.server)
        progress = {}
        for run_id, execution in executions.items():
            if run_id not in statuses:
                execution.cancel("lost", TAKEN_AWAY)
            elif statuses[run_id][0] == "stopping":
                execution.cancel("stop", statuses[run_id][1])
            elif execution.progress:
                progress[run_id], execution.progress = logs.redact_all(execution.progress), None
        if progress:
            await self._runtime.state.write(runs.note_progress, self.server, progress)
