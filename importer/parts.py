"""Compares the parts of a run one after another, a step ahead of the writer."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace

import polars as pl

from importer.compare.comparer import Comparison
from importer.compare.guard.losses import loss_hashes
from importer.compare.protect import refills
from importer.concurrency import paced, prefetched
from importer.context import SyncContext
from importer.read.regrouping import regrouped
from importer.read.sides import Sides
from importer.results.problem_list import ProblemList
from importer.tries import Doubts


async def compared_parts(context: SyncContext, sides: Sides, problems: ProblemList) -> AsyncGenerator[Comparison, None]:
    """`problems` hears of each part at once, since the guard asks it which holds this run has not met."""
    connector, emptied = context.connector, list[refills.Emptied]()
    if doubts := connector.tries.doubts if context.source.reader.may_miss_rows else None:
        doubts.begin_reading()
    comparer = context.comparer(connector.baselines)
    problems.absent(sides.gone)
    parts = regrouped(context.bound, context.formatter, sides)
    comparisons = (await paced(part.rows, comparer.compare, part) async for part in parts)
    async with aclosing(parts), aclosing(prefetched(comparisons, 1)) as compared:
        async for comparison in compared:
            comparison = _confirmed(context, comparison, doubts) if doubts else comparison
            problems.compared(comparison)
            emptied += comparison.emptied
            yield comparison
    if doubts:
        doubts.end_reading()
    if emptied:
        connector.tries.require_none_emptied(await refills.in_bulk(context.target, connector.baselines, emptied))


def _confirmed(context: SyncContext, comparison: Comparison, doubts: Doubts) -> Comparison:
    """A part whose records with a new loss are put off. Those that are held wait for a person as it is."""
    writes = comparison.writes
    lost = loss_hashes(writes).filter(~pl.col("key").is_in(list(context.decisions.problems.held)))
    new = lost["record"].filter(doubts.are_new(lost["hash"]))
    return replace(comparison, writes=writes.without(new), put_off=writes.only(new)) if len(new) else comparison
