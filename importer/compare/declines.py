"""Keeps the changes that a person has refused out of a comparison, for as long as the source calls for just those."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress

import polars as pl

from importer.changeset import Rows
from importer.compare.align.alignment import bad_value
from importer.compare.align.moves import handovers_of
from importer.compare.decisions import PartDecisions
from importer.compare.diff import PAIRED, blank, differs, is_local
from importer.compare.names import holding_local, identities, joined, marked
from importer.databases.stored import BAD
from importer.problems import Change
from importer.read.records import Records, skipped
from importer.schema.bound import Level, earlier_value, new, old


def _values(level: Level) -> pl.Expr:
    """What identifies a declined insert: the row's unprotected values, since a protected one may be local."""
    return joined([new(p) for p in level.by_name(level.unprotected)])


def changes_of(rows: Rows) -> Iterator[tuple[int, Change]]:
    """By record, some rows' changes as they would be declined."""
    level, frame = rows.level, rows.frame
    if rows.edit == "update":
        for p in rows.positions:
            cells = frame.filter(rows.differs(p)).select("record", identities(level, old), new(p))
            yield from ((n, Change("update", level.names[p], row, value)) for n, row, value in cells.iter_rows())
    elif rows.edit == "insert":
        for record, row in frame.select("record", _values(level)).iter_rows():
            yield record, Change("insert", level.path, row)
    else:
        for record, row in frame.select("record", identities(level, old)).iter_rows():
            yield record, Change("remove", level.path, row)


class Declines:
    def __init__(self, decisions: PartDecisions) -> None:
        self._decisions = decisions
        self._unmet = {record: Counter(problem.changes) for record, problem in decisions.declined.items()}

    def _theirs(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.filter(pl.col("record").is_in(list(self._unmet)))

    def _holder(self, record: int, change: Change) -> int | None:
        """The record under which a change was declined, if it was."""
        holders = (record, *self._decisions.handed_over.get(record, ()))
        return next((each for each in holders if self._unmet[each][change] > 0), None)

    def _met(self, found: Iterator[tuple[int, int, Change]]) -> tuple[list[int], list[int]]:
        """Match changes with the declined ones. Gives the rows that stay declined, and those that are now approved."""
        declined, approved = [], []
        for record, row, change in found:
            if (holder := self._holder(record, change)) is not None:
                self._unmet[holder][change] -= 1
                if self._decisions.is_approved(self._decisions.declined[holder]):
                    approved.append(row)
                else:
                    declined.append(row)
                    self._decisions.still_declined[record].append(change)
        return declined, approved

    def rows(self, level: Level, rows: pl.DataFrame, above: Records) -> pl.DataFrame:
        """A row that only one side has `stays` as it is, if its insert or its removal is declined."""
        if not self._unmet or rows.is_empty():
            return rows
        for former, record in sorted(handovers_of(level, rows, above)) if level.unique_key else ():
            if former in self._decisions.declined:
                self._decisions.handed_over[record].append(former)
                self._unmet.setdefault(record, Counter())
        may_stay = rows
        if (parent := level.parent) and parent.removes and not parent.mark:
            parents = above[parent.number][rows["parent"]]
            may_stay = rows.filter(parents["in_source"] | parents["stays"])
        name = pl.when("in_source").then(_values(level)).otherwise(identities(level, old))
        found = self._theirs(may_stay).filter(~PAIRED, pl.col("in_source") | ~marked(level)).with_columns(name=name)
        changes = [
            (record, row, Change("insert" if in_source else "remove", level.path, name))
            for record, row, in_source, name in found["record", "row", "in_source", "name"].iter_rows()
        ]
        if level.is_one_value and level.keeps_rows:
            # A set of rows is one value, so another set from the source is another change altogether.
            called = list(compress(zip(found["parent"], changes), ~found["local"]))
            fresh = {parent for parent, (record, _, change) in called if self._holder(record, change) is None}
            changes = [each for parent, each in called if parent not in fresh]
        declined, approved = self._met(iter(changes))
        for p in level.key if declined else ():
            rows = self._excused(level, rows, p, declined)
        row = pl.col("row")
        decided = {name: pl.col(name) & ~row.is_in(declined + approved) for name in {"local"} & {*rows.columns}}
        return rows.with_columns(stays=(pl.col("stays") | row.is_in(declined)) & ~row.is_in(approved), **decided)

    def cells(self, level: Level, rows: pl.DataFrame) -> pl.DataFrame:
        """Take declined updates out of the `differs` masks. A protected field then keeps its earlier baseline too."""
        if not self._unmet or rows.is_empty():
            return rows
        theirs, row = self._theirs(rows).filter(PAIRED), pl.col("row")
        for p in level.updatable:
            unlike = pl.col(new(p)).ne_missing(pl.col(old(p)))
            found = theirs.filter(unlike).select("record", "row", identities(level, old), new(p))
            declined, approved = self._met(
                (record, at, Change("update", level.names[p], name, value))
                for record, at, name, value in found.iter_rows()
            )
            if not declined and not approved:
                continue
            rows = self._excused(level, rows, p, declined)
            waits, goes = row.is_in(declined), row.is_in(approved)
            columns = {differs(p): (pl.col(differs(p)) & ~waits) | goes}
            if p in level.protected:
                rows = holding_local(rows, waits & is_local(p) & ~blank(old(p)))
                columns[f"kept{p}"] = pl.col(f"kept{p}") & ~waits & ~goes
                for now, before in ((f"baseline{p}", earlier_value(p)), (f"withdrawn{p}", f"was_withdrawn{p}")):
                    columns[now] = pl.when(waits & pl.col(f"known{p}")).then(before).otherwise(now)
                columns[f"baseline{p}"] = pl.when(goes).then(new(p)).otherwise(columns[f"baseline{p}"])
                columns[f"withdrawn{p}"] &= ~goes
            rows = rows.with_columns(**columns)
        return rows

    def _excused(self, level: Level, rows: pl.DataFrame, position: int, declined: Sequence[int]) -> pl.DataFrame:
        """A code that its lookup lacks does not reject its record while it is declined, though another value may."""
        if position not in level.imported or not level.fields[position].lookup:
            return rows
        is_excused = (pl.col("row").is_in(declined) & pl.col(new(position)).str.starts_with(BAD)).fill_null(False)
        self._decisions.lacking_codes.update(rows.filter(is_excused)["record"])
        is_the_problem = is_excused & (pl.col("problem") == bad_value(level, position))
        others = (bad_value(level, p) for p in level.imported if p > position)
        return rows.with_columns(problem=pl.when(is_the_problem).then(pl.coalesce(*others, None)).otherwise("problem"))

    def keep_unread(self, levels: Sequence[Level], tops: pl.DataFrame) -> None:
        """Rows that were skipped are as they were, so their declines stand."""
        for level in levels[1:] if self._unmet else ():
            subjects = {level.path, *level.names}
            for record in self._theirs(tops).filter(skipped(level))["record"]:
                unread = (change for change in self._unmet[record].elements() if change.subject in subjects)
                self._decisions.still_declined[record] += unread
