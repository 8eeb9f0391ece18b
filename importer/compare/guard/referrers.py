"""Knows which of the target's tables refer to which, and where a delete can reach rows that no import fills."""

from collections import deque
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from importer.databases.catalog import Column, ForeignKey, OnDelete, Table
from importer.databases.dialect import Dialect
from importer.databases.placeholders import named_in
from importer.databases.transaction import TargetTransaction
from importer.definition import Child, Mapping
from importer.errors import DefinitionError, ReadAgainError
from importer.schema.bound import BoundImport, Level


class Reference(NamedTuple):
    key: ForeignKey
    table: Table
    """The table that has the key."""


Triggered = dict[tuple[str, ForeignKey], OnDelete]
"""By table and key: what a trigger has been seen to do on a delete, although the key itself declares nothing."""


def _left_to_the_import(level: Level) -> list[Column]:
    """The columns that an import fills and does not protect."""
    fields = () if level.is_one_value else level.unprotected
    return [*level.columns((*fields, *level.link)), *(each.column for each in level.on_insert)]


def _deletes_protected_rows(key: ForeignKey, level: Level, *, leads_up: bool) -> bool:
    """Rows that go with their own parent do not count, since the run deletes those itself and keeps what they had."""
    link = {column.name for column in level.columns(level.link)}
    is_link = level.parent and leads_up and (link.issuperset(key.columns) or link.issubset(key.columns))
    return key.on_delete == "cascade" and not is_link and any(at.mapping.protect for at in level.walk())


def _may_be_local(mapping: Mapping, key: ForeignKey) -> bool:
    """Whether people may have made what a key reaches in another import's table.

    Only that import's source could say which columns it fills, so those count that its file names.
    """
    if mapping.target_where or (mapping.protect and key.on_delete == "cascade"):
        return True
    named = [*mapping.key, *mapping.lookups, *mapping.on_insert]
    with suppress(DefinitionError):  # Its source may quote text in another way.
        named += named_in(mapping.query, key.columns, Dialect())
    named += [*mapping.link, *mapping.join] if isinstance(mapping, Child) else []
    filled = {*map(str.lower, named)} - {*map(str.lower, (*mapping.protect, *mapping.ignore))}
    return not filled.issuperset(map(str.lower, key.columns))


