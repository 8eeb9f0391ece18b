"""A write-back's two passes over the source and the target. It writes to neither: its caller sends the edits.

The first pass covers all its records, and takes no lock. Those that need anything are then read again, a few at a time,
under the lock that imports take. So no import can see a value arrive before it knows that it was sent.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from math import ceil
from typing import NamedTuple

import polars as pl

from importer.candidates import Candidates
from importer.commit import commit
from importer.compare.protect.baseline_fields import as_updates
from importer.context import SyncContext
from importer.journal import Journal
from importer.problems import Group
from importer.read import baselines
from importer.restores.repair import load_baselines
from importer.restores.storage import Restores, find_restores
from importer.results.tally import Tally
from importer.schema.bound import Level
from importer.updater import Updater
from importer.writeback.deciding import Plan, Rules
from importer.writeback.edits import Edit, Edits
from importer.writeback.fields import Fields
from importer.writeback.look import Look, coverage_of


class Survey(NamedTuple):
    plans: list[Plan]
    """For each record that has an edit, or had one."""
    unsettled: list[Plan]
    """The plans that change anything, and so have to be settled."""
    rules: Rules
    """The rules to settle by, which now include the guard's verdict."""
    compared: int
    moved: list[tuple[Edit, Edit]]
    """The edits whose rows have moved to other records, as they were and as they are. Store that before settling."""
    restore: Restores | None
    """A restore of the target, if this pass has found every difference that it left.

    Once those are settled, later edits are trusted again.
    """


class WriteBack:
    def __init__(self, updater: Updater, fields: Fields, edits: Edits) -> None:
        self._updater, self._fields, self._edits = updater, fields, edits

    async def survey(self, rules: Rules, keys: Collection[str] | None = None) -> Survey:
        """What a run would do about all its records, or about some."""

        async def work(context: SyncContext) -> Survey:
            tracked = await self._edits.load()
            look = await Look(context, self._fields).read(keys, tracked)
            plans = look.plans(rules)
            weighed = replace(rules, excesses=await _excesses(context, look.level, rules, plans, tracked))
            ids = {found.edit.id for plan in plans for found in (*plan.to_send, *plan.unasked)}
            plans = look.plans(weighed) if weighed.excesses else plans
            unsettled = [plan for plan in plans if plan.changes or look.updates(plan)]
            return Survey(plans, unsettled, replace(weighed, only=ids), look.compared, look.moved, look.restore)

        return await self._updater.with_databases(work, write=False)

    async def settle(self, rules: Rules, keys: Collection[str]) -> list[Plan]:
        """Decide again about some records, and store that. What is `to_send` has to be sent next."""

        async def work(context: SyncContext) -> list[Plan]:
            tracked = await self._edits.load(None if context.bound.movable else keys)
            look = await Look(context, self._fields).read(keys, tracked)
            plans = look.plans(rules)
            await self._edits.replace(look.moved)
            await self._edits.replace([change for plan in plans for change in plan.changes])
            updates = [*look.arrivals, *as_updates(each for plan in plans for each in look.updates(plan))]
            tally = Tally(context, Candidates(), Journal(), 0)
            tally.baselines += [baselines.encode(pl.concat(updates))] if updates else []
            sent = (found.edit for plan in plans for found in plan.unasked if found.edit.term not in rules.excesses)
            counted = Counter(_group(look.level, edit.term) for edit in sent)
            await commit(context, tally, Journal(), counted=list(counted.items()))
            return plans

        return await self._updater.with_databases(work)

    async def note_seen(self, restore: Restores) -> None:
        """Record that all the differences from a restore are held, unless there has been another restore since."""

        async def work(context: SyncContext) -> None:
            await load_baselines(context)
            if (now := await find_restores(context)).follows(restore):
                tally = Tally(context, Candidates(), Journal(), 0)
                tally.baselines.append(now.also_seen_by(coverage_of(context, self._fields)))
                await commit(context, tally, Journal())

        await self._updater.with_databases(work)


async def columns(updater: Updater, fields: Fields) -> list[str]:
    """The names of the source's columns that come with an edit."""

    async def work(context: SyncContext) -> list[str]:
        return [name for level in Look(context, fields).level.lineage for name in level.source]

    return await updater.with_databases(work, write=False)


def _group(level: Level, term: str | None) -> Group:
    return Group("sent", term, level.path, "")


async def _excesses(
    context: SyncContext, level: Level, rules: Rules, plans: Sequence[Plan], tracked: Sequence[Edit]
) -> dict[str | None, str]:
    """By term, why its new edits are too many. Those that are held, and those sent unasked lately, count too."""
    new = [found for plan in plans for found in plan.unasked]
    if not (guard := level.guard) or not new:
        return {}
    memory, planned = context.connector.memory, {plan.record.key for plan in plans}
    recent = await memory.counted(context.connector.table, memory.now() - guard.within)
    standing = [*(edit for plan in plans for edit in plan.edits), *(e for e in tracked if e.key not in planned)]
    held = (edit for edit in standing if edit.status == "held" and edit.is_counted and edit.owner == rules.owner)
    counts = Counter(edit.term for edit in (*held, *(found.edit for found in new)))
    forms, reasons = {found.edit.term: found.term for found in new}, {}
    # A set of rows is one value of its parent.
    rows = level.parent if level.parent and level.is_one_value else level
    for term, form in forms.items():
        earlier = recent[_group(level, term)]
        if (count := counts[term] + earlier) > guard.more_than:
            fewest = count * 100 / max(guard.overwritten, 1e-9)
            live = (await context.target.live(rows, {form: ceil(fewest)})).get(form, 0)
            if live < fewest:
                where, lately = (
                    f" in term {term}" * bool(term),
                    f" ({earlier:,} of them in recent runs)" * bool(earlier),
                )
                share = f"{count:,} of {max(count, live):,} {rows.mapping.table} rows{where}"
                reasons[term] = f"{share}{lately} would be changed in the source"
    return reasons
