"""Converts a source's columns into the stored forms of a target's, by the rule in `databases.conversion`."""

from datetime import date, datetime, time
from functools import lru_cache, partial
from types import NoneType
from typing import Any, cast

import numpy as np
import polars as pl

from importer.databases.catalog import Column
from importer.databases.columns import Values, as_series, map_distinct, map_where
from importer.databases.conversion import convert, from_source_zone, shown
from importer.databases.frames import filled
from importer.databases.stored import BAD, TAG, form_of
from importer.databases.transaction import TargetTransaction
from importer.errors import DataError
from importer.read.timestamps import map_timestamps

_BITS = ("bit", "varbit")
_TIMESTAMPS = ("timestamp", "instant")
_WITHOUT_NUL = ("text", "varchar")
"""Types for text. No reader gives one as a series if it holds a NUL."""
_DIGITS_THAT_FIT = {16: 4, 32: 9, 64: 18}
_WHOLE_SECONDS = r"[1-9][0-9]{3}-[0-9]{2}-[0-9]{2} [0-9]{2}:[0-9]{2}:[0-5][0-9]"
_FRACTION = r"(\.[0-9]{0,5}[1-9])?"


def _form(column: Column, value: object) -> str | None:
    return form_of(column, convert(column, value))


_known_form = lru_cache(maxsize=20_000, typed=True)(_form)
"""`_form` with a cache, for text, integers and booleans. Every batch meets much the same dates and times."""


def as_meant(values: Values, type: str | None, column: Column) -> Values:
    """A source's values, corrected where the target's column would misread them: zones, 4-byte floats and bits."""
    if column.changes_zone:
        series = as_series(_printed(values) if _are_datetimes(values) else values)
        if series is None or series.dtype != pl.String:
            return [from_source_zone(column, value) for value in values]
        return map_timestamps(series, from_source_zone, column, None)
    if type == "float4" and not isinstance(values, pl.Series):
        # Drivers widen it, and 1234.567 arrives as 1234.5670166015625.
        return [float(str(np.float32(value))) if isinstance(value, float) else value for value in values]
    if type in _BITS and (
        column.kind not in ("text", "char", "bytes", "any") or (column.opaque and column.type not in _BITS)
    ):
        return [int(value, 2) if value else None for value in values]
    if type and type.startswith("bit(") and column.type in _BITS:  # MySQL's, which are read as numbers
        return [None if value is None else f"{value:0{type[4:-1]}b}" for value in values]
    return values


def convert_column(column: Column, values: Values, *, trim: bool = False, type: str | None = None) -> pl.Series:
    """The stored form of each value. One that cannot be written gives a form that starts with `BAD`.

    The rule is called once for each distinct value, and not at all for those that it would leave as they are.
    """
    series = as_series(values)
    if series is None:
        return _convert_objects(column, values, trim)
    is_printed = series is values and series.dtype == pl.String
    if is_printed and _is_stored_form(column, type):
        return series
    if series.dtype == pl.Int64 and column.kind == "integer" and _fits(column, series):
        return series.cast(pl.String)
    if series.dtype == pl.Int64 and column.kind in ("integer", "text", "char") and not column.opaque:
        series = series.cast(pl.String)
    elif series.dtype != pl.String:
        return map_distinct(series, partial(_known_form, column))
    elif trim:
        series = series.str.strip_chars()
        series = series.set(filled(series == "", False), None) if series.min() == "" else series
    if is_printed and type in _WITHOUT_NUL and _all_fit(column, series):
        return series
    ready = _ready(column, series)
    if ready is not None and column.kind in _TIMESTAMPS and not ready.all():
        return map_timestamps(series.set(ready, None), _known_form, column, column.scale).zip_with(~ready, series)
    return (
        map_distinct(series, partial(_known_form, column))
        if ready is None
        else map_where(series, ~ready, partial(_known_form, column))
    )


