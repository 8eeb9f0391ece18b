"""The loop that turns due instants into runs. Every server runs it, and one of them wins each instant."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice, takewhile
from math import inf
from typing import NamedTuple

import sqlalchemy as sa

from differ.clock import Clock
from differ.config.site import LoadedJob
from differ.scheduling.switched import SwitchedTimetable
from differ.scheduling.timetable import Occurrence
from differ.state import jobs, runs
from differ.state.run import Run

ON_TIME = timedelta(seconds=5)
"""A run that is at most this late still starts, even if its window has closed in between."""
LATE = timedelta(minutes=1)
"""An instant that a running service reaches later than this counts as missed."""
MOST_RECORDED = 1000
"""After a stall, at most this many of a job's missed instants are recorded as skipped."""


@dataclass(frozen=True, slots=True)
class Plan:
    """What the loop has to know of a job."""

    loaded: LoadedJob
    timetable: SwitchedTimetable
    fired: datetime
    """Nothing up to here is left to fire."""


class Due(NamedTuple):
    """What has fallen due for one job."""

    job: LoadedJob
    through: datetime
    runs: Sequence[Run]


def period(job: LoadedJob) -> float:
    """The seconds between the runs of a job's most frequent interval, if it has one of less than a day."""
    intervals = (each.every for each in job.schedules.values())
    return min((every.count for every in intervals if every and every.unit == "second"), default=inf)


def _due(plan: Plan, after: datetime, first: Occurrence, now: datetime, up_since: datetime) -> Due:
    """One run at most, and a skipped row for each other instant that came while a server was up."""
    job, table = plan.loaded, plan.timetable
    if up_since <= first.at and now - first.at < timedelta(seconds=1):
        # Instants are whole seconds, so no other can have come since.
        return Due(job, first.at, [_run(job, first, now)])
    latest = table.previous(now, after) or first
    if up_since <= latest.at and now - latest.at <= ON_TIME:
        chosen: Occurrence | None = latest
    else:
        chosen = table.missed(after, now, skip_through=max(up_since, now - LATE))
    owed = islice(takewhile(lambda each: each.at <= now, table.upcoming(max(after, up_since))), MOST_RECORDED)
    why = "no server could start it in time"
    found = [_run(job, each, now).skipped(now, why) for each in owed if not chosen or each.at != chosen.at]
    return Due(job, latest.at, [*found, _run(job, chosen, now)] if chosen else found)


def _run(job: LoadedJob, occurrence: Occurrence, now: datetime) -> Run:
    return Run(
        job=job.name,
        type=job.job.type,
        trigger="schedule",
        schedules=occurrence.schedules,
        scheduled_for=occurrence.at,
        deliver_at=now,
    )


def record(db: sa.Connection, due: Sequence[Due], now: datetime) -> list[Run]:
    """Store the runs that no other server has, and return them. Those of a busy job are stored as skipped."""
    locked = jobs.lock_for_firing(db, [each.job.name for each in due])
    new: list[Run] = []
    through = {}
    for each in due:
        digest, fired = locked.get(each.job.name, (None, None))
        if digest == each.job.digest and (fired is None or fired < each.through):
            through[each.job.name] = each.through
            new += [run for run in each.runs if fired is None or fired < run.scheduled_for]
    jobs.note_fired(db, through)
    busy = runs.busy_jobs(db) if new else set()
    return runs.add(db, [run.overlapping(now) if run.job in busy and run.status == "scheduled" else run for run in new])


@dataclass(slots=True)
class _Place:
    """How far one job has got."""

    plan: Plan
    after: datetime
    next: Occurrence | None

    @classmethod
    def at(cls, plan: Plan, after: datetime) -> "_Place":
        return cls(plan, after, plan.timetable.next(after))


class FiringLoop:
    longest_sleep: float = 5
    """Seconds. The wall clock may be set, or the machine suspended, in the middle of a sleep."""

    def __init__(self, clock: Clock, fire: Callable[[Sequence[Due]], Awaitable[None]], up_since: datetime) -> None:
        self.up_since = up_since
        """Before this no server was up. Instants that were missed then get no rows."""
        self._clock = clock
        self._fire = fire
        self._places: dict[str, _Place] = {}
        self._updated = asyncio.Event()

    def update(self, plans: Iterable[Plan]) -> None:
        """Fire these jobs from now on. One whose timetable is the same object as before keeps its place."""
        earlier, self._places = self._places, {}
        for plan in plans:
            place = earlier.get(plan.loaded.name)
            same = place and place.plan.timetable is plan.timetable
            self._places[plan.loaded.name] = place if place and same else _Place.at(plan, plan.fired)
        self._updated.set()

    async def run(self, refresh: Callable[[], Awaitable[None]]) -> None:
        """Fire for ever. `refresh` comes before each firing, so that a job which was just switched off is left out.

        If firing raises, nothing is lost: the next call takes up the same instants.
        """
        while True:
            self._updated.clear()
            now = self._clock.now()
            soonest = min((place.next.at for place in self._places.values() if place.next), default=None)
            if soonest and soonest <= now:
                await refresh()
                await self.fire_due(self._clock.now())
            else:
                await self._sleep(min((soonest - now).total_seconds() if soonest else inf, self.longest_sleep))

    async def fire_due(self, now: datetime) -> None:
        due = [
            (place, _due(place.plan, place.after, place.next, now, self.up_since))
            for place in self._places.values()
            if place.next and place.next.at <= now
        ]
        await self._fire([each for _, each in due])
        for place, each in due:
            place.after, place.next = each.through, place.plan.timetable.next(each.through)

    async def _sleep(self, seconds: float) -> None:
        waits = [asyncio.ensure_future(wait) for wait in (self._clock.sleep(seconds), self._updated.wait())]
        try:
            await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for wait in waits:
                wait.cancel()
