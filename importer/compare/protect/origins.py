"""Notes the local values that no person is known to have chosen over the source's, which a write-back asks about.

They are the differences that were there when a row was first compared, or that a restore or an undo has left. Each is
kept under its record and its value, so that it outlasts its row's ID and says nothing of a later edit.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import orjson
import polars as pl

from importer.changeset import Changeset
from importer.compare.align.moves import handovers
from importer.compare.decisions import Note
from importer.compare.names import joined, record_keys, text_of
from importer.compare.protect.baseline_fields import (
    SEEN,
    UNCERTAIN,
    Baseline,
    Cell,
    as_updates,
    field_name,
    field_of,
    or_none,
)
from importer.compare.protect.local_rows import LocalRows
from importer.compare.protect.row_merge import keys
from importer.problems import DisplacedRows, DisplacedValue
from importer.read.baselines import SCHEMA, Baselines
from importer.read.formatter import Formatter
from importer.read.records import Records
from importer.schema.bound import BoundImport, Level, new, old

Origin = Literal["first sight", "state", "target", "displaced", "undo", "both sides"]
"""Where an uncertain value came from.

`state` and `target` are restores of those databases. `both sides` is an empty set of rows that both sides have filled
since the last run.
"""


class Uncertain(NamedTuple):
    record: int
    key: str
    cell: Cell
    origin: Origin

    @property
    def baseline(self) -> Baseline:
        return Baseline(self.record, UNCERTAIN, orjson.dumps([self.key, *self.cell]).decode(), code=self.origin)


def stored_origins(baselines: Baselines) -> Iterator[Uncertain]:
    for row, origin in baselines.fields[UNCERTAIN]["row", "code"].iter_rows() if baselines.has(UNCERTAIN) else ():
        key, *cell = orjson.loads(row)
        yield Uncertain(0, key, Cell(*cell), origin)


class Origins:
    """Finds the uncertain values of one part, once it is merged."""

    def __init__(
        self,
        bound: BoundImport,
        formatter: Formatter,
        baselines: Baselines,
        levels: Records,
        local_rows: Mapping[Level, LocalRows],
        notes: Mapping[int, Sequence[Note]],
    ) -> None:
        self._bound, self._formatter, self._baselines = bound, formatter, baselines
        self._levels, self._local_rows = levels, local_rows
        self._keys: pl.Series | None = None
        self._newly_seen: list[pl.DataFrame] = []
        found = [each for level in bound.levels for each in self._of_level(level)]
        found += self._handed_over()
        for record, some in notes.items():
            works = (note.work for note in some if note.cause == "restored" and note.work)
            found += [(record, cell, "displaced") for work in works for cell in self._put_back(work)]
        self.found = [Uncertain(record, self._names()[record], cell, origin) for record, cell, origin in found]

    def updates(self) -> list[pl.DataFrame]:
        return [*self._newly_seen, *as_updates(each.baseline for each in self.found)]

    def _names(self) -> pl.Series:
        if self._keys is None:
            self._keys = record_keys(self._formatter, self._bound.root, self._levels[0])
        return self._keys

    def _handed_over(self) -> Iterator[tuple[int, Cell, Origin]]:
        """A child that goes to another record takes along the doubts about its values."""
        if self._baselines.has(UNCERTAIN) and (pairs := handovers(self._bound, self._levels)):
            by_key: dict[str, dict[Cell, Origin]] = defaultdict(dict)
            for each in stored_origins(self._baselines):
                by_key[each.key][each.cell] = each.origin
            for former, record in pairs:
                theirs, own = by_key[self._names()[former]], by_key[self._names()[record]]
                yield from ((record, cell, origin) for cell, origin in theirs.items() if cell not in own)

    def _of_level(self, level: Level) -> Iterator[tuple[int, Cell, Origin]]:
        for position in level.protected if len(self._levels[level.number]) else ():
            yield from self._of_field(level, position)
        if level.is_one_value:
            yield from self._of_sets(level)

    def _of_field(self, level: Level, p: int) -> Iterator[tuple[int, Cell, Origin]]:
        rows = self._levels[level.number]
        if not rows[f"kept{p}"].any() or (rows[f"stored{p}"] | ~rows[f"kept{p}"]).all():
            return
        rows = rows.filter(f"kept{p}", ~pl.col(f"stored{p}"))
        is_new = ~rows[f"known{p}"]
        if level.keeps_rows and is_new.any():
            # An application may save a row by replacing it.
            is_new &= ~self._local_rows[level].were_remembered(rows)
        if f"reported{p}" in rows.columns:
            is_new |= rows[f"reported{p}"].is_not_null()
        doubtful = rows.get_column(f"doubtful{p}", default=pl.zeros(len(rows), pl.Boolean, eager=True))
        for record, value, first, restored in zip(rows["record"], rows[old(p)], is_new, doubtful):
            if first or restored:
                yield record, Cell(field_name(level, p), or_none(value)), "first sight" if first else "state"

    def _of_sets(self, level: Level) -> Iterator[tuple[int, Cell, Origin]]:
        field = field_of(level)
        seen = self._baselines.count(SEEN + field, self._names()) > 0
        if not seen.all():
            fresh = (
                self._levels[0].select("record", "in_source", row=self._names()).filter(pl.Series(~seen), "in_source")
            )
            flags = {"value": None, "code": None, "withdrawn": False, "known": True}
            self._newly_seen.append(fresh.select("record", field=pl.lit(SEEN + field), row="row", **flags).cast(SCHEMA))
        for record, _, family in self._local_rows[level].sets.values() if level in self._local_rows else ():
            ours, theirs = keys(family.source), keys(family.unknown)
            is_new = family.is_new and bool(theirs) and (bool(ours) or not seen[record])
            origin: Origin = "state" if not is_new else "both sides" if seen[record] else "first sight"
            if is_new or family.is_doubtful:
                for key in ours ^ theirs:
                    yield record, Cell(field, text_of(key), key in ours), origin

    def _put_back(self, work: DisplacedValue | DisplacedRows) -> Iterator[Cell]:
        for level in self._bound.levels:
            if isinstance(work, DisplacedValue):
                named = (p for p in level.protected if level.names[p] == work.field)
                yield from (Cell(field_name(level, p), or_none(work.local)) for p in named)
            elif level.path == work.path and level.is_one_value:
                local = (text_of([row.get(level.names[p]) for p in level.natural_key]) for row in work.local)
                yield from (Cell(field_of(level), key) for key in local)
                yield from (Cell(field_of(level), key, True) for key in work.earlier)


def left_by_undo(changes: Changeset) -> list[pl.DataFrame]:
    """The updates that note the protected values which an undo writes."""
    found: list[tuple[int, Cell]] = []
    for rows in (each for each in changes.rows if each.level.number >= 0):
        level, frame = rows.level, rows.frame
        for p in (p for p in level.protected if p in rows.positions and rows.edit != "delete"):
            found += [(n, Cell(field_name(level, p), or_none(form))) for n, form in frame["record", new(p)].iter_rows()]
        side = old if rows.edit in ("delete", "mark") else new
        if level.is_one_value and {*map(side, level.key)} <= {*frame.columns}:
            texts = frame.select("record", text=joined([*map(side, level.natural_key)]))
            found += [(n, Cell(field_of(level), text, side is old)) for n, text in texts.iter_rows()]
    names = dict(changes.records["record", "key"].iter_rows())
    return as_updates(Uncertain(record, names[record], cell, "undo").baseline for record, cell in found)
