"""Finds the rows that a run changed as they are now, and decides what can be put back."""

from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from importer.changeset import Changeset
from importer.context import SyncContext
from importer.databases.stored import readable
from importer.schema.bound import Level, old
from importer.undo.stored import Step, Values, as_rows
from importer.wording import plural


@dataclass
class Plan:
    steps: list[Step] = field(default_factory=list)
    """The reverse of what the run did. Each has all that the target knows its row by."""
    undone: list[Step] = field(default_factory=list)
    """For each of `steps`, the run's own step that it reverses."""
    left: list[tuple[Step, str]] = field(default_factory=list)
    """The steps that cannot be taken, each with the reason."""
    needless: set[Step] = field(default_factory=set)
    """Those of `left` whose rows are as they were before the run, as after an earlier undo."""


def _known_by(level: Level) -> tuple[int, ...]:
    """What a deleted row would be recognised by, if it had come back under another ID."""
    return (*level.link, *level.natural_key) if level.number >= 0 else level.lasting


def _left_empty(level: Level) -> list[int]:
    """The columns that nothing fills when a row is inserted, so that any value in one was put there since."""
    filled = {each.column for each in level.on_insert}
    plain = (c for c in level.table.columns if not (c.defaulted or c.generated or c.numbered or c.restamped))
    return [] if level.table.alters else [level.stored.index(c) for c in plain if c.nullable and c not in filled]


def unimported_values(step: Step) -> list[str]:
    """For a row that cannot be put back, a clause with what no import will bring again, for a person to retype."""
    level = step.level
    if step.edit != "insert" or level.number < 0:  # Another table's row is listed with all its columns.
        return []
    known = [*level.columns((*level.imported, *level.link, *level.primary)), *(each.column for each in level.on_insert)]
    typed = [c for c in level.table.columns if not (c in known or c.generated or c.restamped)]
    values = [f"{c.name} '{readable(form)}'" for c in typed if (form := step.after.get(level.stored.index(c)))]
    return [f"the deleted row of {level.mapping.table} had {', '.join(values)}"] if values else []


