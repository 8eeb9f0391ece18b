"""Times of day, windows, weekdays, dates and zones, as people type them."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from differ.config.errors import suggest
from importer.databases.values import split_date
from importer.wording import quote

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")

_THROUGH = re.compile(r" ?(?:[-–—]|\.\.|\bto\b|\bthrough\b|\bthru\b) ?")
_TIME = re.compile(r"(\d{1,2})(?:[:.](\d\d)(?::(\d\d))?)? ?(?:([ap])\.?(?: ?m\.?)?)?|(\d\d)(\d\d)", re.ASCII)
_UNPADDED = re.compile(r"([1-9]|1[01])[:.]\d\d", re.ASCII)
_OFFSET = re.compile(r" ?(z|utc|[+-]\d\d(?::?\d\d)?)$", re.ASCII)
_US_ZONES = {"E": "New_York", "C": "Chicago", "M": "Denver", "P": "Los_Angeles"}
_DAY_GROUPS = {"weekdays": "mon-fri", "weekends": "sat-sun", "weekend": "sat-sun", "daily": "mon-sun", "all": "mon-sun"}


def _tidy(value: object) -> str:
    return " ".join(str(value).lower().split())


def _named(word: str, names: tuple[str, ...]) -> int | None:
    """The index of the only name that starts with this word."""
    found = [index for index, name in enumerate(names) if name.lower().startswith(word)]
    return found[0] if len(found) == 1 and len(word) > 1 else None


def parse_time(value: object) -> time:
    """Read 06:30, 0630, 6:30 AM or noon."""
    text = _tidy(value)
    match = _TIME.fullmatch({"noon": "12:00", "midnight": "00:00"}.get(text, text))
    # A bare number could be morning or evening.
    if match and (match[2] or match[4] or match[5]):
        hour, minute, second = int(match[1] or match[5]), int(match[2] or match[6] or 0), int(match[3] or 0)
        if (1 <= hour <= 12 if match[4] else hour < 24) and minute < 60 and second < 60:
            return time(hour % 12 + 12 * (match[4] == "p") if match[4] else hour, minute, second)
    raise ValueError(f"{quote(value)} is not a time of day; write it as 18:30 or 6:30 PM")


def format_time(value: time) -> str:
    """06:30, with seconds only if there are any."""
    return value.isoformat("seconds" if value.second else "minutes")


@dataclass(frozen=True, slots=True)
class Window:
    """Part of a day. The end is exclusive; an end that is not after the start falls on the next day."""

    start: time
    end: time

    @classmethod
    def parse(cls, value: object) -> "Window":
        """Read 06:30-18:00 or 6:30 AM to 6 PM."""
        if isinstance(value, Window):
            return value
        text = _tidy("-".join(map(str, value)) if isinstance(value, list) else value)
        ends = _THROUGH.split(text.replace(" and ", "-"))
        if isinstance(value, list) and len(ends) > 2:
            raise ValueError("this takes one window; give each of the others an entry of its own")
        if len(ends) != 2:
            raise ValueError(f"{quote(value)} is not a window; write its start and its end, as in 06:30-18:00")
        start, end = parse_time(ends[0]), time() if ends[1] in ("24:00", "2400") else parse_time(ends[1])
        unclear_start = "p" in ends[1] and _UNPADDED.fullmatch(ends[0]) and start.replace(hour=start.hour + 12) < end
        unclear_end = _UNPADDED.fullmatch(ends[1]) and end.hour < 10 and end < start < end.replace(hour=end.hour + 12)
        if unclear_start or (unclear_end and start.hour <= 12):
            raise ValueError(f"{quote(value)} has two readings; add AM or PM to both ends, or write it as 09:00-17:00")
        if start == end != time():
            raise ValueError(f"{quote(value)} ends when it starts; leave the window out to mean all day")
        return cls(start, end)

    @property
    def overnight(self) -> bool:
        """Whether it closes on the day after it opens."""
        return self.end <= self.start

    def __contains__(self, moment: time) -> bool:
        return moment >= self.start or moment < self.end if self.overnight else self.start <= moment < self.end

    def __str__(self) -> str:
        return f"{format_time(self.start)}-{'24:00' if self.end == time() else format_time(self.end)}"


def _weekday(word: str) -> int:
    index = _named(word.rstrip(".").removesuffix("s"), WEEKDAYS)
    if index is None:
        raise ValueError(f"{quote(word)} is not a day of the week; write days as mon-fri, or as sat, sun")
    return index


def parse_weekdays(value: object) -> tuple[int, ...]:
    """Read mon-fri, Monday to Friday or a list of them, as numbers from Monday's 0."""
    text = _tidy(",".join(map(str, value)) if isinstance(value, list | tuple) else value)
    days: set[int] = set()
    for part in re.findall(r"[^,;/& ]+", _THROUGH.sub("-", text).replace(" and ", ",")):
        first, dash, last = _DAY_GROUPS.get(part, part).partition("-")
        start, end = _weekday(first), _weekday(last if dash else first)
        days.update((start + step) % 7 for step in range((end - start) % 7 + 1))
    if not days:
        raise ValueError("no day is named; write days as mon-fri, or leave the key out to mean every day")
    return tuple(sorted(days))


