"""The importer's front: keeps a target table in line with a source query."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, aclosing

from importer import check as checking
from importer import explain as explaining
from importer import narrowing
from importer.concurrency import together
from importer.context import SyncContext, Visitor
from importer.databases.contract import Database
from importer.definition import Import, Scope
from importer.ledger import Ledger
from importer.memory import Memory
from importer.narrowing import Candidates
from importer.report import Counts, Explanation, Finding, Journal, Outcome
from importer.run import Update, loaded
from importer.schema.queries import Query
from importer.schema.scope import EVERYTHING
from importer.write import load as loading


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
        compare: Sequence[str] = (),
        query: str | None = None,
    ) -> None:
        """With `compare`, only a difference in those fields causes a write. `query` is a lighter one to survey."""
        self._visitor = Visitor(definition, source, target, scope, memory or Memory(), compare, query)

    def visit(self, *, write: bool = True) -> AbstractAsyncContextManager[SyncContext]:
        """Both databases, for a caller that finds its own candidates."""
        return self._visitor.visit(write=write)

    async def run(
        self, *, journal: Journal | None = None, keys: Collection[str] | None = None, dry_run: bool = False
    ) -> Outcome:
        """Update every record in scope, or those with the given keys. A dry run reports the same and writes nothing."""
        journal = journal or Journal()
        async with self.visit(write=not dry_run) as visit:
            if keys is None:
                return await compare_all(visit, Ledger(), journal, watching=False, dry_run=dry_run)
            wanted = Candidates(keys=set(await visit.keys(keys)))
            outcome = await Update(visit, Ledger(), journal, watching=False, dry_run=dry_run).run(wanted)
            if absent := len(wanted.keys) - outcome.compared:
                which = f"{next(iter(keys))} is" if len(keys) == 1 else f"{absent} of the {len(keys)} keys are"
                outcome.messages.append(f"{which} in neither the source nor the target, within this scope.")
            return outcome

    async def approve(self, held: Mapping[str, str], *, journal: Journal | None = None) -> Outcome:
        """Apply held changes, given as each hold's digest by its key, where the source still calls for just those."""
        async with self.visit() as visit:
            wanted = Candidates(keys=set(await visit.keys(held)))
            return await Update(visit, Ledger(), journal or Journal(), watching=False).run(wanted, held)

    async def explain(self, key: str) -> Explanation:
        """One record on both sides, and what a run would do about it."""
        async with self.visit(write=False) as visit:
            return await explaining.explain(visit, key)

    async def check(self) -> list[Finding]:
        """Look for what would make a run fail or reject records. Writes nothing."""
        return await checking.check(self.visit(write=False))

    async def codes(self) -> tuple[list[str], list[str]]:
        """The terms and the campuses that the source has."""
        async with self.visit(write=False) as visit:
            terms, campuses = [await checking.codes(visit, p) for p in (visit.layout.term, visit.layout.campus)]
            return sorted(terms), sorted(campuses)

    async def table_id(self) -> str:
        """What the memory calls the target table."""
        return self._visitor.table


async def compare_all(
    visit: SyncContext, ledger: Ledger, journal: Journal, *, watching: bool, dry_run: bool = False
) -> Outcome:
    """A full comparison, and its update."""
    journal.progress("reading", 0, None)
    if journal.wants_queried:
        await tell_queried(visit, visit.source.light().build()[0], journal)
    direct = not (ledger.entries or dry_run or journal.wants_loaded) and await visit.stored.is_empty()
    if direct and (count := await loading.load(visit, journal)) is not None:
        await visit.snapshot.aclose()
        await journal.record([loaded(count)])
        await visit.stored.workspace.commit()
        await journal.committed()
        ledger.clear()
        return Outcome(Counts(inserted=count), queried=count)
    surveying = narrowing.everything(visit.source, visit.stored, ledger, watching=watching)
    candidates, _ = await together(surveying, visit.holds())
    return await Update(visit, ledger, journal, watching=watching, dry_run=dry_run).run(candidates)


async def tell_queried(visit: SyncContext, query: Query, journal: Journal) -> None:
    """Tell the journal the key of each record that a query gives."""
    async with aclosing(visit.source.keys(query)) as stream:
        async for _, keys in stream:
            journal.queried([visit.words.key(key) for key in keys])
