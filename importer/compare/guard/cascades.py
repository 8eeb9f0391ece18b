"""Finds all that goes with a delete: the row's other columns, and the rows that foreign keys delete or unlink."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from importer.changeset import Changeset, Rows, unimported
from importer.compare.guard.referrers import Reference, Referrers, Triggered
from importer.databases.catalog import Column, ForeignKey, Table
from importer.databases.columns import hash_rows
from importer.databases.selection import Expression, Selection
from importer.definition import Mapping
from importer.read.target import TargetReader
from importer.schema.bound import BoundImport, Field, Level, ReachedBy, new, old


class _Deleted(NamedTuple):
    table: Table
    rows: pl.DataFrame
    """Each one's `record`, and its values by column name."""
    origin: Level
    is_local: bool = False
    """Whether they were reached through a key that people fill, in an imported table."""


class Referring(NamedTuple):
    """Rows that refer to ones which are about to be deleted, by a key that would refuse that."""

    reference: Reference
    rows: pl.DataFrame


def _all_columns(table: Table) -> list[Column]:
    return [*table.columns, *(column for column in table.address if not (table.primary_key or column.in_address))]


def _identity(table: Table) -> list[Column]:
    columns = _all_columns(table)
    names = table.primary_key or [column.name for column in table.address]
    return [column for column in columns if column.name in names] or columns


def _named(columns: Sequence[Column], prefix: str = "of ") -> dict[str, Column]:
    return {prefix + column.name: column for column in columns}


