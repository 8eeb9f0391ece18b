"""Reads written records back, to settle them, to note their protected values, and to catch what triggers did."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from importer.compare.align import ConflictError, identical
from importer.compare.diff import Merge
from importer.concurrency import paced
from importer.context import SyncContext
from importer.databases.contract import Row
from importer.deciding import Remembered
from importer.plan import Change, Plan, digest
from importer.read.lookups import NewCode
from importer.read.target import usable
from importer.records import Node
from importer.report import Entry
from importer.schema.bound import Level


class Verification:
    """Compares some records again, inside the transaction that wrote them."""

    def __init__(self, visit: SyncContext, plan: Plan) -> None:
        self._visit = visit
        self._plan = plan
        self._settled: list[tuple[int, int, int, int]] = []
        self._remember: dict[str, str] = {}
        self.altered: list[Entry] = []
        self.unfinished: list[Change] = []
        """What is left to write where somebody edited a record after we read it."""

    async def of(self, written: Sequence[Change]) -> "Verification":
        visit = self._visit
        if any(codes.creates for codes in visit.codes.values()):
            visit.stored.rescope()
            written = [self._with_ids(change) for change in written]
        targets = await visit.stored.records([change.key for change in written if change.source and usable(change.key)])
        await paced(len(written), self._compare_all, written, targets)
        self._plan.settle(self._settled)
        if self._remember:
            self._plan.remember.add(self._remember, len(self._remember))
        return self

    def _compare_all(self, written: Sequence[Change], targets: Mapping[Row, Sequence[Node]]) -> None:
        for change in written:
            if change.source:
                self._compare(change, change.source, targets.get(change.key, ()))

    def _compare(self, change: Change, source: Node, found: Sequence[Node]) -> None:
        if not found and self._visit.layout.alters:
            self.altered.append(Entry(change.name, "altered", (), "the target changed its key"))
        unfinished = len(self.unfinished)
        if len(found) == 1 and self._stands(change, source, found[0]) and change.surveyed:
            self._settled.append((source.locator, source.fingerprint, found[0].locator, found[0].fingerprint))
        elif len(self.unfinished) == unfinished:
            self._plan.postpone(change.key, source if change.surveyed else None)

    def _stands(self, change: Change, source: Node, target: Node) -> bool:
        """Whether a record that was just written needs nothing more."""
        layout = self._visit.layout
        if not layout.protects and not change.remembered and identical(layout.root, source, target):
            return True
        try:
            merge = Merge(self._visit.words, Remembered.read(change.remembered).protected).record(
                layout.root, source, target
            )
        except ConflictError:
            return False
        if merge.edits:
            wanted = {(field.field, field.new) for field in change.fields}
            if not layout.alters or any((field.field, field.new) not in wanted for field in merge.fields):
                fields = [*change.fields, *merge.fields]
                self.unfinished.append(replace(change, edits=merge.edits, fields=fields))
                return False
            self.altered.append(
                Entry(change.name, "altered", merge.fields, "the target stored other values than were written")
            )
        later = Remembered(merge.later, digest(merge.fields) if merge.edits else None).text()
        if later != "{}" or change.remembered:
            self._remember[change.name] = later
        return True

    def _with_ids(self, change: Change) -> Change:
        """A change with the IDs that its new codes were given. A code that was not written has none yet."""
        codes = self._visit.codes

        def known(level: Level, node: Node) -> Node:
            values = node.values
            if NewCode in map(type, values):
                values = tuple(codes[f].known(v) if type(v) is NewCode else v for f, v in zip(level.fields, values))
            children = tuple([known(child, n) for n in nodes] for child, nodes in zip(level.children, node.children))
            return Node(values, children, *node[2:])

        if change.source:
            change.source = known(self._visit.layout.root, change.source)
            change.key = self._visit.stored.key(change.source)
        return change
