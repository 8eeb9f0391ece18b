"""Takes back what the target's triggers do during an undo, which is to change nothing but what its run changed."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

import polars as pl

from importer.changeset import Changeset, Rows, unimported
from importer.context import SyncContext
from importer.databases.transaction import Returning
from importer.schema.bound import new, old
from importer.write import watch
from importer.write.watch import Taken, Watch, found, replaceable


@asynccontextmanager
async def keeping_protected(context: SyncContext, changes: Changeset) -> AsyncIterator[None]:
    """Surrounds the writes, and puts back the protected values and the rows that triggers take from their records."""
    before = None
    if watch.is_needed(context.bound):
        keys = await context.keys(changes.records["key"])
        keys = keys.with_columns(key=context.formatter.keys(context.bound.root, keys.get_columns()))
        before = await Watch.begin(context, keys.join(changes.records["record", "key"], on="key"), lock=True)
    yield
    for taken in await before.taken(context, changes) if before else ():
        await _put_back(context, taken)


async def _put_back(context: SyncContext, taken: Taken) -> None:
    (level, changed, deleted), transaction = taken, context.target.transaction
    if len(changed):
        values = changed[[*map(found, level.identity), *map(new, replaceable(level))]]
        identity, columns = level.columns(level.identity), level.columns(replaceable(level))
        await transaction.update(level.table, identity, columns, values, Returning())
    if len(deleted):
        names = {
            column: new(level.stored.index(column)) if column in level.stored else unimported(column)
            for column in level.table.columns
            if not column.generated
        }
        await transaction.insert(level.table, list(names), deleted[list(names.values())], Returning())


async def make_way(context: SyncContext, rows: Rows, returned: Sequence[Rows]) -> None:
    """Delete what triggers have made in a table for the rows that have `returned`, since their own are to follow."""
    level, table = rows.level, rows.level.table
    if any(each.level.table.sql == table.sql for each in returned):
        return
    identity = {old(p): level.stored[p] for p in level.identity}
    for key in table.foreign_keys:
        for parents in (each for each in returned if each.level.table.sql == key.table and each.level.table.alters):
            places = {parents.level.stored[p].name: new(p) for p in parents.positions}
            if not places.keys() >= {*key.referred}:
                continue
            by = [next(column for column in table.columns if column.name == name) for name in key.columns]
            values = parents.frame.select(pl.col(places[name]) for name in key.referred).drop_nulls()
            if len(values) and len(made := await context.target.of_table(table, identity, by, values)):
                await context.target.transaction.delete(table, list(identity.values()), made[list(identity)])
