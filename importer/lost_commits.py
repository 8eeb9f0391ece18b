"""Finds the commits that a restored target has lost, and the baselines from before them.

Without those baselines, the values and the rows that the backup brought back would pass for local work, and would stay.
The history is read from its newest commit backwards, and a few rows of each are looked for in the target. The backup
was made at the point where the target agrees with the history best.
"""

from collections.abc import AsyncGenerator, Iterator, Mapping
from contextlib import aclosing
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import polars as pl

from importer import receipts
from importer.compare.replaced import BY_RECORD
from importer.entries import WRITTEN, Plain, PlainRows
from importer.memory import History
from importer.report import WRITES
from importer.schema.bound import BoundImport, Level
from importer.wording import plural

_CONCLUSIVE = 4
"""The votes that settle a question. A value that has changed and changed back gives one of them wrongly."""


class Lost(NamedTuple):
    records: int
    """How many records the lost commits wrote."""
    baselines: pl.DataFrame
    """The updates that put the baselines back."""

    @property
    def messages(self) -> list[str]:
        said = "The target has been restored from a backup, which lacks later changes to {}."
        return [said.format(plural(self.records, "record"))] if self.records else []


NOTHING_LOST = Lost(0, BY_RECORD.to_frame())


@dataclass
class _Commit:
    votes: int = 0
    keys: set[str] = field(default_factory=set)
    replaced: list[pl.DataFrame] = field(default_factory=list)
    """The baselines that it replaced, newest first."""


async def find(bound: BoundImport, poll: receipts.Poll, history: History) -> Lost:
    """What the target has lost. If its tables were only rebuilt or moved, that is nothing."""
    seen: list[_Commit] = []
    total = least = count = 0
    async with aclosing(_commits({level.mapping.table: level for level in bound.levels}, poll, history)) as commits:
        async for commit in commits:
            seen.append(commit)
            if (total := total + commit.votes) < least:
                least, count = total, len(seen)
            if total >= least + _CONCLUSIVE:
                break
    lost = [commit for commit in seen[:count] if commit.votes <= 0]
    replaced = (frame for commit in lost for frame in commit.replaced)
    if not (aged := [frame.with_columns(age=n) for n, frame in enumerate(replaced)]):
        return NOTHING_LOST
    oldest = pl.concat(aged).filter(pl.col("age") == pl.max("age").over("field", "row"))
    return Lost(len({key for commit in lost for key in commit.keys}), oldest.drop("age"))


async def _commits(levels: Mapping[str, Level], poll: receipts.Poll, history: History) -> AsyncGenerator[_Commit, None]:
    """The commits with their votes, back to the last large load, which is not kept row by row."""
    commit, current, edited = _Commit(), None, set[tuple[str, str]]()
    async with aclosing(history):
        async for commit_id, plain in history:
            if commit_id != current:
                yield commit
                commit, current = _Commit(), commit_id
            if "loaded" in plain["actions"]:
                return
            keys = dict(zip(plain["records"], plain["keys"]))
            for probes in _probes(levels, plain, keys, edited):
                if abs(commit.votes) >= _CONCLUSIVE:
                    break
                commit.votes += await poll.votes(probes)
            for rows in (rows for rows in plain["rows"] if rows["edit"] == "protected"):
                edited.update((rows["table"], keys[record]) for record in rows["records"])
            commit.keys.update(key for key, action in zip(plain["keys"], plain["actions"]) if action in WRITES)
            if (memory := plain.get("memory")) and memory["before"]:
                commit.replaced.append(pl.DataFrame(memory["before"], schema=BY_RECORD))
    yield commit


def _probes(
    levels: Mapping[str, Level], plain: Plain, keys: Mapping[int, str], edited: set[tuple[str, str]]
) -> Iterator[list[receipts.Probe]]:
    """The probes for each of a few rows.

    A later run has seen local work in the `edited` records' tables, so a person may have taken back what was written.
    """
    for rows in (rows for rows in plain["rows"] if rows["edit"] in WRITTEN and rows["table"] in levels):
        places = (n for n, record in enumerate(rows["records"]) if (rows["table"], keys[record]) not in edited)
        for n in islice(places, _CONCLUSIVE):
            yield receipts.about(rows["edit"], rows["table"], *_sides(levels[rows["table"]], rows, n))


def _sides(level: Level, rows: PlainRows, n: int) -> tuple[receipts.Values, receipts.Values]:
    """A row's identity and its changed values, before and after."""
    opaque = {column.name for column in level.table.columns if column.opaque}
    before = {name: forms[n] for name, forms in rows["identity"].items() if name not in opaque}
    after = dict(before)
    for column in (column for column in rows["columns"] if column["column"] not in opaque):
        if (olds := column["old"]) and (news := column["new"]) and olds[n] != news[n]:
            before[column["column"]], after[column["column"]] = olds[n], news[n]
    return before, after
