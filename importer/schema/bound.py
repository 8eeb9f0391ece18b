"""An import bound to the columns that its queries and tables really have."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from importer.databases.catalog import Column, Table
from importer.definition import Guard, Lookup, Mapping
from importer.schema.fills import Filled

SourceColumns = dict[str, tuple[str, str | None]]
"""A query's columns by lower-case name: each one's exact name and its type."""


ReachedBy = Literal["cascade", "unlink", "unseen"]


def old(position: int) -> str:
    """The name, in a frame of rows, of the target's value at a position."""
    return f"old{position}"


def new(position: int) -> str:
    """The name of the source's value for that position, converted."""
    return f"new{position}"


def earlier_value(position: int) -> str:
    """The name of a protected field's baseline: the source's value when the row was last compared."""
    return f"earlier{position}"


def as_queried(name: str) -> str:
    """The name of a column of the top query as text, which is read only for an import with a label."""
    return f"queried {name}"


@dataclass(frozen=True, eq=False)
class Field:
    """A target column that the import writes."""

    column: Column
    name: str
    """What reports call it, such as `meetings.room`."""
    inputs: tuple[str, ...]
    """The source columns that it is made from."""
    lookup: Lookup | None = None
    expression: str | None = None
    """What gives the value in the target, for a term or a campus that has no column there. It is never written."""


