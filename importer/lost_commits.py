"""Finds the commits that a restored target has lost, and the baselines from before them.

Without those baselines, the values and the rows that the backup brought back would pass for local work, and would stay.
The history is read from its newest commit backwards, and compared with the target. The backup was made at the point
where the two agree best.

A table that was only rebuilt looks like a restored one too, and a wrong verdict must not cost local work. So only
replaced values and deleted rows that are back count towards it, since inserted rows may be gone for many reasons. And a
record's baselines go back only if its own protected values or rows are as they were.
"""

from collections import Counter
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

from importer import traces
from importer.compare.cells import Baseline, as_updates
from importer.compare.replaced import BY_RECORD, NAMED_BY, as_held, digests
from importer.entries import WRITTEN, Plain, PlainMemory
from importer.memory import History
from importer.read.baselines import Baselines
from importer.read.target import TargetReader
from importer.schema.bound import BoundImport
from importer.wording import plural

_CONCLUSIVE = 3
"""The records that settle a question. Fewer may have been changed back by a person, or by the source."""
_SOUND_COMMITS = 20
"""How many in a row have to stand before the search ends. One that took back another seems to stand in any backup."""
_LOST = "lost commits"
"""The field, among the baselines, that has the commits which each restore has lost: the newest, and then the oldest."""
_RESTORED = "The target seems to have been restored from a backup, which lacks later changes to {}."
_IN_DOUBT = "The target was rebuilt or restored, and lacks recent changes to {}. Protected work stays as it is."


class Lost(NamedTuple):
    baselines: pl.DataFrame
    """The updates that put the baselines back."""
    messages: tuple[str, ...] = ()


_NOTHING = Lost(BY_RECORD.to_frame())


@dataclass
class _Commit:
    id: str
    stands: set[str] = field(default_factory=set)
    is_undone: set[str] = field(default_factory=set)
    """The keys of the records that are as it left them, and of those that are as it found them."""
    lacking: set[str] = field(default_factory=set)
    """The keys of the records that lack what it wrote in a protected field or child."""
    replaced: list[pl.DataFrame] = field(default_factory=list)
    """Those records' earlier baselines, newest first."""


async def find(bound: BoundImport, baselines: Baselines, target: TargetReader, history: History) -> Lost:
    """What the target has lost. If its tables were only rebuilt or moved, that is nothing."""
    seen: list[_Commit] = []
    total = least = count = sound = 0
    async with aclosing(_Comparer(bound, baselines, target).commits(history)) as commits:
        async for commit in commits:
            seen.append(commit)
            total += len(commit.stands) - len(commit.is_undone)
            if total < least or (total == least and commit.lacking and count == len(seen) - 1):
                least, count = total, len(seen)
            sound = sound + 1 if len(commit.stands) >= len(commit.is_undone) else 0
            if total > least + _CONCLUSIVE and sound >= _SOUND_COMMITS:
                break
    lost = seen[:count]
    replaced = (frame for commit in lost for frame in commit.replaced)
    if not (aged := [frame.with_columns(age=n) for n, frame in enumerate(replaced)]):
        return _NOTHING
    undone = {key for commit in lost for key in commit.is_undone}
    records = plural(len(undone.union(*(commit.lacking for commit in lost))), "record")
    if min(-least, len(undone)) < _CONCLUSIVE:
        return _NOTHING._replace(messages=(_IN_DOUBT.format(records),))
    oldest = pl.concat(aged).filter(pl.col("age") == pl.max("age").over("field", "row")).drop("age")
    noted = as_updates([Baseline(0, _LOST, lost[0].id, lost[-1].id)])
    return Lost(pl.concat([oldest, *noted]), (_RESTORED.format(records),))


class _Comparer:
    """Compares changesets with the target, newest first."""

    def __init__(self, bound: BoundImport, baselines: Baselines, target: TargetReader) -> None:
        self._levels = {level.mapping.table: level for level in bound.levels}
        self._baselines, self._target = baselines, target
        self._moved_later = BY_RECORD.to_frame()["field", "row"]
        """The baselines that later commits have changed."""
        self._local: set[tuple[str, str, str, str | None]] = set()
        """The local values that later runs have seen, by table, key and column. People have put those back."""

    async def commits(self, history: History) -> AsyncGenerator[_Commit, None]:
        """The commits back to the last large load, which is not kept row by row, but for those lost earlier."""
        lost = dict(self._baselines.fields[_LOST]["row", "value"].iter_rows()) if self._baselines.has(_LOST) else {}
        commit, passed, oldest_lost = _Commit(""), "", None
        async with aclosing(history):
            async for commit_id, plain in history:
                if "loaded" in plain["actions"]:
                    break
                if commit_id == passed or (oldest_lost := oldest_lost or lost.get(commit_id)):
                    passed, oldest_lost = commit_id, None if commit_id == oldest_lost else oldest_lost
                    continue
                if commit.id not in ("", commit_id):
                    yield commit
                commit = commit if commit.id == commit_id else _Commit(commit_id)
                await self._compare(plain, commit)
        yield commit

    async def _compare(self, plain: Plain, commit: _Commit) -> None:
        keys, votes, lacking = dict(zip(plain["records"], plain["keys"])), Counter[int](), set[int]()
        memory = plain.get("memory") or PlainMemory(before={}, after={}, displaced=None)
        before, after = (pl.DataFrame(side or None, schema=BY_RECORD) for side in (memory["before"], memory["after"]))
        agreed = self._agreed(before, after)
        for rows in (rows for rows in plain["rows"] if rows["edit"] in WRITTEN and rows["table"] in self._levels):
            level, written = self._levels[rows["table"]], [row for row in traces.of(rows) if row.record not in agreed]
            written = [row for row in written if self._local.isdisjoint(_held(rows["table"], keys, row))]
            protected = {column.name for column in level.columns(level.protected)}
            comes_or_goes = rows["edit"] != "update" and any(at.mapping.protect for at in level.walk())
            for row, (is_back, stands) in zip(written, await traces.in_target(self._target, level, written)):
                votes[row.record] += len(stands) - len(is_back)
                if protected & is_back or (comes_or_goes and (is_back or not (row.before or stands))):
                    lacking.add(row.record)
        for rows in (rows for rows in plain["rows"] if rows["edit"] == "protected"):
            self._local.update(value for row in traces.of(rows) for value in _held(rows["table"], keys, row))
        commit.stands.update(keys[record] for record, count in votes.items() if count > 0)
        commit.is_undone.update(keys[record] for record, count in votes.items() if count < 0)
        if len(before := before.filter(pl.col("record").is_in(list(lacking)))):
            commit.replaced.append(before)
            commit.lacking.update(map(keys.__getitem__, before["record"]))

    def _agreed(self, before: pl.DataFrame, after: pl.DataFrame) -> set[int]:
        """The records in which both sides have gone back, which moved a baseline and left nothing in the history."""
        latest = digests(before).join(self._moved_later, on=["field", "row"], how="anti")
        self._moved_later = pl.concat([self._moved_later, latest["field", "row"]])
        same = [*NAMED_BY, "digest"]
        moved = latest.join(digests(after), on=same, how="anti")
        return {*moved.join(digests(as_held(self._baselines, moved)), on=same)["record"]}


def _held(table: str, keys: Mapping[int, str], row: traces.Trace) -> set[tuple[str, str, str, str | None]]:
    """The values that a row had in the target, where the source called for others."""
    return {(table, keys[row.record], column, row.before.get(column)) for column in row.changed}
