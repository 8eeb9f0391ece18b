"""What a run finds out too late to act on. It then starts again, and its next try knows it from the outset."""

from collections import Counter
from collections.abc import Hashable, Set

from importer.errors import ReadAgainError


class EarlierTries:
    def __init__(self) -> None:
        self.unrestorable: frozenset[str] = frozenset()
        self.refilling: frozenset[tuple[str, str]] = frozenset()
        self._lost: Counter[Hashable] = Counter()

    def require_restorable(self, refused: Set[str]) -> None:
        """If the target has refused some records with their displaced work put back, start again without that work."""
        if refused:
            self.unrestorable |= refused
            raise ReadAgainError("the target refused local work that was put back")

    def require_none_emptied(self, emptied: Set[tuple[str, str]]) -> None:
        """If some records' rows went when a table was emptied, start again and take them for new, not for deleted."""
        if emptied:
            self.refilling |= emptied
            raise ReadAgainError("a protected child's table has been emptied in the target")

    def require_seen_before(self, lost: Counter[Hashable]) -> None:
        """For a reading that may have missed rows: start again unless the last try had at least as many losses."""
        before, self._lost = self._lost, lost
        if not lost <= before:
            raise ReadAgainError("a foreign table of the source may have been emptied while it was being read")
