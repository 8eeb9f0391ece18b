"""What a differencer gives the importer (the records to compare), and the result that it gets back."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from importer.databases.integers import NO_NUMBERS, Numbers
from importer.report import Outcome


class Counterparts(NamedTuple):
    """The target's records that some of the candidates stood for when they were last compared.

    It is a hint, with which they can be read before the source has given their keys.
    """

    key_hashes: Numbers
    unchanged: Mapping[int, Numbers]
    """As in `Candidates`, but by the target's key hashes."""


@dataclass(frozen=True, kw_only=True)
class Candidates:
    """The records to compare field by field. Naming too many costs only time.

    They are all the records that `sources`, `targets` and `keys` name, together.
    """

    sources: Numbers | None = field(default_factory=lambda: NO_NUMBERS)
    """Candidates named by their key hashes in the source. None means every record."""
    source_keys: pl.DataFrame | None = None
    """The keys of all the `sources` that still exist, as the source has them. None if they are not known."""
    conditions: Sequence[str] = ()
    """SQL conditions that all the `sources` are known to meet, which may let the source use an index."""
    targets: Numbers | None = field(default_factory=lambda: NO_NUMBERS)
    """Candidates named by their key hashes in the target. None means every record in scope."""
    keys: pl.DataFrame | None = None
    """Candidates named by their keys, as the target holds them."""
    absent: pl.DataFrame | None = None
    """The keys of records that are to be compared only if the source has them again."""
    unchanged: Mapping[int, Numbers] = field(default_factory=dict)
    """By a child's level number: the `sources` whose rows in that child need no write, unless their parents change."""
    joining: Set[int] = frozenset()
    """The children, by number, whose joins have worked, and need no check if the candidates have no such rows."""
    counterparts: Counterparts | None = None
    refused: Mapping[int, str] = field(default_factory=dict)
    """The last run's `Result.refused`, so that the same bad changes are not all tried one by one again."""
    full: bool = False
    """Whether every other record in scope is known to need no write."""
    target_is_untouched: bool = False
    """If not, its tables may have been rebuilt, which has to be noted before people edit them."""
    hashed: bool = False
    """Whether the result is to have fingerprints."""

    @property
    def is_empty(self) -> bool:
        named = (
            self.sources,
            self.targets,
            () if self.keys is None else self.keys,
            () if self.absent is None else self.absent,
        )
        return not any(some is None or len(some) for some in named)


EVERY_RECORD = Candidates(sources=None, targets=None, full=True)


def fingerprint(side: str, level: int) -> str:
    """The column that has a record's fingerprint in one table, on the side `source` or `target`."""
    return f"{side}{level}"


@dataclass(frozen=True)
class Result:
    """A run's outcome, and whether it left each record in sync or pending.

    The frames have key hashes, and the fingerprints of each table. A fingerprint is of the very values that were
    compared or written, and is zero where there were no rows.
    """

    outcome: Outcome
    in_sync: list[pl.DataFrame] = field(default_factory=list)
    """The records that need no write as long as both sides keep these fingerprints."""
    missing: Sequence[pl.DataFrame] = ()
    """The keys of the records that are in sync, and that only the target has."""
    pending: Sequence[pl.DataFrame] = ()
    """The records that have to be compared again, with their keys, whether or not they change."""
    refused: Mapping[int, str] = field(default_factory=dict)
    """Why the target refused a change, by a hash of that change."""
    held: Set[str] = frozenset()
    """The keys of the records that it has held."""
