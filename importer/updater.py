"""The importer's entry point: keeps a target table in line with a source query."""

import asyncio
import time
from collections.abc import AsyncIterable, Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import aclosing
from dataclasses import replace
from functools import partial
from typing import TypeVar

from importer import explain, run, standbys
from importer.candidates import EVERY_RECORD, Candidates
from importer.check.expected_rows import ExpectedRows
from importer.check.findings import check, codes
from importer.check.volatile_columns import Rereading
from importer.context import Connector, SyncContext
from importer.databases.contract import Database
from importer.definition import Import, Scope
from importer.entries import Plain
from importer.errors import BusyError, DatabaseError, ImporterError, MustJoinError, ReadAgainError
from importer.journal import Journal
from importer.memory import Memory
from importer.problems import Neighbours, Problem
from importer.referenced_records import with_needed
from importer.report import Explanation, Finding, Outcome, absent_keys
from importer.results import review_queries
from importer.schema.bound import new
from importer.schema.queries import Query
from importer.schema.scope import EVERYTHING
from importer.tries import EarlierTries
from importer.undo.run import Undo
from importer.write.other_imports import OtherImports, Sharing, no_other_imports

T = TypeVar("T")

PATIENCE = 60
"""The seconds for which a run keeps trying while another program holds a lock that it needs."""
_MOST_READINGS = 5


