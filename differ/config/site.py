"""A site as it was loaded: its settings, its jobs, and what is wrong with it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from differ.config.errors import ConfigError, Position, Problem, suggest
from differ.config.job import Job
from differ.config.notify import Notify
from differ.config.schedule import Blackout, Schedule
from differ.config.settings import Settings
from importer.wording import quote


@dataclass(frozen=True, slots=True)
class LoadedJob:
    """A valid job, with all that it takes from the site."""

    name: str
    job: Job
    origin: Position | None
    """Where its file defines it, or None for a job that is built in or kept in the state database."""
    zone: ZoneInfo
    schedules: Mapping[str, Schedule]
    """The job's schedules and any that were added, each with its time zone filled in."""
    blackouts: tuple[Blackout, ...]
    """The job's blackouts and the site's, each with its time zone filled in."""
    notify: Notify
    """The job's notify, over the site's, with any recipients that were added."""
    digest: str
    """A hash of its definition and the files that it names. Comments, layout and the site's path do not count."""
    schedule_digests: Mapping[str, str]
    """A hash of each schedule's timing and zone. Neither active nor description counts."""
    files: tuple[str, ...] = ()
    """The files that it names, directly or not."""
    displaced: Mapping[str, str | None] = field(default_factory=dict)
    """The added schedules whose names the job has taken: each one's name now, or None if the job's is the same."""


@dataclass(frozen=True, slots=True)
class Site:
    """Everything in a site's configs and schedules folders."""

    home: Path
    settings: Settings
    jobs: Mapping[str, LoadedJob] = field(default_factory=dict)
    """The jobs that can run. One that is broken now is here as it last was, if an earlier load had it."""
    problems: tuple[Problem, ...] = ()
    broken: Mapping[str, tuple[Problem, ...]] = field(default_factory=dict)
    """The problems of each job that has any."""
    files: frozenset[Path] = frozenset()
    """The files that were read or looked for."""
    derived: dict[str, Any] = field(default_factory=dict, init=False, repr=False, compare=False)
    """A cache of what is worked out from all the jobs together. It ends with this load of the site."""

    def job(self, name: str) -> LoadedJob:
        """The job of that name. Raises ConfigError, with its problems or the nearest name, if there is none."""
        if name in self.jobs:
            return self.jobs[name]
        if name in self.broken:
            raise ConfigError(*self.broken[name])
        unknown = Problem(Position("schedules"), f"there is no job {quote(name)}; {suggest(name, self.jobs)}")
        # The job may be in a file that could not be read at all.
        raise ConfigError(*self.problems, unknown)
