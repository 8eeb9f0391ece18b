"""Tells a protected child's table that was emptied, as by TRUNCATE, from rows that people deleted one by one.

Its rows are then imported again, but only with an approval, since somebody may have meant it.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from importer.compare.protect.baseline_fields import field_of
from importer.definition import Guard
from importer.read.baselines import Baselines
from importer.read.target import TargetReader
from importer.schema.bound import Level


class Emptied(NamedTuple):
    """A parent that has lost all its rows in the target since the last run."""

    level: Level
    key: str
    term: str | None
    rows: int


async def in_bulk(target: TargetReader, baselines: Baselines, emptied: Sequence[Emptied]) -> set[tuple[str, str]]:
    """Those of the `emptied` parents that were emptied in bulk, each as its level's path and its record's key.

    That is so in a term that has lost all its rows, or more than half of them and more than the guard's `more_than`.
    """
    groups: dict[tuple[Level, str | None], list[Emptied]] = defaultdict(list)
    for each in emptied:
        groups[each.level, each.term].append(each)
    found: set[tuple[str, str]] = set()
    for (level, term), some in groups.items():
        lost = sum(each.rows for each in some)
        enough = lost if lost > (level.guard or Guard()).more_than else 1
        is_bare = (await target.live(level, {term: enough})).get(term, 0) < enough
        if is_bare and baselines.fields[field_of(level)]["row"].n_unique() > 1:
            found.update((level.path, each.key) for each in some)
    return found
