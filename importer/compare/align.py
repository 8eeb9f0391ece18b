"""Decides which of a parent's rows in the source is which of its rows in the target."""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from itertools import zip_longest

from importer.databases.contract import Row
from importer.records import Node
from importer.schema.bound import Level, select

Pair = tuple[Node | None, Node | None]

_MOST_COMPARISONS = 40_000


class ConflictError(Exception):
    """Two different rows claim one key."""

    def __init__(self, level: Level, key: Row, side: str) -> None:
        self.level, self.key, self.side = level, key, side


def by_key(level: Level, sources: Sequence[Node], targets: Sequence[Node]) -> list[Pair]:
    """Pair rows that have a key. Exact duplicates in the source count as one."""
    ours: dict[Row, Node] = {}
    for node in sources:
        key = select(node.values, level.key)
        if ours.setdefault(key, node).values != node.values:
            raise ConflictError(level, key, "source")
    theirs: dict[Row, Node] = {}
    for node in targets:
        key = select(node.values, level.key)
        if None not in key and theirs.setdefault(key, node) is not node:
            raise ConflictError(level, key, "target")
    return [*((node, theirs.pop(key, None)) for key, node in ours.items()), *((None, node) for node in theirs.values())]


def by_likeness(
    level: Level, sources: Sequence[Node], targets: Sequence[Node], looks: Callable[[Node, bool], Row]
) -> list[Pair]:
    """Pair rows that have no key: identical ones first, then the most alike.

    `looks` gives the values to go by for a source row (True) or a target row. Among equals, a live target row comes
    before a marked one, then one whose protected value was set locally, then the oldest.
    """

    def precedence(node: Node) -> tuple[bool, bool, list[tuple[int, str]]]:
        local = any(node.values[position] is not None for position in level.protected)
        identity = [str(value) for value in select(node.values, level.identity)]
        return level.marked(node.values), not local, [(len(text), text) for text in identity]

    ours = [(node, (*looks(node, True), _family(level, node))) for node in sources]
    theirs = [(node, (*looks(node, False), _family(level, node))) for node in sorted(targets, key=precedence)]
    waiting: dict[Row, deque[int]] = defaultdict(deque)
    for place, (_, values) in enumerate(theirs):
        waiting[values].append(place)
    partner = {n: waiting[values].popleft() for n, (_, values) in enumerate(ours) if waiting.get(values)}

    taken = set(partner.values())
    left = [n for n in range(len(ours)) if n not in partner]
    right = [place for place in range(len(theirs)) if place not in taken]
    if level.mapping.partial:  # a feed of changes cannot say which row a new one replaces
        left = []
    if len(left) * len(right) > _MOST_COMPARISONS:
        ranked = [(0, place, n) for n, place in zip(left, right)]
    else:
        ranked = sorted(
            (sum(a != b for a, b in zip(ours[n][1], theirs[place][1])), place, n) for n in left for place in right
        )
    for _, place, n in ranked:
        if n not in partner and place not in taken:
            partner[n] = place
            taken.add(place)
    pairs: list[Pair] = [(node, theirs[partner[n]][0] if n in partner else None) for n, (node, _) in enumerate(ours)]
    return pairs + [(None, node) for place, (node, _) in enumerate(theirs) if place not in taken]


def _family(level: Level, node: Node) -> tuple[frozenset[Row], ...]:
    """A row's children as one value, which tells apart rows that are otherwise identical."""
    return tuple(
        frozenset(below.values[: len(child.fields)] for below in nodes)
        for child, nodes in zip(level.children, node.children)
    )


def identical(level: Level, source: Node, target: Node) -> bool:
    """A quick test that there is nothing to write. It may say no for children that only come in another order."""
    if source.values != target.values[: len(source.values)] or (level.restore and level.marked(target.values)):
        return False
    return not level.children or all(
        a is not None and b is not None and identical(child, a, b)
        for child, ours, theirs in zip(level.children, source.children, target.children)
        for a, b in zip_longest(ours, theirs)
    )
