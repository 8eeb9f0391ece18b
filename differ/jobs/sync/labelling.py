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
from importer.databases.frames import as_json
from importer.databases.integers import NO_NUMBERS, Mask, Numbers, distinct, places_among
from importer.labels import Labels

_DIGEST = np.dtype([("key", "<i8"), ("values", "<i8")])


class _Digests(NamedTuple):
    """A digest for each of some records, in the order of the hashes of their keys."""

    keys: Numbers = NO_NUMBERS
    digests: Numbers = NO_NUMBERS

    def with_later(self, keys: Numbers, digests: Numbers) -> "_Digests":
        if not len(keys):
            return self
        ours, values = self.keys, self.digests.copy()
        if (places := places_among(keys, ours)).min() < 0:
            values = np.zeros(len(ours := distinct(ours, keys)), np.int64)
            values[np.searchsorted(ours, self.keys)], places = self.digests, places_among(keys, ours)
        values[places] = digests  # Of two for one place, the later stays.
        return _Digests(ours, values)

    def has(self, keys: Numbers, digests: Numbers) -> Mask:
        places = places_among(keys, self.keys)
        is_same: Mask = (places >= 0) & (np.append(self.digests, 0)[places] == digests)
        return is_same


class _Known(NamedTuple):
    """What a process knows to be in the state."""

    last_batch: int = 0
    values: _Digests = _Digests()
    """The stored values, up to that batch."""
    version: int = 0
    labels: _Digests = _Digests()
    """Some of the labels that are stored and not marked as gone, for as long as they have that version."""

    def current(self, db: sa.Connection, import_id: str) -> "_Known":
        last_batch, values, version = self.last_batch, self.values, labels.version(db, import_id)
        for last_batch, added in label_values.digests(db, import_id, self.last_batch):  # noqa: B007
            later = np.frombuffer(added, _DIGEST)
            values = values.with_later(later["key"].copy(), later["values"])
        return _Known(last_batch, values, version, self.labels if version == self.version else _Digests())


class Labelling:
    """Keep it between runs, so that each reads from the state only what it does not know yet."""

    def __init__(self, import_id: str) -> None:
        self._import_id = import_id
        self._known = _Known()

    async def keep(self, resources: Resources, found: Labels, gone: Sequence[str]) -> None:
        """Store what is new or different. A record that is `gone` keeps its last label and values, for its history."""
        state, import_id = resources.state, self._import_id
        known = await state.read(self._known.current, import_id)
        keys, digests = _hashes(found.keys.to_frame()), _hashes(found.inputs, found.template)
        is_unknown, stored = ~known.labels.has(keys, digests), digests.copy()
        asked = found.keys.filter(is_unknown).to_list()
        by_key = await state.read(labels.digests, import_id, [*asked, *gone]) if asked or gone else {}
        stored[is_unknown] = [by_key.get(key) or 0 for key in asked]

        others = await paced(len(asked), _other_labels, found, digests, stored)
        writes = 0
        for rows in batches(others):
            await state.write(labels.put, import_id, rows)
            writes += 1
        if batch := await paced(len(found), _other_values, found, keys, known.values, stored != 0):
            await state.write(label_values.add, import_id, batch)
        for some in batches(key for key in gone if by_key.get(key) is not None):
            await state.write(labels.mark_gone, import_id, some, resources.clock.now())
            writes += 1

        # If another run has written meanwhile, or this one was cut short, the state is left with a higher version.
        now = known.labels.with_later(keys[is_unknown], digests[is_unknown])
        hashes = _hashes(pl.DataFrame({"key": gone})) if gone else NO_NUMBERS
        self._known = known._replace(version=known.version + writes, labels=now.with_later(hashes, hashes * 0))


def _hashes(rows: pl.DataFrame, meaning: str | None = None) -> Numbers:
    """A hash of each row, which changes with the `meaning` of the columns too."""
    hashes = hash_rows(rows).to_numpy()
    return hashes if meaning is None else hashes ^ hash_rows(pl.DataFrame({"meaning": [meaning]})).to_numpy()


def _other_labels(found: Labels, digests: Numbers, stored: Numbers) -> list[labels.Encoded]:
    """The labels that do not have their `stored` digests."""
    if not len(found := found.only(differs := digests != stored)):
        return []
    return list(map(labels.encode, found.keys.to_list(), found.texts().to_list(), digests[differs].tolist()))


def _other_values(found: Labels, keys: Numbers, stored: _Digests, had_labels: Mask) -> label_values.Batch | None:
    """The values that are not stored. Those of a record that had no label, as it was gone, may have been dropped."""
    names, digests = found.values.columns, np.empty(len(found), _DIGEST)
    digests["key"], digests["values"] = keys, _hashes(found.values, ",".join(names))
    if not len(found := found.only(differs := ~(stored.has(keys, digests["values"]) & had_labels))):
        return None
    return label_values.Batch.of(names, digests[differs].tobytes(), [*map(as_json, (found.keys, *found.values))])
