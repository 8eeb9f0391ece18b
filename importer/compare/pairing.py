"""Pairs rows that have no key. Each function gives two series of row numbers, one for each side."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from importer.databases.frames import where

Pairs = tuple[pl.Series, pl.Series]

_MOST_COMPARISONS = 40_000
"""The most pairs of rows to compare under one parent. Past this, its rows are paired in order."""
_COMPARISONS_AT_ONCE = 1_000_000


def _numbered(rows: pl.DataFrame, by: str, order: Sequence[pl.Expr]) -> pl.DataFrame:
    """Number the rows that share a value. Most share it with none, and are spared the sorting."""
    shared = rows[by].is_duplicated()
    twins = (
        rows.filter(shared).sort(*order, "row").select("row", by, nth=pl.int_range(pl.len(), dtype=pl.UInt32).over(by))
    )
    return pl.concat([rows.filter(~shared).select("row", by, nth=pl.lit(0, pl.UInt32)), twins])


def in_order(left: pl.DataFrame, right: pl.DataFrame, by: str, order: Sequence[pl.Expr] = ()) -> Pairs:
    """Pair rows that have the same value in a column, the first with the first. `order` ranks those on the right."""
    if all(side[by].n_unique() == len(side) for side in (left, right)):
        pairs = left["row", by].join(right["row", by], on=by)
    else:
        pairs = _numbered(left, by, ()).join(_numbered(right, by, order), on=[by, "nth"])
    return pairs["row"], pairs["row_right"]


def unpaired(rows: pl.DataFrame, paired: pl.Series) -> pl.DataFrame:
    """The rows but for some of them."""
    numbers = rows["row"].to_numpy()
    is_free = np.ones(int(numbers.max(initial=0)) + 1, np.bool_)
    is_free[paired.to_numpy()] = False
    return where(rows, is_free[numbers])


def most_alike(left: pl.DataFrame, right: pl.DataFrame, columns: Sequence[str], order: Sequence[pl.Expr]) -> Pairs:
    """Pair rows of the same `parent`, beginning with the two that differ in the fewest columns."""
    if all(side["parent"].n_unique() == len(side) for side in (left, right)):
        return in_order(left, right, "parent")
    sizes = left["parent"].value_counts().join(right["parent"].value_counts(), on="parent")
    sizes = sizes.select("parent", comparisons=pl.col("count").cast(pl.Int64) * pl.col("count_right"))
    ranked = sizes.filter(pl.col("comparisons").is_between(2, _MOST_COMPARISONS))
    others = [side.join(ranked, on="parent", how="anti") if len(ranked) else side for side in (left, right)]
    found = [in_order(others[0], others[1], "parent", order)]
    for some in ranked.with_columns(batch=pl.col("comparisons").cum_sum() // _COMPARISONS_AT_ONCE).partition_by(
        "batch"
    ):
        ours, theirs = (side.join(some, on="parent", how="semi") for side in (left, right))
        found += _greedily(ours, theirs.sort(*order, "row"), columns)
    return pl.concat(pair[0] for pair in found), pl.concat(pair[1] for pair in found)


def _greedily(left: pl.DataFrame, right: pl.DataFrame, columns: Sequence[str]) -> list[Pairs]:
    places = [side.select("parent", pl.int_range(pl.len()).alias(name)) for side, name in ((left, "a"), (right, "b"))]
    pairs = places[0].join(places[1], on="parent")
    distance = pl.zeros(len(pairs), pl.UInt32, eager=True)
    for name in columns:
        distance += left[name].gather(pairs["a"]).ne_missing(right[name].gather(pairs["b"])).cast(pl.UInt32)
    pairs = pairs.select("b", distance=distance, a=left["row"].gather(pairs["a"])).sort("distance", "b", "a")
    found = []
    while len(pairs):
        # Taking every pair that is the best for both its rows gives the same result as taking the best pairs one by
        # one.
        best = pairs.filter(pl.col("a").is_first_distinct() & pl.col("b").is_first_distinct())
        found.append((best["a"], right["row"].gather(best["b"])))
        pairs = pairs.filter(~pl.col("a").is_in(best["a"].implode()) & ~pl.col("b").is_in(best["b"].implode()))
    return found
