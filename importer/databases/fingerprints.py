"""Fingerprints of rows, which let a run pass over the records that have not changed.

A record has a *locator*, which is 64 bits of its key, and a *fingerprint*, which is the sum of the 64-bit hashes of its
rows. Locators fall into *buckets*. Each engine hashes in its own way, so numbers from two engines are never compared.
"""

import asyncio
import marshal
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import aclosing
from itertools import chain, compress, repeat
from operator import itemgetter
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from importer.databases.contract import Reader, Row
from importer.databases.selection import Selection
from importer.spool import Spool

Numbers = NDArray[np.int64]
Mask = NDArray[np.bool_]

BUCKETS = 1 << 16
NEIGHBOURS = 4
"""The low bits of a locator that do not choose its bucket."""
MOST_LISTED = 20_000
"""Past this many keys, one pass over the rows beats naming them."""
_INT64 = range(-(1 << 63), 1 << 63)
NONE: Numbers = np.empty(0, np.int64)


def bucket_of(locators: Numbers) -> NDArray[np.uint16]:
    """Neighbouring integer keys share a bucket, so that a server which sums them in order finds it in its cache."""
    return (locators >> NEIGHBOURS).astype(np.uint16)


def bucket_sums(locators: Numbers, fingerprints: Numbers) -> Numbers:
    """The wrapping sum of the fingerprints in each bucket."""
    sums = np.zeros(BUCKETS, np.int64)
    np.add.at(sums, bucket_of(locators), fingerprints)
    return sums


class Survey(NamedTuple):
    """The locator and the hash of every row in the buckets that are not as expected."""

    buckets: Mask
    locators: Numbers
    hashes: Numbers


class Batch(NamedTuple):
    """Rows by column, with the locator and the hash of each."""

    locators: Sequence[int]
    hashes: Sequence[int]
    columns: Sequence[Sequence[Any]]

    def take(self, places: Sequence[int]) -> "Batch":
        """Some of the rows."""
        if len(places) == len(self.locators):
            return self
        locators, hashes, *columns = (
            list(map(c.__getitem__, places)) for c in (self.locators, self.hashes, *self.columns)
        )
        return Batch(locators, hashes, columns)

    @classmethod
    def joined(cls, batches: Sequence["Batch"], width: int) -> "Batch":
        """Any number of batches as one."""
        if len(batches) == 1:
            return batches[0]
        wide = [(batch.locators, batch.hashes, *batch.columns) for batch in batches]
        locators, hashes, *columns = (list(chain.from_iterable(batch[n] for batch in wide)) for n in range(width + 2))
        return cls(locators, hashes, columns)


class Fingerprints(ABC):
    """Fingerprints one side for one run."""

    key_types: Mapping[str, type | None] = MappingProxyType({})
    """For each expression of the key, the one Python type that a survey met there."""

    @abstractmethod
    async def survey(self, selections: Sequence[Selection], expected: Numbers | None, size: int) -> Survey | None:
        """Compare each bucket's sum with the expected one, or list all rows if there is none. None if all agree.

        `size` is about how many records there are.
        """

    @abstractmethod
    def rows(self, selection: Selection, locators: Numbers | None = None) -> AsyncGenerator[Batch, None]:
        """The selected rows, or those of them with these locators. Each hash is of the very values given."""

    @abstractmethod
    def columns(self, selection: Selection) -> AsyncGenerator[list[Sequence[Any]], None]:
        """The values that `rows` would give, without the cost of hashing them."""

    def keys(self, locators: Numbers) -> Mapping[int, Row]:
        """The keys of surveyed locators, where rows are much quicker found by key."""
        return {}

    def alike(self, ours: Selection, theirs: Selection, other: "Fingerprints") -> bool:
        """Whether equal hashes from the two sides mean equal values, and equal values give equal hashes."""
        return False

    def readable(self, sql: str, type: str | None) -> str:
        """An expression for the value as `rows` gives it."""
        return sql


def exact_text(rows: Iterable[Row]) -> Iterator[object]:
    """Rows in a form that hashes exactly. Python's own hash takes -1 for -2, 1 for 1.0 and '' for 0."""
    return map(repr, rows)


def exact_bytes(rows: Iterable[Row]) -> Iterator[object]:
    """The same but quicker, for rows of built-in types. Version 2 ignores whether objects are shared."""
    return map(marshal.dumps, rows, repeat(2))


