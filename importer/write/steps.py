"""The order of the statements that write a changeset."""

from collections.abc import Mapping, Sequence

from importer.changeset import Rows
from importer.entries import Edit
from importer.schema.bound import BoundImport, Level

Step = tuple[Edit, Level]


def moves(rows: Rows) -> bool:
    """Whether it takes some rows to other parents."""
    return rows.edit == "update" and bool(rows.level.unique_key) and not set(rows.positions).isdisjoint(rows.level.link)


def in_order(bound: BoundImport, edits: Mapping[Step, Rows], *, is_tied: bool) -> list[Step]:
    """Deleting from the bottom up and inserting from the top down keeps every reference whole.

    Where records are tied to each other, a reference is updated only after the row that it is to refer to is inserted,
    and before the row that it referred to is deleted.
    """
    turning = {step: others for step, rows in edits.items() if is_tied and (others := _turns_to(bound, rows))}
    left = {level for others in turning.values() for other in others for level in other.lineage}
    steps: list[Step] = [("delete", level) for level in reversed(bound.levels) if level not in left]
    updates = [rows for rows in edits.values() if rows.edit in ("update", "mark")]
    steps += [step for rows in _updates_in_order(updates) if (step := (rows.edit, rows.level)) not in turning]
    for level in bound.levels:
        steps.append(("insert", level))
        steps += [step for step, others in turning.items() if max(others, key=lambda at: at.number) is level]
    steps += [("delete", level) for level in reversed(bound.levels) if level in left]
    return [step for step in steps if step in edits]


def _turns_to(bound: BoundImport, rows: Rows) -> list[Level]:
    """The levels of the import that the updated columns refer to."""
    level, written = rows.level, set(rows.positions if rows.edit == "update" else ())
    others = [each.other for each in bound.references if each.level is level and written & {*each.positions}]
    others += [each.other for each in bound.own_lookups if each.level is level and each.position in written]
    return others + ([level.parent] if level.parent and moves(rows) else [])


def _updates_in_order(updates: Sequence[Rows]) -> list[Rows]:
    """From the top down, except where a parent's update could change what a child's row is found by."""
    relinked = {rows.level for rows in updates if rows.relinks}

    def may_move(level: Level) -> bool:
        by_address = any(column in level.table.address for column in level.columns(level.identity))
        return any(above in relinked or (by_address and above.table.alters) for above in level.lineage[:-1])

    return sorted(updates, key=lambda rows: -rows.level.number if may_move(rows.level) else 0)
