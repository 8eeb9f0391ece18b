"""Checks whether the target has the values that a past commit wrote, or those that it replaced."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from importer.entries import PlainRows
from importer.errors import DataError
from importer.read.convert import convert_column
from importer.read.target import TargetReader, storable
from importer.schema.bound import Level

Values = dict[str, str | None]
"""Stored forms, by column."""


class Trace(NamedTuple):
    """One row of a changeset. An inserted row has nothing `before`, and a deleted one nothing `after`."""

    record: int
    identity: Sequence[str]
    changed: Sequence[str]
    before: Values
    after: Values
    """Both have the columns of the identity, and those that changed."""

    @property
    def place(self) -> tuple[str | None, ...]:
        """The values of its identity."""
        return tuple(map((self.after or self.before).get, self.identity))


def of(rows: PlainRows) -> Iterator[Trace]:
    """A deleted row is left out if one just like it stayed, since that would pass for it."""
    edit, twins = rows["edit"], rows["twins"]
    for n, record in enumerate(rows["records"]):
        before = {name: forms[n] for name, forms in rows["identity"].items()}
        after, identity, changed = dict(before), [*before], []
        for column in rows["columns"]:
            old, new = (forms[n] if forms else None for forms in (column["old"], column["new"]))
            if old != new:
                changed.append(name := column["column"])
                before[name], after[name] = old, new
        if not (twins and twins[n]):
            yield Trace(
                record, identity, changed, {} if edit == "insert" else before, {} if edit == "delete" else after
            )


async def in_target(target: TargetReader, level: Level, found: Sequence[Trace]) -> list[tuple[set[str], set[str]]]:
    """For each row, the changed columns that have their earlier values, and those that have the written ones.

    For a row that came or went, those are the columns of its identity, if a row has it.
    """
    if not found:
        return []
    identity, columns = found[0].identity, {column.name: column for column in level.table.columns}
    by = [each for each in level.columns(level.primary or (*level.link, *level.key)) if each.name in identity]
    names = {*identity, *(name for trace in found for name in trace.changed)}
    if not (by and names <= columns.keys()):  # The import or its table has changed since.
        return []
    sides = [side for trace in found for side in (trace.before, trace.after) if side]
    # A column may have had another type then.
    wanted = pl.DataFrame({each.name: convert_column(each, [side[each.name] for side in sides]) for each in by})
    wanted = wanted.filter(storable(wanted.columns)).unique()
    try:
        read = await target.of_table(level.table, {name: columns[name] for name in names}, by, wanted)
    except DataError:
        return []
    rows = defaultdict[tuple[str | None, ...], list[Values]](list)
    for row in read.iter_rows(named=True):
        rows[tuple(map(row.get, identity))].append(row)

    def same(trace: Trace, side: Values) -> set[str]:
        there = rows.get(tuple(map(side.get, identity)), []) if side else []
        if trace.before and trace.after:
            return {name for row in there for name in trace.changed if row[name] == side[name]}
        return {*identity} if there else set()

    return [(same(trace, trace.before), same(trace, trace.after)) for trace in found]
