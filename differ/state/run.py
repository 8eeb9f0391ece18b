"""A run: one execution of a job, past, present or coming."""

import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any, Literal, get_args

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
    "after",  # another job's run ended
    "retry",
]

REDELIVER_AFTER = timedelta(seconds=10)
"""A run that was handed to the queue and has not started by then is handed over again."""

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
    options: Mapping[str, Any] = field(default_factory=dict)
    """What else was asked: `keys` to refresh, or the run whose holds to `approve`."""
    counts: Mapping[str, int] = field(default_factory=dict)
    message: str | None = None
    result: Any = None
    progress: Mapping[str, Any] | None = None
    """While it runs: `stage`, `done` and `total`."""
    idle: bool = False
    parent: str | None = None
    """The run that this one follows or tries again."""
    retry: int = 0
    """How many failed runs came before it."""
    crashes: int = 0
    """How many servers were lost while running it."""
    deliver_at: datetime | None = None
    """While it is `scheduled`: when to hand it to the queue, or to do so again."""

    @property
    def waits(self) -> bool:
        """Whether it waits for a busy job, and is not skipped."""
        chosen_records = "keys" in self.options or "approve" in self.options
        return self.trigger in ("after", "retry") or self.crashes > 0 or chosen_records

    def skipped(self, now: datetime, message: str) -> "Run":
        return replace(self, status="skipped", finished_at=now, message=message, deliver_at=None)

    def overlapping(self, now: datetime) -> "Run":
        """The run as it is recorded when its job is busy."""
        return self.skipped(now, f"another instance of {self.job} is already executing")

    def as_json(self) -> dict[str, Any]:
        """The run as commands and the API show it."""
        return {
            "id": self.id or None,
            "job": self.job,
            "type": self.type,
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
