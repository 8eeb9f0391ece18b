"""Turns a level's compared rows into the rows of a changeset."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from importer.changeset import Rows
from importer.compare.diff import blank, differs, is_local
from importer.compare.names import distinct_names, marked
from importer.databases.columns import has_tags
from importer.databases.frames import extended, filled, where
from importer.databases.integers import Mask
from importer.databases.stored import CODE
from importer.entries import Edit
from importer.read.formatter import Formatter
from importer.read.records import Records
from importer.schema.bound import Level, new, old

_NEW = ~pl.col("in_target") & ~pl.col("stays")
_REMOVED = pl.col("deleted") | pl.col("marked")


def _any(names: Sequence[str | pl.Expr]) -> pl.Expr:
    return pl.any_horizontal(False, *names)


def edited(level: Level) -> pl.Expr:
    """Whether a row would be written, if its record is."""
    return _NEW | _REMOVED | _any([*map(differs, level.updatable)])


def _matters(level: Level) -> pl.Expr:
    """Whether a row is a reason to write its record. Setting or lifting a mark always is, whatever is compared."""
    lifted = marked(level) & _any([differs(p) for p in level.mark])
    return (
        ((_NEW | _REMOVED) & level.watched)
        | _any([differs(p) for p in level.updatable if p in level.compared])
        | lifted
    )


def _noticed(level: Level) -> pl.Expr:
    """Whether a row has a local value that stays, or is one that a person added or deleted."""
    return _any([*(f"kept{p}" for p in level.protected), *["local"][: level.keeps_rows]])


class RowFlags(NamedTuple):
    """For each of a level's rows: its record's number, and what the three tests above say of it."""

    records: NDArray[np.uint32]
    edited: Mask
    matters: Mask
    noticed: Mask


def row_flags(level: Level, rows: pl.DataFrame) -> RowFlags:
    if rows.is_empty():
        return RowFlags(np.empty(0, np.uint32), *np.empty((3, 0), np.bool_))
    tested = rows.with_columns(edited=edited(level), matters=_matters(level), noticed=_noticed(level))
    return RowFlags(
        rows["record"].to_numpy(), *(filled(tested[name], False).to_numpy() for name in RowFlags._fields[1:])
    )


class Edits:
    """The rows of one level that are written or reported."""

    def __init__(self, formatter: Formatter, level: Level, rows: pl.DataFrame, levels: Records) -> None:
        self._level = level
        self._levels = levels
        self._rows = extended(rows, name=distinct_names(formatter, level, rows, levels))
        for p in level.protected:
            changed = rows[differs(p)]
            overwrites = changed & rows.select(is_local(p)).to_series() if changed.any() else changed
            self._rows = extended(self._rows, **{f"overwrites{p}": overwrites})
        self._flags = ["overwrites"] if level.keeps_rows else []

    def all(self) -> Iterator[Rows]:
        rows = self._rows
        makers: list[Callable[[], Rows | None]] = [self._updates]
        if not rows["in_target"].all():
            makers.append(self._inserts)
        makers += [make for make, name in ((self._marks, "marked"), (self._deletes, "deleted")) if rows[name].any()]
        notable = [f"{name}{p}" for p in self._level.protected for name in ("kept", "overwrites")]
        notable += {"holds_local"}.intersection(rows.columns)
        if any(rows[name].any() for name in (*notable, "deleted", *["local"][: self._level.keeps_rows])):
            makers += [self._kept, self._to_review]
        return (made for make in makers if (made := make()))

    def _changed(self, edit: Edit, masks: dict[int, pl.Expr], *more: str) -> Rows | None:
        """The rows in which a mask holds, with the columns in which one does."""
        rows = self._rows
        found = rows.with_columns(mask.alias(f"mask{p}") for p, mask in masks.items())
        if not (used := {p: filled(mask, False) for p in masks if (mask := found[f"mask{p}"]).any()}):
            return None
        values = {new(p): rows[new(p)].zip_with(mask, rows[old(p)]) for p, mask in used.items()}
        frame = extended(rows[[*dict.fromkeys(["record", "name", *more, *self._olds([*used])])]], **values)
        return Rows(self._level, edit, tuple(used), where(frame, reduce(or_, used.values())))

    def _olds(self, positions: Sequence[int]) -> list[str]:
        return list(
            map(old, dict.fromkeys([*self._level.identity, *self._level.lasting, *self._level.known_by, *positions]))
        )

    def _updates(self) -> Rows | None:
        return self._changed(
            "update",
            {p: pl.col(differs(p)) for p in self._level.updatable if self._rows[differs(p)].any()},
            "target_hash",
            "row",
            *(["parent"] if self._level.unique_key else []),
            *(f"overwrites{p}" for p in self._level.protected),
            *(name for p in self._level.exposed for name in (old(p), f"baseline{p}")),
            *(each.place for each in self._level.on_write if each.source),
        )

    def _inserts(self) -> Rows:
        level, rows = self._level, where(self._rows, filled(self._rows.select(_NEW).to_series(), False))
        links = {}
        if level.parent:
            # NULL under a new parent, whose ID is not known until it is written.
            parents = self._levels[level.parent.number][rows["parent"]]
            links = {new(ours): parents[old(theirs)] for ours, theirs in zip(level.link, level.parent_link)}
            links["parent"] = rows["parent"]
        values = [
            *map(new, level.imported),
            *(f"{name}{p}" for p in level.protected for name in ("baseline", "withdrawn")),
            *(each.place for each in level.on_insert if each.source),
            *["added"][: level.keeps_rows],
            *{"refills"}.intersection(rows.columns),
            *self._flags,
        ]
        return Rows(
            level, "insert", (*level.writable, *level.link), rows.select("record", "name", "row", *values, **links)
        )

    def _marks(self) -> Rows:
        level, values = self._level, {new(p): pl.lit(form, pl.String) for p, form in self._level.mark.items()}
        rows = self._rows.filter("marked").select(
            "record", "name", "lost", "target_hash", *self._flags, *self._olds([*level.mark]), **values
        )
        return Rows(level, "mark", tuple(level.mark), rows)

    def _deletes(self) -> Rows:
        level = self._level
        positions = tuple(p for p, column in enumerate(level.stored) if column in level.table.columns)
        rows = self._rows.filter("deleted").select(
            "record", "name", "lost", "target_hash", *self._flags, *self._olds(positions)
        )
        return Rows(level, "delete", positions, rows if level.mapping.key else rows.with_columns(self._twins_left()))

    def _twins_left(self) -> pl.Series:
        """For each deleted row, how many identical ones stay.

        An undo uses that to tell whether the row has come back.
        """
        level, deleted = self._level, self._rows.filter("deleted")
        family = self._levels[level.number].filter(
            pl.col("parent").is_in(deleted["parent"].implode()), ~pl.col("deleted")
        )
        now = {old(p): pl.when("in_source").then(new(p)).otherwise(old(p)) for p in level.unprotected}
        staying = family.filter(pl.col("in_target") | _NEW).select("parent", **now)
        counts = staying.group_by(staying.columns).len("twins")
        found = deleted[staying.columns].join(
            counts, on=staying.columns, how="left", nulls_equal=True, maintain_order="left"
        )
        return found["twins"].fill_null(0)

    def _kept(self) -> Rows | None:
        level = self._level
        masks = {p: pl.col(f"kept{p}") for p in level.protected}
        for p in level.imported if level.keeps_rows else ():
            masks[p] = (pl.col("local") & pl.col(old(p)).ne_missing(pl.col(new(p)))) | masks.get(p, False)
        return self._changed("protected", dict(sorted(masks.items())))

    def _to_review(self) -> Rows | None:
        """Other changes to a row that holds a local value, and local values that are overwritten or deleted."""
        level = self._level
        otherwise = [*{"holds_local"}.intersection(self._rows.columns)]
        if not (level.protected or otherwise):
            return None
        holds_local = _any([*otherwise, *(pl.col(f"kept{p}") & ~blank(old(p)) for p in level.protected)])
        masks = {p: holds_local & pl.col(differs(p)) for p in level.updatable}
        masks |= {p: masks[p] | pl.col(f"overwrites{p}") for p in level.protected}
        if level.parent:
            of_live_record = pl.lit(self._levels[0]["in_source"]).gather("record")
            for p in level.protected:
                masks[p] |= pl.col("deleted") & is_local(p) & ~blank(old(p)) & of_live_record
        return self._changed("review", masks)

    def new_codes(self) -> dict[str, pl.DataFrame]:
        """By field, the codes that have no row yet, each with the further columns of one."""
        found = {}
        for p, field in enumerate(self._level.fields):
            if field.lookup and field.lookup.unknown == "create":
                columns = [new(p), *(f"extra{p}_{n}" for n in range(len(field.lookup.copied)))]
                found[field.name] = (rows := self._rows[columns]).clear()
                if has_tags(rows[new(p)]):
                    rows = rows.filter(pl.col(new(p)).str.starts_with(CODE))
                    found[field.name] = rows.unique(new(p), keep="first", maintain_order=True)
        return found