class Updater:
    """One import between two databases, for one scope. Making it opens nothing."""

    def __init__(
        self,
        definition: Import,
        source: Database,
        target: Database,
        *,
        scope: Scope = EVERYTHING,
        memory: Memory | None = None,
        positions: standbys.Positions | None = None,
        compare: Sequence[str] = (),
        query: str | None = None,
    ) -> None:
        """With `compare`, only a difference in those fields causes a write.

        `query` is the differencer's own, cheaper query, which scans use in place of the import's.
        """
        self._connector = Connector(definition, source, target, scope, memory or Memory(), compare, query)
        self._positions = positions or standbys.Positions()
        self.other_imports: OtherImports = no_other_imports
        """The other imports into the same table, whose records this one must not remove."""
        self.sharing = Sharing()

    @property
    def neighbours(self) -> Neighbours:
        """What other imports write to the same target."""
        return self._connector.neighbours

    @neighbours.setter
    def neighbours(self, neighbours: Neighbours) -> None:
        self._connector.neighbours = neighbours

    async def with_databases(
        self, work: Callable[[SyncContext], Awaitable[T]], *, write: bool = True, patience: float = PATIENCE
    ) -> T:
        """Open both databases and call `work`, for a caller that finds its own candidates.

        A run that meets a lock, or finds that it has to read again, lets go of everything and begins anew.
        """
        deadline, readings, pause = time.monotonic() + patience, 0, 0.05
        has_failed_alone, self._connector.tries = False, EarlierTries()
        while True:
            try:
                async with self._connector.open(write=write) as context:
                    context.source.leave_to_others = partial(self.sharing.sift, context, self.other_imports)
                    try:
                        await standbys.watch(context, self._positions, write=write)
                        return await work(context)
                    finally:
                        # This cycle would keep the run's lookups and scans in memory until the next collection.
                        context.source.leave_to_others = None
            except MustJoinError as error:
                has_failed_alone = isinstance(error.__cause__, DatabaseError)
                self._connector.join_in_the_source(True)
                continue
            except BusyError as error:
                if isinstance(error, ReadAgainError) and (readings := readings + 1) < _MOST_READINGS:
                    continue
                if time.monotonic() >= deadline:
                    raise
            except DatabaseError:
                if has_failed_alone:  # The join has made no difference.
                    self._connector.join_in_the_source(False)
                raise
            await asyncio.sleep(pause := min(pause * 2, 2))

    async def run(
        self,
        *,
        journal: Journal | None = None,
        keys: Collection[str] | None = None,
        dry_run: bool = False,
        tell_absent: bool = True,
    ) -> Outcome:
        """Update every record in scope, or those with the given keys. A dry run reports the same and writes nothing."""
        listener = journal or Journal()

        async def everything(context: SyncContext) -> Outcome:
            await tell_queried(context, listener)
            loaded = None if dry_run else await run.first_load(context, listener)
            return (loaded or await run.sync(context, EVERY_RECORD, listener, dry_run=dry_run)).outcome

        if keys is None:
            return await self.with_databases(everything, write=not dry_run)
        outcome = await self._run_keys(keys, listener, dry_run=dry_run, insists=True)
        outcome.messages += absent_keys(dict.fromkeys(keys), outcome.compared) if tell_absent else []
        return outcome

    async def approve(self, held: Mapping[str, str], *, journal: Journal | None = None) -> Outcome:
        """Apply held or declined changes, given as digests by key, where the source still calls for just those."""
        return await self._run_keys(held, journal or Journal(), approved=held)

    async def decline(self, held: Mapping[str, str], *, journal: Journal | None = None) -> Outcome:
        """Refuse held changes, given as digests by key, for as long as the source calls for just those."""
        return await self._run_keys(held, journal or Journal(), declining=held)

    async def undo(
        self,
        newest_first: Callable[[], AsyncIterable[Plain]],
        reason: str,
        *,
        keys: Collection[str] | None = None,
        journal: Journal | None = None,
        dry_run: bool = False,
    ) -> Outcome:
        """Put back what the stored changesets of a run changed, or did to some records, and decline those changes."""

        async def work(context: SyncContext) -> Outcome:
            typed = await context.keys(keys or ())
            await context.snapshot.aclose()
            undo = Undo(context, journal or Journal(), reason, dry_run=dry_run)
            return await undo.run(
                newest_first(),
                None if keys is None else set(context.formatter.keys(context.bound.root, typed.get_columns())),
            )

        return await self.with_databases(work, write=not dry_run)

    async def reviews(self) -> list[Problem]:
        """What the import's review queries find in the target."""
        queries = self._connector.definition.review

        async def work(context: SyncContext) -> list[Problem]:
            await context.snapshot.aclose()
            return await review_queries.find(context, queries)

        return await self.with_databases(work, write=False, patience=0) if queries else []

    async def _run_keys(
        self, keys: Collection[str], journal: Journal, *, dry_run: bool = False, **decided: Mapping[str, str] | bool
    ) -> Outcome:
        async def work(context: SyncContext) -> Outcome:
            context = replace(context, decisions=replace(context.decisions, **decided))  # type: ignore[arg-type]
            wanted = await with_needed(context, await context.keys(keys))
            return (await run.sync(context, Candidates(keys=wanted), journal, dry_run=dry_run)).outcome

        return await self.with_databases(work, write=not dry_run)

    async def explain(self, key: str) -> Explanation:
        """One record on both sides, and what a run would do about it."""
        return await self.with_databases(lambda context: explain.explain(context, key), write=False)

    def expect(self, expected: ExpectedRows) -> None:
        """Have the first check or dry run assume that the rows which earlier imports would write are in the target."""
        self._connector.expected = lambda codes: expected.for_lookup(codes, self._connector.target.dialect)

    async def check(self) -> list[Finding]:
        """Look for what would make a run fail or reject records. Writes nothing."""
        findings: list[Finding] = []
        rereading = Rereading()

        async def look(context: SyncContext) -> None:
            findings.clear()
            async for finding in check(context, rereading):
                findings.append(finding)

        try:
            await self.with_databases(look, write=False)
            while await rereading.is_due():
                await self.with_databases(rereading.read, write=False)
            findings += rereading.findings()
        except ImporterError as error:
            findings.append(Finding("error", "import", str(error)))
        return findings

    async def codes(self) -> tuple[list[str], list[str]]:
        """The terms and the campuses that the source or the target has."""

        async def read(context: SyncContext) -> tuple[list[str], list[str]]:
            terms, campuses = [await codes(context, p) for p in (context.bound.term, context.bound.campus)]
            return sorted(terms), sorted(campuses)

        return await self.with_databases(read, write=False)

    async def confirm_earlier(self) -> None:
        """Find out what became of commits that no run confirmed. Every run that writes does so first."""
        await self._connector.confirm_earlier()

    async def table_id(self) -> str:
        """What the memory calls the target table."""
        return self._connector.table


async def tell_queried(context: SyncContext, journal: Journal, query: Query | None = None) -> None:
    """If the journal wants them, tell it the keys that a query gives. By default that is the whole scope's."""
    if not journal.wants_queried:
        return
    root, query = context.bound.root, query or context.source.detection_queries().build()[0]
    async with aclosing(context.source.keys(query)) as frames:
        async for frame in frames:
            journal.queried(context.formatter.keys(root, [frame[new(position)] for position in root.key]).to_list())
