"""An edit that was made in the target, what has become of it, and how the table's list shows that."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from importer.problems import REVIEWS, Kind, Problem, digest
from importer.report import FieldChange

Obstacle = Literal["conflict", "gone", "unsendable"]
Status = Literal[
    "held",
    "declined",
    "waiting",  # it is to be sent, and no step that is not known to be finished can have taken effect
    "sending",  # a step of its workflow is under way
    "sent",  # the source is yet to show it
    "unshown",  # it was sent, and the source has not shown it in time
    "denied",  # the workflow failed
    Obstacle,
]
ON_ITS_WAY: tuple[Status, ...] = ("sending", "sent", "unshown")
REVIEWED: tuple[Status, ...] = ("conflict", "gone", "unsendable", "denied", "unshown")
"""Those that put an edit on the review list."""


@dataclass(frozen=True, kw_only=True)
class Edit:
    """One row's local values in the fields that are sent back. A row that replaces another in a set is one edit."""

    key: str
    term: str | None
    campus: str | None
    row: str
    """The row's identity or, in a set of rows, their parent's."""
    cells: Sequence[tuple[str, str | None, bool]]
    """Each is a `Cell`."""
    twin: int = 0
    """How many edits of the record before it have the same row and cells."""
    source: Sequence[str | None]
    """What the source has in their place."""
    fields: Sequence[FieldChange]
    """For people to read: the source's value, and the local one that is to replace it."""

    owner: str = ""
    """Tells apart the lists of write-backs that send different fields."""
    importer: str = ""
    """The name of the import."""
    status: Status = "waiting"
    reason: str = ""
    hold: str = ""
    """Why it has to be approved."""
    is_counted: bool = False
    """Whether the guard holds it, and so counts it."""
    overrides: bool = False
    """Whether it is to be sent although the source has changed too."""
    run: str = ""
    """The run that last began to send it."""
    at: float = 0
    """When that run began to send it, in seconds since 1970."""
    workflow: str = ""
    """A digest of the workflow that was run."""
    progress: Mapping[str, Any] = field(default_factory=dict)
    """How far that workflow got."""
    first_key: str = ""
    """That of the record in which it was found, if its row has since moved to another."""

    @property
    def id(self) -> str:
        return digest([self.first_key or self.key, self.row, [*map(tuple, self.cells)], self.twin])


class Edits(Protocol):
    """Keeps the edits that are not yet done."""

    async def load(self, keys: Collection[str] | None = None) -> list[Edit]:
        """The table's, or those of some records."""

    async def replace(self, changes: Sequence[tuple[Edit | None, Edit | None]]) -> None:
        """Put the second of each pair in the place of the first, and bring the table's list up to date."""


def problems_of(edits: Iterable[Edit]) -> list[Problem]:
    """The holds, declines and reviews that stand for some records' edits."""
    alike: dict[tuple[Kind, str, str], list[Edit]] = defaultdict(list)
    for edit in sorted(edits, key=lambda edit: (edit.row, edit.id)):
        if edit.status == "held" or edit.status == "declined":
            alike[edit.status, edit.key, edit.owner].append(edit)
        elif edit.status in REVIEWED:
            alike["review", edit.key, cause_of(edit.status)].append(edit)
    return [
        Problem(
            kind,
            key,
            some[0].term,
            some[0].campus,
            "; ".join(dict.fromkeys(map(explained, some))),
            # All reviews give the target's value first.
            [change.reversed() if kind == "review" else change for edit in some for change in edit.fields],
            cause,
            digest([(edit.id, list(edit.source)) for edit in some]),
            some[0].importer,
        )
        for (kind, key, cause), some in alike.items()
    ]


def cause_of(status: Status) -> str:
    """What the review list calls one of the `REVIEWED`."""
    return f"writeback-{status}"


def explained(edit: Edit) -> str:
    """Why an edit stands as it does."""
    if edit.status in REVIEWED:
        return " ".join(filter(None, (REVIEWS[cause_of(edit.status)], edit.reason)))
    return edit.hold if edit.status in ("held", "declined") else edit.reason
