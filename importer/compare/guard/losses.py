"""What the guard counts in a changeset."""

from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from importer.changeset import Changeset, Rows
from importer.compare.diff import blank
from importer.compare.names import joined
from importer.problems import LossKind
from importer.schema.bound import Level, new, old

_NONE = pl.DataFrame(
    schema={"record": pl.UInt32, "kind": pl.String, "level": pl.Int32}
    | dict.fromkeys(("field", "name", "value", "key", "term", "campus"), pl.String)
)


class Loss(NamedTuple):
    """One row or field that is lost. A hold's digest is made from these."""

    level: int
    field: str
    row: str | None


def _tests(rows: Rows) -> Iterator[tuple[LossKind, str, pl.Expr, pl.Expr | str | None]]:
    """Each kind of loss that some rows can be, with the field, the test, and the value that is approved with it."""
    level = rows.level
    if rows.edit in ("cascade", "unlink"):
        if not level.is_foreign and rows.edit == "cascade":
            yield "removed", "", pl.lit(True), None
        elif level.is_foreign and level.guard and level.guard.cascade == "hold":
            yield "cascade", "", pl.lit(True), joined([*map(old, rows.positions)]) if rows.edit == "cascade" else None
    elif rows.edit in ("mark", "delete"):
        yield "removed", "", pl.col("lost"), None
    elif rows.edit == "insert" and not level.parent:
        yield "inserted", "", pl.lit(True), None
    elif "refills" in rows.frame.columns:
        yield "refilled", "", pl.col("refills"), None
    elif rows.edit == "update":
        for p in (p for p in rows.positions if p in level.imported and p not in level.mark):
            emptied = blank(new(p)) & ~blank(old(p))
            if p in level.protected:
                yield "overwritten", level.names[p], pl.col(f"overwrites{p}"), new(p)
                yield "filled", level.names[p], blank(old(p)) & ~blank(new(p)), None
            yield "blanked", level.names[p], emptied, None
    if "overwrites" in rows.frame.columns:
        yield "overwritten", "", pl.col("overwrites"), None


def loss_hashes(changes: Changeset) -> pl.DataFrame:
    """A `hash` of each row or value that is removed, blanked or overwritten, guarded or not, and its record's `key`."""
    found = [
        rows.frame.filter(test).select(
            "record", pl.col("name").cast(pl.String), what=pl.lit(f"{rows.level.path} {field}")
        )
        for rows in changes.written()
        for kind, field, test, _ in _tests(rows)
        if kind in ("removed", "blanked", "overwritten")
    ]
    lost = pl.concat(found or [_NONE.select("record", "name", what="kind")])
    lost = lost.join(changes.records["record", "key", "action"], on="record")
    return lost.select("record", "key", hash=pl.struct("key", "action", "what", "name").hash())


def losses(changes: Changeset, levels: dict[int, Level], *, inserts: bool) -> pl.DataFrame:
    """The losses in the tables that are guarded, each with its record's `key`, `term` and `campus`.

    Each level that has rows is added to `levels`, under its number.
    """
    found = []
    for rows in (each for each in changes.rows if each.level.guard):
        levels[rows.level.number] = rows.level
        tests = [test for test in _tests(rows) if inserts or test[0] != "inserted"]
        met = rows.frame.select(test.any().alias(str(n)) for n, (_, _, test, _) in enumerate(tests)) if tests else ()
        for (kind, field, test, value), any_row in zip(tests, met):
            if any_row.item():
                found.append(
                    rows.frame.filter(test).select(
                        "record",
                        kind=pl.lit(kind),
                        level=rows.level.number,
                        field=pl.lit(field),
                        name="name",
                        value=pl.lit(None, pl.String) if value is None else value,
                    )
                )
    if not found:
        return _NONE
    return pl.concat(found).join(changes.records["record", "key", "term", "campus"], on="record", maintain_order="left")
