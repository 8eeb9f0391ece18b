"""Puts each source row beside the target row that it stands for.

The result has a frame for each level. A row of it has the source's values and the target's, whether it is `in_source`
and `in_target`, the position of its `parent` in the frame above, that of its `record` in the top one, and any `problem`
that keeps the record from being written. A child's frame that has no rows may have no columns either.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from importer import keys
from importer.compare.align import keyless
from importer.compare.align.keyless import Pairs
from importer.compare.align.moves import reparented, with_links
from importer.compare.names import marked
from importer.databases.columns import has_tags, hash_rows
from importer.databases.frames import complete, extended, filled, numbered, placed, present, renamed, without
from importer.databases.stored import BAD
from importer.read.formatter import Formatter
from importer.read.records import Records, skipped
from importer.schema.bound import BoundImport, Level, earlier_value, new, old

_ADDED = {"parent": pl.UInt32, "problem": pl.String, "row": pl.UInt32}


def as_given(bound: BoundImport, rows: pl.DataFrame) -> pl.Series:
    """Top rows' keys as the source has them."""
    return pl.Series([keys.join(key) for key in rows[bound.given_names].fill_null("NULL").iter_rows()], dtype=pl.String)


@dataclass(frozen=True)
class Pairing:
    """One level's rows on both sides, which can be paired in more than one way."""

    level: Level
    source: Records
    target: Records
    theirs: pl.DataFrame
    """The level's target rows, each once and with its `parent`."""
    above: Records

    def rows(self, source_rows: Sequence[int] = (), target_rows: Sequence[int] = ()) -> pl.DataFrame:
        """The aligned rows. Those that are named are left without partners."""
        level, ours, theirs = self.level, self.source[self.level.number], self.theirs
        left = ours.filter(~pl.col("row").is_in(source_rows)) if source_rows else ours
        right = theirs.filter(~pl.col("target_row").is_in(target_rows)) if target_rows else theirs
        if level.mapping.key:
            pairs = _by_key(level, left, right)
        else:
            sums = (_families(level, self.source, new, "parent"), _families(level, self.target, old, "target_parent"))
            pairs = _by_likeness(level, left, right, sums)
        rows = _side_by_side(ours, theirs, pairs)
        record = self.above[level.parent.number]["record"][rows["parent"]] if level.parent else rows["row"]
        return rows.hstack([record.alias("record")])


class Alignment:
    """Aligns one part from the top down: each level's `pairing` needs the rows that were added for those above."""

    def __init__(self, bound: BoundImport, formatter: Formatter, source: Records, target: Records) -> None:
        self._formatter, self._source, self._target = formatter, attached(bound, formatter, source), target
        self.levels: Records = [pl.DataFrame() for _ in bound.levels]
        self._places: dict[Level, pl.Series] = {}
        """For each level, the position of each of the target's rows among the aligned ones."""

    def pairing(self, level: Level) -> Pairing | None:
        """None for a child that has nothing to align."""
        levels, ours, theirs = self.levels, self._source[level.number], self._target[level.number]
        if level.parent:
            # A protected child is aligned even with no rows: it may have baselines to drop or local rows to put back.
            is_kept = level.keeps_rows and not levels[0][skipped(level)].all(ignore_nulls=False)
            if levels[level.parent.number].is_empty() or not (len(ours) + len(theirs) or is_kept):
                return None
            theirs = extended(theirs, parent=self._places[level.parent][theirs["target_parent"]])
            theirs = reparented(level, ours, theirs, levels) if level.unique_key else theirs
        theirs = _distinct_targets(level, self._formatter, theirs.with_row_index("target_row")).with_row_index("row")
        return Pairing(level, self._source, self._target, theirs, levels)

    def add(self, level: Level, rows: pl.DataFrame) -> None:
        rows = with_links(level, rows, self.levels) if level.unique_key else rows
        self.levels[level.number] = rows if len(rows) or not level.parent else pl.DataFrame()
        if level.children:
            kept = complete(rows["target_row", "row"])
            self._places[level] = placed(len(self._target[level.number]), *kept.get_columns())


