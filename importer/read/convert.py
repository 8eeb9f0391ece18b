"""Converts a source's columns into a level's fields."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from importer.concurrency import paced
from importer.databases.conversion import Bad, convert_all, shown, trimmed
from importer.databases.target import Column, TargetTransaction
from importer.errors import DataError
from importer.read.lookups import Codes, Unmatched
from importer.schema.bound import Field, Level

Columns = Mapping[str | int, Sequence[Any]]


class Converter:
    """Converts one batch of records, and keeps what went wrong with each, by locator."""

    def __init__(self, codes: Mapping[Field, Codes]) -> None:
        self._codes = codes
        self.troubled: set[int] = set()
        """The records that hold a `Bad`."""
        self.unmatched: dict[int, list[str]] = defaultdict(list)

    def fields(
        self, level: Level, positions: Sequence[int], columns: Columns, locators: Sequence[int]
    ) -> list[Sequence[Any]]:
        """The values of some fields."""
        return [self.field(level, position, columns, locators) for position in positions]

    def field(self, level: Level, position: int, columns: Columns, locators: Sequence[int]) -> Sequence[Any]:
        """One field's values."""
        field = level.fields[position]

        def given(name: str) -> Sequence[Any]:
            return trimmed(columns[name]) if level.trim else columns[name]

        if field.lookup:
            extras = [given(name.lower()) for name in field.lookup.extras.values() if name.lower() in columns]
            values = self._codes[field].resolve([given(name) for name in field.inputs], extras)
            types = set(map(type, values))
            for n, value in enumerate(values if Unmatched in types else ()):
                if isinstance(value, Unmatched):
                    self.unmatched[locators[n]].append(f"{field.name}: {value.reason}")
                    values[n] = None
            return self._checked(level, position, values, Bad in types, locators)
        return self._checked(level, position, *convert_all(field.column, given(field.inputs[0])), locators)

    def _checked(
        self, level: Level, position: int, values: Sequence[Any], bad: bool, locators: Sequence[int]
    ) -> Sequence[Any]:
        # A trigger may fill the column, and a blank never replaces a protected value.
        excused = level.fields[position].column.nullable or level.table.alters or position in level.protected
        if (position in level.key or not excused) and None in values:
            empty = Bad("is NULL, but is part of the key" if position in level.key else "is NULL, but is required")
            values, bad = [empty if value is None else value for value in values], True
        if bad:
            self.troubled.update(n for n, value in zip(locators, values) if type(value) is Bad)
        return values

    async def stored(
        self,
        workspace: TargetTransaction,
        level: Level,
        positions: Sequence[int],
        columns: Columns,
        locators: Sequence[int],
    ) -> list[Sequence[Any]]:
        """The same as `fields`, with the values of opaque columns as the server would store them."""
        fields = await paced(len(locators), self.fields, level, positions, columns, locators)
        for n, column in enumerate(level.columns(tuple(positions))):
            if column.opaque:
                known = await _normalised(workspace, column, list({v for v in fields[n] if type(v) is str}))
                fields[n] = [known.get(value, value) for value in fields[n]]
                self.troubled.update(locator for locator, value in zip(locators, fields[n]) if type(value) is Bad)
        return fields


async def _normalised(workspace: TargetTransaction, column: Column, values: list[str]) -> dict[str, str | Bad]:
    try:
        return dict(zip(values, await workspace.normalise(column, values))) if values else {}
    except DataError as error:
        if len(values) == 1:
            return {values[0]: Bad(f"{shown(values[0])} is not valid as {column.declared} ({error})")}
    half = len(values) // 2
    return await _normalised(workspace, column, values[:half]) | await _normalised(workspace, column, values[half:])
