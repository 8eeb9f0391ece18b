"""Records as trees of converted values, and the words that reports use for their values and keys."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import repeat
from typing import Any, NamedTuple, cast

from importer import keys
from importer.databases import values
from importer.databases.contract import Row
from importer.databases.conversion import Bad
from importer.databases.fingerprints import Batch
from importer.layout import Field, Level
from importer.lookups import Codes


class Node(NamedTuple):
    """A row with its children, a list for each child level. A top row also stands for the whole record."""

    values: Row
    children: tuple[Sequence["Node"], ...]
    locator: int
    fingerprint: int
    tag: Any
    """In the source, the key as the source has it. In the target, whether `target_where` holds."""

    def walk(self, level: Level) -> Iterator[tuple[Level, "Node"]]:
        """This row and all below it, parents first."""
        yield level, self
        for child, nodes in zip(level.children, self.children):
            for node in nodes:
                yield from node.walk(child)


_make = cast(Callable[[Iterable[Any]], Node], partial(tuple.__new__, Node))


def total(fingerprints: Iterable[int]) -> int:
    """A sum that wraps as a signed 64-bit integer does."""
    return (sum(fingerprints) + (1 << 63)) % (1 << 64) - (1 << 63)


class Rows(NamedTuple):
    """One level's rows, ready to be put together."""

    batch: Batch
    values: Sequence[Sequence[Any]]
    up: Sequence[Sequence[Any]]
    """The columns that tie each row to its parent."""
    down: Sequence[Sequence[Sequence[Any]]]
    """For each child level, the columns that tie its rows to these."""


def assemble(root: Level, rows: Sequence[Rows], tags: Iterable[Any]) -> list[Node]:
    """Put records together from the rows of each level."""

    def nodes(level: Level, fingerprints: Iterable[int], tags: Iterable[Any]) -> Iterator[Node]:
        own = rows[level.number]
        families = []
        for child, ties in zip(level.children, own.down):
            family: dict[Row, list[Node]] = defaultdict(list)
            below = rows[child.number]
            for tie, node in zip(zip(below.batch.locators, *below.up), nodes(child, repeat(0), repeat(None))):
                family[tie].append(node)
            families.append(map(family.get, zip(own.batch.locators, *ties), repeat(())))
        fields = zip(*own.values) if own.values else repeat(())
        return map(
            _make, zip(fields, zip(*families) if families else repeat(()), own.batch.locators, fingerprints, tags)
        )

    top = rows[0].batch
    if not root.children:
        return list(nodes(root, top.hashes, tags))
    below: dict[int, int] = defaultdict(int)
    for level in root.walk():
        if level.watched and level is not root:
            for locator, row_hash in zip(rows[level.number].batch.locators, rows[level.number].batch.hashes):
                below[locator] += row_hash
    return list(nodes(root, [total((own, below.pop(n, 0))) for n, own in zip(top.locators, top.hashes)], tags))


class Words:
    """Says values in the source's codes."""

    def __init__(self, root: Level, codes: Mapping[Field, Codes]) -> None:
        self._root = root
        self._codes = codes

    def parts(self, level: Level, position: int, value: object) -> list[str]:
        if value is None or isinstance(value, Bad):
            return [""]
        if position < len(level.fields) and level.fields[position].lookup:
            return self._codes[level.fields[position]].code(value)
        if level.stored[position].kind == "boolean" and value in (0, 1):  # as SQLite holds them
            value = bool(value)
        return [value.hex() if isinstance(value, bytes) else values.text(value)]

    def value(self, level: Level, position: int, value: object) -> str | None:
        if value is None or (type(value) is str and not level.mapping.lookups):
            return value
        return " ".join(self.parts(level, position, value))

    def key(self, key: Row, level: Level | None = None) -> str:
        """A record's key, or a child's."""
        level = level or self._root
        return keys.join(
            [part for position, value in zip(level.key, key) for part in self.parts(level, position, value)]
        )
