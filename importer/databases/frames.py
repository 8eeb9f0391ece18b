"""Steps on frames that need no query plan.

Polars plans a query for nearly every call, even `drop` or `is_null`, and that takes about 0.1 ms. A tick makes some
hundreds of calls, mostly on few rows or with nothing to do. These go straight to its kernels.
"""

from io import BytesIO

import numpy as np
import orjson
import polars as pl
from numpy.typing import NDArray

Constant = bool | None
"""A flag, or text that is NULL."""

_CONSTANTS = {
    value: pl.Series([value], dtype=pl.String if value is None else pl.Boolean) for value in (True, False, None)
}
_NOWHERE = pl.Series([None], dtype=pl.UInt32)


def repeated(value: Constant, count: int) -> pl.Series:
    return _CONSTANTS[value].new_from_index(0, count)


def numbered(count: int) -> pl.Series:
    """The positions of so many rows."""
    return pl.Series(np.arange(count, dtype=np.uint32))


def placed(count: int, at: pl.Series, positions: pl.Series) -> pl.Series:
    """For so many rows, a position at each of some, and NULL at the others."""
    return _NOWHERE.new_from_index(0, count).scatter(at, positions)


def present(series: pl.Series) -> pl.Series:
    """Which values are not NULL."""
    nulls = series.null_count()
    return series.is_not_null() if 0 < nulls < len(series) else repeated(not nulls, len(series))


def unlike(left: pl.Series, right: pl.Series) -> pl.Series:
    """Where two series differ. NULL is equal only to NULL."""
    return left.ne_missing(right) if left.has_nulls() or right.has_nulls() else left != right


def filled(series: pl.Series, value: pl.Series | str | int) -> pl.Series:
    """A series with a value in place of each NULL."""
    return series.fill_null(value) if series.has_nulls() else series


def extended(frame: pl.DataFrame, /, **columns: pl.Series | Constant) -> pl.DataFrame:
    """A frame with columns added or replaced."""
    names, added, frame = frame.columns, [], frame.clone()
    for name, given in columns.items():
        column = (given if isinstance(given, pl.Series) else repeated(given, len(frame))).alias(name)
        if name in names:
            frame.replace_column(names.index(name), column)
        else:
            added.append(column)
    return frame.hstack(added)


def without(frame: pl.DataFrame, *names: str) -> pl.DataFrame:
    """A frame without those of some columns that it has."""
    frame = frame.clone()
    for name in {*names}.intersection(frame.columns):
        frame.drop_in_place(name)
    return frame


def renamed(frame: pl.DataFrame, /, **names: str) -> pl.DataFrame:
    """Some of a frame's columns, under new names."""
    return pl.DataFrame([frame[old].alias(name) for name, old in names.items()])


def where(frame: pl.DataFrame, chosen: pl.Series | NDArray[np.bool_]) -> pl.DataFrame:
    """The rows that a mask chooses."""
    count = chosen.sum() if isinstance(chosen, pl.Series) else np.count_nonzero(chosen)
    return frame if count == len(frame) else frame.filter(chosen) if count else frame.clear()


def json_list(series: pl.Series) -> bytes:
    """A series as a list in JSON, made with no Python object for each value."""
    if series.is_empty():
        return b"[]"
    series.rechunk().reshape((1, -1)).to_frame("").write_json(written := BytesIO())
    return written.getvalue().removeprefix(b'[{"":').removesuffix(b"}]")


def as_json(series: pl.Series) -> orjson.Fragment:
    """What stands for the series as a list, in data that is going to be written as JSON."""
    return orjson.Fragment(json_list(series))


def complete(frame: pl.DataFrame, *names: str) -> pl.DataFrame:
    """The rows that have no NULL in some columns, or in any if none is named."""
    lacking = [name for name in names or frame.columns if frame[name].has_nulls()]
    return frame.drop_nulls(lacking) if lacking else frame
