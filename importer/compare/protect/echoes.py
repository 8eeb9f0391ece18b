"""Tells a change in the source from the arrival there of a value that a write-back has sent.

Such an arrival moves the baseline before anything is merged. So it is no change, and a later local edit stays.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import orjson
import polars as pl

from importer.compare.align.moves import handovers
from importer.compare.names import record_keys, split, text_of
from importer.compare.protect.baseline_fields import (
    SENDING,
    SENT,
    Baseline,
    Cell,
    as_updates,
    field_name,
    or_none,
    sent_name,
)
from importer.compare.protect.fields import baselines_of
from importer.compare.protect.row_merge import Family, Remembered, Row
from importer.read.baselines import Baselines
from importer.read.formatter import Formatter
from importer.read.records import Records
from importer.schema.bound import BoundImport, Level, earlier_value, new, old

Aligned = dict[str, Any]


class Sending(NamedTuple):
    """A value that is on its way to the source."""

    edit: str
    """The ID of the edit that it is part of."""
    row: str
    """Its row's identity or, in a set of rows, their parent's."""
    cell: Cell
    source: tuple[str | None, ...] = ()
    """What the source had when it was sent, if that was not the baseline."""
    shown: bool = False
    """Whether the source has the value now. The entry then stays only until the write-back's next run sees that."""


def stored_sendings(baselines: Baselines, names: pl.Series) -> dict[str, list[Sending]]:
    found = defaultdict(list)
    for key, text in baselines.of(SENDING, names)["row", "value"].unique(maintain_order=True).iter_rows():
        edit, row, *cell, source, shown = orjson.loads(text)
        found[key].append(Sending(edit, row, Cell(*cell), tuple(source), shown))
    return dict(found)


def to_store(record: int, key: str, sendings: Iterable[Sending]) -> Iterator[Baseline]:
    yield Baseline(record, SENDING, key, known=False)
    for edit, row, cell, source, shown in sendings:
        yield Baseline(record, SENDING, key, orjson.dumps([edit, row, *cell, source, shown]).decode())


