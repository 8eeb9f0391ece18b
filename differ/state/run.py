"""A run: one execution of a job, past, present or coming."""

import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from typing import Any, Literal, TypedDict, get_args

from importer.report import Counts

Status = Literal[
    "scheduled", "processing", "success", "completed_with_errors", "failed", "stopping", "stopped", "skipped"
]
STATUSES: tuple[Status, ...] = get_args(Status)
RUNNING: tuple[Status, ...] = ("processing", "stopping")
UNFINISHED: tuple[Status, ...] = ("scheduled", *RUNNING)
COMPLETED: tuple[Status, ...] = ("success", "completed_with_errors")

Trigger = Literal[
    "schedule",
    "manual",  # a person ran it in the foreground
    "submit",  # a person queued it
    "approve",
    "decline",
    "undo",
    "after",  # another job's run ended
    "retry",
]

Kind = Literal[
    "whole",  # all of its job's work
    "records",  # only the records that a person chose
    "approval",  # only what an earlier run held
    "decline",  # the same, to refuse it
    "undo",  # the reverse of an earlier run
]


class Options(TypedDict, total=False):
    """What a person asked of a run, besides its parameters."""

    keys: Sequence[str]
    """Only these records."""
    terms: Sequence[str]
    """Only the records of these terms."""
    approve: str | None
    """The run whose holds to apply, or None for those on the table's list."""
    decline: str | None
    """The same, for holds to refuse."""
    as_of: str
    """The moment at which that list was seen, as ISO text."""
    undo: str
    """The run whose changes to put back."""
    full: bool
    """Compare every record, whatever its activity date."""
    previewed: Mapping[str, int]
    """The counts of the preview on which the person asked for it."""


_KINDS: dict[str, Kind] = {
    "approve": "approval",
    "decline": "decline",
    "undo": "undo",
    "keys": "records",
    "terms": "records",
}
_DIGITS = "0123456789abcdefghjkmnpqrstvwxyz"


def new_id() -> str:
    """Sixteen characters that sort by time, which keeps the indexes on them compact."""
    number = time.time_ns() // 1_000_000 << 35 | secrets.randbits(35)
    return "".join(_DIGITS[number >> shift & 31] for shift in range(75, -1, -5))


@dataclass(frozen=True, slots=True, kw_only=True)
class Run:
    id: str = field(default_factory=new_id)
    job: str
    type: str
    status: Status = "scheduled"
    trigger: Trigger
    schedules: Sequence[str] = ()
    """The names of the schedules that raised it."""
    requested_by: str | None = None
    server: str | None = None
    scheduled_for: datetime
    started_at: datetime | None = None
    finished_at: datetime | None = None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """Those given with the request, which override the job's own."""
    options: Options = field(default_factory=Options)
    counts: Mapping[str, int] = field(default_factory=dict)
    message: str | None = None
    result: Any = None
    progress: Mapping[str, Any] | None = None
    """While it runs: `stage`, `done` and `total`."""
    idle: bool = False
    parent: str | None = None
    """The run that this one follows or tries again."""
    resumes: str | None = None
    """For a retry, the first run of the work that it takes up."""
    retry: int = 0
    """How many failed runs came before it."""
    crashes: int = 0
    """How many servers were lost while running it."""
    deliver_at: datetime | None = None
    """While it is `scheduled`: when to hand it to the queue. None once the queue has it."""

    @property
    def kind(self) -> Kind:
        return next((kind for option, kind in _KINDS.items() if option in self.options), "whole")

    @property
    def is_decision(self) -> bool:
        """Whether it carries out what a person decided about other runs' changes."""
        return self.kind not in ("whole", "records")

    @property
    def is_whole(self) -> bool:
        """Whether it covers all its job's work. A run over chosen records says nothing about the others."""
        return self.kind == "whole"

    @property
    def work(self) -> str:
        """The ID under which its steps are stored: that of the first run of the work, which retries share."""
        return self.resumes or self.id

    @property
    def waits(self) -> bool:
        """Whether it waits for a busy job, and is not skipped."""
        return self.trigger in ("after", "retry") or self.crashes > 0 or not self.is_whole

    def covers(self, other: "Run") -> bool:
        """Whether it was asked to do all that another run of its job was."""
        same_records = (self.is_whole and not other.is_decision) or self.options == other.options
        return same_records and self.parameters == other.parameters

    def again(self, at: datetime) -> "Run":
        """A new run with the same options. Unless this one succeeded, it takes up the work where this one left it."""
        return Run(
            job=self.job,
            type=self.type,
            trigger="retry",
            schedules=self.schedules,
            scheduled_for=at,
            deliver_at=at,
            parameters=self.parameters,
            options=self.options,
            parent=self.id,
            resumes=None if self.status == "success" else self.work,
            retry=self.retry,
        )

    def skipped(self, now: datetime, message: str) -> "Run":
        return replace(self, status="skipped", finished_at=now, message=message, deliver_at=None)

    def despite(self, stop: str | None) -> "Run":
        """The run as it is recorded when it did its work although it was told to end. `stop` says how it was told."""
        note = f"The stop came too late ({stop}), and the run's work was done."
        return replace(self, message="\n".join(filter(None, (note, self.message))))

    def overlapping(self, now: datetime) -> "Run":
        """The run as it is recorded when its job is busy."""
        return self.skipped(now, f"another instance of {self.job} is already executing")

    def as_json(self) -> dict[str, Any]:
        """The run as commands and the API show it."""
        return {
            "id": self.id or None,
            "job": self.job,
            "type": self.type,
            "kind": self.kind,
            "status": self.status,
            "trigger": self.trigger,
            "schedules": list(self.schedules),
            "requested_by": self.requested_by,
            "server": self.server,
            "scheduled_for": self.scheduled_for.isoformat(timespec="milliseconds").replace(".000", ""),
            "started_at": self.started_at and self.started_at.isoformat(timespec="milliseconds"),
            "finished_at": self.finished_at and self.finished_at.isoformat(timespec="milliseconds"),
            "counts": asdict(Counts()) | dict(self.counts),
            "message": self.message,
            "result": self.result,
            "parameters": dict(self.parameters),
            "options": dict(self.options),
            "progress": self.progress,
            "parent": self.parent,
            "retry": self.retry,
            "crashes": self.crashes,
        }
