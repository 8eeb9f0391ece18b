"""Compares written records again where a trigger may have stored something else, or old rows were adopted."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from importer.candidates import fingerprint
from importer.changeset import Changeset, Rows
from importer.compare import notices
from importer.concurrency import paced
from importer.context import SyncContext
from importer.read.baselines import ALTERED
from importer.read.records import Records, none_skipped
from importer.read.sides import Part
from importer.report import WRITES
from importer.schema.bound import new, old
from importer.write.respellings import respellings


async def verify(
    context: SyncContext, written: Changeset, source: Records, *, hashed: bool
) -> tuple[Changeset, Changeset, Changeset]:
    """Three changesets: what was really stored, what the target altered, and what is left to write."""
    bound, present = context.bound, written.records.filter("in_source")
    source = [_with_ids(context, level, rows) for level, rows in zip(range(len(source)), source)]
    source[0] = source[0].join(present, on="source_key", how="semi", maintain_order="left")
    keys = present.select(*bound.key_names, *none_skipped(bound))
    part = Part(source, await context.target.records(keys, hashed=hashed), scanned=True)
    again = await paced(
        len(present), context.comparer(context.connector.baselines.with_updates(written.baselines)).compare, part
    )

    # What we did not try to write is somebody's edit, a row left behind, or a trigger's work on another column.
    left = [entry for entry in again.writes.entries() if entry.action in WRITES]
    wanted = written.only(present.join(again.writes.records, on="key", how="semi")["record"]).entries()
    tried = {
        (entry.key, change.field, change.new) for entry in wanted if entry.action in WRITES for change in entry.fields
    }
    futile = [
        e.key for e in left if bound.alters and all((e.key, change.field, change.new) in tried for change in e.fields)
    ]
    altered = again.writes.only(again.writes.records.filter(pl.col("key").is_in(futile))["record"])
    unfinished = again.writes.without(altered.records["record"])

    hashes = ["target_key", *(fingerprint("target", level.number) for level in bound.watched)]
    settled = pl.concat([records.select("key", *hashes) for records in (again.unwritten, altered.records)])
    records = written.records.update(settled, on="key").with_columns(
        in_sync=pl.col("in_sync") & pl.col("key").is_in(settled["key"].implode())
    )
    # In a protected field, what a trigger has stored looks like a local value until it is noted as its work.
    kept = [r for r in again.notices.rows if bound.alters and r.edit == "protected" and not r.level.is_one_value]
    updates = [rows for rows in altered.rows if rows.edit == "update"]
    written = replace(written, baselines=pl.concat([written.baselines, *respellings(written.rows, kept)]))
    written = _as_stored(_as_stored(replace(written, records=records), updates), kept)
    return written, _reported(altered, notices.differences(left)), unfinished


def with_second_writes(written: Changeset, others: Sequence[Changeset]) -> Changeset:
    """A changeset with what was written for the same records afterwards."""
    rows, baselines = list(written.rows), [written.baselines]
    for other in others:
        numbers = other.records.join(written.records, on="key")
        record = pl.col("record").replace_strict(numbers["record"], numbers["record_right"])
        rows += [replace(each, frame=each.frame.with_columns(record)) for each in other.written()]
        baselines.append(other.baselines.with_columns(record))
    return replace(written, rows=rows, baselines=pl.concat(baselines), formatter=(others or [written])[-1].formatter)


def _with_ids(context: SyncContext, number: int, rows: pl.DataFrame) -> pl.DataFrame:
    level = context.bound.levels[number]
    lookups = ((position, context.formatter.codes(level, position)) for position in level.imported)
    return rows.with_columns(**{new(p): codes.with_ids(rows[new(p)]) for p, codes in lookups if codes})


def _reported(altered: Changeset, digests: dict[str, str]) -> Changeset:
    records = altered.records.with_columns(action=pl.lit(None, pl.String), repeated=False)
    rows = [Rows(each.level, "altered", tuple(each.reported()), each.frame) for each in altered.written()]
    remembered = records.with_columns(value=pl.Series([digests[key] for key in records["key"]], dtype=pl.String))
    return Changeset(altered.formatter, records, rows, baselines=notices.noted(ALTERED, remembered))


def _as_stored(written: Changeset, altered: Sequence[Rows]) -> Changeset:
    """The changeset with the values that the target really stored.

    A record that thus did not change loses its action.
    """
    stored = {rows.level: rows for rows in altered}
    if not stored:
        return written
    rows = [
        _with_stored(each, stored[each.level]) if each.edit in ("insert", "update") and each.level in stored else each
        for each in written.rows
    ]
    return written.with_rows(rows)


def _with_stored(rows: Rows, stored: Rows) -> Rows:
    level, side = rows.level, new if rows.edit == "insert" else old
    if level.has_twins:
        return rows
    identity = [*map(side, level.lasting)]
    found = rows.frame[identity].join(
        stored.frame.select(pl.all().name.prefix("stored ")),
        left_on=identity,
        right_on=[f"stored {old(position)}" for position in level.lasting],
        how="left",
        coalesce=False,
        maintain_order="left",
    )
    frame = rows.frame
    for p in set(rows.positions) & set(stored.positions):
        held = found[f"stored {old(p)}"]
        frame = frame.with_columns(
            held.zip_with(held.ne_missing(found[f"stored {new(p)}"]), frame[new(p)]).alias(new(p))
        )
    rows = replace(rows, frame=frame)
    return replace(
        rows, frame=frame.filter(pl.any_horizontal(rows.edit == "insert", *map(rows.differs, rows.positions)))
    )