class Planner:
    """With `lock`, the rows that it finds stay as they are until the transaction ends."""

    def __init__(self, context: SyncContext, *, lock: bool) -> None:
        self._context = context
        self._lock = lock

    async def plan(self, done: Sequence[Step], records: pl.DataFrame) -> Plan:
        plan, alike = Plan(), defaultdict(list)
        for step in done:
            alike[step.level, bool(step.after)].append(step)
        for level, steps in ((level, steps) for (level, exists), steps in alike.items() if exists):
            await self._revert(plan, level, steps)
        deleted = {level: steps for (level, exists), steps in alike.items() if not exists}
        taken: dict[int, str] = {}
        for level, steps in deleted.items():
            taken = await self._taken_ids(plan, level, steps) | taken
        for level, steps in deleted.items():
            await self._bring_back(plan, level, steps, taken)
        # Whatever referred to the deleted row would be tied to the one that has its ID now.
        self._leave(
            plan, {(n, edit): why for n, why in taken.items() for edit in ("insert", "update", "delete", "mark")}
        )
        self._keep_whole(plan)
        await self._spare_what_refers(plan, records)
        self._keep_whole(plan)
        await self._note_needless(plan)
        return plan

    async def _find(
        self, level: Level, positions: Sequence[int], wanted: Sequence[Values], *, lock: bool = True
    ) -> dict[tuple[str | None, ...], list[Values]]:
        """By their values in some columns, the rows that may be the wanted ones."""
        given = [p for p in positions if p not in level.derived and all(row.get(p) is not None for row in wanted)]
        # Not every type can be compared in SQL.
        given = [p for p in given if p in (*level.primary, *level.link, *level.key)] or [
            p for p in given if not level.stored[p].opaque
        ]
        values = pl.DataFrame({old(p): [row[p] for row in wanted] for p in given}).unique()
        columns = {old(p): column for p, column in enumerate(level.stored) if p not in level.derived}
        lock &= self._lock
        rows = await self._context.target.of_table(level.table, columns, level.columns(given), values, lock=lock)
        if level.derived:
            identity, own = [*map(old, level.identity)], self._context.bound.levels[level.number]
            derived = await self._context.target.rows(own, rows[identity], [*level.identity, *level.derived])
            rows = rows.join(derived.unique(identity), identity, "left", nulls_equal=True, maintain_order="left")
        found = defaultdict(list)
        for row in rows.select(map(old, range(len(level.stored)))).iter_rows():
            found[tuple(row[p] for p in positions)].append(dict(enumerate(row)))
        return found

    async def _revert(self, plan: Plan, level: Level, steps: Sequence[Step]) -> None:
        """Plan the undoing of rows that the run inserted or updated."""
        found = await self._find(level, level.lasting, [step.after for step in steps])
        alike, known_by = await self._left_alike(level, steps), _known_by(level)
        left_empty = _left_empty(level) if any(step.edit == "insert" for step in steps) else []
        table = level.mapping.table
        for step in steps:
            back = step.reversed()
            twins = found.get(tuple(map(step.after.get, level.lasting)))
            if not twins:
                plan.left.append((back, f"its row of {table} is gone, or somebody is editing it"))
                continue
            now = twins[0]
            if len(twins) > 1:
                now = min(twins, key=lambda row: sum(row[p] != form for p, form in step.after.items()))
            if level.has_twins:
                twins.remove(now)
            if alike:
                back = replace(back, twins=alike[tuple(map(now.get, known_by))])
            edited = [p for p in step.after if now[p] != step.after[p]]
            if step.edit == "insert":
                edited += [p for p in left_empty if p not in step.after and now[p] is not None]
            if edited:
                why = f"{', '.join(level.names[p] for p in edited)} has changed since"
                if back.edit == "delete":
                    plan.left.append((back, why))
                    continue
                plan.left.append((replace(back, after=step.after | {p: step.before[p] for p in edited}), why))
                step = replace(step, before=step.before | {p: step.after[p] for p in edited})
            if step.changed:
                plan.undone.append(step)
                after = step.before and now | {p: step.before[p] for p in step.changed}
                plan.steps.append(Step(level, back.edit, step.record, step.name, now, after, back.twins))

    async def _left_alike(self, level: Level, steps: Sequence[Step]) -> Counter[tuple[str | None, ...]]:
        """For the inserted rows that have no key, how many just like them will be left once they are deleted."""
        inserted, known_by = [step.after for step in steps if step.edit == "insert"], _known_by(level)
        if level.mapping.key or not inserted:
            return Counter()
        found = Counter({values: len(rows) for values, rows in (await self._find(level, known_by, inserted)).items()})
        return found - Counter(tuple(map(row.get, known_by)) for row in inserted)

    async def _staying(
        self, plan: Plan, level: Level, positions: Sequence[int], steps: Sequence[Step]
    ) -> dict[tuple[str | None, ...], list[Values]]:
        """The rows that are like some deleted ones in some columns, other than those which the undo deletes."""
        found = await self._find(level, positions, [step.before for step in steps])
        for going in (step.before for step in plan.steps if step.level is level and step.edit == "delete"):
            if going in (alike := found.get(tuple(map(going.get, positions)), [])):
                alike.remove(going)
        return found

    async def _taken_ids(self, plan: Plan, level: Level, steps: Sequence[Step]) -> dict[int, str]:
        """By record, why it cannot return if one of its rows' IDs is in use again, as SQLite's soon are."""
        if not level.primary or {*level.primary} <= {*level.link, *level.key}:
            return {}
        found, taken = await self._staying(plan, level, level.primary, steps), {}
        same = _known_by(level) if level.number >= 0 else level.imported
        for step in steps:
            for row in found.get(tuple(map(step.before.get, level.primary)), ()):
                if any(row[p] != step.before[p] for p in same if p in step.before):
                    id = ", ".join(f"{level.stored[p].name} {row[p]}" for p in level.primary)
                    taken[step.record] = f"{level.mapping.table} has given {id} to another row since"
        return taken

    async def _bring_back(self, plan: Plan, level: Level, steps: Sequence[Step], taken: Container[int]) -> None:
        """Rows that the run deleted. Those of the `taken` records cannot be recognised by their links."""
        known_by = _known_by(level)
        found = await self._staying(plan, level, known_by, steps)
        for step in steps:
            alike = found.get(tuple(map(step.before.get, known_by)), [])
            if len(alike) > step.twins and step.record not in taken:
                alike.pop()
                plan.left.append((step.reversed(), f"{level.mapping.table} has this row again"))
            else:
                plan.undone.append(step)
                plan.steps.append(step.reversed())

    async def _spare_what_refers(self, plan: Plan, records: pl.DataFrame) -> None:
        """Leave in place the inserted rows whose deletion would take along rows that were added after the run."""
        if not any(step.edit == "delete" for step in plan.steps):
            return
        steps = Changeset(self._context.formatter, records, as_rows([s for s in plan.steps if s.edit != "insert"]))
        reached: dict[int, Counter[str]] = defaultdict(Counter)
        for rows in (await self._context.cascades.of(steps, lock=self._lock, orphans=True)).rows:
            for record in rows.frame["record"] if rows.edit in ("cascade", "unlink") else ():
                reached[record][rows.level.mapping.table] += 1
        reasons = {}
        for record, tables in reached.items():
            others = " and ".join(f"{plural(count, 'row')} of {table}" for table, count in tables.items())
            reasons[record, "delete"] = f"deleting it would take along {others}"
        self._leave(plan, reasons)

    async def _note_needless(self, plan: Plan) -> None:
        by_level = defaultdict(list)
        for step, _ in plan.left:
            by_level[step.level].append(step)
        for level, steps in by_level.items():
            # With no lock, since a row that somebody is editing would seem to be gone.
            found = await self._find(level, level.lasting, [step.after or step.before for step in steps], lock=False)
            for step in steps:
                rows = found.get(tuple(map((step.after or step.before).get, level.lasting)), [])
                wanted = [(p, form) for p, form in step.after.items() if not level.stored[p].restamped]
                is_back = any(all(row[p] == form for p, form in wanted) for row in rows)
                if is_back if step.after else not rows:
                    plan.needless.add(step)

    def _keep_whole(self, plan: Plan) -> None:
        """Where a row's insert or delete cannot be undone, leave those of the rows above and below it too."""
        root = self._context.bound.root
        has_family = (step for step, _ in plan.left if step.level.children or step.level.parent not in (None, root))
        whole = {step.record for step in plan.steps if step.is_whole and not step.level.parent}
        stuck = {(step.record, step.edit) for step in has_family} | {
            (step.record, step.edit) for step, _ in plan.left if step.record in whole
        }
        self._leave(plan, {each: "" for each in stuck if each[1] in ("insert", "delete")})

    @staticmethod
    def _leave(plan: Plan, reasons: dict[tuple[int, str], str]) -> None:
        if not reasons:
            return
        pairs = list(zip(plan.steps, plan.undone))
        plan.left += [
            (step, reasons[step.record, step.edit]) for step, _ in pairs if (step.record, step.edit) in reasons
        ]
        going = [pair for pair in pairs if (pair[0].record, pair[0].edit) not in reasons]
        plan.steps, plan.undone = [step for step, _ in going], [done for _, done in going]