def format_weekdays(days: tuple[int, ...]) -> list[str]:
    """As a file would have them."""
    return [WEEKDAYS[day][:3].lower() for day in days]


def parse_date(value: object) -> date | datetime:
    """Read a date, with a time of day and an offset if it has them. 01/02/2027 is refused, as it has two readings."""
    try:
        whole_day, rest = split_date(_tidy(value))
    except ValueError as error:
        raise ValueError(f"{quote(value)} {error}") from None
    if whole_day.year < 1970:
        raise ValueError(f"{quote(value)} is too long ago; dates start in 1970")
    return datetime.combine(whole_day, _zoned_time(rest)) if rest else whole_day


def _zoned_time(text: str) -> time:
    clock, *offset = _OFFSET.split(text[:100])
    fraction = re.fullmatch(r"(\d\d:\d\d:\d\d)\.(\d+)", clock, re.ASCII)
    moment = parse_time(fraction[1] if fraction else clock)
    if fraction:
        moment = moment.replace(microsecond=int(fraction[2][:6].ljust(6, "0")))
    if not offset:
        return moment
    try:
        return moment.replace(tzinfo=time.fromisoformat("00:00" + ("Z" if offset[0].isalpha() else offset[0])).tzinfo)
    except ValueError:
        raise ValueError(f"{quote(offset[0])} is not an offset from UTC; write one such as -06:00") from None


def format_date(value: date) -> str:
    """As a file would have it."""
    if isinstance(value, datetime):
        return value.isoformat(" ", "auto" if value.second or value.microsecond else "minutes")
    return value.isoformat()


@dataclass(frozen=True, slots=True)
class MonthDay:
    """A day that comes every year."""

    month: int
    day: int

    @classmethod
    def parse(cls, value: object) -> "MonthDay":
        """Read 07-01, July 1 or July."""
        if isinstance(value, MonthDay):
            return value
        text = _tidy(value)
        for full in (f"2001-{text}", f"{text} 2001", f"{text} 1 2001"):
            with suppress(ValueError):
                day, rest = split_date(full)
                if day.day <= 28 and not rest:
                    return cls(day.month, day.day)
        raise ValueError(f"{quote(value)} is not a month and a day up to the 28th; write it as 07-01 or July 1")

    def __str__(self) -> str:
        return f"{self.month:02}-{self.day:02}"


@cache
def _zone_names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}


def parse_zone(value: object) -> ZoneInfo:
    """Read a zone's name, in any letter case."""
    name = str(value).strip().replace(" ", "_")
    if name.lower() == "localtime":
        raise ValueError(f"{quote(value)} is not a time zone that servers agree on; write one such as America/Chicago")
    if re.fullmatch("[ECMP][SD]?T|EASTERN|CENTRAL|MOUNTAIN|PACIFIC", name.upper()):
        # EST and MST do exist, but would be an hour out all summer.
        city = _US_ZONES[name[0].upper()]
        raise ValueError(f"{quote(value)} does not say when the clocks change; name a city, such as America/{city}")
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        if name.lower() in _zone_names():
            return ZoneInfo(_zone_names()[name.lower()])
    remedy = suggest(name, _zone_names().values())
    if not remedy.endswith("?"):
        remedy = "write a region and a city, such as America/Chicago"
    raise ValueError(f"{quote(value)} is not a time zone; {remedy}")
