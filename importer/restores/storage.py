"""Notices that a target's protected tables have been restored from a backup, which puts old values back in them.

Those values look like edits: an import must not keep them, and a write-back must not send them unasked. So each commit
that changes baselines also stores each table's `Storage`, and a later run compares that with the present one. The first
run to see a restore takes the baselines back to the time of the backup. The restore then stays on record until each
write-back has held the differences that are left.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import orjson

from importer.compare.protect.baseline_fields import Baseline, as_updates
from importer.context import SyncContext
from importer.databases.transaction import Storage
from importer.problems import covers
from importer.read import baselines

_STORAGE = "storage"
"""The field, among the baselines, that has each `Storage` as it last was, by its name."""
_RESTORED = "restored"
"""The field, among the baselines, that records a restore.

One entry marks the restore, and there is one more for each `Coverage` that has been examined since.
"""


class Coverage(NamedTuple):
    """The fields and the records of one write-back."""

    owner: str
    terms: Sequence[str]
    campuses: Sequence[str]


@dataclass(frozen=True)
class Restores:
    storage: Mapping[str, Storage]
    is_news: bool
    """Whether there has been a restore that is not yet on record."""
    seen_by: Sequence[Coverage] | None
    """The write-backs that have seen all that the last restore left. None if there has been no restore."""

    def may_have_left(self, owner: str, term: str | None, campus: str | None) -> bool:
        """Whether a new difference in a write-back's fields may come from a restore."""
        return self.seen_by is not None and not any(
            each.owner == owner and covers(each.terms, term) and covers(each.campuses, campus) for each in self.seen_by
        )

    def is_unseen_by(self, coverage: Coverage) -> bool:
        return self.seen_by is not None and coverage not in self.seen_by

    def follows(self, earlier: "Restores") -> bool:
        """Whether there has been no restore since an earlier reading."""
        return _continues(self.storage, earlier.storage)

    def to_store(self) -> bytes:
        """A file of baselines that records the present storage, and the restore if it is a new one."""
        noted = [Baseline(0, _STORAGE, name, each.place, str(each.progress)) for name, each in self.storage.items()]
        return _file([*noted, *_on_record(())] if self.is_news else noted)

    def also_seen_by(self, coverage: Coverage) -> bytes:
        """A file of baselines that adds a write-back to `seen_by`.

        It has to be stored after the file from `to_store`.
        """
        return _file(_on_record([*(self.seen_by or ()), coverage]))


async def find_restores(context: SyncContext) -> Restores:
    """Compare the target's storage with what was last stored about it.

    The baselines have to be loaded first, so that they are no newer than what the target says.
    """
    known, transaction = context.connector.baselines, context.target.transaction
    tables = dict.fromkeys(level.table for level in context.bound.levels if level.mapping.protect)
    if not tables:
        return Restores({}, False, None)
    async with transaction.reading():
        storage = await transaction.storage(list(tables))
    noted = known.fields[_STORAGE]["row", "value", "code"].iter_rows() if known.has(_STORAGE) else ()
    if not _continues(storage, {name: Storage(place, int(progress)) for name, place, progress in noted}):
        return Restores(storage, True, ())
    if not known.has(_RESTORED):
        return Restores(storage, False, None)
    entries = (orjson.loads(text) for text in known.fields[_RESTORED]["value"] if text)
    return Restores(storage, False, [Coverage(*each) for each in entries])


def _continues(now: Mapping[str, Storage], before: Mapping[str, Storage]) -> bool:
    return all(
        now[name].place == before[name].place and now[name].progress >= before[name].progress
        for name in now.keys() & before.keys()
    )


def _on_record(seen_by: Sequence[Coverage]) -> list[Baseline]:
    return [Baseline(0, _RESTORED, "", text) for text in (None, *(orjson.dumps([*each]).decode() for each in seen_by))]


def _file(rows: Sequence[Baseline]) -> bytes:
    [frame] = as_updates(rows)
    return baselines.encode(frame)
