"""One run in this process, from the call of its job to its outcome."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from differ import logs
from differ.config.durations import spell_duration
from differ.config.errors import ConfigError
from differ.jobs.contract import Context, JobError, JobType, Resources, Slot
from differ.jobs.outages import Outage
from differ.state.errors import StateError
from differ.state.records import storable
from differ.state.run import Run, Status
from differ.state.schema import to_json
from importer.errors import ImporterError

Cause = Literal["stop", "timeout", "shutdown", "lost"]
Watcher = Callable[[str, int, int | None], None]

LONGEST_MESSAGE = 4000
_LONGEST_GRACE: dict[Cause, float] = {"lost": 0, "shutdown": 3}
"""A lost run may be running elsewhere already, and a shutdown has already waited for its deadline."""


class Cancellation(NamedTuple):
    """Why a run was told to end."""

    cause: Cause
    message: str | None


def _fit_to_store(message: str | None) -> str | None:
    """A message with no secret, no NUL and no more text than anyone would read."""
    if not message:
        return None
    text = storable(logs.redact_all(message))
    return text if len(text) <= LONGEST_MESSAGE else text[: LONGEST_MESSAGE - 3] + "..."


class Execution:
    def __init__(self, run: Run, job: JobType, resources: Resources, slot: Slot, watcher: Watcher | None) -> None:
        self.run = run
        self.job = job
        resources = replace(resources, logged_with={"job": run.job, "run": run.id})
        self.log = resources.log
        self.cancelled: Cancellation | None = None
        self._clock = resources.clock
        self._watcher = watcher
        self.progress: dict[str, Any] | None = None
        """What the job has reported since the runner last took it."""
        self._context = Context(**vars(resources), run=run, slot=slot, progress=self._note)
        self._task = asyncio.create_task(self._work(), name=f"run {run.id}")

    def _note(self, stage: str, done: int, total: int | None) -> None:
        self.progress = {"stage": stage, "done": done, "total": total}
        if self._watcher:
            self._watcher(stage, done, total)

    def cancel(self, cause: Cause, message: str | None) -> None:
        """Only the first call counts: a second cancellation would interrupt the job's rolling back."""
        if not self.cancelled and self._task.cancel():
            self.cancelled = Cancellation(cause, message)
            grace = self.job.grace.total_seconds()
            self._context.stop.deadline = time.monotonic() + min(grace, _LONGEST_GRACE.get(cause, grace))

    async def outcome(self) -> Run:
        """Wait until the job has really ended, and return the run as it is to be recorded."""
        timeout = self.job.timeout
        timer = asyncio.get_running_loop().call_later(
            timeout.total_seconds(), self.cancel, "timeout", f"timed out after {spell_duration(timeout)}"
        )
        await asyncio.wait([self._task])
        timer.cancel()
        return self._cut_short() if self._task.cancelled() else self._task.result()

    async def _work(self) -> Run:
        self.run = replace(self.run, started_at=self._clock.now())
        try:
            result = await self.job.run(self._context)
            # Here, so that a result which cannot be stored fails the run, and not the recording of it.
            to_json(stored := logs.redact_all(result.result))
        except (Exception, SystemExit) as error:
            plain = isinstance(error, JobError | ImporterError | StateError | ConfigError)
            if not plain:
                self.log.error("run.error", exc_info=error)
            message = str(error) if plain else f"{type(error).__name__}: {error}"
            if self.cancelled:
                return self._cut_short()
            connections = self._context.site.settings.connections
            outage = Outage.behind(error, connections, sync=self.job.type in ("batch", "realtime"))
            return replace(self._ended("failed", message), result=outage and outage.as_result())
        # A job that got to its end has done its work, even if a stop came too late to prevent it.
        self._context.counts.update(result.counts)
        idle = result.idle and result.status == "success"
        return replace(self._ended(result.status, result.message), result=stored, idle=idle)

    def _cut_short(self) -> Run:
        cause, message = self.cancelled or (None, "the job cancelled itself")
        status: Status = "stopped" if cause in ("stop", "shutdown") else "failed"
        return self._ended(status, "; ".join(filter(None, (message, self._context.stop.note))))

    def _ended(self, status: Status, message: str | None) -> Run:
        now, counts = self._clock.now(), dict(self._context.counts)
        return replace(self.run, status=status, finished_at=now, counts=counts, message=_fit_to_store(message))
