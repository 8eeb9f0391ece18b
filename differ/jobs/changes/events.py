"""Turns what a sync run changes into events. They are stored with its commit, and go out once that is confirmed."""

from collections.abc import Sequence

from differ.jobs.changes.definition import OnChange
from differ.state import outbox
from differ.state.outbox import Item
from differ.state.run import Run
from importer import keys
from importer.report import Entry, FieldChange


def events_of(run: Run, triggers: Sequence[OnChange], entries: Sequence[Entry]) -> list[Item]:
    return [
        _event(run, trigger, entry, changes)
        for entry in entries
        for trigger in triggers
        if (changes := trigger.matching(entry)) is not None
    ]


def _event(run: Run, trigger: OnChange, entry: Entry, changes: Sequence[FieldChange]) -> Item:
    field, old, new, _ = changes[0] if changes else (None, None, None, None)
    payload = {
        "run": run.id,
        "schedules": run.schedules,
        "parameters": trigger.parameters,
        "columns": dict(zip(trigger.key_columns, keys.split(entry.key))),
        "action": entry.action,
        "key": entry.key,
        "field": field,
        "old": old,
        "new": new,
        "changes": [change._asdict() for change in changes],
    }
    lane = outbox.lane(run.job, trigger.workflow, entry.key)
    return Item(channel="change", job=run.job, destination=trigger.workflow, lane=lane, payload=payload)