class Referrers:
    """What it learns of the tables is kept for one transaction."""

    def __init__(
        self, transaction: TargetTransaction, bound: BoundImport, filled: Sequence[Mapping], triggered: Triggered
    ) -> None:
        """`filled` says how other imports fill their tables. What is added to `triggered` serves later ones too."""
        self._triggered, self._known = triggered, dict(triggered)
        self._transaction, self._bound, self._mappings = transaction, bound, filled
        self._others: dict[str, list[Mapping]] | None = None
        self._references: dict[str, list[Reference]] = {}
        self._behind: dict[str, list[Table]] = {}

    async def of(self, table: Table) -> list[Reference]:
        """The foreign keys that refer to a table."""
        if table.sql not in self._references:
            async with self._transaction.reading():
                others = [await self._transaction.table(name) for name in await self._transaction.referrers(table)]
            keys = ((k, t) for t in others for k in t.foreign_keys if k.table == table.sql)
            self._references[table.sql] = [
                Reference(replace(k, on_delete=k.on_delete or self._known.get((t.sql, k))), t) for k, t in keys
            ]
        return self._references[table.sql]

    @property
    def has_triggered(self) -> bool:
        return bool(self._known)

    def learn(self, reference: Reference, effect: OnDelete) -> None:
        self._triggered[reference.table.sql, reference.key] = effect

    def require_none_learnt(self) -> None:
        """If a trigger has turned out to pass deletes on, start again, so that they are followed."""
        if self._triggered != self._known:
            raise ReadAgainError("a trigger in the target passes deletes on to other rows")

    async def _holding(self, tables: Sequence[Table]) -> list[Table]:
        """The tables, followed by all that are behind them."""
        found = list(tables)
        for table in found:
            if table.sql not in self._behind:
                async with self._transaction.reading():
                    names = await self._transaction.behind(table)
                    self._behind[table.sql] = [await self._transaction.table(name) for name in names]
            known = {each.sql for each in found}
            found += [each for each in self._behind[table.sql] if each.sql not in known]
        return found

    async def behind(self, table: Table) -> list[Table]:
        return (await self._holding([table]))[1:]

    async def _of_others(self, table: Table) -> list[Mapping]:
        """How other imports fill a table."""
        if self._others is None:
            self._others = {}
            for mapping in self._mappings:
                with suppress(DefinitionError):  # That import's own runs say so.
                    async with self._transaction.reading():
                        self._others.setdefault((await self._transaction.table(mapping.table)).sql, []).append(mapping)
        return self._others.get(table.sql, [])

    async def is_foreign(self, table: Table) -> bool:
        """Whether no import fills a table, so that its rows are local work.

        A table that this import fills only in part, with `target_where`, counts as such too.
        """
        own = (level.table.sql for level in self._bound.levels if not level.mapping.target_where)
        return table.sql not in own and not await self._of_others(table)

    async def is_local(self, reference: Reference, *, has_reached: bool = True) -> bool:
        """Whether a key in an imported table reaches local work.

        It does if the import omits or protects the key, or if the key deletes rows that have protected values.
        Unless it `has_reached` other records' rows, a key to a table above is taken to lead to the row's own record.
        """
        key, table = reference
        levels = [level for level in self._bound.levels if await self._may_fill(level, reference)]
        if {column.name for level in levels for column in _left_to_the_import(level)}.issuperset(key.columns):
            above = await self._holding([at.table for level in levels for at in level.lineage[:-1]])
            leads_up = any(each.sql == key.table for each in above)
            is_own = leads_up and not has_reached
            return not is_own and any(_deletes_protected_rows(key, level, leads_up=leads_up) for level in levels)
        others = await self._of_others(table)
        return bool(levels or others) and all(_may_be_local(mapping, key) for mapping in others)

    async def _may_fill(self, level: Level, reference: Reference) -> bool:
        """Whether a level writes to the table that has a key, other than the one by which it goes with its parent."""
        if level.table.sql == reference.table.sql:
            return True
        # A view may rename that link, which would then seem to be omitted.
        above = await self._holding([level.parent.table] if level.parent else [])
        is_link = reference.key.on_delete == "cascade" and any(each.sql == reference.key.table for each in above)
        return not is_link and any(each.sql == reference.table.sql for each in await self._holding([level.table]))

    async def _destructive(self, tables: Sequence[Table], level: Level) -> AsyncIterator[Reference]:
        """The keys through which deletes from some tables reach local work, other than by way of a level's own."""
        own = await self._holding([at.table for at in level.walk() if at.removes and not at.mark])
        waiting, own_names, seen = deque(tables), {each.sql for each in own}, {each.sql for each in tables}
        while waiting:
            for reference in (each for each in await self.of(waiting.popleft()) if each.key.on_delete):
                key, table = reference
                is_foreign = table.sql not in own_names and await self.is_foreign(table)
                if table.hides_rows or is_foreign or await self.is_local(reference, has_reached=False):
                    yield reference
                elif key.on_delete == "cascade" and table.sql not in own_names | seen:
                    seen.add(table.sql)
                    waiting += await self._holding([table])

    async def unseen(self, table: Table, level: Level) -> list[Table]:
        """The tables of local work whose keys refer to what is behind a table, and so cannot be followed row by row."""
        if not (behind := await self.behind(table)):
            return []
        found = [each async for each in self._destructive(behind, level)]
        return list(dict.fromkeys(each.table for each in found + await self._to_rows_left_alone(behind, level)))

    async def _to_rows_left_alone(self, behind: Sequence[Table], level: Level) -> list[Reference]:
        """The keys through which deletes from some tables reach rows of a level's children that the import leaves."""
        keys, found = [each for table in behind for each in await self.of(table) if each.key.on_delete], []
        for child in level.children if keys else ():
            tables = await self._holding([child.table])
            ours = [each for each in keys if any(each.table.sql == table.sql for table in tables)]
            found += ours if ours and not await self._deletes_all(child, tables) else []
        return found

    async def _deletes_all(self, child: Level, tables: Sequence[Table]) -> bool:
        """Whether the import deletes all of a parent's rows itself. A view may show only some of those in `tables`."""
        if not child.removes or child.mark or child.mapping.target_where:
            return False
        if not child.table.is_view or not all(each.readable for each in tables):
            return not child.table.is_view
        async with self._transaction.reading():
            counts = [await self._transaction.fetch(f"SELECT count(*) FROM {each.sql}") for each in tables]
        return counts[0] == max(counts)

    async def destructive(self) -> AsyncIterator[tuple[Level, Reference, bool]]:
        """The keys through which the import's deletes can reach local work, and whether its rows can be seen."""
        for level in (level for level in self._bound.levels if level.removes and not level.mark):
            unseen = await self.unseen(level.table, level)
            tables = await self._holding([level.table])
            found = [each async for each in self._destructive(tables, level)]
            for reference in dict.fromkeys(found + await self._to_rows_left_alone(tables[1:], level)):
                table = reference.table
                yield level, reference, table.readable and not (table.hides_rows or table in unseen)
