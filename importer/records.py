"""Records as trees of converted values, and the words that reports use for their values and keys."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import repeat
from typing import Any, NamedTuple, TypeVar, cast

from importer import keys
from importer.databases import values
from importer.databases.contract import Row
from importer.databases.conversion import Bad
from importer.databases.fingerprints import Batch
from importer.read.lookups import Codes
from importer.schema.bound import Field, Level

T = TypeVar("T", bound=tuple[Any, ...])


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


def maker(kind: type[T]) -> Callable[[Iterable[Any]], T]:
    """Makes named tuples from plain ones, at a third of the cost of calling the class."""
    return cast(Callable[[Iterable[Any]], T], partial(tuple.__new__, kind))


_make = maker(Node)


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
    top = rows[0].batch
    if not root.children:
        return list(_nodes(rows, root, top.hashes, tags))
    below: dict[int, int] = defaultdict(int)
    for level in root.walk():
        if level.watched and level is not root:
            for locator, row_hash in zip(rows[level.number].batch.locators, rows[level.number].batch.hashes):
                below[locator] += row_hash
    return list(_nodes(rows, root, [total((own, below.pop(n, 0))) for n, own in zip(top.locators, top.hashes)], tags))


def _nodes(rows: Sequence[Rows], level: Level, fingerprints: Iterable[int], tags: Iterable[Any]) -> Iterator[Node]:
    own = rows[level.number]
    families = []
    for child, ties in zip(level.children, own.down):
        family: dict[Row, list[Node]] = defaultdict(list)
        below = rows[child.number]
        for tie, node in zip(zip(below.batch.locators, *below.up), _nodes(rows, child, repeat(0), repeat(None))):
            family[tie].append(node)
        families.append(map(family.get, zip(own.batch.locators, *ties), repeat(())))
    fields = zip(*own.values) if own.values else repeat(())
    return map(_make, zip(fields, zip(*families) if families else repeat(()), own.batch.locators, fingerprints, tags))


def said(value: object) -> str:
    """Any value as text."""
    return value.hex() if isinstance(value, bytes) else values.text(value)


def _flag(value: object) -> str:
    return said(bool(value) if value in (0, 1) else value)  # SQLite holds them as numbers


class Formatter:
    """Says values in the source's codes."""

    def __init__(self, root: Level, codes: Mapping[Field, Codes]) -> None:
        self._root = root
        self._codes = codes
        self._sayers = [[self._sayer(level, p) for p in range(len(level.stored))] for level in root.walk()]

    def _lookup(self, level: Level, position: int) -> Codes | None:
        return self._codes.get(level.fields[position]) if position < len(level.fields) else None

    def _sayer(self, level: Level, position: int) -> Callable[[object], str]:
        if codes := self._lookup(level, position):
            return lambda value: " ".join(codes.code(value))
        return {"boolean": _flag, "bytes": said, "any": said}.get(level.stored[position].kind, str)

    def value(self, level: Level, position: int, value: object) -> str | None:
        return None if value is None else self._sayers[level.number][position](value)

    def row(self, level: Level, row: Row) -> list[tuple[str, str]]:
        """The name and the value of each of a row's fields that is not NULL."""
        fields = zip(level.fields, self._sayers[level.number], row)
        return [(field.name, say(value)) for field, say, value in fields if value is not None]

    def nameless(self, key: Row) -> str | None:
        """The field of a record's key whose ID no one code gives, if there is such a field."""
        fields = ((self._root.fields[position], value) for position, value in zip(self._root.key, key))
        return next((f.name for f, value in fields if f.lookup and not self._codes[f].reaches(value)), None)

    def key(self, key: Row, level: Level | None = None) -> str:
        """A record's key, or a child's."""
        level = level or self._root
        if len(key) == 1 and type(key[0]) is int and not level.mapping.lookups:
            return str(key[0])
        parts: list[str] = []
        for position, value in zip(level.key, key):
            if value is None or type(value) is Bad:
                parts.append("")
            elif level.fields[position].lookup:
                parts += self._codes[level.fields[position]].code(value)
            else:
                parts.append(self._sayers[level.number][position](value))
        return keys.join(parts)