@dataclass(eq=False)
class Level:
    """One table of an import.

    Attributes such as `key` hold positions in `stored`, the columns that are read from the target. The fields come
    first in it, so a field's position is also its index in `fields`.
    """

    number: int
    path: str
    """Empty for the top table, then as `meetings` or `meetings.instructors`."""
    mapping: Mapping
    table: Table
    source: SourceColumns
    trim: bool
    guard: Guard | None
    parent: Level | None = field(default=None, repr=False)
    fields: list[Field] = field(default_factory=list)
    stored: list[Column] = field(default_factory=list)
    """The columns that are read from the target: the fields, and then others such as IDs, links and marks."""
    key: tuple[int, ...] = ()
    identity: tuple[int, ...] = ()
    """What singles out a row to update or delete."""
    protected: tuple[int, ...] = ()
    compared: set[int] = field(default_factory=set)
    """The positions in which a difference is a reason to write the record."""
    watched: bool = False
    """Whether a difference at this level is a reason to write the record."""
    mark: dict[int, str | None] = field(default_factory=dict)
    """By position, the stored forms that mark a row as gone from the source."""
    restore: dict[int, str | None] = field(default_factory=dict)
    """By position, the stored forms that unimported columns get back when a marked row returns."""
    on_insert: list[Filled] = field(default_factory=list)
    """All that a new row is given beside its fields, so it includes `on_write`."""
    on_write: list[Filled] = field(default_factory=list)
    join: tuple[str, ...] = ()
    """The source columns that a child shares with its parent."""
    direct: bool = False
    """Whether its source rows hold their record's key, and are read with no join to their parents."""
    presumed: dict[str, str] = field(default_factory=dict)
    """For a direct child in a source whose joins may be loose: the type that each join column's values have to have."""
    link: tuple[int, ...] = ()
    """The positions of the target columns that tie a child's row to its parent's."""
    parent_link: tuple[int, ...] = ()
    """The positions in the parent's row that `link` refers to."""
    unique_key: tuple[int, ...] = ()
    """For a child whose rows can change parents: its key, and any part of its link that a unique index adds to that."""
    children: list[Level] = field(default_factory=list)
    is_one_value: bool = False
    """Whether its key has a protected column, so that a parent's set of rows is merged as one value."""
    reached_by: ReachedBy | None = None
    """For a level that is no part of the import: how a delete reaches its rows. Its number is negative."""
    is_foreign: bool = False
    """Whether those rows are local work, since no import fills their table."""
    counts_as: Level | None = field(default=None, repr=False)
    """For such a level: the import's own level on the same table, if there is one. The guard counts the two as one."""

    def walk(self) -> Iterator[Level]:
        """This level and all below it, parents first."""
        yield self
        for child in self.children:
            yield from child.walk()

    def position(self, column: Column) -> int:
        """A column's position in `stored`. It is added to the end if it is not there yet."""
        if column not in self.stored:
            self.stored.append(column)
        return self.stored.index(column)

    def columns(self, positions: Iterable[int]) -> list[Column]:
        return [self.stored[position] for position in positions]

    def inputs(self, positions: Iterable[int]) -> tuple[str, ...]:
        """The source columns behind some fields."""
        return tuple(dict.fromkeys(name for position in positions for name in self.fields[position].inputs))

    def named(self, name: str) -> str:
        """What reports call one of this level's columns or children."""
        return f"{self.path}.{name}" if self.path else name

    def by_name(self, positions: Iterable[int]) -> tuple[int, ...]:
        """Positions in the order in which their values are remembered, which no edit of the config changes."""
        return tuple(sorted(set(positions), key=lambda position: self.stored[position].name.lower()))

    @cached_property
    def imported(self) -> tuple[int, ...]:
        """The positions of the fields."""
        return tuple(range(len(self.fields)))

    @cached_property
    def derived(self) -> dict[int, str]:
        """The fields that have an expression in place of a column."""
        return {position: field.expression for position, field in enumerate(self.fields) if field.expression}

    @cached_property
    def writable(self) -> tuple[int, ...]:
        """The fields that have a column in the target, which are all but the `derived` ones."""
        return tuple(position for position in self.imported if position not in self.derived)

    @cached_property
    def unprotected(self) -> tuple[int, ...]:
        return tuple(position for position in self.imported if position not in self.protected)

    @cached_property
    def replaceable(self) -> tuple[int, ...]:
        """The fields in which a trigger can replace a local value."""
        return () if self.is_one_value else self.protected

    @cached_property
    def exposed(self) -> tuple[int, ...]:
        """Those that the table's own trigger could change when an update writes other fields of the row."""
        return self.replaceable if self.table.alters else ()

    @cached_property
    def natural_key(self) -> tuple[int, ...]:
        """What recognises a row within its parent, whatever its ID: its key, or else its unprotected fields."""
        return self.by_name(self.key if self.mapping.key else self.unprotected)

    @cached_property
    def updatable(self) -> tuple[int, ...]:
        """The columns in which a row can differ."""
        return (*self.writable, *self.restore, *(self.link if self.unique_key else ()))

    @cached_property
    def copied(self) -> dict[Filled, str]:
        """What `on_insert` and `on_write` take from the query, each with its column there."""
        return {each: each.source for each in (*self.on_insert, *self.on_write) if each.source}

    @cached_property
    def hashed(self) -> tuple[int, ...]:
        """What a target row's hash covers: all that is compared, and what ties it to the rows above and below."""
        below = (position for child in self.children if child.watched for position in child.parent_link)
        return tuple(dict.fromkeys([*sorted(self.compared), *self.link, *below])) if self.watched else ()

    @cached_property
    def lasting(self) -> tuple[int, ...]:
        """The columns that identify a row in the history.

        With no key of any kind, those are all its unprotected ones.
        """
        own = [*self.primary, *self.key] if self.primary or self.mapping.key else self.imported
        return tuple(p for p in dict.fromkeys([*own, *self.link]) if p not in self.protected and p not in self.derived)

    @cached_property
    def known_by(self) -> tuple[int, ...]:
        """The columns under which a row's baselines are kept.

        A key is preferred to an ID, which changes when an application saves a row by replacing it.
        """
        return self.by_name(self.unique_key or ((*self.key, *self.link) if self.mapping.key else self.lasting))

    @cached_property
    def row_number(self) -> tuple[int, ...]:
        """The hidden columns that tell twins apart, such as SQLite's rowid. Empty if the level has no twins."""
        hidden = (p for p in self.identity if self.stored[p] in self.table.address)
        return tuple(p for p in hidden if self.has_twins and (self.by_values or self.stored[p].kind == "integer"))

    @cached_property
    def by_values(self) -> bool:
        """Whether its rows are found by all their values, so that twins have the same identity."""
        return self.table.has_twins_by(self.columns(self.identity))

    @cached_property
    def links_below(self) -> tuple[int, ...]:
        """The columns that its children's links refer to."""
        return tuple(dict.fromkeys(position for child in self.children for position in child.parent_link))

    @cached_property
    def keeps_rows(self) -> bool:
        """Whether it is a protected child, whose rows people may add and delete."""
        return bool(self.parent and self.mapping.protect) and not self.mapping.partial

    @cached_property
    def has_twins(self) -> bool:
        """Whether it can have twins, which are rows that have the same `lasting` values."""
        return not self.mapping.key and (not self.primary or not set(self.primary).isdisjoint(self.protected))

    @cached_property
    def lineage(self) -> list[Level]:
        """The levels from the top one down to this."""
        return [*(self.parent.lineage if self.parent else ()), self]

    @cached_property
    def may_be_orphaned(self) -> bool:
        """Whether the target can hold its rows without their parent, so that a newly inserted parent adopts them.

        That is so where they link to imported values, and not to a generated ID.
        """
        return self.parent is not None and set(self.parent_link) <= {*self.parent.imported, *self.parent.link}

    @cached_property
    def names(self) -> list[str]:
        """What reports call each column of a target row."""
        return [self.named(column.name) for column in self.stored]

    @cached_property
    def primary(self) -> list[int]:
        """The primary key, if rows are found by it."""
        found = [position for position in self.identity if self.stored[position].name in self.table.primary_key]
        return found if len(found) == len(self.table.primary_key) else []

    @cached_property
    def inserts(self) -> bool:
        return self.mapping.on_new == "insert"

    @cached_property
    def removes(self) -> bool:
        """Whether a row that is gone from the source is deleted or marked."""
        return self.mapping.on_missing != "keep" and not self.mapping.partial


