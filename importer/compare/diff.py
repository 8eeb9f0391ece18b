"""Works out the edits that bring one record in the target into line with the source."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress
from operator import ne
from typing import Any, Literal, NamedTuple

from importer.compare import align as pairing
from importer.databases.contract import Row
from importer.records import Formatter, Node, maker
from importer.report import FieldChange
from importer.schema.bound import Level, select

Earlier = dict[str, dict[str, str | None]]
"""The source's last known protected values, by row and field."""


class Edit(NamedTuple):
    """One row to write."""

    action: Literal["insert", "update", "delete"]
    level: int
    row: Row
    """For an insert, the values of its link. Otherwise, the target's row."""
    values: Any = None
    """For an insert, the source's row with its children. For an update, the new values by position."""


class Loss(NamedTuple):
    """Something that the guard counts: a row removed, if there is no `field`, or a field emptied."""

    level: int
    field: str
    row: str | None


class Paired(NamedTuple):
    """One row on both sides."""

    level: Level
    name: str | None
    source: Node | None
    target: Node | None


_change = maker(FieldChange)
_edit = maker(Edit)
_paired = maker(Paired)


def blank(value: object) -> bool:
    return value is None or (type(value) is str and not value.strip())


def _numbered(name: str, n: int) -> str:
    return f"{name} #{n + 1}" if n else name


