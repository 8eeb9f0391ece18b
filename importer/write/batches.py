"""Takes a run's changes through the writer, and gives back what became of them."""

from collections.abc import AsyncGenerator, Iterable
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from importer.candidates import Candidates
from importer.changeset import Changeset
from importer.context import SyncContext
from importer.read.baselines import Baselines
from importer.read.records import Records
from importer.write.rejects import Attempted, Writer, as_rejected
from importer.write.verify import verify, with_second_writes

_MOST_TRIED_TWICE = 200


class Batch(NamedTuple):
    changes: Changeset
    source: Records | None
    """For comparing the records again once they are written."""


class Written(NamedTuple):
    """What became of one batch."""

    changes: list[Changeset]
    """What was written, and notes on what the target altered."""
    rejected: list[Changeset]
    in_use: list[Changeset]


async def write(
    context: SyncContext, baselines: Baselines, candidates: Candidates, batches: Iterable[Batch]
) -> AsyncGenerator[Written, None]:
    writer = Writer(context, candidates.refused, hashed=candidates.hashed)

    async def verified(done: Attempted, source: Records | None) -> Written:
        if not done.written:
            return Written([], done.rejected, done.in_use)
        written = done.written[0].joined(done.written[1:])
        if not (source and written.records["to_verify"].any()):
            return Written([written], done.rejected, done.in_use)
        written, altered, unfinished = await verify(
            writer.context, baselines, written, source, hashed=candidates.hashed
        )
        finished = (await writer.isolate(unfinished, Attempted())).written
        return Written([with_second_writes(written, finished), altered], done.rejected, done.in_use)

    waiting: list[Batch] = []
    progress = False
    for changes, source in batches:
        done = await writer.write(changes)
        progress |= bool(done.written)
        if len(waiting) + sum(map(len, done.refused)) <= _MOST_TRIED_TWICE:
            waiting += [
                Batch(each.only(one["record"]), source) for each in done.refused for one in each.records.iter_slices(1)
            ]
        else:
            done.rejected += map(as_rejected, done.refused)
        yield await verified(done, source)

    # A record may have been refused only because it came before another, such as the one that frees its room.
    while waiting and progress:
        batches, waiting, progress = waiting[::-1], [], False
        for changes, source in batches:
            fresh = replace(changes, records=changes.records.with_columns(reason=pl.lit(None, pl.String)))
            done = await writer.isolate(fresh, Attempted())
            progress |= bool(done.written)
            waiting += [Batch(each, source) for each in done.refused]
            yield await verified(done, source)
    yield Written([], [as_rejected(changes) for changes, _ in waiting], [])
