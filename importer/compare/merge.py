"""Aligns and compares one part's two sides, and decides what stays: local work, and what people have declined."""

import polars as pl

from importer.compare.align.alignment import Alignment, Pairing
from importer.compare.align.dependencies import settle_codes
from importer.compare.decisions import Decisions, PartDecisions
from importer.compare.declines import Declines
from importer.compare.diff import diff
from importer.compare.insert_rules import with_bad_fills, without_skipped
from importer.compare.protect.baseline_fields import with_sent
from importer.compare.protect.displaced import DisplacedValues
from importer.compare.protect.echoes import Echoes
from importer.compare.protect.fields import protect
from importer.compare.protect.local_rows import LocalRows, LocalSet
from importer.compare.protect.origins import Origins
from importer.compare.protect.recall import with_baselines
from importer.databases.frames import extended
from importer.read.baselines import Baselines
from importer.read.formatter import Formatter
from importer.read.records import Records
from importer.read.sides import Part
from importer.schema.bound import BoundImport, Level


class Merge:
    """Its `levels` have both sides' rows side by side, with what differs and what stays."""

    def __init__(
        self, bound: BoundImport, formatter: Formatter, baselines: Baselines, decisions: Decisions, part: Part
    ) -> None:
        self._bound, self._formatter, self._baselines = bound, formatter, baselines
        self._local_rows: dict[Level, LocalRows] = {}
        self.echoes = Echoes(bound, formatter, baselines)
        known = with_baselines(bound, formatter, baselines, part.target)
        target = [with_sent(baselines, level, level.protected, rows) for level, rows in zip(bound.levels, known)]
        levels = self._align(decisions, part.source, target)
        # A value that a write-back has sent becomes a baseline when it arrives, and keyless rows pair by baselines.
        if with_arrivals := self.echoes.take_in(target, levels):
            levels = self._align(decisions, part.source, with_arrivals)
        self.echoes.note_overtaken(levels)
        levels = diff(bound, without_skipped(bound, levels))
        levels = protect(bound, levels)
        self._apply_decisions(levels)
        self.levels = with_bad_fills(bound, levels)
        self.origins = Origins(bound, formatter, baselines, levels, self._local_rows, self.decisions.notes)

    def _align(self, decisions: Decisions, source: Records, target: Records) -> Records:
        """Pair the rows. One that only one side has `stays`, if it is neither to be inserted nor removed."""
        bound, alignment = self._bound, Alignment(self._bound, self._formatter, source, target)
        tops = alignment.pairing(bound.root)
        assert tops
        self.decisions = PartDecisions(decisions, self._formatter, bound.root, rows := tops.rows())
        self._declines = Declines(self.decisions)
        self.echoes.meet(rows)
        alignment.add(bound.root, self._declines.rows(bound.root, extended(rows, stays=False), alignment.levels))
        for child in bound.levels[1:]:
            if pairing := alignment.pairing(child):
                alignment.add(child, self._align_child(pairing))
        levels = settle_codes(bound, self._formatter, alignment.levels)
        self.echoes.follow_moves(levels)
        return levels

    def _align_child(self, pairing: Pairing) -> pl.DataFrame:
        """A row stays if a person has added, deleted or declined it, or if its parent stays."""
        level, above = pairing.level, pairing.above
        assert level.parent
        if level.keeps_rows:
            local_rows = LocalRows(level, above, self._baselines, self._formatter, self.decisions, self.echoes)
            self._local_rows[level], rows = local_rows, local_rows.merge(pairing)
        else:
            rows = extended(pairing.rows(), stays=False)
        rows = self._declines.rows(level, rows, above)
        if (staying := above[level.parent.number]["stays"]).any():
            rows = rows.with_columns(stays=pl.col("stays") | staying.gather(rows["parent"]))
        return rows

    def _apply_decisions(self, levels: Records) -> None:
        """Leave out the declined updates, note the local values that are displaced, and put back those that return."""
        for level in (level for level in self._bound.levels if len(levels[level.number])):
            rows = self._declines.cells(level, levels[level.number])
            for position in level.protected:
                values = DisplacedValues(self.decisions, self._formatter, level, position, levels)
                values.note(rows)
                rows = values.restore(rows)
            levels[level.number] = rows
        for local_rows in self._local_rows.values():
            local_rows.finish(levels)
        self._declines.keep_unread(self._bound.levels, levels[0])

    def sets(self, level: Level) -> dict[int, LocalSet]:
        """By parent, the sets of rows that differ, where the set is the protected value."""
        return self._local_rows[level].sets if level in self._local_rows else {}

    @property
    def baselines(self) -> list[pl.DataFrame]:
        """What to remember of protected children's rows, and for write-backs, by record."""
        of_rows = (frame for each in self._local_rows.values() for frame in each.baselines)
        return [*of_rows, *self.origins.updates(), *self.echoes.updates()]
