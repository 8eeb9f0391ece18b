"""Decides, for each record of a chunk, between leaving it, writing it and rejecting it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import orjson

from importer import keys
from importer.compare.align import ConflictError, identical
from importer.compare.diff import Earlier, Loss, Merge
from importer.databases.contract import Row
from importer.plan import Change, Plan, digest
from importer.read.source import Chunk, first_problem
from importer.read.target import TargetReader, usable
from importer.records import Formatter, Node, said, total
from importer.report import Action, Entry
from importer.schema.bound import BoundImport


class Remembered(NamedTuple):
    """What is kept about a record between runs."""

    protected: Earlier
    altered: str | None
    """The digest of the differences that were left the last time it was written."""

    @classmethod
    def read(cls, text: str | None) -> "Remembered":
        stored: dict[str, Any] = orjson.loads(text) if text else {}
        return cls(stored.get("protected", {}), stored.get("altered"))

    def text(self) -> str:
        kept = {"protected": {row: fields for row, fields in self.protected.items() if fields}, "altered": self.altered}
        return orjson.dumps(
            {name: value for name, value in kept.items() if value}, option=orjson.OPT_SORT_KEYS
        ).decode()


_NOTHING = Remembered({}, None)


class Decisions:
    """Collects the decisions on one chunk, and then hands them to the plan."""

    def __init__(
        self, layout: BoundImport, stored: TargetReader, words: Formatter, plan: Plan, remembered: Mapping[str, str]
    ) -> None:
        self._layout = layout
        self._stored = stored
        self._words = words
        self._plan = plan
        self._remembered = remembered
        self._changes: list[Change] = []
        self._notes: list[Entry] = []
        self._remember: dict[str, str] = {}
        self._settled: list[tuple[int, int, int, int]] = []

    def present(
        self, chunk: Chunk, sources: Mapping[Row, list[Node]], targets: Mapping[Row, list[Node]], surveyed: bool
    ) -> None:
        """Decide on records that the source has."""
        layout, root = self._layout, self._layout.root
        plain = surveyed and not layout.protects
        for key, group in sources.items():
            source, found = group[0], targets.get(key, ())
            if len(group) == len(found) == 1:
                target = found[0]
                if plain and target.tag and identical(root, source, target) and source.locator not in chunk.unmatched:
                    self._settled.append((source.locator, source.fingerprint, target.locator, target.fingerprint))
                    continue
            elif len(group) > 1:
                source = source._replace(fingerprint=total(node.fingerprint for node in group))
            try:
                problem = self._problem(chunk, group, found)
                if not problem:
                    self._merge(key, source, found[0] if found else None, chunk, surveyed)
            except ConflictError as conflict:
                named = self._words.key(conflict.key, conflict.level)
                problem = f"{conflict.level.path}: the {conflict.side} has two different rows with the key {named}"
            if problem:
                self._reject(key, group, problem, surveyed)
        self._hand_over()

    def _problem(self, chunk: Chunk, group: Sequence[Node], found: Sequence[Node]) -> str | None:
        source, term = group[0], self._layout.term
        if source.locator in chunk.troubled and (problem := first_problem(self._layout, source)):
            return problem
        for other in group[1:]:
            if other.tag != source.tag:
                return f"the target takes the keys {_as_given(source)} and {_as_given(other)} for one"
            if other.values != source.values:
                return "the source has two different rows with this key"
        if len(found) > 1:
            return f"{self._layout.root.mapping.table} has {len(found)} rows with this key"
        if found and not found[0].tag:
            return "a row with this key exists, but is outside target_where"
        if found and term is not None and found[0].values[term] != source.values[term]:
            theirs = self._words.value(self._layout.root, term, found[0].values[term])
            return f"a row with this key exists in another term ({theirs})"
        return None

    def _reject(self, key: Row, group: Sequence[Node], problem: str, surveyed: bool) -> None:
        known = usable(key)
        self._notes.append(Entry(self._words.key(key) if known else _as_given(group[0]), "rejected", (), problem))
        for source in group:
            self._plan.postpone(key if known else None, source if surveyed else None)

    def _merge(self, key: Row, source: Node, target: Node | None, chunk: Chunk, surveyed: bool) -> None:
        name = self._words.key(key)
        text = self._remembered.get(name)
        before = Remembered.read(text) if text else _NOTHING
        merge = Merge(self._words, before.protected if target else {}).record(self._layout.root, source, target)
        notes = [Entry(name, "unmatched", (), reason) for reason in chunk.unmatched.get(source.locator, ())]
        if merge.kept:
            notes.append(Entry(name, "protected", merge.kept))
        altered = before.altered and merge.edits and before.altered == digest(merge.fields)
        if merge.matters and not altered:
            if merge.review:
                notes.append(Entry(name, "review", merge.review, "changed while it held a value that was set locally"))
            if text or any(merge.later.values()):  # the write may change the names that rows are remembered by
                text = Remembered(merge.later, None).text()
            self._change(key, name, merge, source, target, notes, text, surveyed)
            return
        assert target
        self._notes += notes
        if (
            not merge.edits
            and self._layout.protects
            and (later := Remembered(merge.later, None).text()) != (text or "{}")
        ):
            self._remember[name] = later
        if surveyed:
            self._settled.append((source.locator, source.fingerprint, target.locator, target.fingerprint))
        elif self._stored.within(target.values):
            self._plan.postpone(key, None)

    def _change(
        self,
        key: Row,
        name: str,
        merge: Merge,
        source: Node | None,
        target: Node | None,
        notes: Sequence[Entry] = (),
        remembered: str | None = None,
        surveyed: bool = True,
    ) -> None:
        node = target or source
        assert node
        row = node.values
        layout = self._layout
        term = None if layout.term is None else row[layout.term]
        campus = None if layout.campus is None else row[layout.campus]
        action: Action = "removed" if source is None else "updated" if target else "inserted"
        losses = merge.losses if source or merge.edits[0].level else [Loss(0, "", None)]
        if source and source.children:
            self._plan.present.update((term, level.number) for level, _ in source.walk(self._layout.root))
        self._changes.append(
            Change(
                key, name, action, merge.edits, merge.fields, source, term, campus, losses, notes, remembered, surveyed
            )
        )

    def missing(self, targets: Mapping[Row, list[Node]]) -> None:
        """Decide on records in scope that the source does not have."""
        root = self._layout.root
        for key, found in targets.items():
            name = self._words.key(key)
            merge = Merge(self._words, {}).record(root, None, found[0])
            if not merge.edits:
                self._settled.append((0, 0, found[0].locator, total(node.fingerprint for node in found)))
                if not root.mapping.partial and not root.marked(found[0].values):
                    self._notes.append(Entry(name, "missing"))
                continue
            self._plan.missing += 1
            problem = f"{root.mapping.table} has {len(found)} rows with this key" if len(found) > 1 else None
            if field := self._words.nameless(key):
                problem = f"its {field} has no code of its own in the lookup, so it may still be in the source"
            if problem:
                self._notes.append(Entry(name, "rejected", (), problem))
                self._plan.postpone(key, None)
            else:
                self._change(key, name, merge, None, found[0])
        self._hand_over()

    def _hand_over(self) -> None:
        plan = self._plan
        plan.settle(self._settled)
        plan.safe += [change for change in self._changes if not change.losses]
        plan.notes += self._notes
        if risky := [change for change in self._changes if change.losses]:
            plan.risky.add(risky, len(risky))
        if self._remember:
            plan.remember.add(self._remember, len(self._remember))


def _as_given(source: Node) -> str:
    """A key as the source has it."""
    return keys.join(["NULL" if part is None else said(part) for part in source.tag])
