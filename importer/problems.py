"""A target table's open problems: holds, declined changes, rejections and reviews.

They are facts about the table, so all its jobs share one list, and any run that examines a record updates it.
"""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self

from importer import definition
from importer.definition import Cause
from importer.report import FieldChange

Kind = Literal["held", "declined", "rejected", "review"]
LossKind = Literal[
    "removed",
    "blanked",
    "filled",  # a blank protected field got a value, so emptying it again is no loss
    "overwritten",  # a local value is replaced
    "cascade",  # a delete reaches a row that no import fills
    "missing",  # a record has just gone from the source, and is kept
    "inserted",
    "refilled",  # a protected child's row comes again, after its table was emptied in the target
    "sent",  # by a write-back, unasked
]

DISPLACED: Cause = "displaced"
"""The cause of the review that keeps a record's displaced local work."""
REVIEWS: Mapping[str, str] = {
    "changed": "It changed while it held a value that was set locally. Is that value still right?",
    "displaced": "The source displaced what was set locally. That returns if it changes back in 72 hours.",
    "restored": "The source has changed back, so what was set locally has been put back. Is it still right?",
    "offered": "The source has changed back, too late for what was set locally to return. Set it again if it is right.",
    "refused": "The source has changed back, but the target no longer takes what had been set locally.",
    "unexplained": "These rows were there before Differ first saw the record, and the source lacks them. They stay.",
    "cancelled": "The source has changed a row that was deleted locally, or has it again. It stays deleted.",
    "doubtful": "The source has changed since the state's backup. The target's value may be local. It stays.",
    "writeback-conflict": "The source has changed this too, so the local edit was not sent back.",
    "writeback-gone": "The source no longer has this row, so the local edit was not sent back.",
    "writeback-unsendable": "The local edit could not be sent back.",
    "writeback-denied": "The source refused the local edit.",
    "writeback-unshown": "The local edit was sent back, but the source does not show it.",
}
"""What each of Differ's own causes for a review says. Any other cause is the name of an import's review query."""


class Group(NamedTuple):
    """What the guard counts together: one kind of change to one table, or to one of its fields, in one term."""

    kind: LossKind
    term: str | None
    path: str
    field: str


class Change(NamedTuple):
    """One change that the source calls for, and that a person has refused. Values are stored forms."""

    edit: Literal["insert", "update", "remove"]
    subject: str
    """The field that is updated, or the level's path, as reports call them."""
    row: str
    """The target row's identity or, for an insert, the source row's values."""
    value: str | None = None


class DisplacedValue(NamedTuple):
    """A local value that the source replaced, or deleted with its row."""

    field: str
    row: str | None
    """The row's identity."""
    place: str | None
    """The row's values and those of its parents, by which the row is recognised if it is deleted and returns."""
    earlier: Sequence[str | None]
    """What the source had while the local value stood. If it returns to one of these, the local value is put back."""
    local: str | None
    at: float
    shown: Sequence[FieldChange]

    def outdated(self) -> "DisplacedValue":
        """The same, no longer to be put back anywhere."""
        return self._replace(row=None, place=None)


class DisplacedRows(NamedTuple):
    """A parent's rows of a protected child as a person had left them, before the source replaced or deleted them."""

    path: str
    place: str | None
    """Identifies the parent row, as `DisplacedValue.place` does."""
    earlier: Sequence[str]
    """What the source had before it displaced the local rows.

    Where the set of rows is the protected value, these are the keys of the source's rows. Otherwise they are the
    source's rows that a person had deleted.
    """
    local: Sequence[Mapping[str, str | None]]
    at: float
    shown: Sequence[FieldChange]

    def outdated(self) -> "DisplacedRows":
        return self._replace(place=None)


class Problem(NamedTuple):
    """One line of a table's list. A record has at most one of each kind, and one review for each cause."""

    kind: Kind
    key: str
    term: str | None
    campus: str | None
    reason: str
    fields: Sequence[FieldChange] = ()
    cause: str = ""
    """Why it is to be reviewed. A hold or a decline has one only if it is a write-back's."""
    digest: str = ""
    """Identifies the change, so that an approval covers this one and no later one."""
    owner: str | None = None
    """The import that found it. Another import into the same table cannot tell whether it has ended."""
    subjects: Sequence[str] = ()
    """The fields and children that a job has to compare in order to find the problem again."""
    counted: Sequence[tuple[Group, int]] = ()
    """What a hold adds to the guard's counts."""
    changes: Sequence[Change] = ()
    """What is declined."""
    reach: str = ""
    """If the change would delete or unlink rows through foreign keys: a `word` for each, and one for its own losses."""
    values: Sequence[DisplacedValue] = ()
    rows: Sequence[DisplacedRows] = ()

    @property
    def id(self) -> "ProblemId":
        return ProblemId(self.kind, self.key, self.cause)


class ProblemId(NamedTuple):
    kind: Kind
    key: str
    cause: str = ""


@dataclass(frozen=True)
class Problems:
    """Those of a table's problems that bear on a run, by key."""

    held: dict[str, Problem] = field(default_factory=dict)
    declined: dict[str, Problem] = field(default_factory=dict)
    rejected: dict[str, Problem] = field(default_factory=dict)
    displaced: dict[str, Problem] = field(default_factory=dict)

    @classmethod
    def among(cls, problems: Iterable[Problem]) -> Self:
        found = cls()
        for problem in problems:
            if problem.kind != "review":
                getattr(found, problem.kind)[problem.key] = problem
            elif problem.cause == DISPLACED:
                found.displaced[problem.key] = problem
        return found


class Update(NamedTuple):
    """A change to a table's list."""

    opened: Sequence[Problem] = ()
    """New problems, and those that replace one with the same ID."""
    ended: Sequence[ProblemId] = ()


NO_UPDATE = Update()


def digest(value: object) -> str:
    """A short name for a value, the same in every process."""
    return hashlib.blake2b(repr(value).encode(errors="replace"), digest_size=10).hexdigest()


def word(*parts: object) -> str:
    """A short name for a loss. It has to differ only from those of the same record."""
    return digest(parts)[:10]


def same_fields(earlier: Problem | None, fields: Sequence[FieldChange]) -> Sequence[FieldChange]:
    """The fields, or an earlier problem's if those are equal. Each run finds the same, and need not keep a copy."""
    return earlier.fields if earlier and earlier.fields == fields else fields


def plain_code(code: str) -> str:
    """A term or a campus as it is compared with a job's. The target may hold the source's 0710 as 710."""
    return code.casefold().strip().lstrip("0")


def covers(codes: Sequence[str] | None, code: str | None) -> bool:
    """Whether a problem's term or campus is among a job's. One that is not known is in every job."""
    return not codes or code is None or plain_code(code) in map(plain_code, codes)


class Neighbours(NamedTuple):
    """An import's own name, and what it has to know of the other imports that write to the same target."""

    name: str = ""
    others: frozenset[str] = frozenset()
    """The names of the other imports into its top table."""
    filled: Sequence[definition.Mapping] = ()
    """How the other imports fill each of their tables."""
    shared: frozenset[str] = frozenset()
    """The import's own tables that another import fills too, where a row that its source lacks may be the other's."""


ALONE = Neighbours()
