"""Keeps apart the baselines of children that share out a table by `target_where`, and follows an edit of that.

A child's *share* is its `target_where` and those of the children above it. It ends the names of its baselines.
"""

from collections.abc import Iterable, Iterator, Sequence

import polars as pl

from importer.definition import Child, Mapping
from importer.read.baselines import SCHEMA, Baselines
from importer.schema.bound import Level

_WHERE = "\nwhere "


def _share(children: Iterable[Mapping]) -> str:
    return "".join(_WHERE + " ".join(each.target_where.split()) for each in children if each.target_where)


def share_of(level: Level) -> str:
    return _share(at.mapping for at in level.lineage[1:])


def _shares(mapping: Mapping, table: str, above: Sequence[Mapping] = ()) -> Iterator[str]:
    """The shares that the protected children below a mapping have of a table, in whatever schema."""
    for child in mapping.children.values():
        if child.protect and child.table.rpartition(".")[2].strip('"`[]').casefold() == table.casefold():
            yield _share([*above, child])
        yield from _shares(child, table, [*above, child])


def inherited(baselines: Baselines, level: Level, name: str, others: Sequence[Mapping]) -> Iterator[pl.DataFrame]:
    """If nothing is stored under a name, the updates that move there the baselines of a share that has ended.

    Where it is not clear whose those were, they are only dropped: they would be stale if the edit were taken back.
    `others` says how the other imports fill their tables.
    """
    field, ours = name.partition(_WHERE)[0], share_of(level)
    if baselines.has(name) or name != field + ours:
        return
    tops = [level.lineage[0].mapping, *(each for each in others if not isinstance(each, Child))]
    current = {ours, *(share for top in tops for share in _shares(top, level.table.name))}
    names = [*filter(baselines.has, baselines.fields)]
    stored = {each.removeprefix(field) for each in names if each.partition(_WHERE)[0] == field}
    ended, begun = stored - current, current - stored
    for share in ended:
        # The names of other facts about a field, such as what was sent back, end with the field's.
        for before in (each for each in names if each.endswith(field + share)):
            yield _updates(baselines.fields[before], before, known=False)
            if len(ended) == len(begun) == 1:
                trusted = baselines.fields[before].filter(doubtful=False)
                yield _updates(trusted, before.removesuffix(share) + ours, known=True)


def _updates(rows: pl.DataFrame, name: str, *, known: bool) -> pl.DataFrame:
    return rows.with_columns(field=pl.lit(name), known=known)[SCHEMA.names()].cast(SCHEMA)
