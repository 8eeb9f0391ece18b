"""Declines the codes that an undo has taken out of another import's lookups.

When a room's new name is undone, the source's sections go on using it. They would be rejected, and would stop syncing.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import aclosing

import polars as pl

from importer import run
from importer.candidates import EVERY_RECORD
from importer.changeset import Rows
from importer.compare.declines import changes_of
from importer.compare.diff import PAIRED, differs
from importer.compare.names import record_keys, row_names
from importer.concurrency import paced
from importer.context import SyncContext
from importer.databases.stored import BAD
from importer.journal import Journal
from importer.problems import Change, Problem, Update
from importer.read.lookups import NO_MATCH
from importer.read.records import Records
from importer.read.regrouping import regrouped
from importer.read.sides import Part
from importer.report import FieldChange
from importer.results.problem_list import merged_declines
from importer.schema.bound import Level, new, old


async def decline_lost_codes(context: SyncContext, tables: Sequence[str], reason: str) -> int:
    """`tables` are those that the undo wrote to. This counts the records, and leaves any that was rejected before."""
    connector, transaction = context.connector, context.target.transaction
    async with transaction.reading():
        written = [await transaction.table(name) for name in tables]
    fields = [
        (level, p)
        for level in context.bound.levels
        for p in level.imported
        if (codes := context.formatter.codes(level, p))
        and codes.lookup.unknown == "reject"
        and any(codes.looks_in(table, connector.target.dialect) for table in written)
    ]
    if not fields:
        return 0
    sides, declines = await run.read(context, EVERY_RECORD, Journal()), list[Problem]()
    async with aclosing(regrouped(context.bound, context.formatter, sides)) as parts:
        async for part in parts:
            declines += await paced(part.rows, _declines, context, part, fields, reason)
    await connector.memory.update_problems(connector.table, Update(declines))
    return len(declines)


def _declines(context: SyncContext, part: Part, fields: Sequence[tuple[Level, int]], reason: str) -> list[Problem]:
    levels, problems = context.comparer(context.connector.baselines).merge(part).levels, context.decisions.problems
    changes, shown = defaultdict[int, list[Change]](list), defaultdict[int, list[FieldChange]](list)
    for level, p in (each for each in fields if len(levels[each[0].number])):
        for rows in _changes(level, p, levels):
            for record, change in changes_of(rows):
                changes[record].append(change)
            olds, news = (context.formatter.values(level, p, rows.frame[side(p)]) for side in (old, new))
            names = row_names(context.formatter, level, rows.frame, levels)
            for record, was, now, name in zip(rows.frame["record"], olds, news, names):
                shown[record].append(FieldChange(level.names[p], was, now, name))
    keys, found = record_keys(context.formatter, context.bound.root, levels[0]), []
    for record in (record for record in changes if keys[record] not in problems.rejected):
        before = problems.declined.get(keys[record])
        said = {each.field for each in before.fields} if before else set()
        unsaid, owner = [each for each in shown[record] if each.field not in said], context.connector.neighbours.name
        now = Problem("declined", keys[record], None, None, reason, unsaid, owner=owner, changes=changes[record])
        found.append(merged_declines(before, now) or now)
    return found


def _changes(level: Level, p: int, levels: Records) -> Iterator[Rows]:
    """A code in a child's key makes another row of it, which would replace the one that is there."""
    rows = levels[level.number]
    rows = rows.filter(levels[0].select(PAIRED).to_series().gather(rows["record"]), ~pl.col("stays"))
    is_lost = (pl.col(new(p)).str.starts_with(BAD) & pl.col(new(p)).str.contains(NO_MATCH, literal=True)).fill_null(
        False
    )
    lost = rows.filter(is_lost, pl.col("problem").is_not_null())
    yield Rows(level, "update", (p,), lost.filter(PAIRED).with_columns(**{differs(p): True}))
    if level.parent and p in level.key:
        yield Rows(level, "insert", (p,), lost)
        going = rows.filter(pl.col("deleted") | pl.col("marked"), pl.col("parent").is_in(lost["parent"].implode()))
        yield Rows(level, "delete", (p,), going)
