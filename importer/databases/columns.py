"""Columns of values as the readers give them, and the few operations that every stage needs on them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import compress
from types import NoneType
from typing import Any

import polars as pl

from importer.databases import stored, values
from importer.databases.catalog import Column
from importer.databases.integers import Mask, distinct

Values = pl.Series | Sequence[Any]
"""A column that was read: a series if its values have one type, or else whatever the driver gave."""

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
