"""Finds the commits that a restored target has lost, and the baselines from before them.

Without those baselines, the values and the rows that the backup brought back would pass for local work, and would stay.
The history is read from its newest commit backwards, and compared with the target. The backup was made at the point
where the two agree best.

A table that was only rebuilt looks like a restored one too, and a wrong verdict must not cost local work. So only
replaced values and deleted rows that are back count towards it, since inserted rows may be gone for many reasons. And a
record's baselines go back only if its own protected values or rows are as they were.
"""

from collections import Counter
from collections.abc import AsyncGenerator, Hashable, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field

import polars as pl

from importer.compare.names import text_of
from importer.compare.protect.baseline_fields import Baseline, as_updates, field_name, field_of
from importer.compare.protect.replaced import BY_RECORD, as_held
from importer.entries import WRITTEN, Plain, PlainMemory
from importer.memory import History
from importer.read.baselines import Baselines, Correction
from importer.read.target import TargetReader
from importer.restores import traces
from importer.schema.bound import BoundImport, Level
from importer.wording import plural

_CONCLUSIVE = 3
"""The records that settle a question. Fewer may have been changed back by a person, or by the source."""
_SOUND_COMMITS = 20
"""How many in a row have to stand before the search ends, since some may turn out to have taken back older ones."""
_LOST = "lost commits"
"""The field, among the baselines, that has the commits which each restore has lost: the newest, and then the oldest."""
_RESTORED = "The target seems to have been restored from a backup, which lacks later changes to {}."
_IN_DOUBT = "The target was rebuilt or restored, and lacks recent changes to {}. Protected work stays as it is."


_NOTHING = Correction(BY_RECORD.to_frame())


@dataclass
class _Commit:
    id: str
    votes: Counter[str] = field(default_factory=Counter)
    """By key, a record's values that are as it left them, less those that are as it found them."""
    lacking: set[str] = field(default_factory=set)
    """The keys of the records that lack what it wrote in a protected field or child."""
    replaced: list[pl.DataFrame] = field(default_factory=list)
    """Those records' earlier baselines, newest first."""

    @property
    def balance(self) -> int:
        """The records that stand, less those that are undone."""
        return len(+self.votes) - len(-self.votes)


async def find(bound: BoundImport, baselines: Baselines, target: TargetReader, history: History) -> Correction:
    """What takes the baselines back to the backup. If the tables were only rebuilt or moved, that is nothing."""
    seen: list[_Commit] = []
    sound = 0
    async with aclosing(_Comparer(bound, baselines, target).commits(history)) as commits:
        async for commit in commits:
            seen.append(commit)
            if (sound := 0 if commit.balance < 0 else sound + (commit.balance > 0)) >= _SOUND_COMMITS:
                break
    lost = _since_the_backup(seen)
    replaced = (frame for commit in lost for frame in commit.replaced)
    if not (aged := [frame.with_columns(age=n) for n, frame in enumerate(replaced)]):
        return _NOTHING
    undone = {key for commit in lost for key in -commit.votes}
    records = plural(len(undone.union(*(commit.lacking for commit in lost))), "record")
    if min(-sum(commit.balance for commit in lost), len(undone)) < _CONCLUSIVE:
        return _NOTHING._replace(messages=(_IN_DOUBT.format(records),))
    oldest = pl.concat(aged).filter(pl.col("age") == pl.max("age").over("field", "row")).drop("age")
    noted = as_updates([Baseline(0, _LOST, lost[0].id, lost[-1].id)])
    return Correction(pl.concat([oldest, *noted]), (_RESTORED.format(records),))


def _since_the_backup(newest_first: Sequence[_Commit]) -> Sequence[_Commit]:
    total = least = count = 0
    for n, commit in enumerate(newest_first):
        total += commit.balance
        if total < least or (total == least and commit.lacking and count == n):
            least, count = total, n + 1
        if total > least + _CONCLUSIVE:
            break
    return newest_first[:count]