class LocalFingerprints(Fingerprints):
    """For engines with no usable hash function: the rows are streamed and hashed here."""

    def __init__(self, reader: Reader, exact: Callable[[Iterable[Row]], Iterator[object]] = exact_text) -> None:
        self._reader = reader
        self._exact = exact
        self._keys: Spool[tuple[Numbers, list[list[Any]]]] = Spool()

    def _stream(self, selection: Selection) -> aclosing[AsyncGenerator[list[Row], None]]:
        # Some engines refuse a result in which two columns have one name.
        return aclosing(self._reader.stream(selection.sql([f"{t.sql} c{n}" for n, t in enumerate(selection.terms)])))

    async def survey(self, selections: Sequence[Selection], expected: Numbers | None, size: int) -> Survey | None:
        locators, hashes = [NONE], [NONE]
        for selection in selections:
            async with self._stream(selection.only(selection.compared_width)) as stream:
                async for rows in stream:
                    key = [list(map(itemgetter(n), rows)) for n in range(selection.key_width)]
                    locators.append(np.array(_locators(key), np.int64))
                    hashes.append(np.fromiter(map(hash, self._exact(rows)), np.int64, len(rows)))
                    if selection is selections[0]:
                        self._keep(selection, locators[-1], key)
        return await asyncio.to_thread(_unexpected, np.concatenate(locators), np.concatenate(hashes), expected)

    def _keep(self, selection: Selection, locators: Numbers, key: list[list[Any]]) -> None:
        self._keys.add((locators, key), len(locators))
        known = dict(self.key_types)
        for term, column in zip(selection.key, key):
            types = {*map(type, column), known.get(term.sql, type(column[0]))}
            known[term.sql] = types.pop() if len(types) == 1 else None
        self.key_types = known

    def keys(self, locators: Numbers) -> Mapping[int, Row]:
        wanted = np.sort(locators)
        return {
            int(found[n]): tuple(column[n] for column in key)
            for found, key in (self._keys if 0 < len(wanted) <= MOST_LISTED else ())
            for n in np.flatnonzero(among(found, wanted)).tolist()
        }

    def alike(self, ours: Selection, theirs: Selection, other: Fingerprints) -> bool:
        same = isinstance(other, LocalFingerprints) and other._exact is self._exact
        return same and ours.compared_width == theirs.compared_width

    async def columns(self, selection: Selection) -> AsyncGenerator[list[Sequence[Any]], None]:
        async with self._stream(selection) as stream:
            async for rows in stream:
                yield list(zip(*rows))

    async def rows(self, selection: Selection, locators: Numbers | None = None) -> AsyncGenerator[Batch, None]:
        compared_of = itemgetter(slice(selection.compared_width))
        wanted = None if locators is None else np.sort(locators)
        async with self._stream(selection) as stream:
            async for rows in stream:
                found = _locators([list(map(itemgetter(n), rows)) for n in range(selection.key_width)])
                if wanted is not None:
                    keep = among(np.array(found, np.int64), wanted).tolist()
                    found, rows = list(compress(found, keep)), list(compress(rows, keep))
                if rows:
                    yield Batch(found, list(map(hash, self._exact(map(compared_of, rows)))), list(zip(*rows)))


def _locators(key: Sequence[list[Any]]) -> list[int]:
    """The locators for a key's columns. Other keys than one integer are hashed as text, which Python hashes exactly."""
    if len(key) > 1 or int not in (types := set(map(type, key[0]))):
        return list(map(hash, zip(*(map(str, column) for column in key))))
    if types == {int} and min(key[0]) in _INT64 and max(key[0]) in _INT64:
        return key[0]
    return [value if type(value) is int and value in _INT64 else hash((str(value),)) for value in key[0]]


def distinct(*arrays: NDArray[Any]) -> NDArray[Any]:
    """The arrays' values, sorted and each once. NumPy's own `unique` hashes, which is many times slower on these."""
    ordered = np.sort(np.concatenate(arrays))
    return ordered.compress(np.concatenate(([True], ordered[1:] != ordered[:-1]))[: len(ordered)])


def among(numbers: Numbers, ordered: Numbers) -> Mask:
    """Which of the numbers are in a sorted array."""
    if not len(ordered):
        return np.zeros(len(numbers), np.bool_)
    found: Mask = ordered.take(np.searchsorted(ordered, numbers), mode="clip") == numbers
    return found


def _unexpected(locators: Numbers, hashes: Numbers, expected: Numbers | None) -> Survey | None:
    if expected is None:
        return Survey(np.ones(BUCKETS, np.bool_), locators, hashes)
    buckets = bucket_sums(locators, hashes) != expected
    if not buckets.any():
        return None
    keep = buckets[bucket_of(locators)]
    return Survey(buckets, locators[keep], hashes[keep])
