"""Judges a job's failure or pause by the other jobs of its table, since a batch may do a real-time job's work."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple, Self

from differ.engine.catalog import Catalog, Entry
from differ.engine.runtime import Runtime
from differ.jobs.outages import Outage
from differ.jobs.sync.job import SyncJob
from differ.state import latest_runs
from differ.state.latest_runs import Ending, Latest
from importer.definition import Import

RECENT = timedelta(days=1)
"""For this long after a failure, its recovery is shown."""


class Failure(NamedTuple):
    """A job's last failure."""

    run: Ending
    outage: Outage | None
    mended_by: str | None = None
    """The job, this or another, that has done the work since."""
    answered: bool = False
    """Whether another job has used the connection since the outage."""

    @property
    def advice(self) -> str | None:
        if not self.outage:
            return None
        step = "It has answered another job since, so run this one again." if self.answered else self.outage.next_step
        return f"{self.outage.words} {step}"


class Standstill(NamedTuple):
    """A sync that nothing will start, with no other job in its place."""

    why: str
    next_sync: datetime | None
    """When any job next syncs its records."""


class RelatedJobs:
    def __init__(self, catalog: Catalog, now: datetime) -> None:
        self.runs = Latest({}, {}, {})
        self._now = now
        self._syncs = {name: entry.job for name, entry in catalog.entries.items() if isinstance(entry.job, SyncJob)}
        self._by_table: dict[tuple[str, str], list[Entry]] = {}
        for name in self._syncs:
            self._by_table.setdefault(self._table(name), []).append(catalog.entries[name])
        self._last_used: dict[str, datetime] = {}
        """By connection: the start of the last sync that completed with it."""

    @classmethod
    async def read(cls, runtime: Runtime, catalog: Catalog, only: str | None = None) -> Self:
        """Read the latest runs of every job, or just those that it takes to judge `only` one."""
        self = cls(catalog, runtime.clock.now())
        since = self._now - RECENT
        self.runs = await runtime.state.read(latest_runs.latest, since, None if only is None else [only])
        if only and (failure := self.failure(only)) and failure.outage and not failure.mended_by:
            self.runs = await runtime.state.read(latest_runs.latest, since, [only, *self._syncs])
        for name in self._syncs.keys() & self.runs.completed.keys():
            definitions, began = self._definitions(name), self.runs.completed[name].started_at
            for connection in {end for each in definitions for end in (each.source, each.target)}:
                self._last_used[connection] = max(began, self._last_used.get(connection, began))
        return self

    def _definitions(self, name: str) -> list[Import]:
        return [part.sync.definition for part in self._syncs[name].parts]

    def _table(self, name: str) -> tuple[str, str]:
        definition = self._syncs[name].sync.definition
        return definition.target, definition.table

    def _neighbours(self, name: str) -> Iterator[Entry]:
        """The other syncs of a sync's table."""
        return (entry for entry in self._by_table[self._table(name)] if entry.name != name)

    def _covers(self, other: str, name: str) -> bool:
        """Whether a run of the other job imports every record that one of this job would."""
        wide, job = self._syncs[other], self._syncs[name]
        scopes = ((wide.terms, job.terms), (wide.campuses, job.campuses))
        within = all(not theirs or (ours and {*ours} <= {*theirs}) for theirs, ours in scopes)
        return within and all(each in self._definitions(other) for each in self._definitions(name))

    def _completed_since(self, name: str, run: Ending) -> bool:
        return name in self.runs.completed and self.runs.completed[name].started_at > run.started_at

    def failure(self, name: str) -> Failure | None:
        """A job's last failure. Its next completed run mends it or, after an outage, one over the same records."""
        if not (run := self.runs.failed.get(name)):
            return None
        outage, workers = Outage.of_run(run.status, run.result), [name]
        if outage and name in self._syncs and not self._completed_since(name, run):
            workers = [each.name for each in self._neighbours(name)]
        for worker in workers:
            if self._completed_since(worker, run) and (worker == name or self._covers(worker, name)):
                return Failure(run, outage, worker) if run.finished_at > self._now - RECENT else None
        used = self._last_used.get(outage.connection) if outage and not outage.is_refusal else None
        return Failure(run, outage, answered=bool(used and used > run.finished_at))

    def is_paused(self, entry: Entry) -> bool:
        """Whether it is off, or all of its schedules are."""
        schedules = [entry.is_on(self._now, name) for name in entry.loaded.schedules]
        return not entry.is_on(self._now) or bool(schedules and not any(schedules) and not entry.job.after)

    def _has_ended(self, entry: Entry) -> bool:
        """Whether a real-time job's windows are all in the past."""
        timed = entry.job.type == "realtime" and bool(entry.loaded.schedules) and not entry.job.after
        return timed and not entry.timetable.next(self._now)

    def _goes_on(self, entry: Entry) -> bool:
        return not self.is_paused(entry) and bool(entry.job.after or entry.timetable.next(self._now))

    def standstill(self, entry: Entry) -> Standstill | None:
        name, now, paused = entry.name, self._now, self.is_paused(entry)
        if name not in self._syncs or not (paused or self._has_ended(entry)):
            return None
        # The job of a term that is over is left off, which is no trouble while another job syncs the table.
        retired = not paused or not (entry.is_on(now) or entry.off_until(now))
        for other in self._neighbours(name):
            as_often = other.job.type in ("realtime", entry.job.type)
            if as_often and self._goes_on(other) and (retired or self._covers(other.name, name)):
                return None
        workers = [entry, *(other for other in self._neighbours(name) if self._covers(other.name, name))]
        coming = [due.at for each in workers if (due := each.timetable.next(now))]
        word = "window" if entry.job.type == "realtime" else "schedule"
        why = f"Every {word} is off." if paused else f"Its last {word} has ended."
        return Standstill(why if entry.is_on(now) else "It is switched off.", min(coming, default=None))
