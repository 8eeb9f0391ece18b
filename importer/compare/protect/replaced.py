"""Notes in a changeset the baselines that it replaces, so that the history has them for an undo."""

from dataclasses import replace

import polars as pl

from importer.changeset import Changeset
from importer.compare.protect.baseline_fields import SEEN, UNCERTAIN
from importer.entries import PlainMemory
from importer.read.baselines import ALTERED, NOTICES, REPORTED, SCHEMA, Baselines

BY_RECORD = pl.Schema({"record": pl.UInt32(), **SCHEMA})
NAMED_BY = ["record", "field", "row"]


def as_held(baselines: Baselines, named: pl.DataFrame) -> pl.DataFrame:
    """The updates that would bring the named rows' baselines back to these. A doubtful baseline is dropped instead."""
    names = named[NAMED_BY].unique()
    found = [
        some.join(baselines.of(field, some["row"]).filter(doubtful=False), on="row").with_columns(known=True)
        for (field,), some in names.partition_by("field", as_dict=True).items()
    ]
    held = pl.concat([BY_RECORD.to_frame(), *(some[BY_RECORD.names()].cast(BY_RECORD) for some in found)])
    unknown = names.join(held, on=NAMED_BY, how="anti").with_columns(withdrawn=False, known=False)
    return pl.concat([held, unknown], how="diagonal")


def memory_of(changes: Changeset) -> PlainMemory:
    return changes.memory or PlainMemory(before={}, after={}, displaced=None)


def with_memory(changes: Changeset, baselines: Baselines) -> Changeset:
    """A changeset that knows the baselines which it replaces. A new record replaces none."""
    if changes.baselines.is_empty():
        return changes
    existing = changes.records.filter(pl.col("action").is_in(["updated", "removed"]))["record"]
    after = changes.baselines.filter(pl.col("record").is_in(existing.implode()))
    after = after.filter(
        ~pl.col("field").str.starts_with(name) for name in (ALTERED, NOTICES, REPORTED, SEEN, UNCERTAIN)
    )
    if after.is_empty():
        return changes
    before = as_held(baselines, after)
    memory = memory_of(changes).copy()
    memory["before"], memory["after"] = (
        before.to_dict(as_series=False),
        after[BY_RECORD.names()].to_dict(as_series=False),
    )
    return replace(changes, memory=memory)
