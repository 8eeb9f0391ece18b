"""What a job type provides, and what it is given.

Every command loads the modules of the types that a site uses, so they import anything heavy inside `run` and `check`.
"""

from __future__ import annotations

import time
from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, cast

from differ import logs
from differ.config.errors import suggest
from differ.config.job import Job
from importer.wording import quote

if TYPE_CHECKING:
    from structlog.typing import FilteringBoundLogger

    from differ.clock import Clock
    from differ.config.site import Site
    from differ.state.database import State
    from differ.state.run import Run, Status
    from importer.databases.contract import Database
    from importer.report import Finding

T = TypeVar("T")

TAKEN_AWAY = "this server was taken for dead, and the run was taken from it"


class JobError(Exception):
    """A failure with a plain message. It fails the run without a traceback, as the importer's errors do."""


class Slot:
    """Keeps one object between a job's runs in this process. It is emptied when the job's definition changes."""

    def __init__(self) -> None:
        self._kept: object = None

    def get(self, make: Callable[[], T]) -> T:
        """The kept object, which `make` makes if there is none."""
        if self._kept is None:
            self._kept = make()
        return cast(T, self._kept)


@dataclass
class Stop:
    """What the engine and a job tell each other when a run is cut short."""

    deadline: float | None = None
    """From the engine: until when, on the monotonic clock, the work under way may go on."""
    note: str | None = None
    """From the job: what stays done, for the run's message."""

    @property
    def requested(self) -> bool:
        return self.deadline is not None

    def seconds_left(self) -> float:
        return max(0, (self.deadline or 0) - time.monotonic())


@dataclass(frozen=True, kw_only=True)
class Resources:
    """What a job may use, with or without a run."""

    site: Site
    state: State
    databases: Mapping[str, Database]
    """By connection name. The whole process shares them, so a job never closes one."""
    clock: Clock
    logged_with: Mapping[str, str] = field(default_factory=dict)
    """In a run, the job and the run, which each of its lines in the log names."""

    @property
    def log(self) -> FilteringBoundLogger:
        """The service's log. It is made on demand, so that a command which logs nothing starts more quickly."""
        return logs.channel("Service").bind(**self.logged_with)


@dataclass(frozen=True, kw_only=True)
class Context(Resources):
    """What one run is given."""

    run: Run
    slot: Slot
    progress: Callable[[str, int, int | None], None]
    """Takes a stage, how much of it is done, and the total if known. Cheap enough to call for every record."""
    counts: dict[str, int] = field(default_factory=dict)
    """Counts so far. A job that commits as it goes keeps them here, so that a failed or stopped run shows them."""
    stop: Stop = field(default_factory=Stop)


@dataclass(frozen=True, slots=True, kw_only=True)
class Result:
    """How a run ended, if it did not raise."""

    counts: Mapping[str, int] = field(default_factory=dict)
    message: str | None = None
    result: Any = None
    """Anything that JSON can hold: a return value, row counts, output."""
    errors: bool = False
    """Something needs a look, so the run is `completed_with_errors`."""
    failed: bool = False
    """The run is `failed`, and still has counts or a result to show."""
    skipped: bool = False
    """It met a lock and did nothing, so the run is `skipped`: no alert, retry or follower. `message` says why."""
    idle: bool = False
    """It found nothing to do. Such runs are the first to be pruned."""

    @property
    def status(self) -> Status:
        if self.failed:
            return "failed"
        return "skipped" if self.skipped else "completed_with_errors" if self.errors else "success"


class JobType(Job):
    """A kind of job: its keys in a jobs file, as the model's fields, and what it does."""

    summary: ClassVar[str]
    """One line for the catalogue of job types."""
    imports: ClassVar[tuple[str, ...]] = ()
    """The modules that `run` imports. The service loads them beforehand, since doing so in a run stalls all others."""
    resumable: ClassVar[bool] = False
    """Whether its runs store the steps that they have finished, so that a retry does not repeat them."""

    @property
    def grace(self) -> timedelta:
        """How long a stop or a timeout lets the work under way go on."""
        return timedelta()

    @abstractmethod
    async def run(self, context: Context) -> Result:
        """Do the work without blocking the event loop. A stop, a timeout or a shutdown cancels it."""

    async def after_crash(self, resources: Resources, run: Run) -> Result | None:
        """What a run had done when its server was lost, if the job can tell. Unless it is `failed`, the run is over."""
        return None

    async def check(self, resources: Resources) -> list[Finding]:
        """Try out what the files alone cannot show, and change nothing."""
        return []

    def check_parameters(self, parameters: Mapping[str, Any]) -> None:
        """Raise `JobError` if a person may not ask for a run with these."""
        for name in parameters:
            if name not in self.parameters:
                raise JobError(f"this job has no parameter {quote(name)}; {suggest(name, self.parameters)}")
