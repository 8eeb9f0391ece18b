"""What has become of each record of a query job's work, in this run and in those that it resumes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from hashlib import blake2b
from typing import Any

from differ import logs
from differ.jobs import steps
from differ.jobs.contract import Context
from differ.jobs.sheets import as_text
from differ.jobs.workflow.progress import SecretError, pack, unpack
from differ.state.records import Record

_BEGAN = "began"


@dataclass
class Item:
    """A record whose workflow is to be run, or finished."""

    name: str
    """What its step is stored under."""
    record: dict[str, Any]
    finished: dict[str, Any]
    """The workflow's steps that have finished for it."""
    lost_key: str | None = None
    """Its key, if that is all that is left of it: it is no longer selected, and its values could not be stored."""
    is_cut_short: bool = False
    """Whether a stop came in the middle of one of its steps, which may have taken effect."""


def _digest(*values: object) -> str:
    return blake2b(repr(values).encode(), digest_size=12).hexdigest()


class Outcomes:
    """Each record is one durable step, stored together with its line in the history.

    A run that resumes selects again, so that it sees mended data, and leaves out the records that are done.
    """

    def __init__(self, context: Context, key: Sequence[str], stored: dict[str, Any]) -> None:
        self._context = context
        self._key = [name.lower() for name in key]
        self._keys: Counter[str] = Counter()
        self.began = datetime.fromisoformat(stored.pop(_BEGAN)) if _BEGAN in stored else context.clock.now()
        """When the work's first run selected its records. A retry counts relative dates from then too."""
        self._unsaved = {_BEGAN: self.began.isoformat()}
        self._stored = stored
        # A record that failed in an earlier run is tried again. One that failed in this run has its outcome.
        own = [step for step in stored.values() if step["run"] == context.run.id and step["outcome"]]
        self._over = {
            name
            for name, step in stored.items()
            if step["outcome"] == "success" or (step["outcome"] and step["run"] == context.run.id)
        }
        self.interrupted = False
        """Whether any record has been cut short."""
        self.by_this_run: int = sum(step["selected"] for step in own)
        """How many of the selected records this run has handled, on any server."""
        self.by_earlier_runs = len(self._over) - len(own)
        failed = sum(step["outcome"] == "failed" for step in own)
        context.counts.update(selected=0, succeeded=len(own) - failed, failed=failed)

    def _key_values(self, record: dict[str, Any]) -> list[str]:
        return [as_text(record[name]) for name in self._key or list(record)[:1]]

    def key(self, record: dict[str, Any]) -> str:
        return logs.redact(",".join(self._key_values(record)))

    async def select(self, records: Sequence[dict[str, Any]]) -> None:
        self._keys.update(_digest(self._key_values(record)) for record in records)
        await self._log("record.selected", [{"key": self.key(record)} for record in records])

    def left(self, selected: Iterable[dict[str, Any]]) -> Iterator[Item]:
        """The selected records that are still to do, and then the half-done ones that are no longer selected.

        A record is known by its key or, where several have that key, by all its values.
        """
        twins: Counter[str] = Counter()
        met = set()
        for record in selected:
            by_key, values = _digest(self._key_values(record)), _digest(record)
            by_values = _digest(values, twins[values])
            name = next((each for each in (by_values, by_key) if each in self._stored), None)
            if self._keys[by_key] > 1:
                twins[values] += 1
                name = name if name in self._over or name == by_values else by_values
            if name:
                met.add(name)
            if name not in self._over:
                yield Item(name or by_key, record, dict(self._stored.get(name or "", {}).get("finished", {})))
        for name, step in self._stored.items():
            if "finished" in step and name not in met and name not in self._over:
                yield Item(name, unpack(step.get("record")) or {}, dict(step["finished"]), step.get("key"))

    def _key_of(self, item: Item) -> str:
        return self.key(item.record) if item.lost_key is None else item.lost_key

    def _step(self, item: Item, outcome: str | None, *, selected: bool = True) -> dict[str, Any]:
        step: dict[str, Any] = {"run": self._context.run.id, "outcome": outcome, "selected": selected}
        if outcome == "success" or (outcome and not (item.finished or item.is_cut_short)):
            return step
        # Its first steps may have taken it out of the selection, and its last ones are still owed.
        if item.lost_key is None:
            with suppress(SecretError):
                return step | {"finished": item.finished, "record": pack(item.record)}
        return step | {"finished": item.finished, "key": self._key_of(item)}

    async def keep_place(self, item: Item) -> None:
        """Store how far a record's workflow has got."""
        await self._save({item.name: self._step(item, None)}, [])

    async def add(self, ended: Sequence[tuple[Item, str | None]], *, selected: bool = True) -> None:
        """Store what became of records, each with its error if it failed."""
        records = [
            Record(self._key_of(item), "failed" if error else "success", (), error and logs.redact(error))
            for item, error in ended
        ]
        for record in records:
            self._context.counts["failed" if record.message else "succeeded"] += 1
        self.by_this_run += len(records) if selected else 0
        values = {item.name: self._step(item, x.outcome, selected=selected) for (item, _), x in zip(ended, records)}
        await self._save(values, records)
        await self._log("record.finished", [{"key": each.key, "outcome": each.outcome} for each in records])

    async def refuse(self, unclear: Sequence[tuple[dict[str, Any], str]]) -> None:
        """Fail records that the criteria cannot be applied to."""
        items = [(Item(_digest("unclear", record), record, {}), reason) for record, reason in unclear]
        if new := [each for each in items if each[0].name not in self._over]:
            await self.add(new, selected=False)

    async def _save(self, values: dict[str, Any], records: Sequence[Record]) -> None:
        await steps.save(self._context, self._unsaved | values, records)
        self._unsaved = {}

    async def _log(self, event: str, lines: list[dict[str, str]]) -> None:
        await logs.write_many("Service", event, lines, job=self._context.run.job, run=self._context.run.id)
