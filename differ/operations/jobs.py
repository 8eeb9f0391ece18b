"""Looking at jobs: their schedules in words, their switches, and their last and next runs."""

import asyncio
import shlex
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from typing import Any, Literal
from zoneinfo import ZoneInfo

from differ.config.errors import suggest
from differ.engine.catalog import Catalog, Entry
from differ.engine.runtime import Runtime
from differ.operations.errors import NotFoundError
from differ.scheduling.english import describe_job
from differ.state import history, runs
from differ.state.run import Run
from importer.wording import quote

Source = Literal["file", "dashboard", "built in"]


@dataclass(frozen=True, slots=True)
class ScheduleView:
    name: str
    words: str
    active: bool
    off_until: datetime | None
    added: bool
    """Whether the dashboard added it to the job's own."""


@dataclass(frozen=True, slots=True, kw_only=True)
class JobView:
    name: str
    type: str | None
    zone: ZoneInfo
    description: str | None = None
    source: Source | None = None
    origin: str | None = None
    """Its file and line."""
    active: bool = False
    off_until: datetime | None = None
    retired: bool = False
    problems: list[str] = field(default_factory=list)
    schedules: list[ScheduleView] = field(default_factory=list)
    rules: list[str] = field(default_factory=list)
    """In words, the jobs that it follows and its blackouts."""
    next_run: datetime | None = None
    last_run: Run | None = None
    running: Run | None = None

    @property
    def state(self) -> Literal["retired", "broken", "on", "off"]:
        return "broken" if self.problems else "retired" if self.retired else "on" if self.active else "off"

    def as_json(self) -> dict[str, Any]:
        def iso(instant: datetime | None) -> str | None:
            return instant.astimezone(self.zone).isoformat() if instant else None

        plain = ("name", "type", "description", "source", "origin", "state", "active", "retired", "problems", "rules")
        return {name: getattr(self, name) for name in plain} | {
            "timezone": str(self.zone),
            "off_until": iso(self.off_until),
            "schedules": [
                {"name": each.name, "description": each.words, "active": each.active, "off_until": iso(each.off_until)}
                for each in self.schedules
            ],
            "next_run": iso(self.next_run),
            "last_run": self.last_run and self.last_run.as_json(),
            "running": self.running and self.running.as_json(),
        }


async def find(runtime: Runtime, name: str) -> Entry:
    """The job of that name, or the reason why there is none."""
    catalog = await runtime.catalog()
    if name in catalog.entries:
        return catalog.entries[name]
    if catalog.site.problems:
        catalog.site.job(name)
    if name in catalog.published:
        command = f"differ history {shlex.quote(name)}"
        raise NotFoundError(f"{name} is retired: no file defines it any more. `{command}` lists its runs")
    raise NotFoundError(f"there is no job {quote(name)}; {suggest(name, catalog.entries)}")


async def require_known(runtime: Runtime, name: str) -> None:
    """Refuse a name that no job has or had."""
    catalog = await runtime.catalog()
    if name in catalog.entries or name in catalog.published or name in catalog.site.broken:
        return
    named = await runtime.state.read(history.job_names)
    if name not in named:
        await find(runtime, name)


async def zone_of(runtime: Runtime, name: str) -> ZoneInfo:
    """The zone in which a job's times are typed and shown."""
    entry = (await runtime.catalog()).entries.get(name)
    return entry.loaded.zone if entry else runtime.settings.timezone


async def next_times(runtime: Runtime, name: str, *, after: datetime | None = None, count: int = 6) -> list[datetime]:
    """Each in the zone of its schedule."""
    upcoming = (await find(runtime, name)).timetable.upcoming(after or runtime.clock.now())
    return [occurrence.local for occurrence in islice(upcoming, count)]


def source_of(catalog: Catalog, entry: Entry) -> Source:
    return "file" if entry.loaded.origin else "dashboard" if entry.name in catalog.remembered.stored else "built in"


async def views(runtime: Runtime, names: Collection[str] | None = None, *, retired: bool = False) -> list[JobView]:
    """The named jobs, or every job, in the order of their names. The broken ones are among them."""
    catalog = await runtime.catalog()
    last = await runtime.state.read(history.last_of_each_job, names=names)
    running = {run.job: run for run in await runtime.state.read(runs.running)}
    if names is None:
        names = {*catalog.entries, *catalog.site.broken, *((*catalog.published, *last) if retired else ())}
    now, found = runtime.clock.now(), []
    for name in sorted(names):
        found.append(_view(catalog, name, last.get(name), running.get(name), now))
        if len(found) % 100 == 0:
            await asyncio.sleep(0)
    return found


async def view(runtime: Runtime, name: str) -> JobView:
    await require_known(runtime, name)
    return (await views(runtime, [name]))[0]


def _view(catalog: Catalog, name: str, last: Run | None, running: Run | None, now: datetime) -> JobView:
    problems = [str(problem) for problem in catalog.site.broken.get(name, ())]
    if not (entry := catalog.entries.get(name)):
        known, zone = catalog.published.get(name) or last, catalog.site.settings.timezone
        retired = not problems
        return JobView(
            name=name,
            type=known.type if known else None,
            zone=zone,
            retired=retired,
            problems=problems,
            last_run=last,
            running=running,
        )
    loaded, words, due = entry.loaded, describe_job(entry.loaded), entry.timetable.next(now)
    return JobView(
        name=name,
        type=entry.job.type,
        zone=loaded.zone,
        description=entry.job.description,
        source=source_of(catalog, entry),
        origin=str(loaded.origin) if loaded.origin else None,
        active=entry.is_on(now),
        off_until=entry.off_until(now),
        problems=problems,
        schedules=[
            ScheduleView(key, said, entry.is_on(now, key), entry.off_until(now, key), key not in entry.job.schedules)
            for key, said in zip(loaded.schedules, words)
        ],
        rules=words[len(loaded.schedules) :],
        next_run=due.at if due else None,
        last_run=last,
        running=running,
    )
