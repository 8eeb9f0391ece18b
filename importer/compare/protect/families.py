"""Finds the parents whose rows of a protected child are not as the last run left them, and gathers those rows."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
import polars as pl

from importer.compare.diff import PAIRED
from importer.compare.names import marked, parent_names
from importer.compare.protect.fields import forgotten
from importer.compare.protect.layouts import Layout
from importer.compare.protect.row_merge import Family, Forms, Remembered, Row
from importer.databases.frames import filled
from importer.databases.integers import Mask
from importer.read.baselines import SCHEMA, Baselines
from importer.read.records import Records, skipped
from importer.schema.bound import Level, earlier_value, new, old

Values = Mapping[str, str | None]


def _forms(rows: pl.DataFrame, side: Callable[[int], str], positions: Iterable[int]) -> list[Forms]:
    """Each row's values in some columns, of which there may be none."""
    return list(zip(*(rows[side(p)].to_list() for p in positions))) or [()] * len(rows)


class Families:
    """Groups one protected child's rows by parent, in one part."""

    def __init__(self, level: Level, field: str, levels: Records, baselines: Baselines) -> None:
        """`field` is what the baselines call the level's rows."""
        assert level.parent
        self._level, self._field, self._levels, self._baselines = level, field, levels, baselines
        self._parents = levels[level.parent.number]
        self.names = parent_names(level.parent, self._parents)
        self._remembered = baselines.count(self._field, self.names)
        self.plain = level.natural_key
        self._layout = Layout(level, baselines)
        self.values: dict[int, Values] = {}
        """The values of the target rows that `chosen` has gathered, by each row's position."""

    def _is_known(self) -> pl.Expr:
        protected = () if self._level.is_one_value else self._level.protected
        return pl.any_horizontal(False, *(f"known{p}" for p in protected)).fill_null(False)

    def _is_live(self) -> pl.Expr:
        """Whether a row is in the target, and is not one that only remains there after the source has dropped it."""
        level = self._level
        return pl.col("in_target") & ~marked(level) & (pl.col("in_source") | level.removes)

    def sort(self, rows: pl.DataFrame, waiting: Sequence[int]) -> tuple[Mask, Mask]:
        """Two masks of the parents: those whose baselines are stale, and the unusual ones, which are merged one by one.

        The parents in the `waiting` records always count as unusual.
        """
        level, parents, live = self._level, self._parents, self._is_live()
        moved = (
            pl.col(new(p)).ne_missing(pl.col(earlier_value(p))) & ~pl.col(f"was_withdrawn{p}") for p in level.protected
        )
        unpaired = ~(pl.col("in_source") & live) & (pl.col("in_source") | live)
        flags = rows.select(
            "parent",
            known=live & (self._is_known() | level.is_one_value),
            unknown=live & ~self._is_known(),
            unpaired=unpaired,
            moved=PAIRED & pl.any_horizontal(False, *moved),
        )
        above = flags["parent"].to_numpy()
        known, unknown, unpaired_rows, moved_rows = (
            np.bincount(above[flags[name].to_numpy()], minlength=len(parents)) for name in flags.columns[1:]
        )
        in_source, in_target = parents["in_source"].to_numpy(), parents["in_target"].to_numpy()
        remembered = self._remembered
        stale = (remembered != known) | (unpaired_rows > 0) | (moved_rows > 0) | ~in_source
        if level.is_one_value:
            stale |= self._other_keys(rows)
            unusual = in_target & ((unpaired_rows > 0) | (~in_source & (remembered > 0)))
        else:
            stale |= unknown > 0
            unusual = (remembered > known) | ((unknown > 0) & (unpaired_rows + remembered > 0))
        if waiting:
            unusual |= parents["record"].is_in(waiting).to_numpy()
        unread = filled(self._levels[0][skipped(level)], False).to_numpy()[parents["record"].to_numpy()]
        # Under a parent that is gone from the source and is kept or marked, all stays as it was until that returns.
        deletes = [at.removes and not at.mark for at in level.lineage[:-1]]
        is_deleted = deletes[-1] & (all(deletes) | self._levels[0]["in_source"][parents["record"]].to_numpy())
        ours = ~unread & ~parents["stays"].to_numpy() & (in_source | is_deleted)
        return stale & ours & ((remembered > 0) | (known + unknown + unpaired_rows > 0)), unusual & ours

    def signature(self) -> pl.Expr:
        return self._layout.of_source()

    def entries(self, rows: Remembered) -> list[tuple[str, str]]:
        """The `code` and the `value` of each row's baseline."""
        return [(code, text) for code, some in vars(rows).items() for text in sorted(map(self._layout.encoded, some))]

    def _other_keys(self, rows: pl.DataFrame) -> Mask:
        """For each parent, whether the source has a row that is not among its baselines."""
        ours = rows.filter("in_source").select("parent", value=self.signature())
        ours = ours.with_columns(row=self.names.gather(ours["parent"]))
        fresh = ours.join(self._baselines.of(self._field, self.names), on=["row", "value"], how="anti")
        return np.bincount(fresh["parent"].to_numpy(), minlength=len(self._parents)) > 0

    def chosen(self, rows: pl.DataFrame, chosen: Mask) -> dict[int, Family]:
        level = self._level
        families = {int(parent): Family() for parent in np.flatnonzero(chosen)}
        rows = rows.filter(pl.Series(chosen).gather(rows["parent"]))
        rows = rows.with_columns(is_known=self._is_known(), is_live=self._is_live())
        ours, theirs = rows.filter("in_source"), rows.filter("in_target")
        given = map(Row, ours["row"].to_list(), _forms(ours, new, self.plain), _forms(ours, new, level.protected))
        for parent, row in zip(ours["parent"].to_list(), given):
            families[parent].source.append(row)
        for (parent, at, is_live, is_known), plain, held, earlier in zip(
            theirs["parent", "target_row", "is_live", "is_known"].iter_rows(),
            _forms(theirs, old, self.plain),
            _forms(theirs, old, level.protected),
            _forms(theirs, earlier_value, level.protected),
        ):
            if not is_live:
                families[parent].dormant.append(Row(at, plain))
            elif is_known:
                families[parent].known.append(Row(at, plain, earlier))
            else:
                families[parent].unknown.append(Row(at, plain, held))
        names = [level.names[p] for p in level.imported]
        held_values = (dict(zip(names, forms)) for forms in _forms(theirs, old, level.imported))
        self.values.update(zip(theirs["target_row"].to_list(), held_values))
        by_name: dict[str, list[int]] = defaultdict(list)
        for parent, name in zip(families, self.names.filter(chosen)):
            by_name[name].append(parent)
        stored, in_target = (
            self._baselines.of(self._field, self.names.filter(chosen)),
            self._parents["in_target"].to_list(),
        )
        for name, value, code, doubtful in stored["row", "value", "code", "doubtful"].iter_rows():
            # A parent that a person deleted is imported afresh.
            for parent in (parent for parent in by_name.get(name, ()) if in_target[parent] or code == "gone"):
                getattr(families[parent].before, code).append(self._layout.decoded(value))
                families[parent].is_doubtful |= doubtful
        return families

    def updates(
        self, rows: pl.DataFrame, stale: Mask, unusual: Mask, merged: Sequence[tuple[int, str, str]]
    ) -> list[pl.DataFrame]:
        """The updates that replace all the baselines of each `stale` parent.

        Those of the `unusual` parents are given in `merged`, as parent, code and value. The others get the source's
        rows.
        """
        if not stale.any():
            return []
        name, parents = self._field, self._parents.select("record", row=self.names)
        usual = rows.filter("in_source", pl.Series(stale & ~unusual).gather(rows["parent"]))
        schema = {"parent": pl.UInt32, "code": pl.String, "value": pl.String}
        entries = pl.concat(
            [
                usual.select("parent", code=pl.lit("present"), value=self.signature()),
                pl.DataFrame(merged, schema=schema, orient="row"),
            ]
        )
        entries = entries.hstack(parents[entries["parent"]]).with_columns(
            field=pl.lit(name), withdrawn=False, known=True
        )
        replaced = parents.filter(stale & (self._remembered > 0))
        return [entries.select("record", *SCHEMA), forgotten(name, replaced, "row")]
