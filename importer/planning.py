"""Compares the candidates field by field, a chunk at a time, into a plan. It writes nothing."""

from collections.abc import AsyncGenerator, Collection, Mapping
from contextlib import aclosing
from operator import itemgetter

import numpy as np

from importer.databases.contract import BATCH, Row
from importer.databases.fingerprints import NONE, Numbers, among
from importer.deciding import Decisions
from importer.definition import Scope
from importer.errors import DefinitionError
from importer.ledger import SOURCE, TARGET, Ledger
from importer.narrowing import Candidates
from importer.pacing import paced
from importer.plan import Plan
from importer.records import Node
from importer.report import Journal
from importer.source import Chunk
from importer.stored import usable
from importer.visit import Visit


class Planner:
    def __init__(self, visit: Visit, ledger: Ledger, journal: Journal, held: Collection[str]) -> None:
        self._visit = visit
        self._ledger = ledger
        self._journal = journal
        self._held = held
        self._plan = Plan()
        self._unclaimed: set[Row] = set()
        self._claims: list[Numbers] = []
        """For each source record compared: the hash of its key, its locator, and its target's locator."""

    async def plan(self, candidates: Candidates) -> Plan:
        visit, plan = self._visit, self._plan
        self._unclaimed = set(candidates.keys)
        self._total = None if candidates.sources is None else len(candidates.sources)
        await self._compare(
            visit.source.records(candidates.sources, candidates.source_keys, candidates.conditions), candidates.surveyed
        )
        if candidates.surveyed and not plan.compared and not self._ledger.entries and self._total:
            raise DefinitionError("the import's query has none of the differencer's keys; give them the same types")
        claims = np.concatenate(self._claims, axis=1) if self._claims else np.empty((4, 0), np.int64)
        self._claims = []
        if len(twice := self._claimed_twice(claims)):
            await self._compare_again(twice, candidates.surveyed)

        claimed = np.sort(claims[2, claims[3] != 0])
        self._unclaimed.update(await visit.stored.keys(candidates.targets[~among(candidates.targets, claimed)]))
        # Only a look with no campus or date filter, through the import's own query, can show that a record is gone.
        if self._unclaimed and (not candidates.full or visit.scope.campuses or visit.layout.light):
            await self._compare(
                visit.source.find(set(self._unclaimed), Scope(terms=visit.scope.terms)), None, surveyed=False
            )
        unclaimed = list(self._unclaimed)
        for start in range(0, len(unclaimed), BATCH):
            await self._gone(unclaimed[start : start + BATCH])
        return plan

    async def _compare(
        self, chunks: AsyncGenerator[Chunk, None], fingerprints: Mapping[int, int] | None, *, surveyed: bool = True
    ) -> None:
        async with aclosing(chunks):
            async for chunk in chunks:
                await self._chunk(chunk, fingerprints, surveyed)
                self._journal.progress("comparing", self._plan.compared, self._total)

    async def _chunk(self, chunk: Chunk, fingerprints: Mapping[int, int] | None, surveyed: bool) -> None:
        visit, plan, layout = self._visit, self._plan, self._visit.layout
        size = len(chunk.records)
        sources = await paced(size, self._by_key, chunk, fingerprints)
        known = [key for key in sources if usable(key)] if chunk.troubled or layout.root.mapping.lookups else sources
        targets = await visit.stored.records(known)
        if not surveyed:
            within = visit.stored.within
            sources = {
                key: group
                for key, group in sources.items()
                if key in self._unclaimed
                and (not visit.scope.campuses or any(within(n.values) for n in (*group, *targets.get(key, ()))))
            }
            self._unclaimed.difference_update(visit.stored.key(record) for record in chunk.records)
        self._unclaimed.difference_update(sources if self._unclaimed else ())
        remembers = layout.protects or layout.alters
        names = [visit.words.key(key) for key in targets] if remembers or self._held else []
        plan.examined.update(name for name in names if name in self._held)
        decisions = Decisions(layout, visit.stored, visit.words, plan, await visit.earlier(names) if remembers else {})
        await paced(size, decisions.present, chunk, sources, targets, surveyed)
        if plan.round == 0:
            plan.compared += len(sources)
            if surveyed:
                self._claims.append(await paced(size, _claims, sources, targets))

    def _by_key(self, chunk: Chunk, fingerprints: Mapping[int, int] | None) -> dict[Row, list[Node]]:
        layout, records = self._visit.layout, chunk.records
        if fingerprints is not None:
            shares = {node.locator: fingerprints.get(node.locator, 1) for node in records}
            records = [node._replace(fingerprint=shares.pop(node.locator, 0)) for node in records]
        rows = [node.values for node in records]
        terms = {None} if layout.term is None else set(map(itemgetter(layout.term), rows))
        self._plan.present.update((term, 0) for term in terms)
        sources: dict[Row, list[Node]] = {}
        for key, node in zip(zip(*(map(itemgetter(position), rows) for position in layout.root.key)), records):
            # Rows whose keys are equally bad are still different records.
            sources.setdefault(
                key if node.locator not in chunk.troubled or usable(key) else (*key, node.tag), []
            ).append(node)
        return sources

    def _claimed_twice(self, claims: Numbers) -> Numbers:
        """The source locators of records that share a key with one in another chunk, or with one that is settled."""
        hashes, sources, targets, found = claims
        ordered = np.sort(hashes)
        twice = sources[among(hashes, ordered[1:][ordered[1:] == ordered[:-1]])]
        self._ledger.drop(self._ledger.find(SOURCE, sources))
        taken = self._ledger.find(TARGET, targets[found != 0])
        rivals = self._ledger.fingerprints(SOURCE, taken)
        if rivals:
            contested = np.sort(self._ledger.locators(TARGET, self._ledger.find(SOURCE, np.fromiter(rivals, np.int64))))
            twice = np.concatenate(
                (twice, np.fromiter(rivals, np.int64), sources[among(targets, contested) & (found != 0)])
            )
        self._ledger.drop(taken)
        return np.unique(twice) if len(twice) else NONE

    async def _compare_again(self, locators: Numbers, fingerprints: Mapping[int, int] | None) -> None:
        """Compare such records all in one chunk, and discard what was first decided about them."""
        plan = self._plan
        chunks = [chunk async for chunk in self._visit.source.records(locators, {})]
        records = [record for chunk in chunks for record in chunk.records]
        # A record that fell into two chunks has its children in the first.
        first = {record.locator: record.children for record in reversed(records)}
        merged = Chunk(
            [record._replace(children=first[record.locator]) for record in records],
            {locator for chunk in chunks for locator in chunk.troubled},
            {locator: reasons for chunk in chunks for locator, reasons in chunk.unmatched.items()},
        )
        plan.round = 1
        plan.replanned = {self._visit.words.key(self._visit.stored.key(record)) for record in records}
        plan.settled = [settled[~among(settled[:, 0], locators)] for settled in plan.settled]
        await self._chunk(merged, fingerprints, True)

    async def _gone(self, keys: list[Row]) -> None:
        visit = self._visit
        targets = await visit.stored.records([key for key in keys if usable(key)])
        ours = [key for key, found in targets.items() if found[0].tag and visit.stored.within(found[0].values)]
        if self._held:
            self._plan.examined.update(name for name in map(visit.words.key, keys) if name in self._held)
        self._ledger.drop(self._ledger.find(TARGET, np.array([targets[key][0].locator for key in ours], np.int64)))
        self._plan.gone += len(ours)
        await paced(
            len(ours), Decisions(visit.layout, visit.stored, visit.words, self._plan, {}).missing, targets, ours
        )


def _claims(sources: Mapping[Row, list[Node]], targets: Mapping[Row, list[Node]]) -> Numbers:
    found = list(map(targets.get, sources))
    return np.array(
        [
            list(map(hash, sources)),
            [group[0].locator for group in sources.values()],
            [group[0].locator if group else 0 for group in found],
            [group is not None for group in found],
        ],
        np.int64,
    )
