"""How the jobs are doing: what needs a person, and how current each sync is."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal, NamedTuple, get_args

from differ import logs
from differ.engine.catalog import Catalog, Entry
from differ.engine.runtime import Runtime
from differ.jobs.sync.job import SyncJob
from differ.operations import imports, servers
from differ.operations.related_jobs import RECENT, Failure, RelatedJobs, Standstill
from differ.operations.servers import LiveServer
from differ.state import outbox, problems, runs
from differ.state.errors import StateError
from differ.state.latest_runs import Ending
from differ.state.problems import Listing
from differ.state.run import Run
from importer.errors import ImporterError
from importer.wording import plural

Trouble = Literal["no_server", "config", "failed", "overdue", "off", "held", "rejected", "errors", "unsent"]
"""The gravest first."""
Freshness = Literal["failed", "overdue", "held", "off", "completed_with_errors", "never", "rejected", "current"]

_LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)
_JOBS_AT_ONCE = 100


class Concern(NamedTuple):
    """Something that needs a person."""

    kind: Trouble
    job: str | None = None
    message: str | None = None
    at: datetime | None = None
    run: str | None = None
    records: int = 0
    cause: str | None = None
    """What is wrong and what to do, in plain words. `message` then has the details."""


class Recovery(NamedTuple):
    """A recent failure that is over."""

    job: str
    failed_at: datetime
    run: str
    """The ID of the last run that failed."""
    cause: str | None
    by: str
    """The job that has done the work since."""
    rejected: int = 0
    """Where rejections have ended, and not a failure: how many records the run had rejected."""


@dataclass(frozen=True, slots=True, kw_only=True)
class JobHealth:
    name: str
    type: str
    description: str | None
    is_sync: bool
    on: bool
    paused: bool
    """Whether nothing will start it: it is off, or all of its schedules are."""
    running: bool
    last: Ending | None
    completed: Ending | None
    """The last run that covered the whole job and completed. A sync's target is current as of its start."""
    failure: Failure | None
    """Its last failure, unless that was mended long ago."""
    standstill: Standstill | None
    held: int
    rejected: int
    to_review: int
    listing: Listing | None
    overdue_since: datetime | None
    next_run: datetime | None

    @property
    def failing(self) -> bool:
        return self.failure is not None and not self.failure.mended_by

    @property
    def _has_other_errors(self) -> bool:
        """Whether its last run had errors other than a sync's holds and rejections, such as a term with no records."""
        if not self.last or self.last.status != "completed_with_errors":
            return False
        return not (self.listing and (self.last.counts.get("held") or self.last.counts.get("rejected")))

    @property
    def freshness(self) -> Freshness:
        if self.failing or self.overdue_since:
            return "failed" if self.failing else "overdue"
        if self.held or self.paused:
            return "held" if self.held else "off"
        if self._has_other_errors:
            return "completed_with_errors"
        return "never" if not self.completed else "rejected" if self.rejected else "current"

    def concerns(self) -> Iterator[Concern]:
        last, done = self.last, self.completed
        if self.failure and self.failing:
            run = self.failure.run
            yield Concern("failed", self.name, run.message, run.finished_at, run.id, cause=self.failure.advice)
        elif self.overdue_since:
            yield Concern("overdue", self.name, at=self.overdue_since)
        if self.standstill:
            yield Concern("off", self.name, at=self.standstill.next_sync, cause=self.standstill.why)
        if done and self.held:
            yield Concern("held", self.name, None, done.finished_at, done.id, self.held)
        if done and self.rejected:
            yield Concern("rejected", self.name, None, done.finished_at, done.id, self.rejected)
        if last and self._has_other_errors:
            yield Concern("errors", self.name, last.message, last.finished_at, last.id)


@dataclass(frozen=True, slots=True)
class SiteHealth:
    jobs: list[JobHealth]
    servers: list[LiveServer]
    at: datetime
    problems: list[str]
    """What is wrong with the files, here or on any other server."""
    unsent: list[Concern]

    @property
    def concerns(self) -> list[Concern]:
        found = [] if self.servers else [Concern("no_server")]
        found += [Concern("config", message=problem) for problem in self.problems]
        found += [*self.unsent, *self._of_jobs()]
        return sorted(found, key=lambda concern: (get_args(Trouble).index(concern.kind), concern.job or ""))

    def _of_jobs(self) -> Iterator[Concern]:
        """Jobs that have the very same holds, or the same rejections, report them once."""
        reported: dict[tuple[Trouble, int], list[Listing]] = defaultdict(list)
        for job in sorted(self.jobs, key=lambda job: (job.paused, job.type != "realtime")):
            for concern in job.concerns():
                if concern.records and (ours := job.listing):
                    as_many = reported[concern.kind, concern.records]
                    if any(ours.includes(other) or other.includes(ours) for other in as_many):
                        continue
                    as_many.append(ours)
                yield concern

    @property
    def recoveries(self) -> list[Recovery]:
        """The latest first."""
        found = [
            Recovery(job.name, each.run.finished_at, each.run.id, each.outage and each.outage.words, each.mended_by)
            for job in self.jobs
            if (each := job.failure) and each.mended_by
        ]
        found += [
            Recovery(job.name, done.finished_at, done.id, None, job.name, count)
            for job in self.jobs
            if job.listing and not job.rejected and (done := job.completed) and (count := done.counts.get("rejected"))
            if self.at - done.finished_at < RECENT
        ]
        return sorted(found, key=lambda each: each.failed_at, reverse=True)

    @property
    def next_sync(self) -> datetime | None:
        return min((job.next_run for job in self.jobs if job.is_sync and job.next_run), default=None)

    @property
    def syncs(self) -> list[JobHealth]:
        """Those in trouble first, then the real-time ones."""
        calm = ("current", "never", "off")
        found = (job for job in self.jobs if job.is_sync)
        return sorted(found, key=lambda job: (job.freshness in calm, job.paused, job.type != "realtime"))


