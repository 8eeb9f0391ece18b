"""Columns of values as the readers give them, and the few operations that every stage needs on them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import compress
from types import NoneType
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from importer.databases import stored, values
from importer.databases.catalog import Column

Values = pl.Series | Sequence[Any]
"""A column that was read: a series if its values have one type, or else whatever the driver gave."""

Numbers = NDArray[np.int64]
Mask = NDArray[np.bool_]
NO_NUMBERS: Numbers = np.empty(0, np.int64)
_FEW = 2_000
_DENSE_FROM = 1_000
_FEW_ROWS = 300
"""Up to this many, a loop in Python is over before a few calls of Polars have begun."""


def as_series(column: Values) -> pl.Series | None:
    """A column as a series, if it is one already or holds only text or only integers."""
    if isinstance(column, pl.Series):
        return column
    types = set(map(type, column)) - {NoneType}
    with suppress(TypeError, UnicodeEncodeError, OverflowError):
        if types <= {str} or types == {int}:
            return pl.Series(column, dtype=pl.Int64 if int in types else pl.String)
    return None


def as_text(column: Values) -> pl.Series:
    """A source's values as text, for messages and for telling them apart."""
    series = as_series(column)
    if series is None:
        return pl.Series([None if value is None else _text(value) for value in column], dtype=pl.String)
    return series.bin.encode("hex") if series.dtype == pl.Binary else series.cast(pl.String)


def _text(value: object) -> str:
    return value.hex() if isinstance(value, bytes) else values.text(value).encode(errors="backslashreplace").decode()


def chosen(column: Values, keep: Mask) -> Values:
    """The values that a mask chooses."""
    return column.filter(keep) if isinstance(column, pl.Series) else list(compress(column, keep.tolist()))


def stored_forms(column: Column, held: Values) -> pl.Series:
    """The stored forms of values that were read from a target's column."""
    if isinstance(held, pl.Series):
        return held
    series = as_series(held)
    if series is not None:
        if series.dtype == pl.Int64 and int in stored.usual_types(column):
            return series.cast(pl.String)
        if series.dtype == pl.Int64:
            return map_distinct(series, lambda value: stored.form_of(column, value))
        if str in stored.usual_types(column) and not has_tags(series):
            return series
    return pl.Series([stored.form_of(column, value) for value in held], dtype=pl.String)


def map_distinct(series: pl.Series, function: Callable[[Any], str | None]) -> pl.Series:
    """Apply a Python function once for each distinct value, since most columns repeat few. NULL stays NULL."""
    if len(series) <= _FEW_ROWS:
        given = series.to_list()
        known = {value: function(value) for value in set(given) - {None}}
        return pl.Series(series.name, [*map(known.get, given)], pl.String)
    if series.dtype != pl.String:
        distinct = series.unique().drop_nulls()
        results = pl.Series(list(map(function, distinct.to_list())), dtype=pl.String)
        return series.replace_strict(distinct, results, default=None, return_dtype=pl.String)
    numbered = series.cast(pl.Categorical(texts := pl.Categories.random()))
    results = pl.Series(series.name, list(map(function, texts.to_series().to_list())), pl.String)
    return results[numbered.to_physical()]


def map_where(series: pl.Series, chosen: pl.Series, function: Callable[[Any], str | None]) -> pl.Series:
    """Like `map_distinct`, but only for the chosen values of a text column. The others stay as they are."""
    if not chosen.any():
        return series
    chosen = chosen.fill_null(False)
    return pl.select(pl.when(chosen).then(map_distinct(series.set(~chosen, None), function)).otherwise(series))[:, 0]


def has_tags(forms: pl.Series) -> bool:
    """Whether any stored form starts with `TAG`, which sorts before all other characters."""
    least = forms.min()
    return forms.str.starts_with(stored.TAG).any() if least == "" else str(least).startswith(stored.TAG)


def dense_range(forms: pl.Series) -> tuple[int, int] | None:
    """The least and the greatest of many integers, if they are at least half of those in between."""
    if len(forms) <= _DENSE_FROM or (numbers := forms.cast(pl.Int64, strict=False)).has_nulls():
        return None
    held = distinct(numbers.to_numpy())
    low, high = int(held[0]), int(held[-1])
    return (low, high) if len(held) > _DENSE_FROM and high - low < 2 * len(held) else None


def hash_rows(frame: pl.DataFrame) -> pl.Series:
    """A 64-bit hash of each row. It must not be stored, since another version of Polars may hash differently."""
    return frame.hash_rows().cast(pl.Int64, wrap_numerical=True)


def sort_order(numbers: NDArray[Any]) -> NDArray[np.intp]:
    """The positions that sort some numbers. For many, Polars takes half as long as NumPy."""
    return np.argsort(numbers) if len(numbers) <= _FEW else pl.Series(numbers).arg_sort().to_numpy().astype(np.intp)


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
        others = others[among(others, numbers)]  # Polars makes a hash table of these, so they are best kept few.
    if len(numbers) + len(others) > _FEW:
        found: Mask = pl.Series(numbers).is_in(pl.Series(others).implode()).to_numpy()
        return found
    return places_among(numbers, np.sort(others)) >= 0


def runs_among(numbers: NDArray[Any], ordered: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Where the run of each number starts in a sorted array, and where it ends."""
    order, (starts, ends) = sort_order(numbers), np.empty((2, len(numbers)), np.intp)
    numbers = numbers[order]
    starts[order], ends[order] = np.searchsorted(ordered, numbers), np.searchsorted(ordered, numbers, "right")
    return starts, ends


def sums_by(keys: Numbers, numbers: Numbers, wanted: Numbers) -> Numbers:
    """For each wanted key, the wrapping sum of the numbers that have it."""
    order = sort_order(keys)
    running, (starts, ends) = np.concatenate([[0], numbers[order].cumsum()]), runs_among(wanted, keys[order])
    sums: Numbers = running[ends] - running[starts]
    return sums


def places_among(numbers: NDArray[Any], ordered: NDArray[Any]) -> NDArray[np.intp]:
    """Where each number is in a sorted array, or -1."""
    places = np.full(len(numbers), -1)
    if len(ordered):
        order = sort_order(numbers)  # A search in order is several times quicker.
        at = np.searchsorted(ordered, numbers := numbers[order])
        places[order] = np.where(ordered.take(at, mode="clip") == numbers, at, -1)
    return places
