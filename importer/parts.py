"""Compares the parts of a run one after another, a step ahead of the writer."""

from collections import Counter
from collections.abc import AsyncGenerator, Hashable
from contextlib import aclosing

from importer.compare.comparer import Comparison
from importer.compare.guard.losses import count_losses
from importer.compare.protect import refills
from importer.concurrency import paced, prefetched
from importer.context import SyncContext
from importer.read.regrouping import regrouped
from importer.read.sides import Sides
from importer.results.problem_list import ProblemList


async def compared_parts(context: SyncContext, sides: Sides, problems: ProblemList) -> AsyncGenerator[Comparison, None]:
    """`problems` hears of each part at once, since the guard asks it which holds this run has not met."""
    connector, emptied = context.connector, list[refills.Emptied]()
    is_in_doubt, lost = context.source.reader.may_miss_rows, Counter[Hashable]()
    comparer = context.comparer(connector.baselines)
    problems.absent(sides.gone)
    parts = regrouped(context.bound, context.formatter, sides)
    comparisons = (await paced(part.rows, comparer.compare, part) async for part in parts)
    async with aclosing(parts), aclosing(prefetched(comparisons, 1)) as compared:
        async for comparison in compared:
            problems.compared(comparison)
            emptied += comparison.emptied
            lost.update(count_losses(comparison.writes) if is_in_doubt else ())
            yield comparison
    connector.tries.require_seen_before(lost)
    if emptied:
        connector.tries.require_none_emptied(await refills.in_bulk(context.target, connector.baselines, emptied))
