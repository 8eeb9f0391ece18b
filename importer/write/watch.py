"""Reads records' protected tables before and after a write, to see what the target's triggers have done to them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import polars as pl

from importer.changeset import Changeset, Rows
from importer.compare.diff import blank
from importer.compare.names import row_names
from importer.context import SyncContext
from importer.read.records import Records, skipped
from importer.schema.bound import BoundImport, Level, new, old


def found(position: int) -> str:
    """The name of the value that the target holds after the write."""
    return f"found{position}"


def recognised_by(level: Level) -> Sequence[int]:
    return level.known_by if level.is_one_value else level.primary or level.lasting


def is_needed(bound: BoundImport) -> bool:
    return any(at.table.alters for at in bound.levels) and any(at.mapping.protect for at in bound.levels)


def _is_watched(level: Level) -> bool:
    return any(at.mapping.protect for at in (*level.lineage[1:], *level.walk()))


class Taken(NamedTuple):
    """What triggers did to one level's rows. `old` values are from before the write, and `new` ones are as written."""

    level: Level
    changed: pl.DataFrame
    """The rows in which a protected field was `found` with another value."""
    deleted: pl.DataFrame


@dataclass(frozen=True)
class Watch:
    """Some records as they were before a write."""

    keys: pl.DataFrame
    before: Records

    @classmethod
    async def begin(cls, context: SyncContext, keys: pl.DataFrame, *, whole: bool, lock: bool = False) -> Self:
        """`keys` has each one's `record`. With `whole`, the children's unimported columns are read too.

        Without `lock`, a person's edit during the write looks like a trigger's.
        """
        keys = keys.with_columns(**{skipped(at): not _is_watched(at) for at in context.bound.levels[1:]})
        before = await _read(context, keys)
        for level in filter(_is_watched, context.bound.levels):
            if len(rows := before[level.number]) and level.parent and whole:
                rows = (await context.cascades.whole(Rows(level, "delete", (), rows))).frame
            before[level.number] = await _locked(context, level, rows) if lock and len(rows) else rows
        return cls(keys, before)

    async def taken(self, context: SyncContext, written: Changeset) -> list[Taken]:
        """Call this after the write. Parents come first."""
        keys, levels = self.keys.join(written.records, on="record", how="semi"), context.bound.levels
        after, expected, taken = await _read(context, keys), list[pl.DataFrame](), []
        for level in levels:
            expected.append(_as_written(level, self.before[level.number], expected, written))
        for level in (at for at in levels if _is_watched(at) and not at.has_twins):
            rows = expected[level.number].filter("is_followed", pl.col("record").is_in(keys["record"].implode()))
            rows = _beside(level, rows, after[level.number], written)
            rows = rows.with_columns(name=row_names(context.formatter, level, rows.drop(r"^new\d+$"), expected))
            changed = rows.filter("is_found", pl.any_horizontal(False, *map(is_changed, level.replaceable)))
            missing = rows.filter(~pl.col("is_found"), ~pl.col("is_marked"), bool(level.parent))
            taken.append(Taken(level, changed, await _deleted(context, level, missing)))
        return taken


def is_changed(position: int) -> pl.Expr:
    """A value that appears in a row which the write did not touch is far more likely a person's than a trigger's."""
    differs = pl.col(found(position)).ne_missing(pl.col(new(position)))
    return differs & (pl.col("is_written") | ~blank(new(position)))


async def _read(context: SyncContext, keys: pl.DataFrame) -> Records:
    levels = await context.target.records(keys)
    for level in context.bound.levels[1:]:
        assert level.parent
        rows = levels[level.number].rename({"target_parent": "parent"})
        levels[level.number] = rows.with_columns(levels[level.parent.number]["record"][rows["parent"]])
    return levels


async def _locked(context: SyncContext, level: Level, rows: pl.DataFrame) -> pl.DataFrame:
    """The rows with a flag `is_busy` for those that somebody holds, or has changed since they were read."""
    positions = list(dict.fromkeys([*level.identity, *level.protected]))
    names = [*map(old, positions)]
    free = await context.target.rows(level, rows[[*map(old, level.identity)]], positions, lock=True)
    rows = rows.join(free.select(*names, free=True).unique(), names, "left", nulls_equal=True, maintain_order="left")
    return rows.with_columns(is_busy=pl.col("free").is_null())


