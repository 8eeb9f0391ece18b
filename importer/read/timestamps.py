"""Applies a rule of `databases.conversion` to a column of timestamps, by calling it for each day and not each value."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from functools import lru_cache, partial

import polars as pl

from importer.databases.catalog import Column
from importer.databases.columns import map_distinct, map_where

Rule = Callable[[Column, str], str | None]

_FEW = 500
"""Up to this many different values, it is quicker to call the rule for each."""
_TO_THE_SECOND = "[0-9]{4}-[0-9]{2}-[0-9]{2}[ T]([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]"
_OFFSET = "(Z|[+-][0-9]{2}:[0-9]{2})?"


def map_timestamps(texts: pl.Series, rule: Rule, column: Column, scale: int | None) -> pl.Series:
    """What the rule gives for each text. It keeps `scale` digits of a second without final zeros, or else all six.

    A timestamp is as long after its day's converted midnight as it was after its own. The rule itself takes the days
    on which that is not so, the fractions that need rounding, and all text that is not in ISO form.
    """
    each = partial(rule, column)
    if len(texts) <= _FEW or texts.n_unique() <= _FEW:
        return map_distinct(texts, each)
    digits = 6 if scale is None else min(scale, 6)
    is_iso = texts.str.contains(rf"^{_TO_THE_SECOND}(\.[0-9]{{1,6}})?{_OFFSET}$")
    offset = (rest := texts.str.slice(19)).str.strip_chars_start(".0123456789")
    fraction = rest.str.strip_suffix(offset).str.strip_chars_end("0").str.strip_suffix(".")
    is_plain = is_iso & (fraction.str.len_bytes() <= 1 + digits)
    days = (texts.str.slice(0, 10) + offset).set(~is_plain, None)
    midnights = map_distinct(days, partial(_midnight, rule, column))
    clocks = texts.str.slice(11, 8).str.to_time("%H:%M:%S", strict=False, cache=False).cast(pl.Duration("ms"))
    moved = midnights.str.slice(0, 19).str.to_datetime("%Y-%m-%d %H:%M:%S", time_unit="ms") + clocks
    if scale is None:
        fraction = fraction.zip_with(fraction == "", fraction.str.pad_end(7, "0"))
    found = moved.cast(pl.String).str.slice(0, 19) + fraction + midnights.str.slice(19)
    return map_where(found.fill_null(texts), found.is_null(), each)


@lru_cache(maxsize=20_000)
def _midnight(rule: Rule, column: Column, day: str) -> str | None:
    """The converted start of a day, which may end in an offset. None unless the day's last second moves as far."""
    first, last = (rule(column, f"{day[:10]} {clock}{day[10:]}") or "" for clock in ("00:00:00", "23:59:59"))
    with suppress(ValueError):
        length = datetime.fromisoformat(last) - datetime.fromisoformat(first)
        if length == timedelta(days=1, seconds=-1) and first[19:] == last[19:]:
            return first
    return None
