"""Tells new notices from repeated ones.

A notice, such as a kept local value or a missing record, needs no action and comes up whenever its record is compared.
"""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from importer.changeset import Changeset, is_written
from importer.compare.protect.fields import forgotten
from importer.databases.columns import hash_rows
from importer.databases.frames import extended
from importer.databases.integers import among
from importer.problems import digest
from importer.read.baselines import ALTERED, NOTICES, SCHEMA, Baselines
from importer.read.records import Records, skipped
from importer.report import WRITES, Entry
from importer.schema.bound import BoundImport, Level

_NO_HASHES = pl.DataFrame(schema={"record": pl.UInt32, "hash": pl.Int64})


def unmatched(level: Level, rows: pl.DataFrame) -> list[pl.DataFrame]:
    """By record, why a level's codes were left blank."""
    return [
        rows.select("record", reason=f"{field.name}: " + pl.col(f"unmatched{p}")).drop_nulls()
        for p, field in enumerate(level.fields)
        if f"unmatched{p}" in rows.columns
    ]


def noted(field: str, rows: pl.DataFrame) -> pl.DataFrame:
    """Updates of the baselines that store a `value` under each record's `key`."""
    return rows.select(
        "record", field=pl.lit(field), row="key", value="value", code=None, withdrawn=False, known=True
    ).cast(SCHEMA)


def with_repeats(
    bound: BoundImport, baselines: Baselines, changes: Changeset, levels: Records, examined: pl.DataFrame
) -> Changeset:
    """Say which records have only `repeated` notices, and remember the others' for next time."""
    updates = [changes.baselines]
    for level in bound.levels:
        name, notices = NOTICES + level.path, _notices(level, changes, levels[level.number])
        if not notices and not baselines.has(name):
            continue
        hashes = pl.concat(
            [_NO_HASHES, *(some.select("record", hash=hash_rows(some.drop("record"))) for some in notices)]
        )
        now = hashes.group_by("record").agg(value=pl.col("hash").sum().cast(pl.String))
        read = examined.filter(~pl.col(skipped(level))) if level.parent else examined
        before = baselines.of(name, read["key"]).select(key="row", before="value")
        rows = read.select("record", "key").join(now, on="record", how="left").join(before, on="key", how="left")
        rows = rows.filter(pl.col("value").ne_missing(pl.col("before")))
        updates += [
            noted(name, rows.drop_nulls("value")),
            forgotten(name, rows.filter(pl.col("value").is_null()), "key"),
        ]
    is_news = is_written(changes.records)
    for some in updates[1:]:
        is_news |= among(changes.records["record"].to_numpy(), some["record"].filter(some["known"]).to_numpy())
    records = extended(changes.records, repeated=pl.Series(~is_news))
    return replace(changes, records=records, baselines=pl.concat(updates))


def _notices(level: Level, changes: Changeset, rows: pl.DataFrame) -> list[pl.DataFrame]:
    """A level's notices of each kind, by record."""
    notices = unmatched(level, rows)
    for each in changes.rows:
        if each.level is level and each.edit == "protected":
            for p in each.positions:
                notices.append(each.frame.filter(each.differs(p)).select("record", "name", pl.col(f"^(old|new){p}$")))
    if not level.parent and not rows["in_source"].all():
        notices.append(changes.records.filter(action="missing").select("record", "action"))
    return [some for some in notices if len(some)]


def differences(entries: Sequence[Entry]) -> dict[str, str]:
    """By key, a digest of what is to be written."""
    return {entry.key: digest(list(entry.fields)) for entry in entries if entry.action in WRITES}


def altered_before(baselines: Baselines, changes: Changeset) -> pl.Series:
    """The records whose changes are just those that the target undid or altered the last time they were written."""
    known = changes.records.join(baselines.of(ALTERED, changes.records["key"]), left_on="key", right_on="row")
    now = differences(changes.only(known["record"]).entries()) if len(known) else {}
    return known.filter(
        pl.Series([now.get(key) == value for key, value in known[["key", "value"]].iter_rows()], dtype=pl.Boolean)
    )["record"]
