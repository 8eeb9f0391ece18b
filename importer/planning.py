"""Compares the candidates field by field, a chunk at a time, into a plan."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Collection, Mapping
from contextlib import aclosing
from operator import itemgetter

import numpy as np

from importer.concurrency import paced
from importer.context import SyncContext
from importer.databases.contract import BATCH, Row
from importer.databases.fingerprints import NONE, Numbers, among
from importer.deciding import Decisions
from importer.definition import Scope
from importer.errors import DefinitionError
from importer.ledger import SOURCE, TARGET, Ledger
from importer.narrowing import Candidates
from importer.plan import Plan
from importer.read.source import Chunk
from importer.read.target import usable
from importer.records import Node, total

Groups = dict[Row, list[Node]]


class Planner:
    """Records that the target would take for one are always compared in the same chunk."""

    def __init__(
        self,
        visit: SyncContext,
        ledger: Ledger,
        plan: Plan,
        held: Collection[str],
        drain: Callable[[], Awaitable[None]],
    ) -> None:
        """`drain` is called after each chunk, to take what it can out of the plan."""
        self._visit = visit
        self._ledger = ledger
        self._plan = plan
        self._held = held
        self._drain = drain
        self._full = False
        self._fingerprints: Mapping[int, int] | None = None
        self._unclaimed: set[Row] = set()
        """The keys of target records for which no source record has been met yet."""
        self._claimed: list[Numbers] = [NONE]
        self._contested: set[int] = set()
        """The locators of source records that share their key, which wait to be compared together."""

    async def plan(self, candidates: Candidates) -> None:
        visit, sources = self._visit, candidates.sources
        self._unclaimed, self._fingerprints, self._full = set(candidates.keys), candidates.surveyed, candidates.full
        if sources is None or len(sources) > BATCH // 2:
            self._contested = await self._sharing_keys(sources)
        async with aclosing(visit.source.records(sources, candidates.source_keys, candidates.conditions)) as chunks:
            async for chunk in chunks:
                await self._surveyed(chunk)
        if self._contested:
            await self._together(visit.source.records(np.fromiter(self._contested, np.int64), {}), surveyed=True)
        if candidates.surveyed and not self._plan.compared and not self._ledger.entries:
            raise DefinitionError("the import's query has none of the differencer's keys; give them the same types")

        left = candidates.targets[~among(candidates.targets, np.sort(np.concatenate(self._claimed)))]
        self._unclaimed.update(await visit.stored.keys(left))
        # A record is gone only if the import's own query, with no campus or date filter, lacks it. No fingerprint is
        # trusted with that where it would remove a row.
        absent = self._ledger.absent - self._unclaimed if candidates.full else set()
        self._unclaimed |= absent
        narrowed = not candidates.full or visit.scope.campuses or visit.layout.light
        if self._unclaimed and (
            narrowed or any(level.removes for level in visit.layout.levels if level.mark or not level.path)
        ):
            elsewhere = visit.source.find(set(self._unclaimed), Scope(terms=visit.scope.terms))
            await self._together(elsewhere, surveyed=False)
        unclaimed = list(self._unclaimed - absent)
        for start in range(0, len(unclaimed), BATCH):
            await self._gone(unclaimed[start : start + BATCH])

    async def _sharing_keys(self, locators: Numbers | None) -> set[int]:
        """A pass over the keys alone, so that no record is written before its rival in a later chunk is known."""
        source, found, hashes = self._visit.source, [NONE], [NONE]
        async with aclosing(source.keys(source.queries.build()[0], locators)) as stream:
            async for batch, keys in stream:
                found.append(np.array(batch.locators, np.int64))
                hashes.append(np.fromiter(map(hash, keys), np.int64, len(keys)))
        every = np.concatenate(hashes)
        ordered = np.sort(every)
        self._plan.total = len(every)
        return set(np.concatenate(found)[among(every, ordered[1:][ordered[1:] == ordered[:-1]])].tolist())

    async def _surveyed(self, chunk: Chunk) -> None:
        records = [r for r in chunk.records if r.locator not in self._contested] if self._contested else chunk.records
        sources = await paced(len(records), self._by_key, chunk._replace(records=records))
        targets = await self._targets(chunk, sources)
        for key in self._with_rivals(sources, targets):
            self._contested.update(record.locator for record in sources.pop(key))
        await self._decide(chunk, sources, targets, surveyed=True)

    def _with_rivals(self, sources: Groups, targets: Groups) -> list[Row]:
        """Clear the ledger of these records, and give the keys whose target row was settled with another record."""
        ledger = self._ledger
        if not ledger.entries:
            return []
        if not self._full:  # A full survey has dropped them already.
            ledger.drop(ledger.find(SOURCE, _locators(sources)))
        taken = ledger.find(TARGET, _locators(targets))
        rivals = ledger.locators(SOURCE, taken)
        contested = set(ledger.locators(TARGET, ledger.find(SOURCE, rivals)).tolist())
        ledger.drop(taken)
        self._contested.update(rivals.tolist())
        return [key for key in sources if key in targets and targets[key][0].locator in contested] if contested else []

    async def _together(self, chunks: AsyncGenerator[Chunk, None], *, surveyed: bool) -> None:
        """Compare records as one chunk. Two different rows are enough to reject a key, so no more are kept."""
        sources: Groups = {}
        troubled: set[int] = set()
        unmatched: dict[int, list[str]] = {}
        async with aclosing(chunks):
            async for chunk in chunks:
                troubled.update(chunk.troubled)
                unmatched.update(chunk.unmatched)
                for key, group in self._by_key(chunk).items():
                    first, *others = sources.get(key, []) + group
                    differing = [other for other in others if (other.values, other.tag) != (first.values, first.tag)]
                    whole = first._replace(fingerprint=total(record.fingerprint for record in (first, *others)))
                    sources[key] = [whole, *differing[:1]]
        chunk = Chunk([], troubled, unmatched)
        targets = await self._targets(chunk, sources)
        if not surveyed:
            within, everywhere = self._visit.stored.within, not self._visit.scope.campuses
            wanted, self._unclaimed = self._unclaimed, self._unclaimed - sources.keys()
            self._ledger.absent.difference_update(sources)
            self._ledger.drop(self._ledger.find(TARGET, _locators(targets)))
            sources = {
                key: group
                for key, group in sources.items()
                if key in wanted and (everywhere or any(within(row.values) for row in (*group, *targets.get(key, ()))))
            }
        await self._decide(chunk, sources, targets, surveyed=surveyed)

    def _by_key(self, chunk: Chunk) -> Groups:
        layout, records = self._visit.layout, chunk.records
        if self._fingerprints is not None:
            shares = {node.locator: self._fingerprints.get(node.locator, 1) for node in records}
            records = [node._replace(fingerprint=shares.pop(node.locator, 0)) for node in records]
        rows = [node.values for node in records]
        terms = {None} if layout.term is None else set(map(itemgetter(layout.term), rows))
        self._plan.present.update((term, 0) for term in terms if rows)
        sources: Groups = {}
        for key, node in zip(zip(*(map(itemgetter(position), rows) for position in layout.root.key)), records):
            # Rows whose keys are equally bad are still different records.
            sound = node.locator not in chunk.troubled or usable(key)
            sources.setdefault(key if sound else (*key, node.tag), []).append(node)
        return sources

    async def _targets(self, chunk: Chunk, sources: Groups) -> Groups:
        doubtful = chunk.troubled or self._visit.layout.root.mapping.lookups
        return await self._visit.stored.records(list(filter(usable, sources)) if doubtful else sources)

    async def _decide(self, chunk: Chunk, sources: Groups, targets: Groups, *, surveyed: bool) -> None:
        visit, plan = self._visit, self._plan
        self._unclaimed.difference_update(sources if self._unclaimed else ())
        self._ledger.absent.difference_update(sources if self._ledger.absent else ())
        self._claimed.append(_locators(targets))
        remembers = visit.layout.protects or visit.layout.alters
        names = [visit.words.key(key) for key in targets] if remembers or self._held else []
        plan.examined.update(name for name in names if name in self._held)
        decisions = Decisions(
            visit.layout, visit.stored, visit.words, plan, await visit.earlier(names if remembers else ())
        )
        await paced(len(sources), decisions.present, chunk, sources, targets, surveyed)
        plan.compared += len(sources)
        await self._drain()

    async def _gone(self, keys: list[Row]) -> None:
        visit = self._visit
        found = await visit.stored.records(list(filter(usable, keys)))
        # The target may match loosely, as 'ABC' for 'abc', and the source was not asked for that other key.
        asked = ((key, found[key]) for key in keys if key in found)
        ours = {key: rows for key, rows in asked if rows[0].tag and visit.stored.within(rows[0].values)}
        if self._held:
            self._plan.examined.update(name for name in map(visit.words.key, keys) if name in self._held)
        self._ledger.drop(self._ledger.find(TARGET, _locators(ours)))
        if visit.scope.campuses and visit.layout.root.mapping.on_missing != "delete":
            self._ledger.absent.update(ours)
        self._plan.gone += len(ours)
        await paced(len(ours), Decisions(visit.layout, visit.stored, visit.words, self._plan, {}).missing, ours)
        await self._drain()


def _locators(groups: Groups) -> Numbers:
    return np.array([record.locator for group in groups.values() for record in group], np.int64)
