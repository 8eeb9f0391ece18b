"""Statuses, times and messages as the pages put them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, tzinfo
from itertools import groupby, starmap
from typing import Any

import orjson

from differ import logs
from differ.operations import causes
from differ.operations.inbox import Item
from differ.operations.wording import field_in_words
from differ.state.run import Run
from importer.report import Explanation, FieldChange, FieldView

# Each is a shape, which brings its colour, and a label.
STATUSES = {
    "scheduled": ("clock", "Scheduled"),
    "processing": ("busy", "Running"),
    "success": ("good", "Succeeded"),
    "completed_with_errors": ("warning", "With errors"),
    "failed": ("bad", "Failed"),
    "stopping": ("busy", "Stopping"),
    "stopped": ("stop", "Stopped"),
    "skipped": ("skip", "Skipped"),
}
STATES = STATUSES | {
    # Syncs and jobs
    "current": ("good", "Current"),
    "overdue": ("late", "Overdue"),
    "off": ("skip", "Off"),
    "never": ("clock", "Not run yet"),
    "broken": ("bad", "Broken"),
    "retired": ("skip", "Retired"),
    # What a run did to a record
    "inserted": ("plus", "Added"),
    "loaded": ("plus", "First load"),
    "updated": ("change", "Updated"),
    "removed": ("minus", "Removed"),
    "missing": ("minus", "Gone from the source"),
    "sent": ("change", "Sent to the SIS"),
    "confirmed": ("good", "Shown by the SIS"),
    "held": ("hold", "Held"),
    "declined": ("stop", "Declined"),
    "left": ("warning", "Cannot be put back"),
    "done": ("good", "Ticked off"),
    "rejected": ("warning", "Rejected"),
    "protected": ("lock", "Local value kept"),
    "added": ("lock", "Added locally"),
    "deleted": ("lock", "Deleted locally"),
    "review": ("look", "To review"),
    "unmatched": ("warning", "Unknown code"),
    "altered": ("warning", "Altered by the target"),
    # How a record stands
    "equal": ("good", "Up to date"),
    "differs": ("change", "Differs"),
    "new": ("plus", "Not in the target yet"),
    "out_of_scope": ("skip", "Outside this job"),
    "unknown": ("skip", "Not found"),
    # The self-test
    "ok": ("good", "Passed"),
    "warning": ("warning", "Warning"),
    "error": ("bad", "Error"),
}
TYPES = {
    "realtime": "Real-time sync",
    "batch": "Batch import",
    "writeback": "Write-back",
    "query": "Query",
    "workflow": "Workflow",
    "export": "Export",
    "service": "Service call",
    "selftest": "Self-test",
    "cleanup": "Cleanup",
    "sql": "SQL",
}
EVENTS = {
    "failure": "a run fails",
    "errors": "records are held or rejected",
    "overdue": "a run is overdue",
    "recovery": "it recovers",
    "start": "a run starts",
    "success": "a run succeeds",
}
PERIODS = {
    "last-hour": "The last hour",
    "last-night": "Last night",
    "today": "Today",
    "yesterday": "Yesterday",
    "last-24-hours": "The last 24 hours",
    "last-7-days": "The last 7 days",
    "last-30-days": "The last 30 days",
}
ACTIONS = {
    "submit": "Queue a run",
    "enable": "Switch on",
    "disable": "Switch off",
    "create": "Add the job",
    "move": "Move to a file",
}
_TRIGGERS = {
    "after": "After another job",
    "retry": "Retry",
    "approve": "Approval",
    "decline": "Refusal",
    "undo": "Undo",
}
_COMMAND_ADVICE = re.compile(
    r"(?:: see|;|\.) `differ [^`]*`(?:, then `differ [^`]*`(?: or `differ [^`]*`)?| shows [^.]*| lists \w+(?: runs)?)?"
)
_COMMON_WORDS = {
    *("the", "there", "this", "that", "a", "an", "it", "its", "too", "only", "you", "something", "no", "cannot"),
    *("give", "name", "run", "log", "choose", "tick", "cancelled", "stopped", "criteria"),
}


def sentence(message: str) -> str:
    """A message that was written for the command line, without the commands that it suggests."""
    text = _COMMAND_ADVICE.sub("", logs.redact(message)).strip()
    # The first word may be a job's name or a path, whose case matters.
    common = text.partition(" ")[0] in _COMMON_WORDS
    return (text[0].upper() + text[1:] if common else text) + "." * bool(re.search(r"[\w')]$", text))


def as_text(value: Any) -> str:
    """A parameter or a result."""
    value = logs.redact_all(value)
    if isinstance(value, list) and not any(isinstance(item, dict | list) for item in value):
        return ", ".join(map(str, value))
    return value if isinstance(value, str) else orjson.dumps(value, option=orjson.OPT_INDENT_2).decode()


def parameters(values: Mapping[str, Any]) -> str:
    """A line each."""
    return "\n".join(f"{name} = {' '.join(as_text(value).split())}" for name, value in values.items())


def by_row(fields: Iterable[FieldView]) -> list[tuple[str, list[FieldView]]]:
    """A record's own fields, then those of each child row under its name."""

    def row(view: FieldView) -> str:
        return "" if view.row is None else f"{view.field.rpartition('.')[0].replace('.', ' › ')} ({view.row})"

    return [(name, list(views)) for name, views in groupby(fields, row)]


