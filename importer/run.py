"""One run, stage by stage. Data goes one way, and this is the only place where the target commits.

    detect → read → convert → align → diff → protect → Changeset → guard → write → store → commit → confirm

Detecting is the caller's part: it names the candidates, and may learn from the result which to name next time.
"""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import aclosing, suppress
from dataclasses import dataclass

from importer import receipts
from importer.candidates import EVERY_RECORD, Candidates, Result
from importer.compare.changes import Comparison
from importer.compare.guard import Guard
from importer.concurrency import ahead, paced, to_the_end, together
from importer.context import SyncContext
from importer.errors import DatabaseError, ImporterError, UnavailableError
from importer.journal import Journal
from importer.memory import Commit
from importer.read.baselines import Baselines
from importer.read.sides import Sides
from importer.report import WRITES
from importer.spool import Spool
from importer.tally import Tally
from importer.write import batches, load

_SECONDS_TO_ASK = 5


@dataclass(frozen=True)
class Compared:
    """What a run would do. Nothing has been written or reported yet."""

    candidates: Candidates
    sides: Sides
    baselines: Baselines
    parts: Spool[Comparison]
    guard: Guard


async def compare(
    context: SyncContext, candidates: Candidates, journal: Journal, approved: Mapping[str, str] | None = None
) -> Compared:
    """Read and convert both sides, compare them part by part, and have the guard weigh the changes."""
    journal.begin()
    journal.progress("reading", 0, None)
    sides = Sides(context.source, context.target, context.scope, candidates)
    _, baselines = await together(
        sides.read(context.snapshot), context.connector.baselines(wanted=not candidates.is_empty)
    )

    bound, done = context.bound, 0
    guard = Guard(bound, context.scope, context.formatter, context.holds, approved or {}, full=candidates.full)
    parts: Spool[Comparison] = Spool(shared=[context.formatter, *bound.levels])
    for part in sides.parts():
        journal.progress("comparing", done, sides.size)
        comparison = await paced(part.rows, context.comparer(baselines).compare, part)
        guard.count(comparison)
        parts.add(comparison, comparison.rows)
        done += len(part.source[0])
    guard.count_absent(sides.gone)
    await guard.weigh(context.target)
    return Compared(candidates, sides, baselines, parts, guard)


async def apply(context: SyncContext, compared: Compared, journal: Journal, *, dry_run: bool = False) -> Result:
    """Write all that the guard does not hold, store what was written, and commit. A dry run only reports."""
    candidates, guard = compared.candidates, compared.guard
    as_one = (
        compared.sides.target_was_empty and compared.sides.size >= load.LARGE and not (dry_run or journal.wants_loaded)
    )
    tally = Tally(context, candidates, journal, as_one=as_one)
    for comparison in compared.parts:
        await tally.compared(comparison)
        await tally.set_aside(guard.hold(comparison.writes))

    def allowed() -> Iterator[batches.Batch]:
        return (batches.Batch(guard.without_held(each.writes), each.source) for each in compared.parts)

    if dry_run:
        for changes, _ in allowed():
            await tally.store(changes)
    else:
        # Each batch is stored while the target writes the next.
        async with aclosing(ahead(batches.write(context, compared.baselines, candidates, allowed()))) as results:
            async for written in results:
                await tally.written(written)
        await tally.finish()
        await context.connector.memory.update_holds(context.connector.table, guard.new_holds(), ())
        await _commit(context, tally, journal, compared.baselines)
        await context.connector.memory.update_holds(context.connector.table, (), guard.ended_holds(tally.in_use))
    result = tally.result(guard.reasons(), compared.sides.orphans())
    result.outcome.messages += compared.sides.messages
    return result


async def first_load(context: SyncContext, journal: Journal) -> Result | None:
    """Fill an empty scope straight from the source, if the import is plain enough for that."""
    count = None if journal.wants_loaded else await load.pipe(context)
    if count is None:
        return None
    await context.snapshot.aclose()
    tally = Tally(context, EVERY_RECORD, journal, as_one=True)
    tally.counts.update(inserted=count, queried=count)
    await tally.finish()
    await _commit(context, tally, journal, Baselines())
    return tally.result()


async def _commit(context: SyncContext, tally: Tally, journal: Journal, baselines: Baselines) -> None:
    """Store the commit, make it, and confirm it. Whoever finds it stored and not confirmed asks the target."""
    transaction, memory, table = context.target.transaction, context.connector.memory, context.connector.table
    if not (tally.has_stored or tally.baselines):
        await transaction.commit()
        await journal.committed()
        return
    receipt = receipts.receipt(transaction_id := await transaction.transaction_id(), tally.signs)
    files, is_whole = await paced(len(tally.baselines) and 10_000, baselines.to_store, tally.baselines)
    await memory.store(
        table, commit := Commit(tally.commit_id, receipt, {a: tally.counts[a] for a in WRITES}, files, is_whole)
    )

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

    journal.committing(commit.counts)
    await to_the_end(commit_and_confirm())


async def _ask(context: SyncContext, receipt: str, error: DatabaseError) -> bool:
    """Whether a commit whose answer never came was made."""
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
