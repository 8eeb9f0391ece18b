"""Takes a run's changes through the writer, and gives back what became of them."""

from collections.abc import AsyncGenerator, Mapping
from types import MappingProxyType
from typing import NamedTuple

import polars as pl

from importer.candidates import Candidates
from importer.changeset import Changeset
from importer.context import SyncContext
from importer.problems import Problem
from importer.read.records import Records
from importer.write import watch
from importer.write.rejects import Attempted, Writer, afresh, as_rejected
from importer.write.side_effects import with_lost_values
from importer.write.verify import verify, with_second_writes
from importer.write.watch import Watch

_MOST_TRIED_TWICE = 200


class Batch(NamedTuple):
    changes: Changeset
    source: Records | None
    """The source's rows, for comparing the records again once they are written."""

    @property
    def rows(self) -> int:
        return sum(map(len, [self.changes.records, *(each.frame for each in self.changes.rows), *(self.source or ())]))


class Written(NamedTuple):
    """What became of one batch."""

    changes: list[Changeset]
    """What was written, and notes on what the target altered."""
    set_aside: list[Changeset]
    """What is rejected or held."""
    in_use: list[Changeset]
    holds: Mapping[str, Problem] = MappingProxyType({})
    """By key, the problems of the records that are held or declined."""


class BatchWriter:
    def __init__(self, context: SyncContext, candidates: Candidates, *, dry_run: bool) -> None:
        self._dry_run = dry_run
        self._writer = Writer(context, candidates.refused, hashed=candidates.hashed)
        self._hashed = candidates.hashed
        self._refused: list[Batch] = []
        self._has_progressed = False

    async def write(self, batch: Batch) -> Written:
        if self._dry_run:
            return Written([batch.changes], [], [])
        before = await self._watch(batch.changes)
        done = await self._writer.write(batch.changes)
        if len(self._refused) + sum(map(len, done.refused)) <= _MOST_TRIED_TWICE:
            singles = (each.only(one["record"]) for each in done.refused for one in each.records.iter_slices(1))
            self._refused += [Batch(changes, batch.source) for changes in singles]
        else:
            done.rejected += map(as_rejected, done.refused)
        return await self._verified(done, batch.source, before)

    async def try_again(self) -> AsyncGenerator[Written, None]:
        """Try the refused records again for as long as any goes through, and then reject the rest.

        A record may have been refused only because it came before another, such as the one that frees its room.
        """
        while self._refused and self._has_progressed:
            batches, self._refused, self._has_progressed = self._refused[::-1], [], False
            for changes, source in batches:
                before = await self._watch(changes)
                done = await self._writer.isolate(afresh(changes), Attempted())
                self._refused += [Batch(each, source) for each in done.refused]
                yield await self._verified(done, source, before)
        chosen = self._writer.may_go_together([changes for changes, _ in self._refused])
        watches = {n: await self._watch(changes) for n, changes in chosen.items()}
        written = await self._writer.together(chosen)
        for n, changes in written.items():
            yield await self._verified(Attempted([changes]), self._refused[n].source, watches[n])
        if rest := [changes for n, (changes, _) in enumerate(self._refused) if n not in written]:
            yield Written([], list(map(as_rejected, rest)), [])

    async def _watch(self, changes: Changeset) -> Watch | None:
        context = self._writer.context
        if not watch.is_needed(context.bound):
            return None
        keys = changes.records.filter(pl.col("action") != "inserted").select("record", *context.bound.key_names)
        return await Watch.begin(context, keys, whole=context.connector.tries.reads_whole_rows) if len(keys) else None

    async def _verified(self, done: Attempted, source: Records | None, before: Watch | None) -> Written:
        if not done.written:
            return Written([], done.rejected, done.in_use)
        self._has_progressed = True
        written = done.written[0].joined(done.written[1:])
        if not (source and written.records["to_verify"].any()):
            return Written([written], done.rejected, done.in_use)
        context = self._writer.context
        written, altered, unfinished = await verify(context, written, source, hashed=self._hashed)
        if before:
            taken = await before.taken(context, written)
            if any(len(each.deleted) for each in taken):
                context.connector.tries.require_whole_rows()
            written = with_lost_values(written, taken)
        finished = (await self._writer.isolate(unfinished, Attempted())).written
        return Written([with_second_writes(written, finished), altered], done.rejected, done.in_use)
