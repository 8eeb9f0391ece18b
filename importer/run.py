"""One run, stage by stage. Data goes one way, and this is the only place where the target commits.

    detect → read → convert → align → diff → protect → Changeset → guard → write → store → commit → confirm

Detecting is the caller's part: it names the candidates, and may learn from the result which to name next time.
"""

import asyncio
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing, suppress
from dataclasses import replace
from typing import NamedTuple

from importer import corrections, open_reviews, receipts, restores
from importer.candidates import EVERY_RECORD, Candidates, Result
from importer.compare import refills
from importer.compare.changes import Comparison
from importer.compare.guard import Guard
from importer.concurrency import ahead, paced, to_the_end, together
from importer.context import SyncContext
from importer.errors import DatabaseError, ImporterError, ReadAgainError, UnavailableError
from importer.journal import Journal
from importer.memory import Commit
from importer.problem_list import ProblemList
from importer.problems import NO_UPDATE, Group, Update
from importer.read import baselines
from importer.read.regrouping import regrouped
from importer.read.sides import Sides
from importer.report import WRITES
from importer.spool import Spool
from importer.tally import Tally
from importer.write import load
from importer.write.batches import Batch, BatchWriter, Written

_SECONDS_TO_ASK = 5


async def read(context: SyncContext, candidates: Candidates, journal: Journal) -> Sides:
    """Read and convert the candidates, and let go of the source."""
    journal.begin()
    journal.progress("reading", 0, None)
    sides = Sides(context.source, context.target, context.scope, candidates)
    emptied = candidates.targets is None and await context.target.has_no_rows()
    if (candidates.is_empty and not candidates.target_was_scanned) or emptied:
        context.connector.skip_baselines(afresh=emptied)
        await sides.read(context.snapshot)
    else:
        await together(sides.read(context.snapshot), corrections.load_baselines(context))
    return sides


class Uncommitted(NamedTuple):
    """A run that has written all that it is going to."""

    sides: Sides
    guard: Guard
    tally: Tally
    dry_run: bool


async def apply(context: SyncContext, sides: Sides, journal: Journal, *, dry_run: bool = False) -> Result:
    """Compare what was read, write all that the guard does not hold, store it and commit. A dry run only reports."""
    return await finish(context, await write(context, sides, journal, dry_run=dry_run), journal)


async def write(context: SyncContext, sides: Sides, journal: Journal, *, dry_run: bool = False) -> Uncommitted:
    """The first half of `apply`."""
    connector, full = context.connector, sides.candidates.full
    guard = Guard(
        context.bound,
        context.formatter,
        context.decisions,
        connector.neighbours.shared,
        full=full,
        loading=sides.target_was_empty,
    )
    as_one = sides.target_was_empty and sides.size >= load.LARGE and not (dry_run or journal.wants_loaded)
    tally = Tally(context, sides.candidates, journal, sides.size, as_one=as_one)
    problems = tally.problems
    problems.absent(sides.gone)
    async with aclosing(ahead(_outcomes(context, sides, guard, problems, dry_run))) as outcomes:
        async for outcome in outcomes:
            await tally.take(outcome)
    if problems.unrestorable:
        connector.unrestorable |= problems.unrestorable
        raise ReadAgainError("the target refused local work that was put back")
    return Uncommitted(sides, guard, tally, dry_run)


async def finish(context: SyncContext, written: Uncommitted, journal: Journal) -> Result:
    """The second half of `apply`."""
    (sides, guard, tally, dry_run), connector, problems = written, context.connector, written.tally.problems
    connector.unrestorable, connector.refilling = frozenset(), frozenset()
    if not dry_run:
        await tally.finish()
        await connector.memory.update_problems(connector.table, Update(problems.begun(guard.set_aside)))
        update = await open_reviews.with_earlier(context, problems.update(guard.set_aside))
        await commit(context, tally, journal, update, guard.counted())
    notes = [*(message for each in connector.corrections for message in each.messages), *sides.messages]
    result = tally.result(problems.messages(guard.set_aside), notes, sides.orphans())
    return replace(result, held={key for key, each in guard.set_aside.items() if each.kind == "held"})