def _is_stored_form(column: Column, type: str | None) -> bool:
    """Whether a value that PostgreSQL printed from a column of this type is one that the target would print too."""
    unrounded = column.kind == "date" or (column.kind in ("time", "timestamp", "instant") and column.scale == 6)
    exact = unrounded or (column.kind == "decimal" and column.scale is None)
    return type == column.type and exact and not column.changes_zone


def _fits(column: Column, numbers: pl.Series) -> bool:
    limit = 1 << ((column.size or 64) - 1)
    return all(-limit <= cast(int, end) < limit for end in (numbers.min(), numbers.max()) if end is not None)


def _all_fit(column: Column, texts: pl.Series) -> bool:
    """Whether texts that hold no NUL are all stored forms already."""
    takes_any = column.kind == "text" and column.keeps_empty and not column.opaque
    return takes_any and (column.size is None or not (texts.str.len_bytes() > column.size).any())


def _ready(column: Column, texts: pl.Series) -> pl.Series | None:
    """Which texts are stored forms already, for the kinds of column that have many different values."""
    if column.kind in ("text", "char", "any") and not column.opaque:
        text = pl.first().str
        tests = [text.contains(TAG, literal=True), *([text.ends_with(" ")] if column.kind == "char" else [])]
        tests += [] if column.keeps_empty else [text.len_bytes() == 0]
        tests += [] if column.size is None else [text.len_bytes() > column.size]
        return texts.to_frame().select(~pl.any_horizontal(tests)).to_series()
    if column.kind == "integer":
        return texts.str.contains(f"^(0|-?[1-9][0-9]{{0,{_DIGITS_THAT_FIT[column.size or 64] - 1}}})$")
    if column.kind in _TIMESTAMPS:
        zone = "+00:00" if column.kind == "instant" else ""
        written = texts.str.contains(
            f"^{_WHOLE_SECONDS}{_FRACTION if column.scale == 6 else ''}{pl.escape_regex(zone)}$"
        )
        return (
            written
            & texts.str.slice(0, 19).str.to_datetime("%Y-%m-%d %H:%M:%S", strict=False, cache=False).is_not_null()
        )
    return None


def _are_datetimes(values: Values) -> bool:
    return not isinstance(values, pl.Series) and set(map(type, values)) <= {datetime, NoneType}


def _printed(datetimes: Values) -> list[str | None]:
    return [value and value.isoformat(" ") for value in datetimes]


def _convert_objects(column: Column, values: Values, trim: bool) -> pl.Series:
    if column.kind in _TIMESTAMPS and _are_datetimes(values):
        return convert_column(column, _printed(values))
    types = set(map(type, values)) - {NoneType}
    if types in ({date}, {time}) and not any(getattr(value, "tzinfo", None) for value in set(values)):
        forms = {value: _form(column, value) for value in set(values)}
        return pl.Series(list(map(forms.__getitem__, values)), dtype=pl.String)
    known: dict[Any, str | None] = {}

    def form(value: Any) -> str | None:
        # 3.0 and 3.00 are equal, as are 1 and True, but they are not converted alike.
        if (exact := (type(value), str(value))) not in known:
            known[exact] = _form(column, (value.strip() or None) if trim and type(value) is str else value)
        return known[exact]

    return pl.Series(list(map(form, values)), dtype=pl.String)


async def normalised(transaction: TargetTransaction, column: Column, forms: pl.Series) -> pl.Series:
    """An opaque column's values as the server would store them."""
    sound = ~forms.str.starts_with(TAG)
    return map_where(forms, sound, (await _by_server(transaction, column, forms.filter(sound).unique().to_list())).get)


async def _by_server(transaction: TargetTransaction, column: Column, values: list[str]) -> dict[str, str]:
    if not values:
        return {}
    try:
        async with transaction.reading():
            return dict(zip(values, await transaction.normalise(column, values)))
    except DataError as error:
        if len(values) == 1:
            return {values[0]: f"{BAD}{shown(values[0])} is not valid as {column.declared} ({error})"}
    half = len(values) // 2
    return await _by_server(transaction, column, values[:half]) | await _by_server(transaction, column, values[half:])
