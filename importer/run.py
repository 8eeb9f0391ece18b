"""One run, stage by stage. The caller has opened both databases, and has detected the candidates."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from typing import NamedTuple

from importer.candidates import EVERY_RECORD, Candidates, Result
from importer.commit import commit
from importer.compare.comparer import Comparison
from importer.compare.guard.holds import Guard
from importer.concurrency import paced, prefetched, together
from importer.context import SyncContext
from importer.journal import Journal
from importer.parts import compared_parts
from importer.problems import Update
from importer.read.sides import Sides
from importer.restores.repair import load_baselines
from importer.results import open_reviews
from importer.results.problem_list import ProblemList
from importer.results.tally import Tally
from importer.spool import Spool
from importer.write import load
from importer.write.batches import Batch, BatchWriter, Written


class Uncommitted(NamedTuple):
    """A run that has written all that it is going to."""

    sides: Sides
    guard: Guard
    tally: Tally
    dry_run: bool


async def sync(context: SyncContext, candidates: Candidates, journal: Journal, *, dry_run: bool = False) -> Result:
    """The whole run. A tick takes the three steps itself, so that it can check its fingerprints before the commit."""
    sides = await read(context, candidates, journal)
    written = await compare_and_write(context, sides, journal, dry_run=dry_run)
    return await commit_and_report(context, written, journal)


async def read(context: SyncContext, candidates: Candidates, journal: Journal) -> Sides:
    """Read the source's rows and the baselines, and release the source. The target's rows may follow part by part."""
    journal.begin()
    journal.progress("reading", 0, None)
    sides = Sides(context.source, context.target, context.scope, candidates)
    target_is_empty = candidates.targets is None and await context.target.has_no_rows()
    if (candidates.is_empty and candidates.target_is_untouched) or target_is_empty:
        context.connector.skip_baselines(afresh=target_is_empty)
        await sides.read(context.snapshot)
    else:
        await together(sides.read(context.snapshot), load_baselines(context))
    return sides


async def compare_and_write(
    context: SyncContext, sides: Sides, journal: Journal, *, dry_run: bool = False
) -> Uncommitted:
    """Write all that the guard does not hold. The tally puts each part into the history, where it is unconfirmed."""
    guard = context.guard(full=sides.candidates.full, loading=sides.target_was_empty)
    is_large_load = sides.target_was_empty and sides.size >= load.LARGE and not (dry_run or journal.wants_loaded)
    tally = Tally(context, sides.candidates, journal, sides.size, is_large_load=is_large_load)
    writer = BatchWriter(context, sides.candidates, dry_run=dry_run)
    # While one part is written, the next is compared and the one before is stored.
    async with aclosing(prefetched(_compare_guard_write(context, sides, guard, writer, tally.problems))) as outcomes:
        async for outcome in outcomes:
            await tally.record(outcome)
    context.connector.tries.require_restorable(tally.problems.unrestorable)
    context.cascades.referrers.require_none_learnt()
    return Uncommitted(sides, guard, tally, dry_run)


async def _compare_guard_write(
    context: SyncContext, sides: Sides, guard: Guard, writer: BatchWriter, problems: ProblemList
) -> AsyncGenerator[Comparison | Written, None]:
    waiting: Spool[Batch] = Spool(shared=[context.formatter, *context.bound.levels])
    async with aclosing(compared_parts(context, sides, problems)) as comparisons:
        async for comparison in comparisons:
            yield comparison
            batch = Batch(await context.cascades.of(comparison.writes), comparison.source)
            has_losses = guard.count(comparison, batch.changes)
            # Inserts wait too, since the guard weighs losses against the rows from before this run.
            if has_losses or (batch.changes.has_inserts and not sides.target_was_empty):
                waiting.add(batch, batch.rows)
            elif len(batch.changes):
                yield await writer.write(batch)

    # All losses are counted now, so the guard can judge the parts that have waited.
    if (window := guard.window) is not None:
        applied = await context.connector.counted_within(window)
        await guard.weigh(context.target, context.connector.baselines, applied, problems.unseen_holds())
    for batch in waiting:
        set_aside, holds, rest = await paced(len(batch.changes), guard.hold, batch.changes)
        yield Written([], set_aside, [], holds)
        yield (done := await writer.write(batch._replace(changes=rest)))
        guard.note_written(done.changes)
    async for done in writer.try_again():
        yield done
        guard.note_written(done.changes)


async def commit_and_report(context: SyncContext, written: Uncommitted, journal: Journal) -> Result:
    """Commit the writes together with the baselines and the list of problems. A dry run only reports."""
    (sides, guard, tally, dry_run), connector, problems = written, context.connector, written.tally.problems
    if not dry_run:
        await tally.finish()
        await connector.memory.update_problems(connector.table, Update(problems.begun(guard.set_aside)))
        update = await open_reviews.with_earlier(context, problems.update(guard.set_aside))
        await commit(context, tally, journal, update, guard.counted())
    notes = [*(connector.correction.messages if connector.correction else ()), *sides.messages]
    result = tally.result(problems.messages(guard.set_aside), notes, sides.orphans())
    return replace(result, held={key for key, each in guard.set_aside.items() if each.kind == "held"})


async def first_load(context: SyncContext, journal: Journal) -> Result | None:
    """In place of the stages above, fill an empty scope straight from the source, if the import is plain enough."""
    count = None if journal.wants_loaded else await load.pipe(context)
    if count is None:
        return None
    await context.snapshot.aclose()
    tally = Tally(context, EVERY_RECORD, journal, count, is_large_load=True)
    tally.counts.update(inserted=count, queried=count)
    await tally.finish()
    await commit(context, tally, journal)
    return tally.result()
