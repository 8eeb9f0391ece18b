"""Keeps the stored labels of an import's records, and its top query's values, in step with the source."""

from collections.abc import Sequence

import numpy as np
import polars as pl
import sqlalchemy as sa

from differ.jobs.contract import Resources
from differ.state import label_values, labels
from differ.state.bulk import batches
from importer.concurrency import paced
from importer.databases.columns import NO_NUMBERS, Mask, Numbers, distinct, hash_rows, places_among
from importer.databases.frames import extended, present, unlike, where

_DIGEST = np.dtype([("key", "<i8"), ("values", "<i8")])


class Labelling:
    """Keep it between runs: it has a digest of each record's stored values, and reads only those added since."""

    def __init__(self, import_id: str) -> None:
        self._import_id = import_id
        self._last_batch = 0
        self._keys = self._values = NO_NUMBERS

    async def keep(self, resources: Resources, found: pl.DataFrame, gone: Sequence[str]) -> None:
        """Store what is new or different. A record that is `gone` keeps its last label and values, for its history."""
        state, import_id, keys = resources.state, self._import_id, found["key"].to_list()

        def read(db: sa.Connection) -> tuple[dict[str, int | None], list[tuple[int, bytes]]]:
            return labels.digests(db, import_id, [*keys, *gone]), label_values.digests(db, import_id, self._last_batch)

        known, added = await state.read(read)
        stored = pl.Series(map(known.get, keys), dtype=pl.Int64)
        relabelled, batch = await paced(len(found), self._different, found, stored, added)
        for rows in batches(relabelled):
            await state.write(labels.put, import_id, rows)
        if batch:
            await state.write(label_values.add, import_id, batch)
        for some in batches(key for key in gone if known.get(key) is not None):
            await state.write(labels.mark_gone, import_id, some, resources.clock.now())

    def _different(
        self, found: pl.DataFrame, stored: pl.Series, added: Sequence[tuple[int, bytes]]
    ) -> tuple[list[labels.Encoded], label_values.Batch | None]:
        """The labels and the values to store, given the digests of the `stored` labels and of newly `added` batches."""
        self._take_in(added)
        labelled = extended(found[["key", "label"]], digest=hash_rows(found[["label"]]))
        labelled = where(labelled, unlike(labelled["digest"], stored))
        values, digests = found["columns"].struct.unnest(), np.empty(len(found), _DIGEST)
        digests["key"] = hash_rows(found[["key"]]).to_numpy()
        digests["values"] = hash_rows(values).to_numpy() ^ pl.Series([",".join(values.columns)]).hash().item() >> 1
        # The values of a record that was gone may have been dropped.
        differs = ~(self._are_stored(digests["key"], digests["values"]) & present(stored).to_numpy())
        columns = [column.filter(differs).to_list() for column in (found["key"], *values)] if differs.any() else []
        batch = label_values.Batch.of(values.columns, digests[differs].tobytes(), columns) if columns else None
        return list(map(labels.encode, *(column.to_list() for column in labelled))), batch

    def _take_in(self, added: Sequence[tuple[int, bytes]]) -> None:
        if not added:
            return
        digests = np.frombuffer(b"".join(each for _, each in added), _DIGEST)
        keys = np.ascontiguousarray(digests["key"])
        if (places := places_among(keys, self._keys)).min() < 0:
            values = np.zeros(len(every := distinct(self._keys, keys)), np.int64)
            values[np.searchsorted(every, self._keys)] = self._values
            self._keys, self._values, places = every, values, places_among(keys, every)
        self._values[places], self._last_batch = digests["values"], added[-1][0]  # Of two, the later one stays.

    def _are_stored(self, keys: Numbers, values: Numbers) -> Mask:
        places = places_among(np.ascontiguousarray(keys), self._keys)
        is_same: Mask = (places >= 0) & (np.append(self._values, 0)[places] == values)
        return is_same