class Echoes:
    """Recognises sent values in the source's rows of one part. It does nothing unless some value is on its way."""

    def __init__(self, bound: BoundImport, formatter: Formatter, baselines: Baselines) -> None:
        self._bound, self._formatter, self._baselines = bound, formatter, baselines
        self._keys: dict[int, str] = {}
        self._stored: dict[int, list[Sending]] = {}
        self._before: dict[int, list[Sending]] = {}
        """Those that are stored, and those that come with a child from another record."""
        self._after: dict[tuple[int, Sending], Sending | None] = {}
        """What each record's `Sending` has become.

        None means that it is dropped, since the source has another value.
        """
        self._sent_rows: dict[tuple[str, str], Baseline] = {}
        self._moved_sets: dict[tuple[str, str], list[Baseline]] = {}
        self._sent_values: list[pl.DataFrame] = []
        self._moved_values: list[pl.DataFrame] = []

    def meet(self, tops: pl.DataFrame) -> None:
        """Find the part's records that have values on their way."""
        if self._baselines.has(SENDING):
            names = record_keys(self._formatter, self._bound.root, tops)
            stored = stored_sendings(self._baselines, names)
            self._keys = {n: key for n, key in enumerate(names) if key in stored} if stored else {}
            self._stored = {n: stored[key] for n, key in self._keys.items()}
            self._before = dict(self._stored)

    def follow_moves(self, aligned: Records) -> None:
        """A child that goes to another record takes along the values that are on their way."""
        pairs = [pair for pair in handovers(self._bound, aligned) if pair[0] in self._stored] if self._stored else []
        names = record_keys(self._formatter, self._bound.root, aligned[0]) if pairs else pl.Series()
        for former, record in pairs:
            own = self._before.get(record, [])
            known = {each.edit for each in own}
            self._keys[record] = names[record]
            self._before[record] = own + [each for each in self._stored[former] if each.edit not in known]

    def waiting(self, field: str) -> dict[int, list[Sending]]:
        """By record, the values of a field that the source had not shown before."""
        found = {n: [s for s in some if s.cell.field == field and not s.shown] for n, some in self._before.items()}
        return {record: some for record, some in found.items() if some}

    def _in_fields(self, aligned: Records) -> Iterator[tuple[Level, int, Sending, Aligned, list[Aligned]]]:
        """Each value of a field that is on its way, with its row and all that level's rows of its record."""
        for level in self._bound.levels if self._before else ():
            for p in level.protected if len(aligned[level.number]) else ():
                waiting, by_record = self.waiting(field_name(level, p)), defaultdict(list)
                for row in aligned[level.number].filter(pl.col("record").is_in(list(waiting))).iter_rows(named=True):
                    by_record[row["record"]].append(row)
                for record, rows in by_record.items():
                    for sending in waiting[record]:
                        if not self._after.get((record, sending)) and (ours := _row_of(sending, p, rows)):
                            yield level, p, sending, ours, rows

    def take_in(self, target: Records, aligned: Records) -> Records | None:
        """The target's rows, with each sent value that the source now has as its baseline. None if none has arrived."""
        arrived: dict[tuple[Level, int], dict[int, tuple[int, str | None]]] = defaultdict(dict)
        for level, p, sending, row, rows in self._in_fields(aligned):
            if _shows(level, p, sending.cell.value, row, rows):
                self._after[row["record"], sending] = sending._replace(shown=True)
                arrived[level, p][row["target_row"]] = row["record"], sending.cell.value
                row[earlier_value(p)] = sending.cell.value
        levels = list(target)
        for (level, p), found in arrived.items():
            levels[level.number] = self._moved(level, p, levels[level.number], found)
        return levels if arrived else None

    def _moved(
        self, level: Level, p: int, rows: pl.DataFrame, found: dict[int, tuple[int, str | None]]
    ) -> pl.DataFrame:
        places, (records, values) = list(found), zip(*found.values())
        changes: dict[str, Any] = {earlier_value(p): pl.Series(values, dtype=pl.String), f"known{p}": True}
        flags = (f"{name}{p}" for name in ("stored", "was_withdrawn", "doubtful", "respelt"))
        changes |= {name: False for name in flags if name in rows.columns}
        changes[f"sent{p}"] = rows[old(p)].gather(places).eq_missing(changes[earlier_value(p)])
        rows = rows.with_columns(rows[name].clone().scatter(places, value) for name, value in changes.items())
        ours = rows[places].with_columns(record=pl.Series(records, dtype=pl.UInt32))
        sent = ours.select("record", sent_name(level, pl.col(earlier_value(p)))).drop_nulls()
        self._sent_values += as_updates(Baseline(n, SENT + field_name(level, p), row) for n, row in sent.iter_rows())
        # Twins' baselines are replaced all together.
        twins = rows.filter(f"known{p}").join(ours["identity", "record"].unique(), on="identity")
        twins = twins.with_columns(**{f"baseline{p}": earlier_value(p), f"withdrawn{p}": f"was_withdrawn{p}"})
        self._moved_values.append(baselines_of(self._formatter, level, p, twins))
        return rows

    def note_overtaken(self, aligned: Records) -> None:
        """Drop the values on their way for which the source has changed to some other value."""
        for _, p, sending, row, _ in self._in_fields(aligned):
            if row[f"known{p}"] and or_none(row[new(p)]) not in (None, row[earlier_value(p)], *sending.source):
                self._after[row["record"], sending] = None

    def take_in_set(self, field: str, record: int, parent: str, family: Family) -> None:
        """Like `take_in` and `note_overtaken`, for one parent's set of rows.

        The source may have a part of what was sent.
        """
        waiting = [s for s in self._before.get(record, ()) if (s.cell.field, s.row, s.shown) == (field, parent, False)]
        ours = {text_of(row.plain): row for row in family.source}
        earlier = {text_of(row.plain): row for row in family.before.source}
        if replaced := [text for each in waiting for text in each.source if text is not None]:
            earlier = {text: ours.get(text) or Row(-1, split(text)) for text in replaced}
        # A source that has gone blank by mistake has not begun to replace a row.
        is_blank = not ours and not all(sending.cell.removed for sending in waiting)
        shown = [s for s in waiting if (s.cell.value in ours) != s.cell.removed and not is_blank]
        for _, value, removed in (sending.cell for sending in shown):
            if removed:
                earlier.pop(value or "", None)
            elif value is not None:
                earlier[value] = ours[value]
                name = text_of([parent, value])
                self._sent_rows[field, name] = Baseline(record, SENT + field, name)
        is_overtaken = bool(ours) and ours.keys() != earlier.keys() and not family.is_new
        for each in waiting:
            self._after[record, each] = each._replace(shown=True) if each in shown else None if is_overtaken else each
        if shown:
            family.before, family.is_doubtful = Remembered(list(earlier.values())), False
            self._moved_sets[field, parent] = [
                Baseline(record, field, parent, known=False),
                *(Baseline(record, field, parent, text_of(r.plain + r.protected), "present") for r in earlier.values()),
            ]

    def was_sent(self, field: str, parent: str, rows: Sequence[Row]) -> bool:
        """Whether any of a parent's rows in the target was chosen locally and sent back."""
        if not rows or not self._baselines.has(SENT + field):
            return False
        return bool(self._baselines.count(SENT + field, pl.Series([text_of([parent, *r.plain]) for r in rows])).any())

    def sendings(self) -> dict[str, list[Sending]]:
        """By key, the values that were on their way, as they stand now."""
        return {
            self._keys[record]: [now for each in some if (now := self._after.get((record, each), each))]
            for record, some in self._before.items()
        }

    def sent(self) -> list[pl.DataFrame]:
        """The updates that keep the arrivals known as local work."""
        return [*self._sent_values, *as_updates(self._sent_rows.values())]

    def moved(self) -> list[pl.DataFrame]:
        """The baselines that the arrivals have moved, for a run that stores no others."""
        return [*self._moved_values, *as_updates(each for some in self._moved_sets.values() for each in some)]

    def updates(self) -> list[pl.DataFrame]:
        """What an import has to remember beside its own baselines."""
        if not self._after and self._before == self._stored:
            return []
        now = self.sendings()
        changed = [(record, key) for record, key in self._keys.items() if now[key] != self._stored.get(record)]
        return [*self.sent(), *as_updates(each for n, key in changed for each in to_store(n, key, now[key]))]