class Merge:
    """The comparison of one record."""

    def __init__(self, words: Formatter, earlier: Earlier) -> None:
        self._words = words
        self._earlier = earlier
        self._twins: dict[int, str] = {}
        """By `id`, the names of target rows that only their protected values tell apart."""
        self.edits: list[Edit] = []
        self.fields: list[FieldChange] = []
        self.losses: list[Loss] = []
        self.kept: list[FieldChange] = []
        """Local values that stay although the source differs."""
        self.review: list[FieldChange] = []
        """Changes to rows that hold such a value."""
        self.pairs: list[Paired] = []
        self.later: Earlier = {}
        """What to remember once the edits are written."""
        self.matters = False
        """Whether something that is compared differs."""

    def record(self, root: Level, source: Node | None, target: Node | None) -> "Merge":
        """Compare a record, which either side may lack."""
        self._row(root, source, target, (), None)
        return self

    def _row(self, level: Level, source: Node | None, target: Node | None, link: Row, above: str | None) -> None:
        node = target or source
        assert node
        name = self._name(level, node, target is None, above) if level.path else None
        if source and target:
            self.pairs.append(_paired((level, name, source, target)))
            self._update(level, source, target, name)
            for child, ours, theirs in zip(level.children, source.children, target.children):
                self._children(child, ours, theirs, select(target.values, child.parent_link), name)
        elif source:
            self.edits.append(Edit("insert", level.number, link, source))
            self.matters |= level.watched
            self._describe(level, source, name, inserted=True)
        else:
            self._remove(level, node, name, gone=True)

    def _name(self, level: Level, node: Node, new: bool, above: str | None) -> str:
        """What reports call a child's row. It also ties the row to its earlier values."""
        if level.mapping.key:
            own = self._words.key(select(node.values, level.key), level)
        elif new:
            own = "new"
        elif level.primary:
            return ", ".join(f"{level.stored[p].name} {node.values[p]}" for p in level.primary)
        elif id(node) in self._twins:
            return self._twins[id(node)]
        else:
            plain = (p for p in range(len(level.fields)) if p not in level.protected)
            own = " ".join(self._words.value(level, p, node.values[p]) or "-" for p in plain)
        return f"{above} / {own}" if above else own

    def _children(
        self, level: Level, sources: Sequence[Node], targets: Sequence[Node], link: Row, above: str | None
    ) -> None:
        def looks(node: Node, from_source: bool) -> Row:
            values = list(node.values[: len(level.fields)])
            # A local value says nothing of which source row this was, but the source's earlier one does.
            earlier = (
                {}
                if from_source or not level.protected
                else self._earlier.get(self._name(level, node, False, above), {})
            )
            for p in level.protected:
                values[p] = earlier.get(level.fields[p].name, self._words.value(level, p, values[p]))
            return tuple(values)

        named_by_values = level.protected and not (level.mapping.key or level.primary)
        if named_by_values:
            self._tell_apart(level, targets, above)
        if level.mapping.key:
            pairs = pairing.by_key(level, sources, targets)
        else:
            pairs = pairing.by_likeness(level, sources, targets, looks)
        for source, target in pairs:
            self._row(level, source, target, link, above)
        # Rows that others of the same parent replace are no loss.
        replaced = sum(target is None for _, target in pairs)
        gone = [t for s, t in pairs if t and s is None and level.removes and not level.marked(t.values)]
        self.losses += [Loss(level.number, "", self._name(level, t, False, above)) for t in gone[replaced:]]
        if named_by_values:
            self._rename(level, pairs, above)

    def _protected(self, level: Level, node: Node) -> dict[str, str | None]:
        return {level.names[p]: self._words.value(level, p, node.values[p]) for p in level.protected}

    def _tell_apart(self, level: Level, targets: Sequence[Node], above: str | None) -> None:
        """Number the rows that share a name. One that still holds its earlier values takes their number."""
        alike: dict[str, list[Node]] = defaultdict(list)
        for node in targets:
            alike[self._name(level, node, False, above)].append(node)
        for name, nodes in alike.items():
            free = [_numbered(name, n) for n in range(len(nodes))]
            while (extra := _numbered(name, len(free))) in self._earlier:
                free.append(extra)
            edited = []
            for node in sorted(nodes, key=lambda node: str(self._protected(level, node))):
                held = self._protected(level, node).items()
                if own := [slot for slot in free if held <= self._earlier.get(slot, {}).items()]:
                    self._twins[id(node)] = free.pop(free.index(own[0]))
                else:
                    edited.append(id(node))
            self._twins.update(zip(edited, free))

    def _rename(self, level: Level, pairs: Sequence[pairing.Pair], above: str | None) -> None:
        """File what is remembered of each row under the name that it will have once it is written."""
        rows: dict[str, list[dict[str, str | None]]] = defaultdict(list)
        for source, target in pairs:
            if target:
                later = self.later.get(self._twins.pop(id(target)), {})
                known = {level.names[p]: later.pop(level.names[p]) for p in level.protected if level.names[p] in later}
                rows[self._name(level, source or target, False, above)] += [known] if known else []
            elif source:
                rows[self._name(level, source, False, above)].append(self._protected(level, source))
        for name, twins in rows.items():
            for n, known in enumerate(twins):
                self.later.setdefault(_numbered(name, n), {}).update(known)

    def _change(self, level: Level, position: int, old: object, new: object, name: str | None) -> FieldChange:
        say = self._words.value
        return _change((level.names[position], say(level, position, old), say(level, position, new), name))

    def _update(self, level: Level, source: Node, target: Node, name: str | None) -> None:
        old = target.values
        values = dict(compress(enumerate(source.values), map(ne, source.values, old)))
        kept = len(self.kept)
        for position in level.protected:
            change = self._change(level, position, old[position], source.values[position], name)
            if not self._follows_source(change):
                self.kept += [change] if position in values and not (blank(change.old) and blank(change.new)) else []
                values.pop(position, None)
        if level.restore and level.marked(old):
            values |= {p: new for p, new in level.restore.items() if new != old[p]}
        if not values:
            return
        self.edits.append(_edit(("update", level.number, old, values)))
        # A mark is written whatever is compared, so it has to be lifted in the same way.
        self.matters |= not level.compared.isdisjoint(values) or (
            level.marked(old) and not level.mark.keys().isdisjoint(values)
        )
        roomed = len(self.kept) > kept and any(not blank(change.old) for change in self.kept[kept:])
        for position, new in values.items():
            change = self._change(level, position, old[position], new, name)
            self.fields.append(change)
            if roomed:
                self.review.append(change)
            if blank(new) and not blank(old[position]) and position < len(level.fields) and position not in level.mark:
                self.losses.append(Loss(level.number, change.field, name))

    def _follows_source(self, change: FieldChange) -> bool:
        """The three-way merge of a protected field: whether the source's value is written."""
        known = self._earlier.get(change.row or "", {})
        earlier = known.get(change.field)
        if change.old == change.new:
            follows = True
        elif change.field not in known:
            follows = blank(change.old)
        else:
            follows = change.old == earlier if blank(change.new) else change.new != earlier
        # A blank that was not written is not remembered, or the source's old value would come back as a change.
        remembered = earlier if blank(change.new) and not follows else change.new
        self.later.setdefault(change.row or "", {})[change.field] = remembered
        return follows

    def _remove(self, level: Level, target: Node, name: str | None, *, gone: bool, alone: bool = True) -> None:
        """`gone` is false for a row whose parent is missing but stays: only its own mark applies to it then.

        It is `alone` if no row above it is removed with it, and the guard then counts its mark.
        """
        old = target.values
        deleted = gone and level.removes and not level.mark
        if deleted:
            self.edits.append(Edit("delete", level.number, old))
            self._describe(level, target, name, inserted=False)
        else:
            self.pairs.append(Paired(level, name, None, target))
            # Rows of other levels may have the same name.
            known = self._earlier.get(name or "", {}).items()
            self.later.setdefault(name or "", {}).update(item for item in known if item[0] in level.names)
        if level.mark and level.removes and not level.marked(old):
            self.edits.append(Edit("update", level.number, old, level.mark))
            self.fields += [self._change(level, p, old[p], new, name) for p, new in level.mark.items() if old[p] != new]
            self.losses += [Loss(level.number, "", name)] if alone and not gone else []
        if self.edits and self.edits[-1].row is old:
            self.matters |= level.watched
            alone = False
        if level.mapping.partial:
            return
        for child, nodes in zip(level.children, target.children):
            for node in nodes:
                self._remove(child, node, self._name(child, node, False, name), gone=deleted, alone=alone)

    def _describe(self, level: Level, node: Node, name: str | None, *, inserted: bool) -> None:
        """List the values of a row that comes or goes whole."""
        self.pairs.append(Paired(level, name, node, None) if inserted else Paired(level, name, None, node))
        said = self._words.row(level, node.values)
        self.fields += map(_change, ((f, None, v, name) if inserted else (f, v, None, name) for f, v in said))
        if not inserted:
            known = self._earlier.get(name or "", {})
            lost = (self._change(level, p, node.values[p], None, name) for p in level.protected if level.path)
            self.review += [change for change in lost if change.old not in (None, known.get(change.field))]
            return
        for child, nodes in zip(level.children, node.children):
            for below in distinct(child, nodes):
                self._describe(child, below, self._name(child, below, True, name), inserted=True)


def distinct(level: Level, nodes: Sequence[Node]) -> Sequence[Node]:
    """A parent's source rows, less exact duplicates where the rows have a key."""
    if len(nodes) < 2 or not level.mapping.key:
        return nodes
    return [node for node, _ in pairing.by_key(level, nodes, ()) if node]
