"""Counts the source's child rows that have no parent, which a join would pass over without a word."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import replace

import numpy as np
import polars as pl

from importer.databases.conversion import shown
from importer.databases.frames import complete, where
from importer.databases.integers import NO_NUMBERS, Numbers, among, distinct, places_among
from importer.databases.selection import Selection
from importer.definition import Scope
from importer.errors import ImporterError
from importer.read.source import SourceReader, Wanted
from importer.schema.bound import Level
from importer.schema.queries import SourceQueries
from importer.wording import plural


class ParentedRows:
    """Counts, for each level that is read, the rows that have a parent."""

    def __init__(self, key: Sequence[str]) -> None:
        """`key` names the columns of the top rows that have their keys as the source gave them."""
        self._key = key
        self._keyless = NO_NUMBERS
        """The key hashes of the records that have a NULL in their key, which joins nothing."""
        self._counts: Counter[int] = Counter()
        self.strays: dict[int, list[Numbers]] = defaultdict(lambda: [NO_NUMBERS])
        """By level, the key hash of each row whose record was not read."""
        # For each child that is read without a join: hashes of the join columns of its parents, and of its own rows.
        self._offered: dict[int, list[Numbers]] = defaultdict(lambda: [NO_NUMBERS])
        self._held: dict[int, list[Numbers]] = defaultdict(list)

    def begin(self, level: Level) -> None:
        self._counts[level.number] = 0

    def add(self, level: Level, rows: pl.DataFrame) -> None:
        """Add a level's rows whose record the top query has."""
        if not level.parent and any(rows[name].has_nulls() for name in self._key):
            keyless = rows.filter(pl.any_horizontal(pl.col(self._key).is_null()))["source_key"]
            self._keyless = np.concatenate([self._keyless, keyless.to_numpy()])
        elif level.direct and len(self._keyless):
            rows = where(rows, ~among(rows["source_key"].to_numpy(), self._keyless))
        for child in (child for child in level.children if _has_more_to_meet(child)):
            self._offered[child.number].append(_ties(rows, f"down{child.number}"))
        if _has_more_to_meet(level):
            self._held[level.number].append(_ties(rows, "up"))
        else:
            self._counts[level.number] += len(rows)

    def counts(self) -> Counter[int]:
        """By level, the number of rows that have a parent. Call this once, when all rows have been added."""
        counts = self._counts.copy()
        for number, held in self._held.items():
            offered = np.concatenate(self._offered.pop(number, [NO_NUMBERS]))
            offered.sort()
            counts[number] = sum(int((places_among(ties, offered) >= 0).sum()) for ties in held)
        self._held.clear()
        return counts


def _has_more_to_meet(level: Level) -> bool:
    """Whether a row that is read without a join needs more than its record to be there, to have a parent."""
    parent = level.parent
    return bool(level.direct and parent and (parent.parent or {*level.join} - {*parent.inputs(parent.key)}))


def _ties(rows: pl.DataFrame, column: str) -> Numbers:
    if column not in rows.columns:
        return rows["source_key"].to_numpy()
    tied = complete(rows["source_key", column])
    return (tied["source_key"] ^ tied[column]).to_numpy()


async def without_parents(source: SourceReader, wanted: Wanted, rows: ParentedRows, given: Counter[int]) -> list[str]:
    """A sentence about each child that has rows with no parent.

    For each level that was read, `given` counts all the rows that came.

    They are counted when every record was read, and whenever a child that is not known to join gave no rows at all.
    If none of its rows has a parent, the two queries spell a join column differently, and this raises before all its
    rows can be removed.
    """
    bound, messages, read, everywhere = source.bound, [], rows.counts(), None
    whole = wanted.key_hashes is None and not wanted.conditions
    for level in bound.levels[1:]:
        assert level.parent
        # Rows of other terms can be told from orphans only by their own term, or else by reading every term's parents.
        in_scope = not wanted.scope.terms or source.queries.carries_the_term(level)
        if (
            level.number not in read
            or level.number in wanted.joining
            or not read[level.parent.number]
            or (read[level.number] and not (whole and in_scope))
        ):
            continue
        scope = Scope(terms=wanted.scope.terms if in_scope else None)
        queries = SourceQueries(bound, source.dialect, scope)
        all_were_read = whole and scope == wanted.scope
        is_counted = whole and scope.terms == wanted.scope.terms and level.direct
        total = given[level.number] if is_counted else await _count(source, queries.joining([level]))
        if not total and scope.terms and (whole or source.dialect.in_process) and not bound.root.mapping.partial:
            await _check_every_term(source, level)
        joined = read[level.number]
        if total and not all_were_read:
            if is_counted and joined and everywhere is None:
                everywhere = await _key_hashes(source, queries)
            # The rows of other campuses can be told by their keys, unless two campuses have the same one.
            if is_counted and joined and everywhere is not None and len(distinct(everywhere)) == len(everywhere):
                joined += int(among(np.concatenate(rows.strays[level.number]), everywhere).sum())
            else:
                joined = await _count(source, queries.joining(level.lineage))
        # Rows whose parents are there, but have no parents themselves, are no sign of a mistake in this join.
        suspect = total and not joined and not bound.root.mapping.partial
        if suspect and not await _count(source, queries.joining([level.parent, level])):
            raise ImporterError(await _mismatch(source, queries, level, total))
        if total > joined:
            left_out = plural(total - joined, "row")
            messages.append(
                f"Left out {left_out} of {level.path} with no parent that has the same {' and '.join(level.join)}."
            )
    return messages


async def _check_every_term(source: SourceReader, level: Level) -> None:
    """Raise if a child with no rows in the job's terms joins to no parent in any term, as when it misspells terms."""
    assert level.parent
    queries = SourceQueries(source.bound, source.dialect, Scope())
    total = await _count(source, queries.joining([level]))
    if total and not await _count(source, queries.joining([level.parent, level])):
        raise ImporterError(await _mismatch(source, queries, level, total))


async def _key_hashes(source: SourceReader, queries: SourceQueries) -> Numbers:
    keys = replace(queries.build()[0].selection, hashed=(), columns=())
    async with aclosing(source.scanner.read(keys)) as batches:
        return np.concatenate([NO_NUMBERS, *[batch.key_hashes async for batch in batches]])


async def _count(source: SourceReader, selection: Selection) -> int:
    [(count,)] = await source.reader.fetch(selection.sql(["COUNT(*) c0"]))
    return int(count)


async def _mismatch(source: SourceReader, queries: SourceQueries, level: Level, total: int) -> str:
    assert level.parent
    child, parent = (queries.joining([each], level.join) for each in (level, level.parent))
    return (
        f"{level.path}: its query gives {plural(total, 'row')}, and none has a parent with the same "
        f"{' and '.join(level.join)}, so nothing was imported. One of them has {await _example(source, child)}, and a "
        f"parent has {await _example(source, parent)}. Have both queries spell these alike, or leave out the same rows"
    )


async def _example(source: SourceReader, selection: Selection) -> str:
    sql = selection.sql([f"{term.sql} c{n}" for n, term in enumerate(selection.columns)])
    async with aclosing(source.reader.stream(sql)) as batches:
        row = (await anext(batches, [()]))[0]
    return ", ".join("NULL" if value is None else shown(value) for value in row)
