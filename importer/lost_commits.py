"""Finds the commits that a restored target has lost, and the baselines from before them.

Without those baselines, the values and the rows that the backup brought back would pass for local work, and would stay.
The history is read from its newest commit backwards, and a few records of each are looked for in the target. The backup
was made at the point where the target agrees with the history best.

A table that was only rebuilt looks like a restored one too, and a wrong verdict would overwrite local work. So only
replaced values and deleted rows that are back count towards it. Inserted rows may be gone for many reasons.
"""

from collections import defaultdict
from collections.abc import AsyncGenerator, Iterable, Mapping
from contextlib import aclosing
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import polars as pl

from importer import receipts
from importer.compare.cells import Baseline, as_updates
from importer.compare.replaced import BY_RECORD
from importer.entries import WRITTEN, Plain, PlainRows
from importer.memory import History
from importer.read.baselines import Baselines
from importer.report import WRITES
from importer.schema.bound import BoundImport, Level
from importer.wording import plural

_CONCLUSIVE = 3
"""The records that settle a question. Fewer may have been changed back by a person, or by the source."""
_JUDGED = "judged up to"
"""The field, among the baselines, that names the newest commit at the last restore. Those before it may be lost."""

_Seen = set[tuple[str, str, str, str | None]]
"""Local values, each as a table, a record's key, a column and a stored form."""


class Lost(NamedTuple):
    baselines: pl.DataFrame
    """The updates that put the baselines back."""
    messages: tuple[str, ...] = ()


NOTHING_LOST = Lost(BY_RECORD.to_frame())


@dataclass
class _Commit:
    id: str
    votes: int = 0
    """The records that are as it left them, less those that are as it found them."""
    lacks_rows: bool = False
    keys: set[str] = field(default_factory=set)
    replaced: list[pl.DataFrame] = field(default_factory=list)
    """The baselines that it replaced, newest first."""


async def find(bound: BoundImport, baselines: Baselines, poll: receipts.Poll, history: History) -> Lost:
    """What the target has lost. If its tables were only rebuilt or moved, that is nothing."""
    judged = baselines.fields[_JUDGED]["value"][0] if baselines.has(_JUDGED) else None
    seen: list[_Commit] = []
    total = least = count = 0
    async with aclosing(_commits({at.mapping.table: at for at in bound.levels}, poll, history, judged)) as commits:
        async for commit in commits:
            seen.append(commit)
            total += commit.votes
            if total < least or (total == least and commit.lacks_rows and count == len(seen) - 1):
                least, count = total, len(seen)
            if total > least + _CONCLUSIVE:
                break
    lost = [commit for commit in seen[:count] if commit.votes < 0 or (not commit.votes and commit.lacks_rows)]
    replaced = (frame for commit in lost for frame in commit.replaced)
    if not (least and (aged := [frame.with_columns(age=n) for n, frame in enumerate(replaced)])):
        return NOTHING_LOST
    records = plural(len({key for commit in lost for key in commit.keys}), "record")
    if least > -_CONCLUSIVE:
        doubt = f"The target was rebuilt or restored, and lacks recent changes to {records}."
        return NOTHING_LOST._replace(messages=(f"{doubt} Protected values and rows stay as they are; see the diff.",))
    oldest = pl.concat(aged).filter(pl.col("age") == pl.max("age").over("field", "row")).drop("age")
    updates = pl.concat([oldest, *as_updates([Baseline(0, _JUDGED, "", seen[0].id)])])
    return Lost(updates, (f"The target has been restored from a backup, which lacks later changes to {records}.",))


async def _commits(
    levels: Mapping[str, Level], poll: receipts.Poll, history: History, judged: str | None
) -> AsyncGenerator[_Commit, None]:
    """The commits with their votes, back to the last restore or the last large load, which is not kept row by row."""
    commit, local = _Commit(""), _Seen()
    async with aclosing(history):
        async for commit_id, plain in history:
            if commit_id == judged or "loaded" in plain["actions"]:
                break
            if commit.id not in ("", commit_id):
                yield commit
            commit = commit if commit.id == commit_id else _Commit(commit_id)
            keys = dict(zip(plain["records"], plain["keys"]))
            for probes in _probes(levels, plain, keys, local):
                if abs(commit.votes) > _CONCLUSIVE:
                    break
                await _count(commit, poll, probes)
            for rows in (rows for rows in plain["rows"] if rows["edit"] == "protected"):
                local.update(value for n in range(len(rows["records"])) for value in _held(rows, keys, n))
            commit.keys.update(key for key, action in zip(plain["keys"], plain["actions"]) if action in WRITES)
            if (memory := plain.get("memory")) and memory["before"]:
                commit.replaced.append(pl.DataFrame(memory["before"], schema=BY_RECORD))
    yield commit


async def _count(commit: _Commit, poll: receipts.Poll, probes: list[receipts.Probe]) -> None:
    """Give one record's vote. A row that is absent gives none, whether it was inserted or deleted."""
    votes = await poll.votes([probe._replace(if_absent=0) for probe in probes])
    commit.votes += (votes > 0) - (votes < 0)
    commit.lacks_rows |= not votes and any(probe.if_absent < 0 for probe in probes)


def _held(rows: PlainRows, keys: Mapping[int, str], n: int) -> _Seen:
    """The values that a row had in the target, where the source called for others."""
    sides = (
        (c["column"], c["old"][n] if c["old"] else None, c["new"][n] if c["new"] else None) for c in rows["columns"]
    )
    return {(rows["table"], keys[rows["records"][n]], column, held) for column, held, given in sides if held != given}


def _probes(
    levels: Mapping[str, Level], plain: Plain, keys: Mapping[int, str], local: _Seen
) -> Iterable[list[receipts.Probe]]:
    """The probes for each of a few records. Later runs have seen the `local` values, which people have put back."""
    found = defaultdict[int, list[receipts.Probe]](list)
    for rows in (rows for rows in plain["rows"] if rows["edit"] in WRITTEN and rows["table"] in levels):
        places = (n for n in range(len(rows["records"])) if local.isdisjoint(_held(rows, keys, n)))
        for n in islice(places, receipts.MOST_PROBES):
            sides = _sides(levels[rows["table"]], rows, n)
            found[rows["records"][n]] += receipts.about(rows["edit"], rows["table"], *sides)
    return found.values()


def _sides(level: Level, rows: PlainRows, n: int) -> tuple[receipts.Values, receipts.Values]:
    """A row's identity and its changed values, before and after."""
    opaque = {column.name for column in level.table.columns if column.opaque}
    before = {name: forms[n] for name, forms in rows["identity"].items() if name not in opaque}
    after = dict(before)
    for column in (column for column in rows["columns"] if column["column"] not in opaque):
        if (olds := column["old"]) and (news := column["new"]) and olds[n] != news[n]:
            before[column["column"]], after[column["column"]] = olds[n], news[n]
    return before, after
