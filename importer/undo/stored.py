"""Reads a stored changeset back into rows of the target's tables."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from importer.changeset import Rows
from importer.context import SyncContext
from importer.entries import CHANGED, Edit, Plain, PlainRows
from importer.errors import DefinitionError
from importer.schema.bound import Level, new, old

Values = dict[int, str | None]
"""Stored forms, by position."""


@dataclass(slots=True, eq=False)
class Step:
    """What happened to one row, or is to. An inserted row has nothing `before`, and a deleted one nothing `after`."""

    level: Level
    edit: Edit
    record: int
    name: str | None
    before: Values
    after: Values
    """Both have the row's identity, and all that changes."""
    twins: int = 0
    """For a deleted row with no key: how many rows just like it were left."""
    changed: list[int] = field(init=False)

    def __post_init__(self) -> None:
        before, after = self.before, self.after
        self.changed = [p for p in before | after if before.get(p) != after.get(p)]

    @property
    def is_whole(self) -> bool:
        """Whether the row comes or goes."""
        return not (self.before and self.after)

    def reversed(self) -> "Step":
        edit: Edit = "delete" if self.edit == "insert" else "update" if self.after else "insert"
        mark = self.level.mark
        if edit == "update" and mark.items() <= self.before.items() and not mark.keys().isdisjoint(self.changed):
            edit = "mark"
        return Step(self.level, edit, self.record, self.name, self.after, self.before, self.twins)


class Tables:
    """The levels that stand for the tables in stored changesets. Each has all its table's columns."""

    def __init__(self, context: SyncContext) -> None:
        self._context = context
        self._levels: dict[tuple[str, str], Level] = {}

    async def level(self, rows: PlainRows) -> Level:
        context, name = self._context, (rows["table"], rows["path"])
        if name not in self._levels:
            if own := next((at for at in context.bound.levels if (at.mapping.table, at.path) == name), None):
                others = [column for column in own.table.columns if column not in own.stored]
                self._levels[name] = replace(own, stored=[*own.stored, *others])
            else:
                async with context.target.transaction.reading():
                    table = await context.target.transaction.table(rows["table"])
                self._levels[name] = await context.cascades.level(table, context.bound.root)
        return self._levels[name]

    async def steps(self, plain: Plain, records: Collection[int]) -> list[Step]:
        """What a run did to the rows of some records."""
        found: list[Step] = []
        for rows in (each for each in plain["rows"] if each["edit"] in CHANGED and each["columns"]):
            found += _steps(await self.level(rows), rows, records)
        return _each_row_once(found) if any(step.level.number < 0 for step in found) else found


def _each_row_once(steps: Sequence[Step]) -> list[Step]:
    """Several records' deletes may have reached one row. It returns once, with its own record if it has one."""
    twins, rows = Counter[object](), []
    for step in steps:
        level = step.level
        values = frozenset((level.stored[p].name, step.before.get(p)) for p in level.primary or step.before)
        twins[of_record := (level, step.record, values)] += 1
        rows.append((level.table.sql, values, 1 if level.primary else twins[of_record]))
    deleted = {row: step for edit in ("cascade", "delete") for row, step in zip(rows, steps) if step.edit == edit}
    kept: dict[object, Step] = {}
    for row, step in zip(rows, steps):
        if step.level.number >= 0 or deleted.get(row, step) is step:
            kept.setdefault((row, *step.changed) if step.edit == "unlink" else step, step)
    return list(kept.values())


def _steps(level: Level, rows: PlainRows, records: Collection[int]) -> Iterator[Step]:
    places = {column.name: position for position, column in enumerate(level.stored) if column in level.table.columns}
    if lost := {*rows["identity"], *(column["column"] for column in rows["columns"])} - places.keys():
        raise DefinitionError(f"{rows['table']} no longer has {', '.join(sorted(lost))}, so the run cannot be undone")
    known = {places[name]: forms for name, forms in rows["identity"].items()}
    derived = rows.get("derived", {})
    known |= {p: derived[level.stored[p].name] for p in level.derived if level.stored[p].name in derived}
    for n, record in enumerate(rows["records"]):
        if record not in records:
            continue
        identity = {position: forms[n] for position, forms in known.items()}
        before, after = dict(identity), dict(identity)
        for column in rows["columns"]:
            olds, news, position = column["old"], column["new"], places[column["column"]]
            if olds is None or news is None or olds[n] != news[n]:
                before[position], after[position] = olds[n] if olds else None, news[n] if news else None
        edit, name = rows["edit"], rows["names"][n] if rows["names"] else None
        before, after = {} if edit == "insert" else before, {} if edit in ("delete", "cascade") else after
        yield Step(level, edit, record, name, before, after, rows["twins"][n] if rows["twins"] else 0)


def as_rows(steps: Sequence[Step]) -> list[Rows]:
    """Steps as the rows of a changeset. Each update names only the columns that it changes."""
    alike: dict[tuple[Level, Edit, tuple[int, ...]], list[Step]] = {}
    writable = {
        level: {p for p, column in enumerate(level.stored) if column in level.table.columns and not column.generated}
        for level in {step.level for step in steps}
    }
    for step in steps:
        named = step.before or step.after if step.is_whole else step.changed
        kind = (step.level, step.edit, tuple(sorted(writable[step.level].intersection(named))))
        alike.setdefault(kind, []).append(step)
    found = []
    for (level, edit, positions), some in alike.items():
        columns = {"name": [step.name for step in some]}
        columns |= {old(p): [step.before.get(p) for step in some] for p in some[0].before}
        columns |= {new(p): [step.after.get(p) for step in some] for p in some[0].after}
        records = pl.Series([step.record for step in some], dtype=pl.UInt32)
        frame = pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String)).with_columns(record=records)
        frame = frame.with_columns(twins=pl.Series([step.twins for step in some])) if edit == "delete" else frame
        found.append(Rows(level, edit, positions, frame))
    return found
