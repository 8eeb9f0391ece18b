"""Takes runs from where they arise, a schedule or a request, through the queue to a runner.

Runs travel in lanes. A lane starts its runs one after another, so that a thousand jobs which fall due together neither
open a thousand connections nor pay for a thousand deliveries, while a job that ticks beside them has a lane of its own.
"""

import asyncio
import random
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import datetime
from typing import TypeVar

import sqlalchemy as sa

from differ import logs
from differ.engine.membership import Member
from differ.engine.queue import Queue
from differ.engine.runner import Runner, log_end
from differ.engine.runtime import Runtime
from differ.scheduling import firing
from differ.state import runs
from differ.state.errors import OutageError
from differ.state.run import REDELIVER_AFTER, Run

T = TypeVar("T")

LANES_A_SERVER = 12
PATIENCE = 0.25
"""The seconds that a lane waits for one run before it starts the next beside it."""
TIME_TO_ARRIVE = 1.0
LONGEST_LANE = 5.0
"""However slow its runs are, a lane has started them all within this many seconds."""


class Dispatcher:
    def __init__(self, runtime: Runtime, member: Member, runner: Runner) -> None:
        self._runtime = runtime
        self._member = member
        self._runner = runner
        self.queue = Queue(runtime.state, member.id, self._receive)
        self.accepting = True
        self._sending: set[asyncio.Task[None]] = set()
        self._on_the_way: dict[str, asyncio.Event] = {}

    def _in_lanes(self, items: Sequence[T]) -> list[Sequence[T]]:
        lanes = min(LANES_A_SERVER * self._member.services, len(items))
        return [items[first::lanes] for first in range(lanes)]

    async def fire(self, due: Sequence[firing.Due]) -> None:
        """Record due instants, and send their runs. Servers take the lanes in different orders, and so share them."""
        lanes = self._in_lanes(due)
        random.shuffle(lanes)
        for lane in lanes:
            stored = await self._runtime.state.write(firing.record, lane, self._runtime.clock.now())
            self._send([run.id for run in stored if run.status == "scheduled"])
            for run in stored:
                if run.status == "skipped":
                    log_end(run)

    async def send_due(self, but_jobs: Collection[str]) -> None:
        """Send the queued runs whose time has come, and those that were sent and never started."""
        state, now = self._runtime.state, self._runtime.clock.now()
        if ready := [run.id for run in await state.read(_ready, now) if run.job not in but_jobs]:
            ours = await state.write(runs.defer, ready, now, now + REDELIVER_AFTER)
            for lane in self._in_lanes([run_id for run_id in ready if run_id in ours]):
                self._send(lane)

    def _send(self, run_ids: Sequence[str]) -> None:
        if run_ids:
            task = asyncio.create_task(self._see_delivered(run_ids))
            self._sending.add(task)
            task.add_done_callback(self._sending.discard)

    async def _see_delivered(self, run_ids: Sequence[str]) -> None:
        """After an outage DBOS may back off for a minute, so a lane that does not come round is started directly.

        If another server has received it, that finds its runs claimed, or helps with the last of them.
        """
        arrived = self._on_the_way[run_ids[0]] = asyncio.Event()
        with suppress(TimeoutError, OutageError):
            async with asyncio.timeout(TIME_TO_ARRIVE):
                await self.queue.send(run_ids)
                await arrived.wait()
        if not arrived.is_set():
            await self._receive(run_ids)

    async def _receive(self, run_ids: Sequence[str]) -> None:
        if arrived := self._on_the_way.pop(run_ids[0], None):
            arrived.set()
        patience, started = min(PATIENCE, LONGEST_LANE / len(run_ids)), []
        for number, run_id in enumerate(run_ids):
            if not self.accepting:
                with suppress(OutageError):
                    await self._runtime.state.write(_hand_back, run_ids[number:], self._runtime.clock.now())
                break
            started.append(self._runner.start_queued(run_id))
            await asyncio.wait(started[-1:], timeout=patience)
        for outcome in await asyncio.gather(*started, return_exceptions=True):
            if isinstance(outcome, Exception):
                logs.channel("Service").error("run.error", message=str(outcome), exc_info=outcome)

    async def stop_accepting(self) -> None:
        """Give the runs just sent a moment to arrive, so that a lone server leaves none behind."""
        for _ in range(20):
            await self._runtime.clock.sleep(0.025 if self._on_the_way else 0)
        self.accepting = False


def _ready(db: sa.Connection, now: datetime) -> list[Run]:
    """Of the due runs that wait their turn, only each free job's oldest."""
    due = runs.due(db, now)
    taken = runs.busy_jobs(db) if any(run.waits for run in due) else set()
    ready = []
    for run in sorted(due, key=lambda run: run.scheduled_for):
        if not (run.waits and run.job in taken):
            ready.append(run)
            taken.add(run.job)
    return ready[:5000]


def _hand_back(db: sa.Connection, run_ids: Sequence[str], now: datetime) -> None:
    for run_id in run_ids:
        runs.change_queued(db, run_id, deliver_at=now)