class _Comparer:
    """Compares changesets with the target, newest first."""

    def __init__(self, bound: BoundImport, baselines: Baselines, target: TargetReader) -> None:
        self._levels = {level.mapping.table: level for level in bound.levels}
        self._baselines, self._target = baselines, target
        self._standing: dict[Hashable, tuple[_Commit, str]] = {}
        """For each cell that is as a later commit left it, that commit and the record's key."""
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
        keys, lacking = dict(zip(plain["records"], plain["keys"])), set[int]()
        memory = plain.get("memory") or PlainMemory(before={}, after={}, displaced=None)
        before, after = (pl.DataFrame(side or None, schema=BY_RECORD) for side in (memory["before"], memory["after"]))
        latest = _Latest(as_held(self._baselines, after))
        for rows in (rows for rows in plain["rows"] if rows["edit"] in WRITTEN and rows["table"] in self._levels):
            level = self._levels[rows["table"]]
            written = [*traces.of(rows)]
            protected = {column.name for column in level.columns(level.protected)}
            comes_or_goes = rows["edit"] != "update" and any(at.mapping.protect for at in level.walk())
            for row, (is_back, stands) in zip(written, await traces.in_target(self._target, level, written)):
                key, place = keys[row.record], (rows["table"], *row.place)
                if not self._local.isdisjoint(_held(rows["table"], keys, row)):
                    # A person may have put it back, so only what stands says anything.
                    self._vote(commit, key, place, set(), stands, set())
                    continue
                agreed = is_back and is_back & latest.as_before(level, row)
                self._vote(commit, key, place, is_back, stands, agreed)
                is_back -= agreed
                if protected & is_back or (comes_or_goes and (is_back or not (row.before or stands))):
                    lacking.add(row.record)
        for rows in (rows for rows in plain["rows"] if rows["edit"] == "protected"):
            self._local.update(value for row in traces.of(rows) for value in _held(rows["table"], keys, row))
        if len(before := before.filter(pl.col("record").is_in(list(lacking)))):
            commit.replaced.append(before)
            commit.lacking.update(map(keys.__getitem__, before["record"]))

    def _vote(
        self, commit: _Commit, key: str, row: Hashable, is_back: set[str], stands: set[str], agreed: set[str]
    ) -> None:
        """A change and the one that took it back look alike in nearly every backup, so neither counts.

        Nor does one that both sides have taken back, and have so `agreed` on with no trace in the history.
        """
        for column in is_back:
            if later := self._standing.pop((row, column), None):
                later[0].votes[later[1]] -= 1
            elif column not in agreed:
                commit.votes[key] -= 1
        for column in stands:
            self._standing[row, column] = commit, key
            commit.votes[key] += 1


class _Latest:
    """What the source had at the last run, in the protected values and rows that one changeset changed."""

    def __init__(self, baselines: pl.DataFrame) -> None:
        baselines = baselines.filter("known", pl.col("code").ne_missing("added"))
        self._cells = {*baselines["record", "field", "row", "value"].iter_rows()}
        self._rows = {*baselines["record", "field", "value"].iter_rows()}

    def as_before(self, level: Level, row: traces.Trace) -> set[str]:
        """The columns in which that is just what the changeset replaced."""

        def text(*positions: int) -> str:
            return text_of([row.before.get(column.name) for column in level.columns(positions)])

        if level.is_one_value and not row.after:
            has_it = (row.record, field_of(level), text(*level.natural_key, *level.protected)) in self._rows
            return {*row.identity} if has_it else set()
        name, fields = text(*level.known_by), {level.stored[p].name: field_name(level, p) for p in level.protected}
        return {c for c in fields if (row.record, fields[c], name, row.before.get(c)) in self._cells}


def _held(table: str, keys: Mapping[int, str], row: traces.Trace) -> set[tuple[str, str, str, str | None]]:
    """The values that a row had in the target, where the source called for others."""
    return {(table, keys[row.record], column, row.before.get(column)) for column in row.changed}