def _row_of(sending: Sending, p: int, rows: Sequence[Aligned]) -> Aligned | None:
    """The row that a sent value belongs to: the one with its identity or, among twins, the likeliest.

    If no row has that identity any more, it is one that holds the value.
    """
    value = sending.cell.value
    named = [row for row in rows if row["in_target"] and row["identity"] == sending.row]
    return min(
        named or (row for row in rows if row["in_target"] and or_none(row[old(p)]) == value != row[earlier_value(p)]),
        key=lambda row: (
            row[earlier_value(p)] == value,
            or_none(row[old(p)]) != value,
            row[old(p)] == row[earlier_value(p)],
        ),
        default=None,
    )


def _shows(level: Level, p: int, value: str | None, row: Aligned, rows: Sequence[Aligned]) -> bool:
    """Whether the source now has a sent value.

    Rows with no key that differ only in this field may have been paired the wrong way round, so for them it is enough
    that more of the source's rows have the value than before.
    """
    if row["in_source"] and or_none(row[new(p)]) == value:
        return True
    if level.mapping.key:
        return False
    plain = level.unprotected
    family = [other for other in rows if other["parent"] == row["parent"]]
    ours = [r for r in family if r["in_source"] and all(r[new(each)] == row[old(each)] for each in plain)]
    theirs = [r for r in family if r[f"known{p}"] and all(r[old(each)] == row[old(each)] for each in plain)]
    return sum(or_none(r[new(p)]) == value for r in ours) > sum(or_none(r[earlier_value(p)]) == value for r in theirs)