def _as_written(level: Level, rows: pl.DataFrame, above: Records, written: Changeset) -> pl.DataFrame:
    """Rows with the `new` values that the changeset leaves in them.

    A row is not followed if it is deleted or moved, or if the one above it is deleted, moved or given other links.
    """
    same = (pl.col(old(p)).alias(new(p)) for p in range(len(level.stored)))
    rows = rows.with_columns(*same, is_deleted=False, is_marked=False, is_written=False)
    for edit, values in _edits(level, written):
        on = [*map(old, recognised_by(level))]
        met = rows[on].join(values.unique(on), on, "left", nulls_equal=True, maintain_order="left")
        flag = {"delete": "is_deleted", "cascade": "is_deleted", "mark": "is_marked"}.get(edit, "is_written")
        is_met = met["is_met"].is_not_null()
        news = (met[name].zip_with(is_met, rows[name]) for name in values.columns if name.startswith("new"))
        rows = rows.with_columns(*news, (rows[flag] | is_met).alias(flag))

    def stays(positions: Sequence[int]) -> pl.Expr:
        return pl.all_horizontal(True, *(pl.col(old(p)).eq_missing(pl.col(new(p))) for p in positions))

    followed = ~pl.col("is_deleted") & stays(level.link)
    followed &= pl.lit(above[level.parent.number]["keeps_children"][rows["parent"]]) if level.parent else True
    return rows.with_columns(
        is_written=pl.col("is_written") | pl.col("is_marked"),
        is_followed=followed & ~pl.any_horizontal(False, pl.col("^is_busy$")),
        keeps_children=followed & stays(level.links_below),
    )


def _edits(level: Level, written: Changeset) -> Iterator[tuple[str, pl.DataFrame]]:
    """What a changeset does to the existing rows of a level's table, by that level's positions."""
    for each in (each for each in written.changed() if each.level.table.sql == level.table.sql):
        theirs = {column: p for p, column in enumerate(each.level.stored)}
        places = {p: theirs.get(column, -1) for p, column in enumerate(level.stored)}
        known = {old(p): old(places[p]) for p in recognised_by(level)}
        if each.edit != "insert" and known and {*known.values()} <= {*each.frame.columns}:
            given = {new(p): new(q) for p, q in places.items() if q in each.positions and new(q) in each.frame.columns}
            yield each.edit, each.frame.select(**known, **given, is_met=True)


def _beside(level: Level, rows: pl.DataFrame, after: pl.DataFrame, written: Changeset) -> pl.DataFrame:
    """Rows with the values that were `found` in them.

    Rows that cannot be told apart are left out. So is a record whose rows a trigger seems to have renumbered.
    """
    known = recognised_by(level)
    values = {found(p): old(p) for p in (*known, *level.identity, *level.protected)}
    ours, theirs = [*map(new, known)], [*map(found, known)]
    held = after.select(**values, is_found=True)
    rows = rows.drop_nulls(ours).join(
        held, None, "left", left_on=ours, right_on=theirs, coalesce=False, maintain_order="left"
    )
    rows = rows.filter(pl.struct(ours).is_unique()).with_columns(pl.col("is_found").is_not_null())
    if level.is_one_value or set(known).isdisjoint(level.imported) or rows["is_found"].all():
        return rows
    inserted = (each.frame for each in written.rows if each.edit == "insert" and each.level.number == level.number)
    explained = pl.concat(frame["record"] for frame in (rows.filter("is_found"), *inserted)).value_counts()
    counts = after["record"].value_counts().join(explained, "record", "left")
    with_unknown = counts.filter(pl.col("count") > pl.col("count_right").fill_null(0))["record"]
    return rows.filter(~pl.col("record").is_in(with_unknown.implode()) | pl.col("is_found").all().over("record"))


async def _deleted(context: SyncContext, level: Level, missing: pl.DataFrame) -> pl.DataFrame:
    """Of the rows that their records no longer show, those which are surely not in their table either."""
    if missing.is_empty() or not level.table.readable or level.table.is_view or level.table.hides_rows:
        return missing.clear()
    names, columns = [*map(new, recognised_by(level))], level.columns(recognised_by(level))
    there = await context.target.of_table(level.table, dict(zip(names, columns)), columns, missing[names])
    return missing.join(there, names, "anti", maintain_order="left")
