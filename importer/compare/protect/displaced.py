"""Keeps each local value that the source replaces or deletes, and puts it back if the source returns to what it had."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from importer.compare.decisions import Note, PartDecisions
from importer.compare.diff import differs, is_local
from importer.compare.names import places, row_names
from importer.compare.protect.baseline_fields import or_none
from importer.problems import DisplacedValue
from importer.read.formatter import Formatter
from importer.read.records import Records
from importer.report import FieldChange
from importer.schema.bound import Level, earlier_value, new, old


class DisplacedValues:
    """Notes and restores the displaced values of one protected field, in one part."""

    def __init__(
        self, decisions: PartDecisions, formatter: Formatter, level: Level, position: int, levels: Records
    ) -> None:
        self._decisions = decisions
        self._formatter = formatter
        self._level = level
        self._p = position
        self._levels = levels

    def _cells(self, rows: pl.DataFrame) -> Iterator[dict[str, Any]]:
        level, p = self._level, self._p
        if len(rows):
            yield from rows.select(
                *("record", "row", "identity", "in_target"),
                old=old(p),
                new=new(p),
                earlier=earlier_value(p),
                withdrawn=f"was_withdrawn{p}",
                place=places(level, rows, self._levels),
                name=row_names(self._formatter, level, rows, self._levels),
            ).iter_rows(named=True)

    def _shown(self, cell: dict[str, Any]) -> list[FieldChange]:
        before, after = (self._formatter.value(self._level, self._p, cell[side]) for side in ("old", "new"))
        return [FieldChange(self._level.names[self._p], before, after, cell["name"])]

    def note(self, rows: pl.DataFrame) -> None:
        """Note the local values that would be lost, and those that stay only because their baseline is in doubt."""
        p, notes = self._p, self._decisions.notes
        # A row that a person added is kept whole, and not value by value.
        deleted = pl.col("deleted") & (~pl.col("added") if self._level.keeps_rows else True)
        may_lose = rows[differs(p)].any() or rows["deleted"].any()
        for cell in self._cells(rows.filter(pl.col(differs(p)) | deleted, is_local(p))) if may_lose else ():
            earlier = [cell["earlier"], None] if cell["withdrawn"] else [or_none(cell["earlier"])]
            # A value that a person emptied, in a row that is deleted, is shown beside what the source had.
            shown = self._shown(cell if cell["old"] or cell["new"] else cell | {"new": cell["earlier"]})
            work = DisplacedValue(
                shown[0].field, cell["identity"], cell["place"], earlier, cell["old"], self._decisions.now, shown
            )
            notes[cell["record"]].append(Note("displaced", shown, work))
        if f"doubtful{p}" in rows.columns:
            moved = pl.col(f"doubtful{p}") & pl.col(new(p)).ne_missing(pl.col(earlier_value(p)))
            for cell in self._cells(rows.filter(moved, f"kept{p}")):
                notes[cell["record"]].append(Note("doubtful", self._shown(cell)))

    def restore(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Write local values in place of the source's earlier ones. The baselines still follow the source."""
        p, field = self._p, self._level.names[self._p]
        waiting = {
            record: found
            for record, problem in self._decisions.displaced.items()
            if (found := [work for work in problem.values if work.field == field])
        }
        if not waiting:
            return rows
        arrives = (pl.col(differs(p)) & ~is_local(p)) | (~pl.col("in_target") & ~pl.col("stays"))
        restored: dict[int, str | None] = {}
        for cell in self._cells(rows.filter(arrives, pl.col("record").is_in(list(waiting)))):
            record = cell["record"]
            if work := next((work for work in waiting[record] if _is_back(work, cell)), None):
                waiting[record].remove(work)
                codes = self._formatter.looked_up(self._level, {p: work.local})
                inserted = None if cell["in_target"] else (self._level.number, cell["row"])
                if self._decisions.restores(record, work, codes, inserted):
                    restored[cell["row"]] = work.local
        if not restored:
            return rows
        chosen = pl.col("row").is_in(list(restored))
        local = pl.col("row").replace_strict(restored, default=None, return_dtype=pl.String)
        return rows.with_columns(
            pl.when(chosen).then(local).otherwise(new(p)).alias(new(p)),
            (pl.col(differs(p)) & ~(chosen & local.eq_missing(pl.col(old(p))))).alias(differs(p)),
        )


def _is_back(work: DisplacedValue, cell: dict[str, Any]) -> bool:
    """Whether the source again has what it had before it displaced this work. A row that returns blank counts too."""
    value = or_none(cell["new"])
    if cell["in_target"]:
        return work.row == cell["identity"] and value in work.earlier
    return work.place == cell["place"] and (value is None or value in work.earlier)
