"""Orders the records that refer to each other, and passes a rejection on to those that need the rejected one.

Such records have the lists `after` and `needs`, of other records' keys.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

import polars as pl

_UNWRITTEN = "it cannot be written without {}, which was not written"


def are_tied(records: pl.DataFrame) -> bool:
    return "after" in records.columns and bool(records["after"].count())


def tied_keys(records: pl.DataFrame) -> set[str]:
    """The keys of the records that come before or after another."""
    pairs = _pairs(records, "after") if are_tied(records) else []
    return {key for pair in pairs for key in pair}


def _pairs(records: pl.DataFrame, column: str) -> list[tuple[str, str]]:
    lists = records.select("key", column).drop_nulls().iter_rows()
    return [(key, other) for key, others in lists for other in others]


def with_dependents(records: pl.DataFrame, failed: pl.DataFrame) -> pl.DataFrame:
    """`failed` has each `record` with `why` it failed. This adds those that need one of them, however indirectly."""
    if failed.is_empty() or not are_tied(records):
        return failed
    numbers, needed_by = dict(records["key", "record"].iter_rows()), defaultdict(list)
    for key, other in _pairs(records, "needs"):
        needed_by[other].append(key)
    reasons, waiting = dict(failed.iter_rows()), records.join(failed, on="record", how="semi")["key"].to_list()
    for key in waiting:
        for dependent in (each for each in needed_by[key] if numbers[each] not in reasons):
            reasons[numbers[dependent]] = _UNWRITTEN.format(key)
            waiting.append(dependent)
    return pl.DataFrame([[*reasons], [*reasons.values()]], schema=failed.schema, orient="col")


def unmet(records: pl.DataFrame, written: Collection[str]) -> pl.DataFrame:
    """Each `record` that needs another which is neither among these nor `written`, with `why` it has to fail."""
    numbers = dict(records["key", "record"].iter_rows())
    lacking = {
        numbers[key]: _UNWRITTEN.format(other)
        for key, other in _pairs(records, "needs")
        if other not in numbers and other not in written
    }
    return pl.DataFrame([[*lacking], [*lacking.values()]], schema={"record": pl.UInt32, "why": pl.String}, orient="col")


def pieces(records: pl.DataFrame, count: int) -> list[pl.Series]:
    """The records' numbers in about so many pieces, to be written in turn.

    Records that refer to each other in a circle stay together, unless they are all that there is.
    """
    size = -(-len(records) // count)
    if not are_tied(records):
        return [piece["record"] for piece in records.select("record").iter_slices(size)]
    if len(circles := _circles(records)) == 1:
        return [piece["record"] for piece in records.select("record").iter_slices(1)]
    found: list[list[int]] = [[]]
    for circle in circles:
        if found[-1] and len(found[-1]) + len(circle) > size:
            found.append([])
        found[-1] += circle
    return [pl.Series(piece, dtype=pl.UInt32) for piece in found]


def _circles(records: pl.DataFrame) -> list[list[int]]:
    """The strongly connected components, each after those that it refers to, by Kosaraju's two searches."""
    numbers = dict(records["key", "record"].iter_rows())
    earlier, later = defaultdict(list), defaultdict(list)
    for key, other in _pairs(records, "after"):
        if other in numbers:
            earlier[numbers[key]].append(numbers[other])
            later[numbers[other]].append(numbers[key])
    finished = [record for tree in _search(reversed(numbers.values()), later) for record in tree]
    return _search(reversed(finished), earlier)


def _search(starts: Iterable[int], edges: Mapping[int, Sequence[int]]) -> list[list[int]]:
    """What a depth-first search newly reaches from each start, in the order in which it leaves them."""
    seen: set[int] = set()
    trees: list[list[int]] = []
    for start in (start for start in starts if start not in seen):
        seen.add(start)
        trees.append([])
        path = [(start, iter(edges.get(start, ())))]
        while path:
            if (step := next((each for each in path[-1][1] if each not in seen), None)) is None:
                trees[-1].append(path.pop()[0])
            else:
                seen.add(step)
                path.append((step, iter(edges.get(step, ()))))
    return trees
