"""The first load of a large, plain table: straight from the source into the target, with nothing to compare."""

from dataclasses import replace

import polars as pl

from importer.changeset import Changeset
from importer.context import SyncContext
from importer.errors import DataError

LARGE = 5_000
"""A first load of this many records is reported as one entry."""


async def pipe(context: SyncContext) -> int | None:
    """Fill an empty scope and give the count, or write nothing and give None if any record needs a closer look."""
    root, source, transaction = context.bound.root, context.source, context.target.transaction
    key = root.columns(root.key)
    # The table's own unique index is what finds duplicates, and rows of other terms with the same key.
    indexed = root.table.is_unique_by(key)
    plain = context.bound.verbatim and not (root.mapping.target_where or root.table.alters)
    if not indexed or not plain or any(column.nullable for column in key):
        return None
    [query] = source.queries.build()
    columns = root.columns(root.imported)
    selection = replace(query.selection, columns=tuple(query.named[field.inputs[0]] for field in root.fields))
    if not transaction.can_pipe(columns, source.reader, selection) or not await context.target.is_empty():
        return None
    if not await source.reader.fetch(f"{selection.sql(['1'])} OFFSET {LARGE - 1} LIMIT 1"):
        return None
    source.reader.has_given_rows = True
    try:
        async with transaction.attempt():
            return await transaction.pipe(root.table, columns, source.reader, selection)
    except DataError:
        return None


def loaded(context: SyncContext, count: int) -> Changeset:
    """The one entry that stands for a large first load."""
    entry = {"record": 0, "key": "", "action": "loaded", "reason": f"{count:,} records loaded into an empty scope"}
    return Changeset(
        context.formatter, pl.DataFrame([entry | {"repeated": False}], schema_overrides={"record": pl.UInt32})
    )
