"""Reads an import's selections from one database, as columns and as hashes.

A record has a *key hash*, which is 64 bits of its key. In each of its tables it has a *fingerprint*, which is the sum
of the 64-bit hashes of its rows there. Key hashes fall into *buckets*. Each engine hashes in its own way, so numbers
from two engines are never compared.
"""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from importer.databases.columns import Values
from importer.databases.integers import Mask, Numbers
from importer.databases.selection import Selection

BUCKETS = 1 << 16
NEIGHBOURS = 4
"""The low bits of a key hash that do not choose its bucket."""
MOST_LISTED = 20_000
"""Past this many keys, one pass over the rows beats naming them."""


def bucket_of(key_hashes: Numbers) -> NDArray[np.uint16]:
    """Each key hash's bucket. Neighbouring integer keys share one, so a server that sums in key order has it cached."""
    return (key_hashes >> NEIGHBOURS).astype(np.uint16)


def bucket_sums(key_hashes: Numbers, hashes: Numbers) -> Numbers:
    """The wrapping sum of the hashes in each bucket."""
    sums = np.zeros(BUCKETS, np.int64)
    np.add.at(sums, bucket_of(key_hashes), hashes)
    return sums


class Scan(NamedTuple):
    """The key hash and the hash of each of a table's rows, in the buckets whose sums are not as expected."""

    buckets: Mask
    key_hashes: Numbers
    hashes: Numbers


class Batch(NamedTuple):
    """Some rows, by column. The hashes are zero where the selection asked for none."""

    key_hashes: Numbers
    hashes: Numbers
    columns: Sequence[Values]


class Scanner(ABC):
    """Reads one side for one run."""

    key_types: Mapping[str, str | None] = MappingProxyType({})
    """Where the engine declares no types: `text` or `int8` for each part of the key, if a scan met nothing else."""

    finds_by_hash = False
    """Whether the server picks out the rows that have some key hashes, in one quick pass."""

    async def second(self, selections: Sequence[Selection], key_hashes: Numbers | None) -> "Scanner | None":
        """Another on the same snapshot, if it would pay to share the reading of these records' rows with one."""
        return None

    async def rows_written(self, selections: Sequence[Selection], size: int) -> Numbers | None:
        """For each selection, a running count of the writes to its tables. It is a hint, and may be wrong."""
        return None

    @abstractmethod
    async def scan(
        self, selections: Sequence[Selection], expected: Numbers | None, size: int, written: Numbers | None = None
    ) -> list[Scan | None]:
        """Compare each selection's bucket sums with its row of `expected`, or list all rows if there is none.

        The answer is None for a selection whose sums all agree. `size` is about how many records there are, and
        `written` about how many rows of each have changed.
        """

    @abstractmethod
    def read(self, selection: Selection, key_hashes: Numbers | None = None) -> AsyncGenerator[Batch, None]:
        """The selected rows, or those of them with these key hashes. Each hash is of the very values given."""

    def keys(self, key_hashes: Numbers) -> pl.DataFrame | None:
        """Those of the key hashes that the last scan met, each with its key as text, if the keys can be listed."""
        return None

    def alike(self, ours: Selection, theirs: Selection, other: "Scanner") -> bool:
        """Whether equal hashes from the two sides mean equal values, and equal values give equal hashes."""
        return False

    async def joins_by_value(self, ours: Selection, theirs: Selection) -> Sequence[str] | None:
        """None unless two selections' columns are equal in a join just when their values are the same.

        A scanner may presume that, of values that it checks in each selection's `joined_here`. It then gives the type
        of each column.
        """
        return None

    async def estimate(self, selection: Selection) -> float:
        """How many rows the engine expects a selection to have, or zero if it cannot say."""
        return 0
