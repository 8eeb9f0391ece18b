"""Finds what differs in aligned rows, as a mask for each column. The later stages go by these masks.

It adds to each level's rows: `differs0`, `differs1` and so on for those on both sides; and for those that only the
target has, whether each is to be `deleted` or `marked`, and whether the guard counts it as `lost`.
"""

import polars as pl

from importer.compare.names import marked
from importer.databases.frames import extended, unlike
from importer.read.records import Records
from importer.schema.bound import BoundImport, Level, earlier_value, new, old

PAIRED = pl.col("in_source") & pl.col("in_target")
_TARGET_ONLY = ~pl.col("in_source")


def differs(position: int) -> str:
    return f"differs{position}"


def blank(name: str) -> pl.Expr:
    return pl.col(name).str.strip_chars().fill_null("") == ""


def is_local(position: int) -> pl.Expr:
    """Whether the target's value of a protected field is one that a person may have set, sent back since or not."""
    held, earlier = old(position), earlier_value(position)
    is_edited = pl.col(held).ne_missing(pl.col(earlier)) & ~(blank(held) & blank(earlier))
    is_edited &= ~pl.col(f"respelt{position}")
    return pl.col("in_target") & (is_edited | pl.col(f"sent{position}"))


def diff(bound: BoundImport, aligned: Records) -> Records:
    levels: Records = []
    for level, rows in zip(bound.levels, aligned):
        if level.parent and rows.is_empty():
            levels.append(rows)
            continue
        paired = rows["in_source"] & rows["in_target"]
        rows = extended(rows, **{differs(p): paired & unlike(rows[new(p)], rows[old(p)]) for p in level.imported})
        # A marked row that has returned gets its unimported columns back too.
        returns = PAIRED | pl.col("unmarked") if level.keeps_rows else PAIRED
        for p, form in level.restore.items():
            is_back = returns & marked(level) & pl.col(old(p)).ne_missing(form)
            rows = rows.with_columns(is_back.alias(differs(p)), pl.lit(form, pl.String).alias(new(p)))
        if rows["in_source"].all():
            levels.append(extended(rows, deleted=False, marked=False, lost=False, reached=True, alone=True))
        else:
            levels.append(_removals(level, rows, levels))
    return levels


def _removals(level: Level, rows: pl.DataFrame, levels: Records) -> pl.DataFrame:
    """Decide which of the rows that only the target has are `deleted`, `marked` and `lost`.

    It adds these flags on the way:

    - `gone`: the row's parent is in the source or is deleted. Any other row can only be marked.
    - `alone`: no row above it is removed with it. Only such rows count as lost.
    - `reached`: it is not below a row that a feed of changes has left out.
    - `under_live`: its parent is in the source.
    """
    if not level.parent:
        rows = rows.with_columns(reached=True, gone=True, alone=True, under_live=True)
    else:
        parents = levels[level.parent.number][rows["parent"]]
        live = parents["in_source"]
        rows = rows.with_columns(
            reached=live | (parents["reached"] & (not level.parent.mapping.partial)),
            gone=live | parents["deleted"],
            alone=live | (parents["alone"] & ~parents["deleted"] & ~parents["marked"]),
            under_live=live,
        )
    removable = _TARGET_ONLY & pl.col("reached") & ~pl.col("stays") & level.removes
    rows = rows.with_columns(
        deleted=removable & pl.col("gone") & (not level.mark), marked=removable & bool(level.mark) & ~marked(level)
    )
    lost = (pl.col("deleted") | pl.col("marked")) & pl.col("alone")
    if level.parent and not rows["in_target"].all():
        # Rows that others of the same parent replace are no loss.
        arrives = ~pl.col("in_target") & ~pl.col("stays")
        # Which of them count must not depend on the order in which they were read, or a hold would seem to change.
        in_order = [*map(old, dict.fromkeys([*level.lasting, *level.imported]))]
        is_replaced = lost.cum_sum().over("parent", order_by=in_order or None) <= arrives.sum().over("parent")
        replaced = rows.filter("under_live", lost | arrives).filter(is_replaced)["row"]
        lost &= ~pl.col("row").is_in(replaced.implode())
    if level.keeps_rows:
        # A removed row that carries local work is always a loss, as long as its record is in the source.
        carries = pl.any_horizontal("added", *(is_local(p) & ~blank(old(p)) for p in level.protected))
        lost |= (pl.col("deleted") | pl.col("marked")) & carries & levels[0]["in_source"].gather(rows["record"])
    return rows.with_columns(lost=lost)
