"""Takes runs from where they arise, a schedule or a request, through the queue to a runner."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

import sqlalchemy as sa

from differ import logs
from differ.engine.queue import Name, Queue
from differ.engine.runner import Runner, log_end
from differ.engine.runtime import Runtime
from differ.scheduling import firing
from differ.state import runs
from differ.state.run import Run

TICK = 5
"""A job that runs at least once in so many seconds has the queue for ticks, where no burst of others holds it up."""

# A transaction takes only so many runs, since on SQLite a tick waits for the one in progress.
_ENQUEUED_AT_ONCE = 40
_RECORDED_AT_ONCE = 250


class Dispatcher:
    def __init__(self, runtime: Runtime, server: str, runner: Runner) -> None:
        self._runtime = runtime
        self._runner = runner
        self._accepting = True
        self.queue = Queue(runtime.state, server, self._receive)

    async def fire(self, due: Sequence[firing.Due]) -> None:
        """Record due instants. The most frequent jobs' runs are enqueued with that, and `send_due` does the others."""
        due = sorted(due, key=lambda each: firing.period(each.job))
        state, now = self._runtime.state, self._runtime.clock.now()
        ticks = sum(firing.period(each.job) <= TICK for each in due)
        first = min(ticks if ticks and len(due) > _ENQUEUED_AT_ONCE else len(due), _ENQUEUED_AT_ONCE)

        def record_and_enqueue(db: sa.Connection) -> tuple[list[Run], set[Name]]:
            stored = firing.record(db, due[:first], now)
            return stored, self._enqueue(db, stored, now)

        stored, queues = await state.write(record_and_enqueue)
        self.queue.wake(*queues)
        for start in range(first, len(due), _RECORDED_AT_ONCE):
            stored += await state.write(firing.record, due[start : start + _RECORDED_AT_ONCE], now)
        for run in stored:
            if run.status == "skipped":
                log_end(run)

    async def send_due(self, but_jobs: Collection[str]) -> None:
        """Enqueue the waiting runs whose time has come."""
        state, now = self._runtime.state, self._runtime.clock.now()
        ready = [run for run in await state.read(runs.ready, now) if run.job not in but_jobs]
        for start in range(0, len(ready), _ENQUEUED_AT_ONCE):
            self.queue.wake(*await state.write(self._enqueue, ready[start : start + _ENQUEUED_AT_ONCE], now))

    def _enqueue(self, db: sa.Connection, due: Sequence[Run], now: datetime) -> set[Name]:
        """Enqueue the runs that no other server has, and say in which queues."""
        ours, jobs = runs.hand_over(db, [run.id for run in due], now), self._runtime.site.jobs
        queues: dict[str, Name] = {
            run.id: "ticks" if run.job in jobs and firing.period(jobs[run.job]) <= TICK else "jobs"
            for run in due
            if run.id in ours
        }
        self.queue.put(db, queues)
        return set(queues.values())

    async def _receive(self, run_id: str, queue: Name) -> None:
        """Start a run that the queue has given to this server, or put it back."""
        runtime, again = self._runtime, self._runtime.clock.now()
        if self._accepting:
            try:
                await self._runner.start_queued(run_id, urgent=queue == "ticks")
                return
            except Exception as error:
                logs.channel("Service").exception("run.error", run=run_id, message=str(error))
                again += timedelta(seconds=10)
        await runtime.outages.persist(lambda: runtime.state.write(runs.put_back, again, run_id))

    async def close(self) -> None:
        """Take no more runs. Those just enqueued get a moment to arrive, so that a lone server leaves none behind."""
        await self._runtime.clock.sleep(0.2)
        self._accepting = False
        self.queue.close()
