"""Takes back what the target's triggers do during an undo, which is to change nothing but what its run changed."""

from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

import polars as pl

from importer.changeset import Changeset, Rows, unimported
from importer.context import SyncContext
from importer.databases.transaction import Returning
from importer.errors import DataError
from importer.schema.bound import new, old
from importer.write import watch
from importer.write.watch import Taken, Watch, found


@asynccontextmanager
async def keeping_protected(context: SyncContext, changes: Changeset) -> AsyncIterator[None]:
    """Surrounds the writes, and puts back the protected values and the rows that triggers take from their records."""
    before = None
    if watch.is_needed(context.bound):
        keys = await context.keys(changes.records["key"])
        keys = keys.with_columns(key=context.formatter.keys(context.bound.root, keys.get_columns()))
        before = await Watch.begin(
            context, keys.join(changes.records["record", "key"], on="key"), whole=True, lock=True
        )
    yield
    for taken in await before.taken(context, changes) if before else ():
        await _put_back(context, taken)


async def _put_back(context: SyncContext, taken: Taken) -> None:
    (level, changed, deleted), transaction = taken, context.target.transaction
    if len(changed):
        values = changed[[*map(found, level.identity), *map(new, level.replaceable)]]
        identity, columns = level.columns(level.identity), level.columns(level.replaceable)
        await transaction.update(level.table, identity, columns, values, Returning())
    if len(deleted):
        by, keys = level.columns(level.known_by), deleted[[*map(new, level.known_by)]].drop_nulls()
        if level.mapping.key and len(keys) and len(await context.target.of_table(level.table, {"": by[0]}, by, keys)):
            raise DataError(f"a trigger would replace its rows of {level.mapping.table}")
        names = {
            column: new(level.stored.index(column)) if column in level.stored else unimported(column)
            for column in level.table.columns
            if not column.generated
        }
        await transaction.insert(level.table, list(names), deleted[list(names.values())], Returning())


async def make_way(context: SyncContext, rows: Rows, returned: Sequence[Rows]) -> None:
    """Before rows return to a table, delete the copies of them that triggers made as their parents `returned`."""
    level, table, transaction = rows.level, rows.level.table, context.target.transaction
    if not table.readable or any(each.level.table.sql == table.sql for each in returned):
        return
    columns = {old(p): column for p, column in enumerate(level.stored) if p not in level.derived}
    positions = {level.stored[p].name: p for p in rows.positions}
    with_triggers = {each.level.table.sql for each in returned if each.level.table.alters}
    for key in (key for key in table.foreign_keys if key.table in with_triggers and positions.keys() >= {*key.columns}):
        by = [positions[name] for name in key.columns]
        if len(values := rows.frame[[*map(new, by)]].drop_nulls().unique()):
            present = await context.target.of_table(table, columns, level.columns(by), values)
            if len(copies := _copies(rows, by, present)[[*map(old, level.identity)]]):
                await transaction.delete(table, level.columns(level.identity), copies)


def _copies(rows: Rows, by: Sequence[int], present: pl.DataFrame) -> pl.DataFrame:
    """For each returning row, at most one with the same parent that has its primary key, or holds nothing else."""
    level, families, chosen = rows.level, defaultdict(list), []
    given = [p for p in rows.positions if not (level.stored[p].defaulted or level.stored[p].numbered)]
    given = [p for p in given if p not in level.primary or len(level.primary) > 1]
    for row in rows.frame.iter_rows(named=True):
        families[tuple(row[new(p)] for p in by)].append(row)
    for n, other in enumerate(present.iter_rows(named=True)):
        family = families[tuple(other[old(p)] for p in by)]
        for row in family:
            has_its_key = level.primary and all(other[old(p)] == row[new(p)] for p in level.primary)
            if has_its_key or all(other[old(p)] in (None, row[new(p)]) for p in given):
                family.remove(row)
                chosen.append(n)
                break
    return present[chosen]