async def _outcomes(
    context: SyncContext, sides: Sides, guard: Guard, problems: ProblemList, dry_run: bool
) -> AsyncGenerator[Comparison | Written, None]:
    """Compare, guard and write, part by part.

    While one part is written, the next is compared and the one before is stored.
    """
    connector = context.connector
    comparer, writer = context.comparer(connector.baselines), BatchWriter(context, sides.candidates)

    async def written(batch: Batch) -> Written:
        return Written([batch.changes], [], []) if dry_run else await writer.write(batch)

    waiting: Spool[Batch] = Spool(shared=[context.formatter, *context.bound.levels])
    emptied: list[refills.Emptied] = []
    parts = regrouped(context.bound, context.formatter, sides)
    comparisons = (await paced(part.rows, comparer.compare, part) async for part in parts)
    async with aclosing(parts), aclosing(ahead(comparisons, 1)) as compared:
        async for comparison in compared:
            problems.compared(comparison)
            emptied += comparison.emptied
            yield comparison
            batch = Batch(await context.cascades.of(comparison.writes), comparison.source)
            # Losses wait for the guard's verdict. So do inserts, since it weighs losses against the rows from before
            # this run.
            if guard.count(comparison, batch.changes) or (batch.changes.has_inserts and not sides.target_was_empty):
                waiting.add(batch, batch.rows)
            elif len(batch.changes):
                yield await written(batch)
    if emptied and (found := await refills.in_bulk(context.target, connector.baselines, emptied)):
        connector.refilling |= found
        raise ReadAgainError("a protected child's table has been emptied in the target")
    if (within := guard.window) is not None:
        applied = await connector.memory.counted(connector.table, connector.memory.now() - within)
        await guard.weigh(context.target, connector.baselines, applied, problems.unseen_holds())
    for batch in waiting:
        set_aside, holds, rest = await paced(len(batch.changes), guard.hold, batch.changes)
        yield Written([], set_aside, [], holds)
        yield (done := await written(batch._replace(changes=rest)))
        guard.note_written(done.changes)
    async for done in writer.try_again():
        yield done
        guard.note_written(done.changes)


async def first_load(context: SyncContext, journal: Journal) -> Result | None:
    """Fill an empty scope straight from the source, if the import is plain enough for that."""
    count = None if journal.wants_loaded else await load.pipe(context)
    if count is None:
        return None
    await context.snapshot.aclose()
    tally = Tally(context, EVERY_RECORD, journal, count, as_one=True)
    tally.counts.update(inserted=count, queried=count)
    await tally.finish()
    await commit(context, tally, journal)
    return tally.result()


async def commit(
    context: SyncContext,
    tally: Tally,
    journal: Journal,
    problems: Update = NO_UPDATE,
    counted: Sequence[tuple[Group, int]] = (),
) -> None:
    """Store the commit as unconfirmed, commit in the target, and mark it as confirmed.

    If this run dies in between, the next one finds the unconfirmed commit and asks the target what became of it.
    """
    transaction, memory, table = context.target.transaction, context.connector.memory, context.connector.table
    if not (tally.has_stored or tally.baselines or context.connector.corrections):
        await memory.update_problems(table, problems)
        await transaction.commit()
        await journal.committed()
        return
    receipt = receipts.receipt(transaction_id := await transaction.transaction_id(), tally.probes)
    tally.baselines[:0] = [baselines.encode(each.updates) for each in context.connector.corrections]
    if (found := await restores.read(context)).storage and (tally.baselines or found.is_news):
        tally.baselines.insert(0, found.to_store())
    # The files may have to be compacted, so the count of rows is one that is large enough to get a thread.
    files, is_whole = await paced(
        len(tally.baselines) and 10_000, context.connector.baselines.to_store, tally.baselines
    )
    counts: dict[str, int] = {action: tally.counts[action] for action in WRITES}
    await memory.store(table, Commit(tally.commit_id, receipt, counts, files, is_whole, problems, counted))

    async def commit_and_confirm() -> None:
        try:
            await transaction.commit()
        except DatabaseError as error:
            unheard = isinstance(error, UnavailableError) and transaction_id is not None
            if not (unheard and await _ask(context, receipt, error)):
                await memory.confirm(table, tally.commit_id, committed=False)
                raise
        try:
            await memory.confirm(table, tally.commit_id, committed=True)
        finally:
            await journal.committed()

    journal.committing(counts)
    await to_the_end(commit_and_confirm())


async def _ask(context: SyncContext, receipt: str, error: DatabaseError) -> bool:
    """Ask the target, on another connection, whether a commit was made although its answer never came."""
    target = context.connector.target
    with suppress(TimeoutError):
        async with asyncio.timeout(_SECONDS_TO_ASK):
            while True:
                with suppress(ImporterError):
                    async with target.transaction([]) as transaction:
                        return await receipts.was_committed(transaction, target.dialect, receipt)
                await asyncio.sleep(0.1)
    raise UnavailableError(
        f"{error}. It was committing, so the changes may have been made; the next run finds out and records them"
    )
