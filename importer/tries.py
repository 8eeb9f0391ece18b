"""What a run finds out too late to act on. It then starts again, and its next try knows it from the outset."""

from collections.abc import Set

import polars as pl

from importer.errors import ReadAgainError

_READINGS = 3
"""A busy source has new losses at every reading. At this one, their records are left for the next run."""
_NONE = pl.Series(dtype=pl.UInt64)


class Doubts:
    """A foreign table that is being refilled can be read as empty. So a loss has to be found twice in a row."""

    def __init__(self) -> None:
        self._readings = 0
        self._found_before, self._found = _NONE, [_NONE]

    def begin_reading(self) -> None:
        self._readings += 1
        self._found_before, self._found = pl.concat(self._found), [_NONE]

    def are_new(self, losses: pl.Series) -> pl.Series:
        """Note the hashes of some losses, and say which the last reading did not find."""
        self._found.append(losses)
        return ~losses.is_in(self._found_before.implode())

    def end_reading(self) -> None:
        if self._readings < _READINGS and not pl.concat(self._found).is_in(self._found_before.implode()).all():
            raise ReadAgainError("a foreign table of the source may have been emptied while it was being read")


class EarlierTries:
    def __init__(self) -> None:
        self.unrestorable: frozenset[str] = frozenset()
        self.refilling: frozenset[tuple[str, str]] = frozenset()
        self.doubts = Doubts()
        self.reads_whole_rows = False
        """Whether the unimported columns of rows that a trigger may delete are read before the write."""

    def require_whole_rows(self) -> None:
        """A trigger has deleted rows. Unless all their columns are known, start again."""
        if not self.reads_whole_rows:
            self.reads_whole_rows = True
            raise ReadAgainError("a trigger in the target deletes rows of the records that are written")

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