class Cascades:
    """Follows deletes through the target's foreign keys, for one transaction."""

    def __init__(
        self, target: TargetReader, bound: BoundImport, filled: Sequence[Mapping], triggered: Triggered
    ) -> None:
        self._target, self._bound = target, bound
        self.referrers = Referrers(target.transaction, bound, filled, triggered)
        self._levels: dict[tuple[str, Level, ReachedBy | None, bool], Level] = {}

    async def level(self, table: Table, origin: Level, how: ReachedBy | None = None, is_local: bool = False) -> Level:
        """A level that stands for any table, with all its columns."""
        if (key := (table.sql, origin, how, is_local)) not in self._levels:
            name = table.name if table.sql.strip('"`[]') == table.name else table.sql
            mapping = Mapping(table=name, query="-")
            # The history tells levels apart by their paths, and a child may be named after its table.
            path = f"other {name}" if any(at.path == name for at in self._bound.levels) else name
            level = Level(-1 - len(self._levels), path, mapping, table, {}, False, origin.guard, origin, reached_by=how)
            level.stored = _all_columns(table)
            level.fields = [Field(column, level.named(column.name), ()) for column in table.columns]
            level.identity = tuple(map(level.stored.index, _identity(table)))
            level.is_foreign = is_local or how == "unseen" or bool(how and await self.referrers.is_foreign(table))
            if not is_local:
                level.counts_as = next((at for at in self._bound.levels if at.table.sql == table.sql), None)
            self._levels[key] = level
        return self._levels[key]

    async def of(self, changes: Changeset, *, lock: bool = False, orphans: bool = False) -> Changeset:
        """The changeset with what its deletes take along.

        With `lock`, nobody can add to that any more, and a row that somebody is about to refer to raises `BusyError`.
        With `orphans`, children that no foreign key ties to their parent count as taken along too.
        """
        if not any(each.edit == "delete" for each in changes.rows):
            return changes
        waiting, rows = deque[_Deleted](), []
        for each in (each for each in changes.rows if each.edit not in ("cascade", "unlink")):
            if each.edit == "delete":
                each, deleted = await self._whole(each)
                waiting.append(deleted)
            rows.append(each)
        return replace(changes, rows=rows + await self._reached(waiting, changes, lock, orphans))

    async def plain_referrers(self, changes: Changeset) -> list[Referring]:
        """The rows that a trigger would have to delete or unlink, for a changeset's deletes to go through."""
        going = [each for each in changes.rows if each.edit in ("delete", "cascade") and each.positions]
        if not any(each.level.table.alters for each in going):
            return []
        deleted, found = [(await self._whole(each))[1] for each in going if each.level.table.readable], []
        # What the changeset itself does to a table through a view cannot be told from a trigger's work.
        hidden = {table.sql for each in changes.written() for table in await self.referrers.behind(each.level.table)}
        for each in deleted:
            for key, table in await self.referrers.of(each.table):
                is_plain = table.readable and not key.on_delete and table.sql not in hidden
                if is_plain and len(rows := await self._referring(each, key, table)):
                    for gone in (other.rows for other in deleted if other.table.sql == table.sql):
                        rows = rows.join(gone, on=[*_named(_identity(table))], how="anti", nulls_equal=True)
                    rows = _still_referring(rows, key, table, changes, by_own_record=False)
                    found += [Referring(Reference(key, table), rows)] if len(rows) else []
        return found

    async def learn_from(self, referring: Referring) -> bool:
        """After the deletes, say whether any of these rows has ceased to refer, and note what became of it."""
        (key, table), rows = referring

        async def count(names: Sequence[str]) -> int:
            by = [column for column in table.columns if column.name in names]
            return len(await self._target.of_table(table, _named(by), by, rows[[*_named(by)]].unique()))

        before = rows[[*_named(_identity(table))]].n_unique()
        if await count(key.columns) >= before:
            return False
        stay = table.primary_key and await count(table.primary_key) == before
        self.referrers.learn(referring.reference, "unlink" if stay else "cascade")
        return True

    async def _reached(self, waiting: deque[_Deleted], changes: Changeset, lock: bool, orphans: bool) -> list[Rows]:
        gone: dict[str, list[pl.Series]] = defaultdict(list)
        for table, frame, *_ in waiting:
            gone[table.sql].append(_hashes(table, frame))
        rows, unlinked = [], defaultdict(list)
        while waiting:
            deleted = waiting.popleft()
            references = [each for each in await self.referrers.of(deleted.table) if each.key.on_delete]
            unseen = [table for _, table in references if table.hides_rows or not _can_follow(deleted, table)]
            for table in dict.fromkeys([*unseen, *await self.referrers.unseen(deleted.table, deleted.origin)]):
                rows.append(await self._unseen(deleted, table))
            if lock and references and deleted.table.readable:
                await self._target.hold_for_delete(deleted.table, *_by_identity(deleted))
            for reference, table in references + (_links(deleted) if orphans else []):
                if not _can_follow(deleted, table):
                    continue
                found = _without(table, await self._referring(deleted, reference, table), gone)
                if len(found := _still_referring(found, reference, table, changes, by_own_record=orphans)):
                    is_local = await self.referrers.is_local(Reference(reference, table))
                    reached = _Deleted(table, found, deleted.origin, is_local)
                    if reference.on_delete == "cascade":
                        gone[table.sql].append(_hashes(table, found))
                        waiting.append(reached)
                        rows.append(await self._rows(reached, "cascade"))
                    else:
                        unlinked[table.sql].append((reached, reference))
        for reached in (each for some in unlinked.values() for each in _each_once(some)):
            if len(staying := _without(reached.table, reached.rows, gone)):
                rows.append(await self._rows(reached._replace(rows=staying), "unlink"))
        return rows

    async def whole(self, rows: Rows) -> Rows:
        return (await self._whole(rows))[0]

    async def _whole(self, rows: Rows) -> tuple[Rows, _Deleted]:
        """Rows with the columns that the import does not name, so that an undo can put back those too."""
        level, table = rows.level, rows.level.table
        positions = {level.stored[position].name: position for position in level.identity}.values()
        identity, olds = level.columns(positions), [*map(old, positions)]
        if not table.readable:
            return rows, _Deleted(table, rows.frame.select("record"), level)
        columns = _named([*dict.fromkeys([*_all_columns(table), *identity])])
        found = await self._target.of_table(table, columns, identity, rows.frame[olds])
        found = rows.frame.select("record", *olds).join(
            found if level.primary else found.unique([*_named(identity)]),
            left_on=olds,
            right_on=[*_named(identity)],
            how="left",
            nulls_equal=True,
            coalesce=False,
            maintain_order="left",
        )
        others = [column for column in table.columns if column not in level.stored and not column.generated]
        frame = rows.frame.with_columns(found[name].alias(unimported(c)) for name, c in _named(others).items())
        return replace(rows, frame=frame), _Deleted(table, found.select("record", *columns), level)

    async def _referring(self, deleted: _Deleted, reference: ForeignKey, table: Table) -> pl.DataFrame:
        """The rows that refer to deleted ones. The target does the join, since only it knows which values are equal."""
        name, above = self._target.dialect.name, {column.name: column for column in deleted.table.columns}
        referred, columns = [above[each] for each in reference.referred], _all_columns(table)
        values = deleted.rows.select(*_named(referred)).drop_nulls().unique()
        if values.is_empty():
            return values
        theirs, ours = (
            [Expression(f"{t}.{name(c.name)}", c.type) for c in some] for t, some in (("p", referred), ("r", columns))
        )
        on = " AND ".join(f"r.{name(column)} = {expr.sql}" for column, expr in zip(reference.columns, theirs))
        selection = Selection((), (), (*theirs, *ours), f"{deleted.table.sql} p JOIN {table.sql} r ON {on}")
        selection = selection.where(self._target.transaction.matching(theirs, referred, values))
        found = await self._target.read(selection, _named(referred, "above ") | _named(columns))
        records = deleted.rows.select("record", *(pl.col(f"of {c.name}").alias(f"above {c.name}") for c in referred))
        return records.join(found, on=[*_named(referred, "above ")]).select("record", *_named(columns))

    async def _rows(self, reached: _Deleted, how: ReachedBy) -> Rows:
        level = await self.level(reached.table, reached.origin, how, reached.is_local)
        frame = reached.rows.rename({f"of {column.name}": old(p) for p, column in enumerate(level.stored)})
        parts = [f"{level.stored[p].name} " + pl.col(old(p)).fill_null("-") for p in level.primary or level.imported]
        frame = frame.with_columns(name=pl.concat_str(parts, separator=", ")).sort("record", "name")
        if how == "cascade":
            return Rows(level, "cascade", level.imported, frame)
        masks = {p: frame[f"empties {level.stored[p].name}"] for p in level.imported}
        values = {p: frame[old(p)].set(mask, None).alias(new(p)) for p, mask in masks.items() if mask.any()}
        return Rows(level, "unlink", tuple(values), frame.drop("^empties .*$").with_columns(values.values()))

    async def _unseen(self, deleted: _Deleted, table: Table) -> Rows:
        """For each record, a row that stands for any that may go with it."""
        level = await self.level(table, deleted.origin, "unseen")
        return Rows(level, "cascade", (), deleted.rows.select(pl.col("record").unique(), name=pl.lit(table.name)))