def attached(bound: BoundImport, formatter: Formatter, source: Records) -> Records:
    """The source's rows, each once and with its `parent`. A row that several parents share is repeated for each."""
    levels: Records = []
    for level in bound.levels:
        rows = source[level.number]
        if level.parent and rows.is_empty():
            levels.append(rows.hstack([pl.Series(name, [], kind) for name, kind in _ADDED.items()]))
            continue
        if level.parent:
            tie = f"down{level.number}"
            parents = levels[level.parent.number]
            on = {"source_key": "source_key"} | ({"up": tie} if tie in parents.columns else {})
            rows = rows.join(renamed(parents, **on, parent="row"), on=list(on), maintain_order="left")
        levels.append(_distinct_sources(bound, level, formatter, rows).with_row_index("row"))
    return levels


def bad_value(level: Level, position: int) -> pl.Expr:
    """Why a field's value cannot be written, if it cannot."""
    form = pl.col(new(position))
    return pl.when(form.str.starts_with(BAD)).then(f"{level.fields[position].name}: " + form.str.strip_prefix(BAD))


def _with_bad_values(level: Level, rows: pl.DataFrame) -> pl.DataFrame:
    """Give each row a `problem`: the first of its values that cannot be written, with the reason."""
    reasons = [bad_value(level, p) for p in level.imported if has_tags(rows[new(p)])]
    return rows.with_columns(problem=pl.coalesce(reasons)) if reasons else extended(rows, problem=None)


def _distinct_sources(bound: BoundImport, level: Level, formatter: Formatter, rows: pl.DataFrame) -> pl.DataFrame:
    """One source row for each key. Exact duplicates count as one, and different rows with one key get a `problem`."""
    rows = _with_bad_values(level, rows)
    key = [*(["parent"] if level.parent else []), *map(new, level.key)]
    if not level.mapping.key or hash_rows(rows[key]).n_unique() == len(rows):
        return rows
    if not level.parent:
        # Keys that are equally bad may still be different keys.
        bad = pl.any_horizontal(pl.col(name).str.starts_with(BAD) for name in key)
        rows, key = rows.with_columns(bad_key=pl.when(bad).then(pl.struct(bound.given_names).hash())), [*key, "bad_key"]
    rows = rows.with_row_index("group").with_columns(pl.col("group").min().over(key))
    first = rows[rows["group"]]
    unlike = rows.select(pl.any_horizontal(False, *(pl.col(new(p)).ne_missing(first[new(p)]) for p in level.imported)))[
        :, 0
    ]
    if level.parent:
        named = formatter.keys(level, [rows[new(p)] for p in level.key]) if level.key else pl.lit("")
        problems = rows.select(
            "group", why=f"{level.path}: the source has two different rows with the key " + named
        ).filter(unlike)
    else:
        respelt = hash_rows(rows[bound.given_names]) != hash_rows(first[bound.given_names])
        # The record's other rows would not be found by its key.
        rows = rows.with_columns(pl.col("listable") & ~pl.col("group").is_in(rows["group"].filter(respelt).implode()))
        both = [as_given(bound, side.filter(respelt)) for side in (first, rows)]
        taken = rows.filter(respelt).select(
            "group", why="the target takes the keys " + both[0] + " and " + both[1] + " for one"
        )
        problems = pl.concat(
            [taken, rows.filter(unlike).select("group", why=pl.lit("the source has two different rows with this key"))]
        )
    rows = rows.filter(pl.col("group").is_first_distinct())
    rows = rows.join(problems.unique("group", keep="first"), on="group", how="left", maintain_order="left")
    return rows.with_columns(problem=pl.coalesce("problem", "why")).drop("group", "why", "bad_key", strict=False)


def _distinct_targets(level: Level, formatter: Formatter, rows: pl.DataFrame) -> pl.DataFrame:
    """One row for each key. A child's row with a NULL in its key, or under a dropped parent, is not ours to touch."""
    rows = extended(rows, target_problem=None)
    key = [*(["parent"] if level.parent else []), *map(old, level.key)]
    rows = complete(rows, *key)
    if not level.mapping.key or hash_rows(rows[key]).n_unique() == len(rows):
        return rows
    count = pl.len().over(key)
    why = f"{level.mapping.table} has " + count.cast(pl.String) + " rows with this key"
    if level.parent:
        named = formatter.keys(level, [rows[old(p)] for p in level.key]) if level.key else ""
        why = pl.lit(f"{level.path}: the target has two different rows with the key ") + named
    return rows.with_columns(target_problem=pl.when(count > 1).then(why)).unique(key, keep="first", maintain_order=True)


