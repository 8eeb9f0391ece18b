"""Collects what becomes of each record in a run, passes it to the journal, and builds the result and the commit."""

import asyncio
import uuid
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from importer import receipts
from importer.candidates import Candidates, Result, fingerprint
from importer.changeset import Changeset
from importer.compare.comparer import Comparison
from importer.compare.protect.replaced import with_memory
from importer.concurrency import paced
from importer.context import SyncContext
from importer.databases.frames import extended, where
from importer.journal import Journal
from importer.labels import labels_of
from importer.problems import Problem
from importer.read import baselines
from importer.report import WRITES, Counts, Entry, Outcome
from importer.results.problem_list import ProblemList
from importer.wording import plural
from importer.write.batches import Written
from importer.write.load import loaded
from importer.write.rejects import signatures

_MOST_REASONS_KEPT = 200_000
_MANY = 1_500
"""From this many updates on, the history is prepared while they are being written."""
_HEAD_START = 0.005
"""The seconds in which the writer sends its first statement. Beside a busy thread, that would take thrice as long."""
_NOTED = {
    "declined": "The held changes to {} are declined",
    "unmatched": "{} had a code that no lookup matched, which was left blank",
    "altered": "{} stored with other values than were written, as by a trigger in the target",
    "skipped": "{} new in the source, and skipped",
    "in use": "{} in use in the target, and left for the next run",
    "put off": "{} had just lost something in a foreign table, which the next run has to confirm",
}


