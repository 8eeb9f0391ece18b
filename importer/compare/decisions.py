"""What people and earlier runs have decided about the records that are being compared, and what this run adds to it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cache
from typing import NamedTuple

import polars as pl

from importer.compare.names import record_keys
from importer.definition import Cause
from importer.problems import Change, DisplacedRows, DisplacedValue, Problem, Problems
from importer.read.formatter import Formatter
from importer.report import FieldChange
from importer.schema.bound import Level

RESTORED_WITHIN = timedelta(hours=72)


class Note(NamedTuple):
    """Something about a record that goes on the review list, once its changes are committed."""

    cause: Cause
    fields: Sequence[FieldChange]
    work: DisplacedValue | DisplacedRows | None = None
    """For the cause `displaced`, the local work that is displaced now.

    For others, the earlier work that it is about.
    """
    inserted: tuple[int, int] | None = None
    """If it is about a row that has yet to get its ID: the numbers of that row's level and of the row."""


@dataclass(frozen=True)
class Decisions:
    problems: Problems = field(default_factory=Problems)
    now: float = 0
    approved: Mapping[str, str] = field(default_factory=dict)
    """By key, the digests of the held or declined changes that are to be applied."""
    declining: Mapping[str, str] = field(default_factory=dict)
    """By key, the digests of the held changes that are to be declined."""
    unrestorable: Set[str] = frozenset()
    """The keys of the records that the target has refused with their displaced work put back."""
    refilling: Set[tuple[str, str]] = frozenset()
    """A protected child's path with a record's key, where the table was emptied and the rows are to come again."""
    insists: bool = False
    """Whether to write even the changes that the target has altered before, as a person has named these records."""


class PartDecisions:
    """The decisions about one part's records, by record number, and the notes that comparing the part adds."""

    def __init__(self, decisions: Decisions, formatter: Formatter, root: Level, tops: pl.DataFrame) -> None:
        problems, self.now, self._decisions = decisions.problems, decisions.now, decisions
        self._keys = cache(lambda: record_keys(formatter, root, tops))
        keys = self._keys().to_list() if problems.declined or problems.displaced else []
        self.displaced = {n: problems.displaced[key] for n, key in enumerate(keys) if key in problems.displaced}
        self.declined = {n: problems.declined[key] for n, key in enumerate(keys) if key in problems.declined}
        self.notes: dict[int, list[Note]] = defaultdict(list)
        self.handed_over: dict[int, list[int]] = defaultdict(list)
        """By record, the others from which it takes a child, and so that child's declined changes."""
        self.lacking_codes: set[int] = set()
        """The records with a declined code that its lookup lacks, which may have it by the next run."""
        self.still_declined: dict[int, list[Change]] = defaultdict(list)
        """The declined changes that the source still calls for, or that lie in rows which were not read."""
        self.emptied: list[tuple[Level, int, int]] = []
        """Each parent that has just lost all its rows of a protected child: that level, the record, and how many."""

    def refills(self, level: Level, record: int) -> bool:
        """Whether a record's rows went when their table was emptied. Once that is held, the hold remembers it."""
        key = self._keys()[record]
        hold = self._decisions.problems.held.get(key)
        held = (group.path for group, _ in (hold.counted if hold else ()) if group.kind == "refilled")
        return (level.path, key) in self._decisions.refilling or level.path in held

    def is_approved(self, declined: Problem) -> bool:
        return self._decisions.approved.get(declined.key) == declined.digest

    def restores(
        self,
        record: int,
        work: DisplacedValue | DisplacedRows,
        codes: Set[str | None],
        inserted: tuple[int, int] | None = None,
    ) -> bool:
        """Whether to put back displaced work, now that the source has its earlier value again. Either way, it is noted.

        `codes` are what its lookups' IDs stand for now, which is something else if their rows have been replaced.
        """
        cause: Cause = "restored"
        if self.now - work.at > RESTORED_WITHIN.total_seconds():
            cause = "offered"
        elif self.displaced[record].key in self._decisions.unrestorable or codes - {
            None,
            *(each.old for each in work.shown),
        }:
            cause = "refused"
        fields = [change.reversed() for change in work.shown]
        self.notes[record].append(Note(cause, fields, work, inserted))
        return cause == "restored"
