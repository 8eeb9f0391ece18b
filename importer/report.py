"""What a run tells its caller. Keys and values are text, in the source's codes."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Action = Literal[
    "inserted",
    "updated",
    "removed",  # deleted or marked
    "loaded",  # a first load as one entry: the key is empty and the reason gives the count
    "missing",  # gone from the source, and kept
    "rejected",
    "held",
    "declined",  # a held change that a person has refused
    "protected",  # a local value stayed although the source differs
    "review",  # a row with a protected value changed in other fields, such as a roomed meeting's time
    "unmatched",  # a lookup found nothing and wrote NULL
    "altered",  # the target stored something other than what was written
    "sent",  # by a write-back, to the source
]

WRITES: tuple[Action, ...] = ("inserted", "updated", "removed")


class FieldChange(NamedTuple):
    """The target's value and the source's. A child's field is named `meetings.room`, and `row` says which row."""

    field: str
    old: str | None
    new: str | None
    row: str | None = None

    def reversed(self) -> "FieldChange":
        """The same with its two values swapped."""
        return FieldChange(self.field, self.new, self.old, self.row)


class Entry(NamedTuple):
    """One thing that happened to one record or, in a dry run, would happen."""

    key: str
    action: Action
    fields: Sequence[FieldChange] = ()
    reason: str | None = None


@dataclass(slots=True)
class Counts:
    """Counts of records. `missing` is all that are gone from the source, removed in this run or not."""

    inserted: int = 0
    updated: int = 0
    removed: int = 0
    missing: int = 0
    rejected: int = 0
    held: int = 0


@dataclass(slots=True)
class Outcome:
    """The summary of a run."""

    counts: Counts = field(default_factory=Counts)
    full: bool = True
    """Whether it covered every record in scope."""
    queried: int = 0
    """The source records that it covered."""
    compared: int = 0
    """The records left after narrowing, which were compared field by field."""
    messages: list[str] = field(default_factory=list)
    """A few sentences for a person, such as why changes are held."""


def absent_keys(keys: Collection[str], compared: int) -> list[str]:
    """What to say when a run was asked for some keys, and found fewer records to compare."""
    which = f"{next(iter(keys), '')} is" if len(keys) == 1 else f"{len(keys) - compared} of the {len(keys)} keys are"
    return [f"{which} in neither the source nor the target, within this scope."] if compared < len(keys) else []


class Finding(NamedTuple):
    """One line of a check."""

    level: Literal["ok", "warning", "error"]
    subject: str
    message: str


class FieldView(NamedTuple):
    """One field of a record on both sides."""

    field: str
    source: str | None
    target: str | None
    state: Literal["equal", "differs", "protected", "added", "deleted"]
    """The last two are for every field of a row that a person has added or deleted in the target, which stays so."""
    row: str | None = None


@dataclass(slots=True)
class Explanation:
    """One record as it stands now, and what a run would do about it."""

    key: str
    in_source: bool
    in_target: bool
    status: Literal["equal", "differs", "new", "missing", "held", "declined", "rejected", "out_of_scope", "unknown"]
    reasons: list[str]
    fields: list[FieldView]
