"""Finds the children that the source has under another parent than the target does, so that they keep their IDs."""

import polars as pl

from importer.compare.diff import differs
from importer.compare.names import joined
from importer.databases.stored import code_form
from importer.read.records import Records
from importer.schema.bound import BoundImport, Level, new, old

_NEW_ROW = code_form(["(new)"])


def earlier_keys(child: Level) -> str:
    """The column of a parent row that lists the keys of a protected child's rows which the source had under it."""
    return f"earlier keys {child.number}"


def moves(level: Level) -> pl.Expr:
    """Whether an aligned row goes to another parent."""
    return pl.any_horizontal(False, *map(differs, level.link if level.unique_key else ()))


def handovers(bound: BoundImport, aligned: Records, *, only_due: bool = False) -> list[tuple[int, int]]:
    """Each record that has a child which the source gives to another record, with that other.

    Those that are `only_due` leave out the moves that a person has declined.
    """
    found: set[tuple[int, int]] = set()
    for level in (level for level in bound.movable if len(aligned[level.number])):
        found |= handovers_of(level, aligned[level.number].filter(moves(level) if only_due else True), aligned)
    return sorted(found)


def handovers_of(level: Level, rows: pl.DataFrame, above: Records) -> set[tuple[int, int]]:
    """The same for some rows of one level."""
    assert level.parent
    rows = rows.drop_nulls("former")
    pairs = zip(above[level.parent.number]["record"].gather(rows["former"]), rows["record"])
    return {(former, record) for former, record in pairs if former != record}


def reparented(level: Level, ours: pl.DataFrame, theirs: pl.DataFrame, above: Records) -> pl.DataFrame:
    """The target's rows, each with the `parent` that it is to have. One that moves also has its `former` parent.

    `above` has the levels that are aligned already. A row never leaves a record that is not `ours` to change.
    """
    assert level.parent
    parents, links = above[level.parent.number], dict(zip(level.link, level.parent_link))
    key = [*map(new, level.unique_key)]
    inherited = {new(p): parents[new(links[p])].gather(ours["parent"]) for p in level.unique_key if p in links}
    wanted = ours.with_columns(**inherited).select("parent", *key)
    held = theirs.select("parent", **dict(zip(key, map(old, level.unique_key)))).with_row_index("place")
    leaving = held.drop_nulls().join(wanted, on=["parent", *key], how="anti")
    leaving = leaving.filter(above[0]["ours"].gather(parents["record"].gather(leaving["parent"])))
    arriving = wanted.join(held, on=["parent", *key], how="anti", maintain_order="left")
    if level.keeps_rows and len(leaving) and len(arriving):
        # If the source had the row under the same parent before, it was a person who moved it.
        arriving = arriving.filter(~_was_there(level, arriving, parents))
    pairs = leaving.join(arriving.unique(key, keep="first"), on=key)
    if level.keeps_rows and len(left := leaving.join(pairs, on="place", how="anti")):
        # A baseline follows a row's key to any parent, so it does not show that the source put the row under this one.
        brought = pl.int_range(pl.len(), dtype=pl.UInt32).is_in(
            left.filter(~_was_there(level, left, parents))["place"].implode()
        )
        theirs = theirs.with_columns(pl.col(f"known{p}") & ~(brought & pl.col(f"stored{p}")) for p in level.protected)
    return theirs.with_columns(
        parent=theirs["parent"].clone().scatter(pairs["place"], pairs["parent_right"]),
        former=theirs["parent"].clear(len(theirs)).scatter(pairs["place"], pairs["parent"]),
    )


def _was_there(level: Level, rows: pl.DataFrame, parents: pl.DataFrame) -> pl.Series:
    """Whether the source had each row's key under its `parent` at the last run."""
    rows = rows.with_columns(earlier=parents[earlier_keys(level)].gather(rows["parent"]))
    return rows.select(
        pl.col("earlier").list.contains(joined([*map(new, level.natural_key)])).fill_null(False)
    ).to_series()


def with_links(level: Level, rows: pl.DataFrame, above: Records) -> pl.DataFrame:
    """A row that leaves its `former` parent differs in its link. A new parent's ID is not known until it is written."""
    assert level.parent
    parents = above[level.parent.number][rows["parent"]]
    for ours, theirs in zip(level.link, level.parent_link):
        unwritten = new(theirs) if theirs in level.parent.imported else pl.lit(_NEW_ROW)
        link = parents.select(pl.when("in_target").then(old(theirs)).otherwise(unwritten).alias(new(ours))).to_series()
        moved = pl.col("former").is_not_null() & ~pl.col("stays") & pl.col(old(ours)).ne_missing(link)
        rows = rows.with_columns(link, moved.alias(differs(ours)))
    return rows
