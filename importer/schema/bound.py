"""An import fitted to the columns that its queries and tables really have."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from importer.databases.contract import Row
from importer.databases.target import Column, Table
from importer.definition import Guard, Lookup, Mapping

SourceColumns = dict[str, tuple[str, str | None]]
"""A query's columns by lower-case name: each one's exact name and its type."""


@dataclass(frozen=True, eq=False)
class Field:
    """A target column that the import writes."""

    column: Column
    name: str
    """What reports call it, such as `meetings.room`."""
    inputs: tuple[str, ...]
    """The source columns that it is made from."""
    lookup: Lookup | None = None


@dataclass(eq=False)
class Level:
    """One table of an import. Numbers such as `key` are positions in a target row, which starts with the fields."""

    number: int
    path: str
    """Empty for the top table, then as `meetings` or `meetings.instructors`."""
    mapping: Mapping
    table: Table
    source: SourceColumns
    trim: bool
    guard: Guard | None
    fields: list[Field] = field(default_factory=list)
    stored: list[Column] = field(default_factory=list)
    """The columns of a target row."""
    key: tuple[int, ...] = ()
    identity: tuple[int, ...] = ()
    """What singles out a row to update or delete."""
    protected: tuple[int, ...] = ()
    compared: set[int] = field(default_factory=set)
    watched: bool = False
    """Whether a difference at this level is a reason to write the record."""
    mark: dict[int, Any] = field(default_factory=dict)
    restore: dict[int, Any] = field(default_factory=dict)
    join: tuple[str, ...] = ()
    link: tuple[int, ...] = ()
    parent_link: tuple[int, ...] = ()
    """The positions in the parent's row that `link` refers to."""
    children: list[Level] = field(default_factory=list)

    def walk(self) -> Iterator[Level]:
        """This level and all below it, parents first."""
        yield self
        for child in self.children:
            yield from child.walk()

    def position(self, column: Column) -> int:
        """Where a column is in a target row, which grows to hold it."""
        if column not in self.stored:
            self.stored.append(column)
        return self.stored.index(column)

    def columns(self, positions: tuple[int, ...]) -> list[Column]:
        return [self.stored[position] for position in positions]

    def inputs(self, positions: tuple[int, ...]) -> tuple[str, ...]:
        """The source columns behind some fields."""
        return tuple(dict.fromkeys(name for position in positions for name in self.fields[position].inputs))

    def named(self, name: str) -> str:
        """What reports call one of this level's columns or children."""
        return f"{self.path}.{name}" if self.path else name

    def marked(self, row: Row) -> bool:
        return bool(self.mark) and all(row[position] == value for position, value in self.mark.items())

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
    def removes(self) -> bool:
        """Whether a row that is gone from the source is deleted or marked."""
        return self.mapping.on_missing != "keep" and not self.mapping.partial


@dataclass(eq=False)
class BoundImport:
    """The levels, and what only the top one has."""

    root: Level
    term: int | None
    campus: int | None
    light: tuple[str, SourceColumns] | None = None
    """The differencer's own query and its columns, which then stands in for the top query in surveys."""

    @cached_property
    def levels(self) -> list[Level]:
        return list(self.root.walk())

    @cached_property
    def protects(self) -> bool:
        return any(level.protected for level in self.levels)

    @cached_property
    def alters(self) -> bool:
        return any(level.table.alters for level in self.levels)

    @cached_property
    def verbatim(self) -> bool:
        """Whether a record is one row that is written just as the source has it."""
        return not (self.root.children or self.root.trim or self.root.protected or self.root.mapping.lookups)


def select(row: Row, positions: tuple[int, ...]) -> Row:
    """Some of a row's values."""
    return tuple([row[position] for position in positions])
