"""Aligns and compares one part's two sides, and decides what stays: local work, and what people have declined."""

import polars as pl

from importer.compare.align import PairWithout, align
from importer.compare.arrivals import with_bad_fills, without_skipped
from importer.compare.cells import with_sent
from importer.compare.decisions import Decisions, PartDecisions
from importer.compare.declines import Declines
from importer.compare.diff import diff
from importer.compare.displaced import DisplacedValues
from importer.compare.echoes import Echoes
from importer.compare.local_rows import LocalRows, LocalSet
from importer.compare.origins import Origins
from importer.compare.protect import protect, recall
from importer.databases.frames import extended
from importer.read.baselines import Baselines
from importer.read.formatter import Formatter
from importer.read.records import Records
from importer.read.sides import Part
from importer.schema.bound import BoundImport, Level


class Merge:
    """Its `levels` have both sides' rows side by side, with what differs and what stays."""

    decisions: PartDecisions
    _declines: Declines

    def __init__(
        self, bound: BoundImport, formatter: Formatter, baselines: Baselines, decisions: Decisions, part: Part
    ) -> None:
        self._formatter, self._baselines, self._earlier = formatter, baselines, decisions
        self._local_rows: dict[Level, LocalRows] = {}
        self.echoes = Echoes(bound, formatter, baselines)
        recalled = recall(bound, formatter, baselines, part.target)
        target = [with_sent(baselines, level, level.protected, rows) for level, rows in zip(bound.levels, recalled)]
        aligned = align(bound, formatter, part.source, target, self._leave_rows)
        self.echoes.follow_moves(aligned)
        if moved := self.echoes.take_in(target, aligned):
            aligned = align(bound, formatter, part.source, moved, self._leave_rows)
            self.echoes.follow_moves(aligned)
        self.echoes.note_overtaken(aligned)
        aligned = without_skipped(bound, aligned)
        levels = protect(bound, diff(bound, aligned))
        for level in (level for level in bound.levels if len(levels[level.number])):
            rows = self._declines.cells(level, levels[level.number])
            for position in level.protected:
                values = DisplacedValues(self.decisions, formatter, level, position, levels)
                values.note(rows)
                rows = values.restore(rows)
            levels[level.number] = rows
        for local_rows in self._local_rows.values():
            local_rows.finish(levels)
        self._declines.keep_unread(bound.levels, levels[0])
        self.levels = with_bad_fills(bound, levels)
        self.origins = Origins(bound, formatter, baselines, levels, self._local_rows, self.decisions.notes)

    def sets(self, level: Level) -> dict[int, LocalSet]:
        """By parent, the sets of rows that differ, where the set is the protected value."""
        return self._local_rows[level].sets if level in self._local_rows else {}

    @property
    def baselines(self) -> list[pl.DataFrame]:
        """What to remember of protected children's rows, and for write-backs, by record."""
        of_rows = (frame for each in self._local_rows.values() for frame in each.baselines)
        return [*of_rows, *self.origins.updates(), *self.echoes.updates()]

    def _leave_rows(self, level: Level, rows: pl.DataFrame, above: Records, pair_without: PairWithout) -> pl.DataFrame:
        """Flag as `stays` each row that only one side has and that is neither to be inserted nor removed.

        The rows below such a row stay too.
        """
        if not level.parent:
            self.decisions = PartDecisions(self._earlier, self._formatter, level, rows)
            self._declines = Declines(self.decisions)
            self.echoes.meet(rows)
        if level.keeps_rows:
            self._local_rows[level] = LocalRows(
                level, above, self._baselines, self._formatter, self.decisions, self.echoes
            )
            rows = self._local_rows[level].merge(rows, pair_without)
        else:
            rows = extended(rows, stays=False)
        rows = self._declines.rows(level, rows, above)
        if level.parent and (staying := above[level.parent.number]["stays"]).any():
            rows = rows.with_columns(stays=pl.col("stays") | staying.gather(rows["parent"]))
        return rows
