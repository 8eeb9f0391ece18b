"""The current jobs: their definitions, with what the state database says about them."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import NamedTuple, cast

import sqlalchemy as sa

from differ.config.job import After
from differ.config.loading import Definitions
from differ.config.references import digest
from differ.config.site import LoadedJob, Site
from differ.jobs.contract import JobType
from differ.scheduling.firing import Plan
from differ.scheduling.switched import SwitchedTimetable
from differ.state import jobs, signals, stored_jobs, switches
from differ.state.jobs import Published, Timing
from differ.state.switches import WHOLE_JOB, Switch

_EVER = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)


class Remembered(NamedTuple):
    """What the state database holds about the jobs."""

    signal: int
    stored: Definitions
    additions: Definitions
    switches: Mapping[str, Mapping[str, Switch]]
    published: Mapping[str, Published]

    @classmethod
    def read(cls, db: sa.Connection) -> "Remembered":
        # The counter is read first, so that a change made while the rest is read still shows as new next time.
        signal = signals.read(db)["jobs"]
        return cls(
            signal, stored_jobs.load(db, "job"), stored_jobs.load(db, "additions"), switches.load(db), jobs.load(db)
        )


@dataclass(frozen=True)
class Entry:
    """One job. Where a schedule's name is asked for, `WHOLE_JOB` stands for the job itself."""

    loaded: LoadedJob
    all_switches: Mapping[str, Switch]
    timings: Mapping[str, Timing]

    @property
    def name(self) -> str:
        return self.loaded.name

    @property
    def job(self) -> JobType:
        return cast(JobType, self.loaded.job)

    @property
    def digest(self) -> str:
        return self.loaded.digest

    @cached_property
    def declared(self) -> dict[str, bool]:
        """What each `active` in the definition says."""
        return {WHOLE_JOB: self.job.active} | {name: each.active for name, each in self.loaded.schedules.items()}

    @cached_property
    def switches(self) -> dict[str, Switch]:
        """The switches that no edit of `active` has overruled."""
        return {name: each for name, each in self.all_switches.items() if self.declared.get(name) == each.declared}

    def timing_digest(self, schedule: str) -> str:
        """Changes with whatever changes the instants, so that no such edit invents a missed run."""
        if schedule == WHOLE_JOB:
            return digest(*(blackout.model_dump_json(exclude={"description"}) for blackout in self.loaded.blackouts))
        return self.loaded.schedule_digests[schedule]

    def is_active(self, schedule: str) -> bool:
        """Whether it is on, or will be when its pause ends."""
        return self.switches[schedule].active if schedule in self.switches else self.declared[schedule]

    def off_until(self, now: datetime, schedule: str = WHOLE_JOB) -> datetime | None:
        until = self.switches[schedule].until if schedule in self.switches else None
        return until if until and until > now else None

    def is_on(self, now: datetime, schedule: str = WHOLE_JOB) -> bool:
        return self.is_active(schedule) and not self.off_until(now, schedule)

    def _timetable(self, *, since_edits: bool) -> SwitchedTimetable:
        def on_after(name: str) -> datetime:
            moments, switch = [_EVER], self.switches.get(name)
            if switch and switch.until:
                moments.append(switch.until - _TICK)
            if since_edits:
                moments += [switch.at] if switch else []
                moments += [self.timings[name].since] if name in self.timings else []
            return max(moments)

        on = [name for name in self.loaded.schedules if self.is_active(name) and self.is_active(WHOLE_JOB)]
        return SwitchedTimetable(self.loaded, {name: max(on_after(name), on_after(WHOLE_JOB)) for name in on})

    @cached_property
    def timetable(self) -> SwitchedTimetable:
        """Its instants by today's definition and switches, at whatever time one looks."""
        return self._timetable(since_edits=False)

    @cached_property
    def owed(self) -> SwitchedTimetable:
        """The instants that must get a run: none from before a schedule was added, edited or switched on."""
        return self._timetable(since_edits=True)


class Catalog:
    def __init__(self, site: Site, remembered: Remembered, previous: "Catalog | None" = None) -> None:
        self.site = site
        self.remembered = remembered
        self.published = remembered.published
        self.entries: dict[str, Entry] = {}
        self.followers: dict[str, list[tuple[Entry, After]]] = {}
        """For each job, those that run after it."""
        for name, loaded in site.jobs.items():
            published = self.published.get(name)
            entry = Entry(loaded, remembered.switches.get(name, {}), published.schedules if published else {})
            # One that has not changed keeps its timetables, and with them its place in the firing loop.
            old = previous.entries.get(name) if previous else None
            self.entries[name] = entry = old if old is not None and old == entry else entry
            for after in loaded.job.after:
                for followed in after.jobs:
                    self.followers.setdefault(followed, []).append((entry, after))
        self.digests = {name: entry.digest for name, entry in self.entries.items()}

    def plan(self, name: str) -> Plan:
        entry, published = self.entries[name], self.published.get(name)
        return Plan(entry.loaded, entry.owed, (published and published.fired) or _EVER)
