"""Turns what a sync run changes into events that outlive a crash.

The target and the state cannot commit together. So events are stored before the target commits, and released after.
If the run ends in between, the job's next run looks in the target to see whether the commit happened.
"""

from __future__ import annotations

import asyncio
import uuid
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from differ.jobs.changes.definition import OnChange
from differ.jobs.contract import Context
from differ.state import outbox
from differ.state.outbox import Item
from importer import keys
from importer.report import Entry, Explanation, FieldChange

if TYPE_CHECKING:
    from importer.updater import Updater

_WITNESSES = 10
"""A run commits whole or not at all, so a few of its records answer for the rest."""
_AT_ONCE = 5000


class ChangeEvents:
    """The events of one run."""

    def __init__(self, context: Context, triggers: Sequence[OnChange]) -> None:
        self._context = context
        self._triggers = triggers
        self._batch: str | None = None
        self.wants_loaded = any("inserted" in trigger.when for trigger in triggers)

    @classmethod
    async def begin(cls, context: Context, triggers: Sequence[OnChange], updater: Updater) -> Self:
        """Call this before the run writes, while the target is still as the last run left it."""
        unsettled = await context.state.read(outbox.staged, context.run.job, _WITNESSES) if triggers else {}
        for batch, items in unsettled.items():
            verdicts = {_happened(item.payload, await updater.explain(item.payload["key"])) for item in items}
            # When the target cannot tell, an event too many is the lesser harm.
            committed = True in verdicts or False not in verdicts
            await context.state.write(outbox.settle, batch, committed=committed)
            context.log.info("change.settled", earlier_run=items[0].payload["run"], committed=committed)
        return cls(context, triggers)

    async def record(self, entries: Sequence[Entry]) -> None:
        """Store the events for changes that are about to be committed."""
        for start in range(0, len(entries) if self._triggers else 0, _AT_ONCE):
            items = [
                self._event(trigger, entry, changes)
                for entry in entries[start : start + _AT_ONCE]
                for trigger in self._triggers
                if (changes := trigger.matching(entry)) is not None
            ]
            if items:
                self._batch = self._batch or uuid.uuid4().hex
                await self._context.state.write(outbox.add, items, self._batch)

    async def committed(self) -> None:
        """Let the stored events go."""
        if self._batch:
            await asyncio.shield(self._context.state.write(outbox.settle, self._batch, committed=True))

    def _event(self, trigger: OnChange, entry: Entry, changes: Sequence[FieldChange]) -> Item:
        run = self._context.run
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


def _happened(event: Mapping[str, Any], record: Explanation) -> bool | None:
    """Whether the target shows an event's change, or what was there before it. None if it shows neither."""
    if event["action"] == "inserted":
        return record.in_target
    if not record.in_target:
        return True if event["action"] == "removed" else None
    if event["action"] == "removed" and all(change["new"] is None for change in event["changes"]):
        return False
    field, old, new, row = FieldChange(**event["changes"][0])
    views = [view for view in record.fields if view.field == field]
    own = [view for view in views if view.row == row]
    # A child with no key or ID is named by its values, which a twin may share. A new one has no name at all yet.
    if own and not (row and (old is None or old in row)):
        return True if own[0].target == new else False if own[0].target == old else None
    if any((view.target, view.source) == (old, new) for view in own):
        return False
    return None if new is None else any(view.target == new for view in views)
