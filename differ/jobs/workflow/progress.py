"""How far one run of a workflow has got, in a form that can be stored and taken up again."""

import re
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from hashlib import blake2b
from typing import Any
from uuid import UUID

from differ import logs
from differ.jobs.steps import labels_of
from differ.jobs.transactions import Transaction
from differ.jobs.workflow.definition import Step, Workflow

_TYPES: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Any]]] = {
    "int": (int, str, int),
    "float": (float, repr, float),
    "decimal": (Decimal, str, Decimal),
    "datetime": (datetime, datetime.isoformat, datetime.fromisoformat),
    "date": (date, date.isoformat, date.fromisoformat),
    "time": (time, time.isoformat, time.fromisoformat),
    "timedelta": (timedelta, lambda span: str(span // span.resolution), lambda text: timedelta(microseconds=int(text))),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "uuid": (UUID, str, UUID),
}
"""How to write and read each type that JSON would not give back exactly. A subclass comes before its base."""

_SECRET_KEY = re.compile("(token|password|secret)$", re.IGNORECASE)


class SecretError(ValueError):
    """A value holds a password or a token, so it may not be stored."""


def pack(value: Any) -> Any:
    """A row or a step's result as JSON that keeps its types."""
    if isinstance(value, Mapping):
        if any(item and _SECRET_KEY.search(str(key)) for key, item in value.items()):
            raise SecretError
        return {"mapping": [[pack(key), pack(item)] for key, item in value.items()]}
    if isinstance(value, list | tuple):
        return [pack(item) for item in value]
    if value is None or isinstance(value, bool):
        return value
    for name, (kind, write, _) in _TYPES.items():
        if isinstance(value, kind):
            return {name: write(value)}
    if logs.redact(text := str(value)) != text:
        raise SecretError
    return text


def unpack(packed: Any) -> Any:
    if isinstance(packed, list):
        return [unpack(item) for item in packed]
    if not isinstance(packed, dict):
        return packed
    ((name, content),) = packed.items()
    return dict(unpack(content)) if name == "mapping" else _TYPES[name][2](content)


def identities(steps: Sequence[Step]) -> list[str]:
    """A step is known by its name or else by what it says, so that mending or adding one leaves the others done."""
    seen: Counter[str] = Counter()
    found = []
    for step in steps:
        digest = blake2b((step.name or step.model_dump_json(exclude_defaults=True)).encode(), digest_size=8).hexdigest()
        seen[digest] += 1
        found.append(f"{digest}-{seen[digest]}")
    return found


@dataclass
class Progress:
    """The steps that one run of a workflow has finished. The runner reads and extends it."""

    finished: dict[str, Any] = field(default_factory=dict)
    """By identity, the steps that must not run again, each with its packed result if later steps use that."""
    store: Callable[[], Awaitable[None]] | None = None
    """Called when `finished` has grown and there are steps to come."""
    before_effect: Callable[[Transaction | None, Mapping[str, Any]], Awaitable[None]] | None = None
    """Called just before an effect that cannot be undone. If that is a commit, it gets the steps being committed."""
    report: list[dict[str, Any]] = field(default_factory=list)
    """What each step did, of those that are over."""

    @property
    def labels(self) -> list[str | int]:
        """The steps that took effect."""
        return labels_of(self.report)

    def is_through(self, workflow: Workflow) -> bool:
        return len(self.report) == len(workflow.steps)