def _by_key(level: Level, ours: pl.DataFrame, theirs: pl.DataFrame) -> Pairs:
    parent = ["parent"] if level.parent else []
    left, right = [*parent, *map(new, level.key)], [*parent, *map(old, level.key)]
    pairs = ours[["row", *left]].join(theirs[["row", *right]], left_on=left, right_on=right)
    return pairs["row"], pairs["row_right"]


def _families(level: Level, side: Records, value: Callable[[int], str], parent: str) -> pl.Series:
    """For each row, a hash of its children's values, which tells apart rows that are otherwise identical."""
    sums = np.zeros(len(side[level.number]), np.int64)
    for child in (child for child in level.children if len(side[child.number])):
        rows = side[child.number]
        hashes = hash_rows(rows.select(*map(value, child.imported), pl.repeat(child.number, pl.len())))
        np.add.at(sums, rows[parent].to_numpy(), hashes.to_numpy())
    return pl.Series(sums)


def _by_likeness(level: Level, ours: pl.DataFrame, theirs: pl.DataFrame, families: Sequence[pl.Series]) -> Pairs:
    """Pair rows that have no key: identical ones first, then the most alike.

    Among equals, a live target row comes before a marked one, then one that has a protected value, then the oldest.
    """
    # A local value says nothing of which source row this was, but the source's earlier one does.
    looks = {new(p): theirs[old(p)] for p in level.imported}
    looks |= {new(p): theirs[earlier_value(p)].zip_with(theirs[f"known{p}"], theirs[old(p)]) for p in level.protected}
    columns, ranked = [*looks], [*map(old, dict.fromkeys([*level.mark, *level.protected, *level.identity]))]
    ours, theirs = (
        ours[["row", "parent", *columns]],
        extended(theirs[["row", "parent", "target_row", *ranked]], **looks),
    )
    if any(sums.to_numpy().any() for sums in families):
        ours = extended(ours, family=families[0][ours["row"]])
        theirs = extended(theirs, family=families[1][theirs["target_row"]])
        columns.append("family")
    order = [marked(level)] if level.mark else []
    order += [pl.all_horizontal(pl.col(old(p)).is_null() for p in level.protected)] if level.protected else []
    order += [rank for p in level.identity for rank in (pl.col(old(p)).str.len_bytes(), pl.col(old(p)))]
    ours, theirs = (extended(side, whole=hash_rows(side[["parent", *columns]])) for side in (ours, theirs))
    same = keyless.in_order(ours, theirs, "whole", order)
    # A feed of changes cannot say which row a new one replaces.
    if level.mapping.partial or len(same[0]) in (len(ours), len(theirs)):
        return same
    alike = keyless.most_alike(keyless.unpaired(ours, same[0]), keyless.unpaired(theirs, same[1]), columns, order)
    return pl.concat([same[0], alike[0]]), pl.concat([same[1], alike[1]])


def _side_by_side(ours: pl.DataFrame, theirs: pl.DataFrame, pairs: Pairs) -> pl.DataFrame:
    """The source's rows in their order, and then the target's that have no partner."""
    partner = placed(len(ours), *pairs)
    if len(pairs[1]) < len(theirs):
        alone = keyless.unpaired(theirs[["row"]], pairs[1])["row"]
        ours, partner = pl.concat([ours, ours.clear(len(alone))], rechunk=True), pl.concat([partner, alone])
    theirs = theirs[partner]
    shared = {"parent": filled(ours["parent"], theirs["parent"])} if "parent" in ours.columns else {}
    rows = ours.hstack(without(theirs, *ours.columns).get_columns())
    return extended(rows, **shared, in_source=present(ours["row"]), in_target=present(partner), row=numbered(len(rows)))