class Tally:
    def __init__(
        self, context: SyncContext, candidates: Candidates, journal: Journal, total: int, *, is_large_load: bool = False
    ) -> None:
        """A large first load is reported as one entry."""
        self._context = context
        self._candidates = candidates
        self._journal = journal
        self._total = total
        self._is_large_load = is_large_load
        self.commit_id = uuid.uuid4().hex
        self.counts: Counter[str] = Counter()
        self.has_stored = False
        self.baselines: list[bytes] = []
        self.probes: list[receipts.Probe] = []
        self.problems = ProblemList(context, full=candidates.full)
        self._in_sync: list[pl.DataFrame] = []
        self._missing: list[pl.DataFrame] = []
        self._pending: list[pl.DataFrame] = []
        self._refused: dict[int, str] = {}
        self._created: set[tuple[str, str]] = set()

    async def record(self, outcome: Comparison | Written) -> None:
        await (self._compared(outcome) if isinstance(outcome, Comparison) else self._written(outcome))

    async def _compared(self, comparison: Comparison) -> None:
        """Count a compared part, and report its notices and its rejections. Its writes come later."""
        changesets = filter(None, [comparison.writes, comparison.rejected, comparison.put_off])
        for records in (comparison.unwritten, *(each.records for each in changesets)):
            in_source = int(records["in_source"].sum())
            self.counts.update(compared=len(records), queried=in_source, gone=len(records) - in_source)
        self._journal.progress("comparing", self.counts["compared"], self._total)
        self._note_sync_state(comparison.unwritten)
        if comparison.put_off:
            self._leave(comparison.put_off, "put off")
        if not self._context.bound.root.inserts:
            self.counts.update(skipped=int((~comparison.unwritten["in_target"]).sum()))
        if self._candidates.hashed and not comparison.unwritten["in_source"].all():
            self._missing.append(
                comparison.unwritten.filter(~pl.col("in_source"))["target_key", *self._context.bound.key_names]
            )
        if has_many := len(writes := comparison.writes) >= _MANY:
            await asyncio.sleep(_HEAD_START)
        await self._label(comparison)
        await self._set_aside(comparison.rejected, {})
        await self._add_to_history(comparison.notices)
        if has_many and all(each.edit == "update" for each in writes.written()):
            await self._journal.expect(await self._with_memory(writes))

    async def _label(self, comparison: Comparison) -> None:
        bound, rows = self._context.bound, comparison.queried
        if bound.label and rows is not None:
            frames = () if bound.root.mapping.partial else (comparison.unwritten, comparison.writes.records)
            gone = [key for frame in frames for key in where(frame[["key"]], ~frame["in_source"])["key"]]
            found = await paced(len(rows), labels_of, self._context.formatter, bound.root, bound.label, rows)
            await self._journal.labelled(found, gone)

    async def _set_aside(self, changes: Changeset, holds: Mapping[str, Problem]) -> None:
        """Take records that are held, declined or rejected."""
        if len(changes):
            self.counts.update(changes.counts())
            self._note_sync_state(changes.records.with_columns(in_sync=False))
            if changes.records["action"][0] == "rejected":
                problems = await paced(len(changes), self.problems.rejected, changes)
            else:
                problems = [holds[key] for key in changes.records["key"].to_list()]
            await self._journal.record([Entry(each.key, each.kind, each.fields, each.reason) for each in problems])

    async def _written(self, written: Written) -> None:
        root = self._context.bound.root
        for changes in written.changes[:1]:
            await paced(len(changes), self.problems.written, changes)
            self.probes += receipts.probes(changes)[: receipts.MOST_PROBES - len(self.probes)]
            self._created |= changes.created
            records = changes.records
            records = where(records, records["in_source"]) if root.removes and not root.mark else records
            # A record that was marked as gone is compared again, since the mark may have taken it out of the scope.
            self._note_sync_state(extended(records, in_sync=records["in_sync"] & records["in_source"]))
        for changes in written.changes:
            await self._add_to_history(changes)
        for changes in filter(len, written.set_aside):
            if changes.records["action"][0] == "rejected" and len(self._refused) < _MOST_REASONS_KEPT:
                self._refused.update(zip(signatures(changes), changes.records["reason"]))
            await self._set_aside(changes, written.holds)
        for changes in written.in_use:
            self.problems.in_use(changes)
            self._leave(changes, "in use")
        self._journal.progress("writing", sum(self.counts[action] for action in WRITES), None)

    def _leave(self, changes: Changeset, note: str) -> None:
        self.counts[note] += len(changes)
        self._note_sync_state(changes.records.with_columns(in_sync=False))

    async def _add_to_history(self, changes: Changeset) -> None:
        """Count some writes or notices, keep their baselines for the commit, and have the journal store them."""
        if len(changes.baselines):
            self.baselines.append(await paced(len(changes.baselines), baselines.encode, changes.baselines))
        if not len(changes):
            return
        self.counts.update(changes.counts())
        if self._is_large_load and "inserted" in changes.records["action"]:
            noted = changes.only(changes.unmatched["record"])
            changes = replace(noted, records=noted.records.with_columns(action=pl.lit(None, pl.String)), rows=[])
        if len(changes):
            self.has_stored = True
            await self._journal.store(self.commit_id, await self._with_memory(changes))

    async def _with_memory(self, changes: Changeset) -> Changeset:
        return await paced(len(changes.baselines), with_memory, changes, self._context.connector.baselines)

    async def finish(self) -> None:
        if self._is_large_load and self.counts["inserted"]:
            await self._add_to_history(loaded(self._context, self.counts["inserted"]))

    def _note_sync_state(self, records: pl.DataFrame) -> None:
        """Note for the differencer which of these records are in sync, and which are pending."""
        if self._candidates.hashed and len(records):
            bound = self._context.bound
            hashes = [fingerprint(side, level.number) for side in ("source", "target") for level in bound.watched]
            self._in_sync.append(where(records[["source_key", "target_key", *hashes]], records["in_sync"]))
            keys = ["source_key", "scanned", "listable", "in_target", *bound.given_names, *bound.key_names]
            self._pending.append(where(records[[*keys, "target_key", *hashes]], ~records["in_sync"]))

    def result(
        self, first: Sequence[str] = (), notes: Sequence[str] = (), orphans: Sequence[pl.DataFrame] = ()
    ) -> Result:
        tally = self.counts
        missing = 0 if self._context.bound.root.mapping.partial else tally["gone"]
        counts = Counts(
            tally["inserted"], tally["updated"], tally["removed"], missing, tally["rejected"], tally["held"]
        )
        messages = list(first)
        messages += [text.format(plural(tally[note], "record")) + "." for note, text in _NOTED.items() if tally[note]]
        if created := sorted(Counter(table for table, _ in self._created).items()):
            rows = ", ".join(f"{plural(count, 'row')} of {table}" for table, count in created)
            messages.append(f"Lookups created {rows}.")
        outcome = Outcome(counts, self._candidates.full, tally["queried"], tally["compared"], [*messages, *notes])
        return Result(outcome, [*self._in_sync, *orphans], self._missing, self._pending, self._refused)
