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
from importer.compare.replaced import BY_RECORD
from importer.entries import WRITTEN, Plain
from importer.memory import History
from importer.read.baselines import Baselines
from importer.read.target import TargetReader
from importer.schema.bound import BoundImport
from importer.wording import plural

_CONCLUSIVE = 3
"""The records that settle a question. Fewer may have been changed back by a person, or by the source."""
_JUDGED = "judged up to"
"""The field, among the baselines, that names the newest commit at the last restore. Those before it may be lost."""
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
    judged = baselines.fields[_JUDGED]["value"][0] if baselines.has(_JUDGED) else None
    seen: list[_Commit] = []
    total = least = count = 0
    async with aclosing(_Comparer(bound, target).commits(history, judged)) as commits:
        async for commit in commits:
            seen.append(commit)
            total += len(commit.stands) - len(commit.is_undone)
            if total < least or (total == least and commit.lacking and count == len(seen) - 1):
                least, count = total, len(seen)
            if total > least + _CONCLUSIVE:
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
    return Lost(pl.concat([oldest, *as_updates([Baseline(0, _JUDGED, "", seen[0].id)])]), (_RESTORED.format(records),))


class _Comparer:
    """Compares changesets with the target, newest first."""

    def __init__(self, bound: BoundImport, target: TargetReader) -> None:
        self._levels = {level.mapping.table: level for level in bound.levels}
        self._target = target
        self._local: set[tuple[str, str, str, str | None]] = set()
        """The local values that later runs have seen, by table, key and column. People have put those back."""

    async def commits(self, history: History, judged: str | None) -> AsyncGenerator[_Commit, None]:
        """The commits back to the last restore, or to the last large load, which is not kept row by row."""
        commit = _Commit("")
        async with aclosing(history):
            async for commit_id, plain in history:
                if commit_id == judged or "loaded" in plain["actions"]:
                    break
                if commit.id not in ("", commit_id):
                    yield commit
                commit = commit if commit.id == commit_id else _Commit(commit_id)
                await self._compare(plain, commit)
        yield commit

    async def _compare(self, plain: Plain, commit: _Commit) -> None:
        keys, votes, lacking = dict(zip(plain["records"], plain["keys"])), Counter[int](), set[int]()
        for rows in (rows for rows in plain["rows"] if rows["edit"] in WRITTEN and rows["table"] in self._levels):
            level = self._levels[rows["table"]]
            written = [row for row in traces.of(rows) if self._local.isdisjoint(_held(rows["table"], keys, row))]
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
        if lacking and (memory := plain.get("memory")) and memory["before"]:
            before = pl.DataFrame(memory["before"], schema=BY_RECORD).filter(pl.col("record").is_in(list(lacking)))
            commit.replaced += [before] if len(before) else []
            commit.lacking.update(map(keys.__getitem__, before["record"]))


def _held(table: str, keys: Mapping[int, str], row: traces.Trace) -> set[tuple[str, str, str, str | None]]:
    """The values that a row had in the target, where the source called for others."""
    return {(table, keys[row.record], column, row.before.get(column)) for column in row.changed}
