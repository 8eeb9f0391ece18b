"""Lengths of time, as people type them and as they are shown."""

import re
from datetime import timedelta

from importer.wording import quote

LONGEST = timedelta(days=36_525)

_LENGTHS = {
    "week": timedelta(weeks=1),
    "day": timedelta(days=1),
    "hour": timedelta(hours=1),
    "minute": timedelta(minutes=1),
    "second": timedelta(seconds=1),
    "millisecond": timedelta(milliseconds=1),
}
_SPELLINGS = {
    "year": ("y", "yr", "yrs"),
    "month": ("mo", "mos"),
    "week": ("w", "wk", "wks"),
    "day": ("d",),
    "hour": ("h", "hr", "hrs"),
    "minute": ("m", "min", "mins"),
    "second": ("s", "sec", "secs"),
    "millisecond": ("ms", "msec"),
}
_UNITS = {word: unit for unit, short in _SPELLINGS.items() for word in (unit, unit + "s", *short)}
_PART = re.compile(r"(\d{1,12}(?:\.\d{1,6})?) ?([a-z]+),? ?(?:and )?", re.ASCII)


def amounts(value: object) -> list[tuple[float, str]]:
    """Each number with its unit, which may be month or year. Raises ValueError."""
    text = " ".join(str(value).lower().split())
    if re.fullmatch(r"\d+ ?M", str(value).strip()):
        raise ValueError(f"{quote(value)} could mean minutes or months; spell the unit out")
    if len(text) > 2 and text in _UNITS:
        text = f"1 {text}"
    parts = _PART.findall(text[:200])
    if not parts or _PART.sub("", text[:200]) or len(text) > 200 or any(unit not in _UNITS for _, unit in parts):
        raise ValueError(f"{quote(value)} is not a duration; write a number and a unit, such as 30s, 5m, 1h or 3 days")
    return [(float(number), _UNITS[unit]) for number, unit in parts]


def parse_duration(value: object) -> timedelta:
    """Read 500ms, 1h30m or 5 minutes. Raises ValueError, with a message for the user."""
    if isinstance(value, timedelta):
        return value
    if str(value).strip() == "0":
        return timedelta()
    parts = amounts(value)
    if any(unit not in _LENGTHS for _, unit in parts):
        raise ValueError(f"{quote(value)} has no fixed length; write it in days or weeks, such as 90d or 52w")
    seconds = sum(number * _LENGTHS[unit].total_seconds() for number, unit in parts)
    if seconds > LONGEST.total_seconds():
        raise ValueError(f"{quote(value)} is too long; the limit is 100 years")
    return timedelta(milliseconds=round(seconds * 1000))


def _split(duration: timedelta) -> list[tuple[int, str]]:
    parts = []
    for unit, length in _LENGTHS.items():
        if unit != "week" or not duration % length:
            count, duration = divmod(duration, length)
            parts.append((count, unit))
    return [part for part in parts if part[0]] or [(0, "second")]


def format_duration(duration: timedelta) -> str:
    """As a file would have it: 1h30m."""
    return "".join(f"{count}{_SPELLINGS[unit][0]}" for count, unit in _split(duration))


def spell_duration(duration: timedelta) -> str:
    """In words that read back, so with no thousands separator: 1 hour 30 minutes."""
    return " ".join(f"{count} {unit}{'' if count == 1 else 's'}" for count, unit in _split(duration))
