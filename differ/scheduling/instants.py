"""The instants that people type in commands and forms."""

import re
from datetime import UTC, datetime, time
from zoneinfo import ZoneInfo

from differ.config.durations import parse_duration
from differ.config.times import parse_date, parse_time, parse_weekdays
from differ.scheduling.wall_clock import LAST_DAY, day_of, fixed_time, instant_of
from importer.wording import quote

_DAYS_AHEAD = {"yesterday": -1, "today": 0, "tomorrow": 1}
_FORMS = 'write one such as "2027-01-05 09:00", 18:00, "tomorrow 6am", "monday 08:00" or "in 2h"'
_FORMS_BACK = 'write one such as "2027-01-05 09:00", 18:00, "yesterday 6am", "last monday" or 2h'


def parse_instant(text: str, zone: ZoneInfo, now: datetime, *, back: bool = False) -> datetime:
    """The instant in UTC. It is local unless it has an offset.

    A time or weekday alone means the next one or, looking `back`, the latest that has come.
    Raises ValueError, with a message for the user.
    """
    words = " ".join(text.lower().split())
    if words == "now":
        return now
    if match := re.fullmatch(r"(?:in |\+)(.+)|(.+) ago", words):
        return now + parse_duration(match[1]) if match[1] else now - parse_duration(match[2])
    if re.search(r"\d{4}[-/.]|\d[-/.]\d+[-/.]\d|\d.*[ -]\d{4}", words):
        return datetime.fromtimestamp(_dated(text, zone), UTC)
    try:
        return datetime.fromtimestamp(_undated(words, zone, now.timestamp(), back), UTC)
    except ValueError:
        raise ValueError(f"{quote(text)} is not a time; {_FORMS_BACK if back else _FORMS}") from None


def _dated(text: str, zone: ZoneInfo) -> float:
    moment = parse_date(text)
    if moment.toordinal() > LAST_DAY:
        raise ValueError(f"{quote(text)} is too far off")
    return instant_of(moment if isinstance(moment, datetime) else datetime.combine(moment, time()), zone)


def _undated(words: str, zone: ZoneInfo, now: float, back: bool) -> int:
    today = day_of(now, zone)
    if back and words.startswith("last "):
        # On a Monday, last Monday is a week ago.
        return _undated(words.removeprefix("last "), zone, fixed_time(today, time(), zone) - 1, back)
    first, _, rest = words.replace(" at ", " ").partition(" ")
    if first in _DAYS_AHEAD:
        return fixed_time(today + _DAYS_AHEAD[first], parse_time(rest or "00:00"), zone)
    if first.isalpha() and first not in ("noon", "midnight"):
        weekdays, moment = parse_weekdays(first), parse_time(rest or "00:00")
    else:
        weekdays, moment = tuple(range(7)), parse_time(words)
    near = [fixed_time(day, moment, zone) for day in range(today - 7, today + 8) if (day - 1) % 7 in weekdays]
    return max(each for each in near if each <= now) if back else min(each for each in near if each > now)
