"""The one place where the target commits: after the run is stored, and before it is confirmed."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from importer import receipts
from importer.compare.protect import layouts
from importer.concurrency import uninterrupted
from importer.context import SyncContext
from importer.errors import DatabaseError, ImporterError, UnavailableError
from importer.journal import Journal
from importer.memory import Commit
from importer.problems import NO_UPDATE, Group, Update
from importer.read import baselines
from importer.report import WRITES
from importer.restores.storage import find_restores
from importer.results.tally import Tally

_SECONDS_TO_ASK = 5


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
    if not (tally.has_stored or tally.baselines or context.connector.correction):
        await memory.update_problems(table, problems)
        await transaction.commit()
        await journal.committed()
        return
    receipt = receipts.receipt(transaction_id := await transaction.transaction_id(), tally.probes)
    files, is_whole = await _baselines_to_store(context, tally.baselines)
    counts: dict[str, int] = {action: tally.counts[action] for action in WRITES}
    await memory.store(table, Commit(tally.commit_id, receipt, counts, files, is_whole, problems, counted))

    async def commit_and_confirm() -> None:
        try:
            await transaction.commit()
        except DatabaseError as error:
            can_ask = isinstance(error, UnavailableError) and transaction_id is not None
            if not (can_ask and await _ask_if_committed(context, receipt, error)):
                await memory.confirm(table, tally.commit_id, committed=False)
                raise
        try:
            await memory.confirm(table, tally.commit_id, committed=True)
        finally:
            await journal.committed()

    journal.committing(counts)
    await uninterrupted(commit_and_confirm())


async def _baselines_to_store(context: SyncContext, of_records: Sequence[bytes]) -> tuple[Sequence[bytes], bool]:
    """The commit's files of baselines, and whether they replace those of all earlier commits."""
    correction = context.connector.correction
    files = [*([baselines.encode(correction.updates)] if correction else ()), *of_records]
    files += map(baselines.encode, layouts.unstored(context.bound, context.connector.baselines) if files else ())
    if (restores := await find_restores(context)).storage and (files or restores.is_news):
        files.insert(0, restores.to_store())
    # In a thread, since the files may have to be compacted.
    return await asyncio.to_thread(context.connector.baselines.to_store, files) if files else ([], False)


async def _ask_if_committed(context: SyncContext, receipt: str, error: DatabaseError) -> bool:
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
