"""Writes a set of changes with one statement for each table and kind of edit."""

from collections import defaultdict
from collections.abc import Awaitable, Sequence
from typing import Any

from importer.compare.diff import Edit, distinct
from importer.context import SyncContext
from importer.databases.contract import Row
from importer.databases.target import Column, Table
from importer.errors import DataError
from importer.plan import Change
from importer.read.lookups import NewCode
from importer.records import Node
from importer.schema.bound import Level, select

Owned = list[tuple[Change, Edit]]


class Statements:
    """One attempt at a set of changes. After a failure, `last` is the statement's rows and the change behind each."""

    def __init__(self, visit: SyncContext) -> None:
        self._visit = visit
        self._workspace = visit.stored.workspace
        self.last: tuple[Table, Sequence[Column], Sequence[Row], Sequence[Change]] | None = None

    async def write(self, changes: Sequence[Change]) -> None:
        """Delete from the bottom up, then update, then insert from the top down, so that references hold throughout."""
        edits: dict[tuple[str, int], Owned] = defaultdict(list)
        for change in changes:
            for edit in change.edits:
                edits[edit.action, edit.level].append((change, edit))
        levels = self._visit.layout.levels
        for level in reversed(levels):
            if doomed := edits["delete", level.number]:
                rows = [select(edit.row, level.identity) for _, edit in doomed]
                await self._workspace.delete(level.table, level.columns(level.identity), rows)
        for level in levels:
            await self._update(level, edits["update", level.number])
        for level in levels:
            if new := edits["insert", level.number]:
                await self._insert(level, new, edits)

    async def _update(self, level: Level, edits: Owned) -> None:
        # Rows share a statement if each can take all its columns. A column that is not changing is given the value
        # that was read, except where the target's own users may be editing it: in protected and unimported columns.
        optional = frozenset([*level.protected, *range(len(level.fields), len(level.stored))])
        groups: dict[frozenset[int], Owned] = defaultdict(list)
        for change, edit in edits:
            marks = edit.values == level.mark
            groups[frozenset(edit.values) if marks else optional.intersection(edit.values)].append((change, edit))
        for group in groups.values():
            positions = tuple(sorted({position for _, edit in group for position in edit.values}))
            rows = [(*select(e.row, level.identity), *[e.values.get(p, e.row[p]) for p in positions]) for _, e in group]
            identity, columns = level.columns(level.identity), level.columns(positions)
            rows = await self._with_new_codes(level, (*level.identity, *positions), rows)
            updating = self._workspace.update(level.table, identity, columns, rows)
            await self._run(updating, level, [*identity, *columns], rows, group)

    async def _insert(self, level: Level, new: Owned, edits: dict[tuple[str, int], Owned]) -> None:
        positions = (*range(len(level.fields)), *level.link)
        rows = await self._with_new_codes(level, positions, [edit.values.values + edit.row for _, edit in new])
        returning = tuple(dict.fromkeys(position for child in level.children for position in child.parent_link))
        columns, owned = level.columns(positions), level.mapping.target_where or ""
        inserting = self._workspace.insert(level.table, columns, rows, level.columns(returning), owned)
        for (change, edit), result in zip(new, await self._run(inserting, level, columns, rows, new)):
            if not result[-1]:
                raise DataError(f"the new row of {level.mapping.table} would be outside target_where")
            parent: Node = edit.values
            for child, nodes in zip(level.children, parent.children):
                link = tuple(result[returning.index(position)] for position in child.parent_link)
                if nodes and None in link:
                    raise DataError(f"{child.path} cannot be linked, since the parent's linking column is NULL")
                edits["insert", child.number] += [
                    (change, Edit("insert", child.number, link, n)) for n in distinct(child, nodes)
                ]

    async def _run(
        self, statement: Awaitable[Any], level: Level, columns: Sequence[Column], rows: Sequence[Row], edits: Owned
    ) -> Any:
        self.last = (level.table, columns, rows, [change for change, _ in edits])
        result = await statement
        self.last = None
        return result

    async def _with_new_codes(self, level: Level, positions: Sequence[int], rows: list[Row]) -> list[Row]:
        """The rows with real IDs, once the lookup rows that they need are created."""
        for n, position in enumerate(positions):
            if position >= len(level.fields) or not level.fields[position].lookup:
                continue
            if wanted := [row[n] for row in rows if type(row[n]) is NewCode]:
                codes = self._visit.codes[level.fields[position]]
                await codes.create(self._workspace, wanted)
                rows = [
                    (*row[:n], codes.created(row[n]), *row[n + 1 :]) if type(row[n]) is NewCode else row for row in rows
                ]
        return rows
