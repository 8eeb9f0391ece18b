"""Sorts, searches and sums arrays of integers, which are mostly hashes."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

Numbers = NDArray[np.int64]
Mask = NDArray[np.bool_]
NO_NUMBERS: Numbers = np.empty(0, np.int64)
_FEW = 2_000
_FEWEST_HASHED = 300
_MOST_HASHED = 30_000
"""A hash table of more numbers than this outgrows the processor's cache."""
_SPREAD = np.uint64(0x9E37_79B9_7F4A_7C15)
"""An odd number, with which the top bits of a product depend on all the bits of the other factor."""


def sort_order(numbers: NDArray[Any]) -> NDArray[np.intp]:
    """The positions that sort some numbers. For many, Polars takes half as long as NumPy."""
    if len(numbers) <= _FEW:
        return np.argsort(numbers)
    if (numbers[1:] >= numbers[:-1]).all():
        return np.arange(len(numbers))
    return pl.Series(numbers).arg_sort().to_numpy().astype(np.intp)


def distinct(*arrays: NDArray[Any]) -> NDArray[Any]:
    """The arrays' values, sorted and each once. NumPy's own `unique` hashes, which is many times slower on these."""
    ordered = np.concatenate(arrays)
    if (ordered[1:] > ordered[:-1]).all():
        return ordered
    ordered.sort()
    return ordered.compress(np.concatenate(([True], ordered[1:] != ordered[:-1]))[: len(ordered)])


def among(numbers: NDArray[Any], others: NDArray[Any]) -> Mask:
    """Which of the numbers are among the others."""
    if not len(others) or not len(numbers):
        return np.zeros(len(numbers), np.bool_)
    if len(others) > _FEW + 4 * len(numbers):
        others = others[among(others, numbers)]  # A hash table is made of these, so they are best kept few.
    if max(len(numbers) // 2, len(others)) > _MOST_HASHED:
        found: Mask = pl.Series(numbers).is_in(pl.Series(others).implode()).to_numpy()
        return found
    return positions(numbers, others) >= 0


def positions(numbers: NDArray[Any], others: NDArray[Any]) -> NDArray[np.intp]:
    """Where each number is among the others, or -1. Equal numbers get the same answer."""
    if len(numbers) + len(others) < _FEWEST_HASHED or not 0 < len(others) <= _MOST_HASHED:
        return _searched(numbers, others, np.arange(len(others)))
    bits = (8 * len(others)).bit_length()
    ours, theirs = (
        (some.astype(np.uint64) * _SPREAD >> np.uint64(64 - bits)).view(np.intp) for some in (numbers, others)
    )
    table = np.zeros(1 << bits, np.int16)
    table[theirs] = np.arange(len(others), dtype=np.int16)
    # The few slots that different numbers share are left to a search.
    table[theirs.compress(others.take(table.take(theirs)) != others)] = -1
    at = table.take(ours).astype(np.intp)
    shared, found = np.flatnonzero(at < 0), np.where(others.take(at) == numbers, at, -1)
    found[shared] = _searched(numbers.take(shared), others, np.flatnonzero(table.take(theirs) < 0))
    return found


def _searched(numbers: NDArray[Any], others: NDArray[Any], some: NDArray[np.intp]) -> NDArray[np.intp]:
    """The same as `positions`, by a binary search of some of the others."""
    some = some.take(sort_order(others.take(some)))
    return np.append(some, -1).take(places_among(numbers, others.take(some)))


def runs_among(numbers: NDArray[Any], ordered: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Where the run of each number starts in a sorted array, and where it ends."""
    order, (starts, ends) = sort_order(numbers), np.empty((2, len(numbers)), np.intp)
    numbers = numbers[order]
    starts[order], ends[order] = np.searchsorted(ordered, numbers), np.searchsorted(ordered, numbers, "right")
    return starts, ends


def sums_by(keys: Numbers, numbers: Numbers, wanted: Numbers) -> Numbers:
    """For each wanted key, the wrapping sum of the numbers that have it."""
    sums, found = np.zeros(len(wanted) + 1, np.int64), positions(np.concatenate([keys, wanted]), wanted)
    np.add.at(sums, found[: len(keys)], numbers)
    return sums.take(found[len(keys) :])


def places_among(numbers: NDArray[Any], ordered: NDArray[Any]) -> NDArray[np.intp]:
    """Where each number is in a sorted array, or -1."""
    places = np.full(len(numbers), -1)
    if len(ordered):
        order = sort_order(numbers)  # A search in order is several times quicker.
        at = np.searchsorted(ordered, numbers := numbers[order])
        places[order] = np.where(ordered.take(at, mode="clip") == numbers, at, -1)
    return places
