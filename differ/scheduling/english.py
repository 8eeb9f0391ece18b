"""Schedules, blackouts and times in plain English."""

from collections.abc import Callable, Sequence
from datetime import date, datetime, time, timedelta, tzinfo
from itertools import groupby, pairwise

from differ.config.cron import LAST, Cron
from differ.config.durations import Interval, spell_duration
from differ.config.schedule import Blackout, Period, Schedule
from differ.config.site import LoadedJob
from differ.config.times import WEEKDAYS, format_time
from differ.scheduling.recurrence import origin_of, times_of_day
from importer.databases.values import MONTHS

_WHICH = {1: "first", 2: "second", 3: "third", 4: "fourth", 5: "fifth", LAST: "last"}


def spell_time(instant: datetime, zone: tzinfo) -> str:
    """For a message, such as "Fri 22 Jan 2027, 09:00 CST"."""
    local = instant.astimezone(zone)
    return f"{local:%a} {local.day} {local:%b %Y, %H:%M}{f':{local:%S}' * bool(local.second)} {local:%Z}"


def describe(schedule: Schedule, *, zone: bool = False) -> str:
    """Such as "Every 5 minutes from 06:30 to 18:00, Monday to Friday". With `zone`, the time zone is named."""
    if schedule.once:
        return _sentence(f"once, on {_date(schedule.once)}", schedule, zone)
    if schedule.cron:
        return _sentence(_cron(schedule.cron), schedule, zone)
    assert schedule.every
    if schedule.every.unit == "second":
        length = spell_duration(timedelta(seconds=schedule.every.count))
        return _sentence(f"every {length.removeprefix('1 ') if length.count(' ') == 1 else length}", schedule, zone)
    times = _joined([format_time(moment) for moment in times_of_day(schedule)])
    said = {"between": None} if schedule.every.unit == "day" else {"between": None, "days": None}
    return _sentence(f"{_calendar(schedule, schedule.every)} at {times}", schedule.model_copy(update=said), zone)


def describe_blackout(blackout: Blackout, *, zone: bool = False) -> str:
    """Such as "Not from 22:00 to 06:00 the next day, on Saturday"."""
    return _sentence("not", blackout, zone).replace("Not,", "Not", 1)


def describe_job(job: LoadedJob) -> list[str]:
    """A line for each schedule, each job that it follows and each blackout. Zones other than the job's are named."""
    lines = [describe(schedule, zone=schedule.timezone != job.zone) for schedule in job.schedules.values()]
    for after in job.job.after:
        start = f"{spell_duration(after.delay)} after" if after.delay else "After"
        several = len(after.jobs) > 1
        jobs = f"{_joined(after.jobs)} have each finished" if several else after.jobs[0]
        failed = f", even if {'they' if several else 'it'} failed" if after.even_if_failed else ""
        lines.append(f"{start} {jobs}{failed}")
    blackouts = [describe_blackout(blackout, zone=blackout.timezone != job.zone) for blackout in job.blackouts]
    return [*lines, *blackouts] if lines else ["Only when asked"]


def _sentence(start: str, period: Period, zone: bool) -> str:
    text = start
    if window := period.between:
        end = "midnight" if window.end == time() else format_time(window.end) + " the next day" * window.overnight
        text += f" from {format_time(window.start)} to {end}"
    if period.days and len(period.days) < 7:
        days = _runs(period.days, WEEKDAYS.__getitem__)
        text += f", {days}" if " to " in days else f", on {days}"
    dates = [f"{word} {_date(value)}" for word, value in (("from", period.start), ("until", period.until)) if value]
    if dates:
        text += (
            f", on {_date(period.start)}" if period.start and period.start == period.until else f", {' '.join(dates)}"
        )
    if zone and period.timezone:
        text += f" ({period.timezone})"
    return text[0].upper() + text[1:]