def by_cause(items: Iterable[Item]) -> list[list[Item]]:
    return [list(alike) for _, alike in groupby(items, lambda item: (item.status, item.cause.title))]


def summary(fields: Sequence[Any], kept: bool) -> str:
    """Many changes to one record in a line, such as "Changes capacity; removes meetings"."""
    rows: dict[tuple[str, str | None], list[FieldChange]] = defaultdict(list)
    for change in starmap(FieldChange, fields):
        rows[change.field.rpartition(".")[0], change.row].append(change)
    named: dict[str, dict[str, None]] = defaultdict(dict)
    for (path, _), changes in rows.items():
        verb = "adds" if all(each.old is None for each in changes) else "changes"
        verb = "keeps" if kept else "removes" if all(each.new is None for each in changes) else verb
        # A child's row comes or goes whole. The record's own fields may only be filled or emptied.
        is_whole = verb in ("adds", "removes") and (bool(path) or len(changes) > 3)
        names = [path or "the record"] if is_whole else [each.field for each in changes]
        named[verb].update(dict.fromkeys(map(field_in_words, names)))
    return "; ".join(f"{verb} {', '.join(names)}" for verb, names in named.items()).capitalize()


def reasons(record: Explanation, listed: bool) -> str:
    """Why a record stands as it does. If it is `listed`, the inbox's words for that are given below it."""
    said = []
    for reason in record.reasons:
        lead, _, why = reason.removesuffix(".").partition(": ")
        if not (listed and why):
            cause = causes.of_rejection(why) if lead == "It is rejected" else None
            said.append(f"{cause.text} {cause.next_step}" if cause else reason)
    return " ".join(said)


def cause(run: Run) -> str:
    """Who or what asked for a run."""
    if run.trigger == "schedule":
        return f"Schedule {', '.join(run.schedules)}".strip()
    what = _TRIGGERS.get(run.trigger)
    return f"{what} by {run.requested_by}" if what and run.requested_by else what or run.requested_by or ""


def clock_time(instant: datetime, now: datetime, zone: tzinfo) -> str:
    """With only as much of the date as tells it from today."""
    local, today = instant.astimezone(zone), now.astimezone(zone).date()
    if local.date() == today:
        return f"{local:%H:%M:%S}"
    year = f" {local.year}" if abs((local.date() - today).days) > 180 else ""
    return f"{local:%a} {local.day} {local:%b}{year}, {local:%H:%M}" + f":{local:%S}" * bool(local.second)


def distance(instant: datetime, now: datetime) -> str:
    """Such as "4 s ago" or "in 3 h"."""
    seconds = (instant - now).total_seconds()
    size = abs(seconds)
    if size < 1:
        return "just now" if seconds <= 0 else "in 1 s"
    units = ((60, 1, "s"), (5400, 60, "min"), (172_800, 3600, "h"), (float("inf"), 86_400, "days"))
    amount = next(f"{round(size / length):,} {unit}" for limit, length, unit in units if size < limit)
    return f"in {amount}" if seconds > 0 else f"{amount} ago"
