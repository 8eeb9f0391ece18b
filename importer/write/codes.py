"""Creates the lookup rows that a changeset needs, and puts their IDs in place of their codes."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from importer.changeset import Changeset, Rows
from importer.context import SyncContext
from importer.databases.stored import CODE, TAG, readable
from importer.databases.transaction import Returning, TargetTransaction
from importer.errors import DataError
from importer.read.lookups import Codes
from importer.schema.bound import Field, new
from importer.write.fills import Assignments, insert


async def with_new_codes(context: SyncContext, changes: Changeset) -> tuple[SyncContext, Changeset]:
    lookups: dict[Field, Codes] = dict(context.formatter.lookups)
    created = set[tuple[str, str]]()
    for rows in changes.written():
        for position, codes in _creating(rows, lookups).items():
            wanted = (changes.new_codes or {})[codes.field.name]
            if len(wanted) and len(
                wanted := wanted.join(rows.frame, on=new(position), how="semi", maintain_order="left")
            ):
                created.update((codes.place, code) for code in wanted[:, 0] if code not in codes.ids)
                lookups[codes.field] = await _create(context.target.transaction, codes, wanted)
                # Another field may look in the same table.
                for field, other in lookups.items():
                    if other.table == codes.table and field is not codes.field and lookups[codes.field] is not codes:
                        lookups[field] = await other.read(context.target.transaction, object())
    if not any(map(len, (changes.new_codes or {}).values())):
        return context, changes
    context, root = context.with_lookups(lookups), context.bound.root

    def resolved(rows: Rows) -> Rows:
        columns = {new(p): codes.with_ids(rows.frame[new(p)]) for p, codes in _creating(rows, lookups).items()}
        return replace(rows, frame=rows.frame.with_columns(**columns))

    keys = zip(context.bound.key_names, (context.formatter.codes(root, position) for position in root.key))
    records = changes.records.with_columns(
        **{name: codes.with_ids(changes.records[name]) for name, codes in keys if codes}
    )
    changes = replace(changes, formatter=context.formatter, records=records, created=frozenset(created))
    return context, replace(changes, rows=[*map(resolved, changes.rows)])


def _creating(rows: Rows, lookups: Mapping[Field, Codes]) -> dict[int, Codes]:
    """The columns with new values that are filled by a lookup which creates rows."""
    fields = (
        (p, rows.level.fields[p]) for p in rows.positions if p in rows.level.imported and new(p) in rows.frame.columns
    )
    return {p: lookups[field] for p, field in fields if field.lookup and field.lookup.unknown == "create"}


async def _create(transaction: TargetTransaction, codes: Codes, wanted: pl.DataFrame) -> Codes:
    """Insert a row for each code that has none. `wanted` has the codes' forms, and then what the query gives them."""
    assert codes.table
    absent = wanted.filter(pl.Series([code not in codes.ids for code in wanted[:, 0]], dtype=pl.Boolean))
    if absent.is_empty():
        return codes
    absent.columns = ["code", *(each.place for each in codes.fills if each.source)]
    parts = absent["code"].str.strip_prefix(CODE).str.split_exact(TAG, len(codes.match) - 1).struct.unnest()
    await insert(transaction, codes.table, Assignments(codes.match, parts).with_fills(codes.fills, absent), Returning())
    created = await codes.read(transaction, object())
    for code in wanted[:, 0]:
        if not created.finds(code):
            raise DataError(f"lookups.{codes.field.name} does not find the row that it created for {readable(code)}")
    return created
