"""Pairs rows that have no key. Each function gives two series of row numbers, one for each side."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from importer.databases.frames import where

Pairs = tuple[pl.Series, pl.Series]

_MOST_COMPARISONS = 40_000
"""The most pairs of rows to compare under one parent. Past this, only those that share a rare value are."""
_COMPARISONS_A_ROW = 10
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
    found, right = [], right.sort(*order, "row")
    if len(crowded := _comparisons(left, right).filter(pl.col("comparisons") > _MOST_COMPARISONS)):
        ours, theirs = _under(crowded, left, right)
        for pairs in _greedily(ours, theirs, _sharing_rare_values(ours, theirs, columns), columns):
            found.append(pairs)
            left, right = unpaired(left, pairs[0]), unpaired(right, pairs[1])
    ranked = _comparisons(left, right).filter(pl.col("comparisons").is_between(2, _MOST_COMPARISONS))
    others = [side.join(ranked, on="parent", how="anti", maintain_order="left") for side in (left, right)]
    found.append(_by_values(others, columns))
    ranked = ranked.with_columns(batch=pl.col("comparisons").cum_sum() // _COMPARISONS_AT_ONCE)
    for ours, theirs in (_under(some, left, right) for some in ranked.partition_by("batch")):
        every_pair = _placed(ours, "a", "parent").join(_placed(theirs, "b", "parent"), on="parent")
        found += _greedily(ours, theirs, every_pair, columns)
    return pl.concat(pair[0] for pair in found), pl.concat(pair[1] for pair in found)


def _by_values(sides: Sequence[pl.DataFrame], columns: Sequence[str]) -> Pairs:
    """Pair each parent's rows in the order of their values, which lines up those that have all changed in one way."""
    # Numbers are held as text, and the shorter is the smaller.
    order = [each for name in columns for each in (pl.col(name).cast(pl.String).str.len_bytes(), pl.col(name))]
    left, right = (side.sort(*order, "parent", maintain_order=True) for side in sides)
    ours, theirs = in_order(_placed(left, "row", "parent"), _placed(right, "row", "parent"), "parent")
    return left["row"][ours], right["row"][theirs]


def _comparisons(left: pl.DataFrame, right: pl.DataFrame, *by: str) -> pl.DataFrame:
    """For each parent, or each parent and value, how many pairs its rows make."""
    ours, theirs = (side.group_by("parent", *by).len() for side in (left, right))
    sizes = ours.join(theirs, on=["parent", *by])
    return sizes.select("parent", *by, comparisons=pl.col("len").cast(pl.Int64) * pl.col("len_right"))


def _under(parents: pl.DataFrame, *sides: pl.DataFrame) -> list[pl.DataFrame]:
    return [side.join(parents, on="parent", how="semi", maintain_order="left") for side in sides]


def _placed(rows: pl.DataFrame, name: str, *columns: str | pl.Expr) -> pl.DataFrame:
    return rows.select(*columns, pl.int_range(pl.len()).alias(name))


def _sharing_rare_values(left: pl.DataFrame, right: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
    """The positions `a` and `b` of the pairs that share one of their parent's rarest values, such as a date."""
    ours, theirs = (
        pl.concat(
            _placed(side, name, "parent", pl.struct(c, nth=n).hash().alias("value")) for n, c in enumerate(columns)
        )
        for side, name in ((left, "a"), (right, "b"))
    )
    sizes = pl.concat([left["parent"], right["parent"]]).value_counts()
    values = _comparisons(ours, theirs, "value").join(sizes, on="parent")
    # Values that are equally rare are taken all together or not at all, since they are likely to be of one column.
    spent = pl.col("comparisons").cum_sum().over("parent")
    values = values.sort("comparisons").with_columns(spent=spent)
    rare = values.filter(pl.max("spent").over("parent", "comparisons") <= _COMPARISONS_A_ROW * pl.col("count"))
    return ours.join(rare, on=["parent", "value"], how="semi").join(theirs, on=["parent", "value"])["a", "b"].unique()


def _greedily(left: pl.DataFrame, right: pl.DataFrame, pairs: pl.DataFrame, columns: Sequence[str]) -> list[Pairs]:
    """The best of some pairs, which are given by their positions `a` and `b`."""
    distance = pl.zeros(len(pairs), pl.UInt32, eager=True)
    for name in columns:
        distance += left[name].gather(pairs["a"]).ne_missing(right[name].gather(pairs["b"])).cast(pl.UInt32)
    pairs = pairs.select("b", distance=distance, a=left["row"].gather(pairs["a"])).sort("distance", "b", "a")
    found = []
    while len(pairs):
        # Taking every pair that is the best for both its rows is the same as taking the best pairs one by one.
        best = pairs.filter(pl.col("a").is_first_distinct() & pl.col("b").is_first_distinct())
        found.append((best["a"], right["row"].gather(best["b"])))
        pairs = pairs.filter(~pl.col("a").is_in(best["a"].implode()) & ~pl.col("b").is_in(best["b"].implode()))
    return found