class Reference(NamedTuple):
    """The imported columns of a foreign key from one of an import's tables to the same or another of them."""

    level: Level
    positions: tuple[int, ...]
    other: Level
    referred: tuple[int, ...]


class OwnLookup(NamedTuple):
    """A field that is looked up in one of the import's own tables."""

    level: Level
    position: int
    other: Level
    match: tuple[int, ...]
    """The fields there that its codes match. With none, a code is a record's key."""


@dataclass(eq=False)
class BoundImport:
    """An import's levels, with the settings that belong to the whole import."""

    root: Level
    term: int | None
    """The position of the term among the top level's fields. `campus` is the same for the campus."""
    campus: int | None
    label: str | None = None
    detection_query: tuple[str, SourceColumns] | None = None
    """The differencer's own query and its columns, which then stands in for the top query in scans."""
    references: list[Reference] = field(default_factory=list)
    own_lookups: list[OwnLookup] = field(default_factory=list)

    @cached_property
    def movable(self) -> list[Level]:
        """The children whose rows can change parents."""
        return [level for level in self.levels if level.unique_key]

    @cached_property
    def interlinked(self) -> bool:
        """Whether writing one record can depend on writing another."""
        return bool(self.references or self.own_lookups or self.movable)

    @cached_property
    def levels(self) -> list[Level]:
        return list(self.root.walk())

    @cached_property
    def watched(self) -> list[Level]:
        return [level for level in self.levels if level.watched]

    @cached_property
    def key_names(self) -> list[str]:
        """The names of the columns in a frame of records' keys."""
        return [f"key{n}" for n in range(len(self.root.key))]

    @cached_property
    def given_names(self) -> list[str]:
        """The names of the columns that hold a record's key as the source has it, before it is converted."""
        return [f"given{n}" for n in range(len(self.root.inputs(self.root.key)))]

    @cached_property
    def alters(self) -> bool:
        """Whether only reading a written record back shows how the target has it."""
        return any(level.table.alters or level.derived for level in self.levels)

    @cached_property
    def verbatim(self) -> bool:
        """Whether a record is one row that is written just as the source has it, with no label to be made."""
        root = self.root
        plain = root.inserts and not (root.on_insert or root.derived or any(c.changes_zone for c in root.stored))
        return plain and not (root.children or root.trim or root.protected or root.mapping.lookups or self.label)