def _calendar(schedule: Schedule, every: Interval) -> str:
    origin = origin_of(schedule)
    text = f"every {every.unit}" if every.count == 1 else f"every {every.count} {every.unit}s"
    if every.unit == "day":
        return text
    if every.unit == "week":
        return f"{text} on {_runs(schedule.days or [origin.weekday()], WEEKDAYS.__getitem__)}"
    day = f"the {_ordinal(origin.day)}" if every.unit == "month" else f"{origin.day} {MONTHS[origin.month - 1]}"
    if every.unit == "month" and origin.day > 28:
        day += " (or the last day)"
    if schedule.days and len(schedule.days) < 7:
        days = "weekday" if schedule.days == (0, 1, 2, 3, 4) else _joined([WEEKDAYS[n] for n in schedule.days], "or")
        return f"{text} on the first {days} on or after {day}"
    return f"{text} on {day}"


def _cron(cron: Cron) -> str:
    times, days = _cron_times(cron), _cron_days(cron)
    if times.startswith("at "):
        text = f"{days or 'every day'} {times}"
    else:
        text = f"{times}, {days.replace('every ', 'on ', 1)}" if days else times
    if len(cron.months) == 12:
        return text
    months = _runs(cron.months, lambda month: MONTHS[month - 1])
    return f"{text}, {months}" if " to " in months else f"{text}, in {months}"


def _cron_days(cron: Cron) -> str:
    monthly = [f"the {_WHICH[which]} {WEEKDAYS[day]}" for which, day in cron.nth_weekdays]
    if LAST in cron.days:
        monthly.insert(0, "the last day")
    if numbered := [day for day in cron.days if day != LAST]:
        monthly.insert(0, f"the {_runs(numbered, _ordinal)}")
    parts = [f"on {_joined(monthly)} of the month"] if monthly else []
    if cron.weekdays:
        parts.append(f"every {_runs(cron.weekdays, WEEKDAYS.__getitem__)}")
    return "" if len(cron.weekdays) == 7 else " and also ".join(parts)


def _cron_times(cron: Cron) -> str:
    minutes, hours = cron.minutes, cron.hours
    minute_step, hour_step = _step(minutes, 60), _step(hours, 24)
    if len(minutes) * len(hours) <= 4:
        return "at " + _joined([f"{hour:02}:{minute:02}" for hour in hours for minute in minutes])
    past = "" if minutes == (0,) else f" at {_runs(minutes, lambda minute: f':{minute:02}')}"
    if hour_step and len(minutes) == 1:
        return f"every {'hour' if hour_step == 1 else f'{hour_step} hours'}{past}"
    often = (
        f"every hour{past}"
        if not minute_step
        else "every minute"
        if minute_step == 1
        else f"every {minute_step} minutes"
    )
    if hour_step == 1:
        return often
    stretches = [(f"{run[0]:02}:{minutes[0]:02}", f"{run[-1]:02}:{minutes[-1]:02}") for run in _consecutive(hours)]
    if all(first == last for first, last in stretches):
        return "at " + _joined([first for first, _ in stretches])
    return f"{often} {_joined([f'at {a}' if a == b else f'from {a} to {b}' for a, b in stretches])}"


def _step(values: Sequence[int], cycle: int) -> int | None:
    """The even step of values that go round a whole cycle from zero."""
    steps = {later - earlier for earlier, later in pairwise((*values, cycle))}
    return steps.pop() if values[0] == 0 and len(values) > 1 and len(steps) == 1 else None


def _consecutive(values: Sequence[int]) -> list[list[int]]:
    return [[value for _, value in run] for _, run in groupby(enumerate(values), lambda pair: pair[1] - pair[0])]


def _runs(values: Sequence[int], name: Callable[[int], str]) -> str:
    parts: list[str] = []
    for run in _consecutive(values):
        parts.extend([f"{name(run[0])} to {name(run[-1])}"] if len(run) > 2 else map(name, run))
    return _joined(parts)


def _joined(parts: Sequence[str], word: str = "and") -> str:
    return f"{', '.join(parts[:-1])} {word} {parts[-1]}" if len(parts) > 1 else parts[0]


def _ordinal(number: int) -> str:
    return f"{number}{'th' if 10 < number < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def _date(value: date) -> str:
    text = f"{value.day} {MONTHS[value.month - 1]} {value.year}"
    if isinstance(value, datetime):
        return f"{text} at {format_time(value.time())} {value.tzname() or ''}".rstrip()
    return text