async def of_site(runtime: Runtime) -> SiteHealth:
    found, live = await of_jobs(runtime), await servers.live(runtime)
    mistakes = [
        *map(str, runtime.last_catalog.site.problems),
        *(text for each in live for text in each.server.problems),
    ]
    return SiteHealth(
        found, live, runtime.clock.now(), list(dict.fromkeys(map(logs.redact, mistakes))), await _unsent(runtime)
    )


async def _unsent(runtime: Runtime) -> list[Concern]:
    """One for each channel, since a mail server that is down holds up the mail of every job."""
    troubled, found = await runtime.state.read(outbox.troubled), []
    for channel, noun in outbox.NOUNS.items():
        if stuck := sorted(each[1:] for each in troubled if each[0] == channel):
            count, more = sum(each[1] for each in stuck), len(stuck) - 1
            about = stuck[0][0] + f" and {plural(more, 'other job')}" * bool(more)
            cause = f"{plural(count, noun)} about {about} could not be sent. Tell your IT staff."
            found.append(Concern("unsent", message=logs.redact(stuck[0][2]), cause=cause))
    return found


async def of_jobs(runtime: Runtime, only: str | None = None) -> list[JobHealth]:
    """Every job that can run, by name, or `only` one."""
    catalog = await runtime.catalog()
    running = {run.job: run for run in await runtime.state.read(runs.running)}
    now, found, counted = runtime.clock.now(), [], dict[str, Counter[str]]()
    related = await RelatedJobs.read(runtime, catalog, only)
    for number, name in enumerate(sorted(each for each in catalog.entries if only in (None, each)), 1):
        entry, done, last = catalog.entries[name], related.runs.completed.get(name), related.runs.ended.get(name)
        listing, listed = await _listed(runtime, name, counted)
        due = entry.timetable.next(now)
        health = JobHealth(
            name=name,
            type=entry.job.type,
            description=entry.job.description and logs.redact(entry.job.description),
            is_sync=isinstance(entry.job, SyncJob),
            on=entry.is_on(now),
            paused=related.is_paused(entry),
            running=name in running,
            last=last,
            completed=done,
            failure=related.failure(name),
            standstill=related.standstill(entry),
            held=listed["held"],
            rejected=listed["rejected"],
            to_review=listed["review"],
            listing=listing,
            overdue_since=_overdue_since(catalog, entry, running.get(name) or last, now),
            next_run=due.at if due else None,
        )
        found.append(health)
        if not number % _JOBS_AT_ONCE:
            await asyncio.sleep(0)
    return found


async def _listed(runtime: Runtime, name: str, counted: dict[str, Counter[str]]) -> tuple[Listing | None, Counter[str]]:
    """A sync's part of its table's list, and how many problems of each kind are on it. Jobs may share that part."""
    listing, total = None, Counter[str]()
    with suppress(ImporterError):
        for each in imports.of_job(runtime, name):
            listing = each.listing
            if each.view not in counted:
                counted[each.view] = await runtime.state.read(problems.count, listing)
            total.update(counted[each.view])
    return listing, total


def _overdue_since(catalog: Catalog, entry: Entry, last: Run | Ending | None, now: datetime) -> datetime | None:
    """The instant at which a run should have started, if that is longer ago than the job allows."""
    published = catalog.published.get(entry.name)
    if not published or not entry.is_on(now):
        return None
    active = (last.finished_at or last.started_at) if last else published.fired
    due = entry.owed.next(active or _LONG_AGO)
    return due.at if due and due.at + entry.loaded.notify.overdue_after < now else None


async def is_healthy(runtime: Runtime) -> bool:
    """Whether jobs can run at all. How they fare does not count, since restarting a server would not mend that."""
    with suppress(StateError, TimeoutError):
        return bool(await asyncio.wait_for(servers.live(runtime), 3))
    return False
