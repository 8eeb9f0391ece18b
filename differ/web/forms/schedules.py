"""The schedule editor, which every type of job shares."""

from collections.abc import Mapping
from typing import Any

from differ.config.durations import Interval
from differ.config.times import Window, format_time, format_weekdays, parse_weekdays
from differ.operations.errors import UsageError
from differ.web.forms.fields import Fields, filled, joined

GROUP = "schedule"
DAYS = format_weekdays(tuple(range(7)))
_PLAIN = ("timezone", "description", "missed")
_SECONDS = {"hours": 3600, "minutes": 60, "seconds": 1}
_UNCHOSEN = {"count": 5, "unit": "minutes", "period_count": 1, "period": "days", "at": "06:00", "days": DAYS}


def add(form: Fields, kind: str, taken: Mapping[str, Any]) -> str:
    """A row with what suits a type of job, under a name that is free."""
    used = {*taken, *(form.row(row).one("name") for row in form.rows(GROUP))}
    stem = "window" if kind == "realtime" else "schedule"
    name = next(name for number in range(1, len(used) + 2) if (name := f"{stem}-{number}") not in used)
    return form.add_row(
        GROUP, _UNCHOSEN | {"name": name, "kind": "every" if kind == "realtime" else "at", "active": True}
    )


def fill(form: Fields, schedules: Mapping[str, Mapping[str, Any]]) -> None:
    """The schedules are as `dump` gives them."""
    for name, schedule in schedules.items():
        plain = {key: schedule.get(key) for key in ("cron", "from", "until", *_PLAIN)}
        values = _UNCHOSEN | plain | _frequency(schedule) | {"name": name, "active": schedule.get("active", True)}
        if "days" in schedule:
            values["days"] = format_weekdays(parse_weekdays(schedule["days"]))
        if "between" in schedule:
            window = Window.parse(schedule["between"])
            values |= {"opens": format_time(window.start), "closes": format_time(window.end)}
        form.add_row(GROUP, values)


def _frequency(schedule: Mapping[str, Any]) -> dict[str, Any]:
    if "every" not in schedule:
        return {"kind": "once", "once": schedule["once"].replace(" ", "T")} if "once" in schedule else {"kind": "cron"}
    every = Interval.parse(schedule["every"])
    if every.unit != "second":
        return {
            "kind": "at",
            "period_count": every.count,
            "period": f"{every.unit}s",
            "at": joined(schedule.get("at", ())),
        }
    unit = next(unit for unit, length in _SECONDS.items() if not every.count % length)
    return {"kind": "every", "count": every.count // _SECONDS[unit], "unit": unit}


def read_one(row: Fields) -> dict[str, Any]:
    """Raises UsageError for what the editor alone can get wrong."""
    kind, keys = row.one("kind"), {key: row.one(key) for key in _PLAIN}
    state = {} if row.one("active") else {"active": False}
    if kind == "once":
        if not row.one("once"):
            raise UsageError("give the date and the time")
        return filled({"once": row.one("once").replace("T", " "), **keys}) | state
    if not (days := row.all("days")):
        raise UsageError("tick at least one day")
    if kind == "cron" and not row.one("cron"):
        raise UsageError("give the five fields of a cron expression, such as 0 6 * * mon-fri")
    frequencies: dict[str, dict[str, Any]] = {
        "every": {"every": f"{row.one('count')} {row.one('unit')}"},
        "at": {"every": f"{row.one('period_count')} {row.one('period')}", "at": row.listed("at")},
        "cron": {"cron": row.one("cron")},
    }
    opens, closes = row.one("opens"), row.one("closes")
    limits = {
        "between": (opens or closes) and f"{opens or '00:00'}-{closes or '24:00'}",
        "days": [] if set(days) == set(DAYS) else days,
        **{key: row.one(key) for key in ("from", "until")},
    }
    return filled({**frequencies.get(kind, {}), **limits, **keys}) | state


def read(form: Fields) -> dict[str, dict[str, Any]]:
    found: dict[str, dict[str, Any]] = {}
    for row in map(form.row, form.rows(GROUP)):
        if (name := row.one("name")) in found:
            raise UsageError(f"two schedules are named {name}; rename one")
        try:
            found[name] = read_one(row)
        except UsageError as error:
            raise UsageError(f"the schedule {name}: {error}") from None
    return found
