"""What a sync run writes to logs/Differencer (what it found) and logs/Importer (what became of it)."""

import time
from asyncio import CancelledError
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from differ import logs
from differ.config.sync import Sync
from differ.state.run import Run
from importer.errors import UnavailableError
from importer.report import Entry, Outcome

_WRITES = ("inserted", "updated", "removed")
_CHANGES = frozenset({*_WRITES, "loaded", "missing", "rejected", "held"})
_KEYS_A_LINE = 100
_VALUE_FREE_REASONS = frozenset({"held", "loaded"})
"""Any other reason may quote the value at fault."""


def _written(entries: Sequence[Entry]) -> Iterator[dict[str, Any]]:
    for action in _WRITES:
        keys = [entry.key for entry in entries if entry.action == action]
        for start in range(0, len(keys), _KEYS_A_LINE):
            yield {"action": action, "keys": keys[start : start + _KEYS_A_LINE]}


class SyncLog:
    """The log lines of one run."""

    def __init__(self, run: Run, sync: Sync) -> None:
        self._is_tick = run.type == "realtime" and run.kind != "approval"
        self._values = sync.detection.log_values
        self._shared = {"job": run.job, "run": run.id}
        self._table = sync.definition.table
        self._started = time.monotonic()
        self._finder: logs.Channel = "Differencer" if self._is_tick else "Importer"
        self.wants_queried = sync.detection.log_records

    def queried(self, keys: Sequence[str]) -> None:
        logs.write_now(self._finder, "queried", ({"key": key} for key in keys), **self._shared)

    async def entries(self, entries: Sequence[Entry]) -> None:
        lines = [self._line(entry) for entry in entries]
        shared = self._shared | {"table": self._table}
        if self._is_tick:
            changes = [line for line in lines if line["action"] in _CHANGES]
            await logs.write_many("Differencer", "change", changes, **self._shared)
            # Their fields have just been logged, so the keys will do, at a fraction of the cost.
            await logs.write_many("Importer", "written", _written(entries), **shared)
            lines = [line for line in lines if line["action"] not in _WRITES]
        await logs.write_many("Importer", "record", lines, **shared)

    def _line(self, entry: Entry) -> dict[str, Any]:
        key, action, fields, reason = entry
        line: dict[str, Any] = {"key": key, "action": action, "fields": list({change[0]: 0 for change in fields})}
        if self._values and fields:
            line["values"] = [change._asdict() for change in fields]
        if reason and (self._values or action in _VALUE_FREE_REASONS):
            line["reason"] = reason
        return line

    def summary(self, outcome: Outcome, *, idle: bool) -> None:
        line = self._shared | {
            "table": self._table,
            "full": outcome.full,
            "queried": outcome.queried,
            "compared": outcome.compared,
            **asdict(outcome.counts),
            "seconds": round(time.monotonic() - self._started, 3),
        }
        if self._is_tick:
            logs.channel("Differencer").info("tick", **line)
        if not (self._is_tick and idle):
            logs.channel("Importer").info("import", **line)

    def failure(self, error: BaseException) -> None:
        work = "comparison" if self._is_tick else "import"
        event = "connection.failed" if isinstance(error, UnavailableError) else f"{work}.failed"
        message = "cut short by a timeout, a stop or a shutdown" if isinstance(error, CancelledError) else str(error)
        logs.channel(self._finder).error(event, **self._shared, message=message)