def _can_follow(deleted: _Deleted, table: Table) -> bool:
    return deleted.table.readable and table.readable


def _each_once(unlinked: Sequence[tuple[_Deleted, ForeignKey]]) -> Iterator[_Deleted]:
    """One table's unlinked rows, each only once, with a flag `empties` for every column that any foreign key empties.

    A row that several levels reach is put down to one whose guard holds cascades, if there is one.
    """
    table = unlinked[0][0].table
    origins = sorted(
        dict.fromkeys(each.origin for each, _ in unlinked), key=lambda at: not at.guard or at.guard.cascade != "hold"
    )
    same = unlinked[0][0].rows.columns
    every = pl.concat(
        each.rows.with_columns(
            twin=pl.int_range(pl.len()).over(same),
            origin=origins.index(each.origin),
            is_local=each.is_local,
            **{f"empties {column.name}": column.name in key.columns for column in table.columns},
        )
        for each, key in unlinked
    )
    flags = pl.col("is_local", "^empties .*$").any()
    rows = every.group_by(*same, "twin", maintain_order=True).agg(pl.min("origin"), flags).drop("twin")
    for (origin, is_local), some in rows.partition_by("origin", "is_local", as_dict=True, include_key=False).items():
        yield _Deleted(table, some, origins[origin], is_local)


def _by_identity(deleted: _Deleted) -> tuple[list[Column], pl.DataFrame]:
    identity = [column for column in _identity(deleted.table) if not deleted.rows[f"of {column.name}"].has_nulls()]
    return identity, deleted.rows[[*_named(identity)]]


def _hashes(table: Table, rows: pl.DataFrame) -> pl.Series:
    return hash_rows(rows.select("record", *_named(_identity(table) if table.readable else ())))


def _without(table: Table, rows: pl.DataFrame, gone: dict[str, list[pl.Series]]) -> pl.DataFrame:
    """The rows that their record does not delete already."""
    if rows.is_empty() or not gone[table.sql]:
        return rows
    return rows.filter(~_hashes(table, rows).is_in(pl.concat(gone[table.sql]).implode()))


def _still_referring(
    rows: pl.DataFrame, reference: ForeignKey, table: Table, changes: Changeset, *, by_own_record: bool
) -> pl.DataFrame:
    """Leave out the rows that an update points at another row before the delete, such as a child that moves."""
    for update in (each for each in changes.rows if each.edit == "update" and each.level.table.sql == table.sql):
        level = update.level
        if len(rows) and (turned := [p for p in update.positions if level.stored[p].name in reference.columns]):
            known = {f"of {level.stored[p].name}": old(p) for p in level.lasting}
            known |= {"record": "record"} if by_own_record else {}
            updated = update.frame.filter(pl.any_horizontal(map(update.differs, turned))).select(**known)
            rows = rows.join(updated, on=[*known], how="anti", nulls_equal=True, maintain_order="left")
    return rows


def _links(deleted: _Deleted) -> list[Reference]:
    level = deleted.origin

    def names(at: Level, positions: Sequence[int]) -> tuple[str, ...]:
        return tuple(column.name for column in at.columns(positions))

    return [
        Reference(
            ForeignKey(names(child, child.link), level.table.sql, names(level, child.parent_link), "cascade"),
            child.table,
        )
        for child in (level.children if level.table == deleted.table else ())
    ]
