"""What a sync run writes to logs/Differencer (what it found) and logs/Importer (what became of it)."""

import time
from asyncio import CancelledError, sleep
from collections.abc import Sequence
from dataclasses import asdict
from io import BytesIO
from typing import Any, NamedTuple

import orjson
import polars as pl

from differ import logs
from differ.config.sync import Sync
from differ.state.run import Run
from importer.changeset import Changeset, has_action, is_written
from importer.databases.frames import where
from importer.errors import UnavailableError
from importer.report import WRITES, Entry, Outcome
from importer.spool import Spool

_CHANGES = (*WRITES, "loaded", "missing", "rejected", "held")
_KEYS_A_LINE = 100
_BYTES_A_ROW = 100
_VALUE_FREE_REASONS = frozenset({"held", "loaded"})
"""Any other reason may quote the value at fault."""


class Lines(NamedTuple):
    channel: logs.Channel
    event: str
    encoded: bytes


def _encoded(lines: pl.DataFrame) -> bytes:
    """Lines that are there as `text` already, or that are to be made from all the columns."""
    if "text" in lines.columns:
        return b"".join(lines["text"])
    file = BytesIO()
    if len(lines):
        lines.write_ndjson(file)
    return file.getvalue()


class SyncLog:
    """The log lines of one run."""

    def __init__(self, run: Run, sync: Sync) -> None:
        self._is_tick = run.type == "realtime" and not run.is_decision
        self._values = sync.detection.log_values
        self._shared = {"job": run.job, "run": run.id}
        self._table = sync.definition.table
        self._started = self._ended = time.monotonic()
        self._finder: logs.Channel = "Differencer" if self._is_tick else "Importer"
        self.wants_queried = sync.detection.log_records
        self._prepared: Spool[Lines] = Spool()

    def queried(self, keys: Sequence[str]) -> None:
        logs.write_now(self._finder, "queried", ({"key": key} for key in keys), **self._shared)

    def lines(self, changes: Changeset) -> list[Lines]:
        in_detail = self._values or changes.records["reason"].count()
        return self._shared_out(self._detailed(changes.entries()) if in_detail else changes.outline())

    def prepare(self, made: Sequence[Lines]) -> None:
        """Keep lines, to be written if their changes are committed."""
        for lines in made:
            self._prepared.add(lines, len(lines.encoded) // _BYTES_A_ROW)

    async def entries(self, entries: Sequence[Entry]) -> None:
        self.prepare(self._shared_out(self._detailed(entries)))
        await self.write_prepared()

    async def write_prepared(self) -> None:
        prepared = self._prepared
        self.forget()
        for channel, event, encoded in prepared:
            table = {"table": self._table} if channel == "Importer" else {}
            logs.write_encoded(channel, event, encoded, **self._shared, **table)
            await sleep(0)

    def forget(self) -> None:
        self._prepared = Spool()

    def _shared_out(self, lines: pl.DataFrame) -> list[Lines]:
        """Share out lines, each with a `key` and an `action`, among the logs."""
        if not self._is_tick:
            return [Lines("Importer", "record", _encoded(lines))]
        # Their fields are in the differencer's log, so the keys will do, at a fraction of the cost.
        keys = {name: lines["key"].filter(has_action(lines, name)).to_list() for name in WRITES}
        written = (
            orjson.dumps({"action": name, "keys": some[start : start + _KEYS_A_LINE]}, option=orjson.OPT_APPEND_NEWLINE)
            for name, some in keys.items()
            for start in range(0, len(some), _KEYS_A_LINE)
        )
        return [
            Lines("Differencer", "change", _encoded(where(lines, has_action(lines, *_CHANGES)))),
            Lines("Importer", "written", b"".join(written)),
            Lines("Importer", "record", _encoded(where(lines, ~is_written(lines)))),
        ]

    def _detailed(self, entries: Sequence[Entry]) -> pl.DataFrame:
        rows = [
            (entry.key, entry.action, orjson.dumps(self._line(entry), option=orjson.OPT_APPEND_NEWLINE))
            for entry in entries
        ]
        return pl.DataFrame(rows, schema={"key": pl.String, "action": pl.String, "text": pl.Binary}, orient="row")

    def _line(self, entry: Entry) -> dict[str, Any]:
        key, action, fields, reason = entry
        line: dict[str, Any] = {"key": key, "action": action, "fields": list({change[0]: 0 for change in fields})}
        if self._values and fields:
            line["values"] = [change._asdict() for change in fields]
        if reason and (self._values or action in _VALUE_FREE_REASONS):
            line["reason"] = reason
        return line

    def stop_clock(self) -> None:
        self._ended = time.monotonic()

    def summary(self, outcome: Outcome, *, idle: bool) -> None:
        line = self._shared | {
            "table": self._table,
            "full": outcome.full,
            "queried": outcome.queried,
            "compared": outcome.compared,
            **asdict(outcome.counts),
            "seconds": round(self._ended - self._started, 3),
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
