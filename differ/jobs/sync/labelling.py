"""Keeps the stored labels of an import's records, and its top query's values, in step with the source."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
import sqlalchemy as sa

from differ.jobs.contract import Resources
from differ.state import label_values, labels
from differ.state.bulk import batches
from importer.concurrency import paced
from importer.databases.columns import hash_rows
from importer.databases.frames import extended, present, unlike, where
from importer.databases.integers import NO_NUMBERS, Mask, Numbers, distinct, places_among

_DIGEST = np.dtype([("key", "<i8"), ("values", "<i8")])


class _Stored(NamedTuple):
    """A digest of each record's stored values, in the order of the hashes of their keys, as of some batch."""

    last_batch: int = 0
    keys: Numbers = NO_NUMBERS
    values: Numbers = NO_NUMBERS

    def with_later(self, last_batch: int, added: bytes) -> "_Stored":
        digests = np.frombuffer(added, _DIGEST)
        keys, values, theirs = self.keys, self.values.copy(), digests["key"].copy()
        if (places := places_among(theirs, keys)).min() < 0:
            values = np.zeros(len(keys := distinct(keys, theirs)), np.int64)
            values[np.searchsorted(keys, self.keys)], places = self.values, places_among(theirs, keys)
        values[places] = digests["values"]  # Of two for one place, the later stays.
        return _Stored(last_batch, keys, values)

    def has(self, keys: Numbers, values: Numbers) -> Mask:
        places = places_among(keys, self.keys)
        is_same: Mask = (places >= 0) & (np.append(self.values, 0)[places] == values)
        return is_same


class Labelling:
    """Keep it between runs, so that each reads only the digests that have been added since."""

    def __init__(self, import_id: str) -> None:
        self._import_id = import_id
        self._stored = _Stored()

    async def keep(self, resources: Resources, found: pl.DataFrame, gone: Sequence[str]) -> None:
        """Store what is new or different. A record that is `gone` keeps its last label and values, for its history."""
        state, import_id, keys = resources.state, self._import_id, found["key"].to_list()
        known, self._stored = await state.read(self._read, [*keys, *gone])
        digests = pl.Series(map(known.get, keys), dtype=pl.Int64)
        for rows in batches(await paced(len(found), _other_labels, found, digests)):
            await state.write(labels.put, import_id, rows)
        if batch := await paced(len(found), _other_values, found, self._stored, present(digests).to_numpy()):
            await state.write(label_values.add, import_id, batch)
        for some in batches(key for key in gone if known.get(key) is not None):
            await state.write(labels.mark_gone, import_id, some, resources.clock.now())

    def _read(self, db: sa.Connection, keys: Sequence[str]) -> tuple[dict[str, int | None], _Stored]:
        stored = self._stored
        for added in label_values.digests(db, self._import_id, stored.last_batch):
            stored = stored.with_later(*added)
        return labels.digests(db, self._import_id, keys), stored


def _other_labels(found: pl.DataFrame, stored: pl.Series) -> list[labels.Encoded]:
    """The labels that do not have their `stored` digests."""
    labelled = extended(found[["key", "label"]], digest=hash_rows(found[["label"]]))
    different = where(labelled, unlike(labelled["digest"], stored))
    return list(map(labels.encode, *(column.to_list() for column in different)))


def _other_values(found: pl.DataFrame, stored: _Stored, had_labels: Mask) -> label_values.Batch | None:
    """The values that are not stored. Those of a record that had no label, as it was gone, may have been dropped."""
    values, digests = found["columns"].struct.unnest(), np.empty(len(found), _DIGEST)
    names = hash_rows(pl.DataFrame({"names": [",".join(values.columns)]})).item()
    digests["key"] = keys = hash_rows(found[["key"]]).to_numpy()
    digests["values"] = hash_rows(values).to_numpy() ^ names
    if not (differs := ~(stored.has(keys, digests["values"]) & had_labels)).any():
        return None
    columns = [column.filter(differs).to_list() for column in (found["key"], *values)]
    return label_values.Batch.of(values.columns, digests[differs].tobytes(), columns)
