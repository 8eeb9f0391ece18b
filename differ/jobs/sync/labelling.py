"""Keeps the stored labels of an import's records in step with the source."""

from collections.abc import Sequence

import polars as pl

from differ.jobs.contract import Resources
from differ.state import labels
from differ.state.bulk import batches
from importer.concurrency import paced
from importer.databases.columns import hash_rows
from importer.databases.frames import extended, unlike, where


async def keep(resources: Resources, import_id: str, found: pl.DataFrame, gone: Sequence[str]) -> None:
    """Store what is new or different. The record of a key that is `gone` keeps its last label, for its history."""
    state, keys = resources.state, found["key"].to_list()
    known = await state.read(labels.digests, import_id, [*keys, *gone])
    names = pl.lit(",".join(found["columns"].struct.fields))
    found = found.with_columns(pl.col("columns").struct.json_encode())
    found = extended(found, digest=hash_rows(found.select(names, "label", "columns")))
    different = where(found, unlike(found["digest"], pl.Series(map(known.get, keys), dtype=pl.Int64)))
    for rows in batches(await paced(len(different), _encoded, different)):
        await state.write(labels.put, import_id, rows)
    for some in batches(key for key in gone if known.get(key) is not None):
        await state.write(labels.mark_gone, import_id, some, resources.clock.now())


def _encoded(found: pl.DataFrame) -> list[labels.Encoded]:
    return list(map(labels.encode, *(found[name].to_list() for name in ("key", "label", "columns", "digest"))))
