"""A write-back's looks at the two sides. It writes to neither: its caller sends what it takes up.

The first look covers all its records, and takes no lock. Those that need anything are then read again, a few at a
time, under the lock that imports take. So no import can see a value arrive before it knows that it was sent.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from math import ceil
from typing import NamedTuple

import polars as pl

from importer import restores, run
from importer.candidates import Candidates
from importer.compare.cells import Baseline, Cell, as_updates, field_name
from importer.compare.echoes import Sending, stored_sendings, to_store
from importer.compare.local_rows import field_of
from importer.compare.origins import Uncertain, stored_origins
from importer.concurrency import paced
from importer.context import SyncContext
from importer.journal import Journal
from importer.problems import Group, covers
from importer.read import baselines
from importer.read.sides import Part
from importer.schema.bound import Level
from importer.tally import Tally
from importer.updater import Updater
from importer.writeback.candidates import edited_records
from importer.writeback.deciding import Plan, Record, Rules
from importer.writeback.edits import Edit, Edits
from importer.writeback.fields import Fields
from importer.writeback.finding import Finder
from importer.writeback.source_rows import WholeRows


class Survey(NamedTuple):
    plans: list[Plan]
    """For each record that has an edit, or had one."""
    unsettled: list[Plan]
    """Those that change anything."""
    rules: Rules
    """With the guard's verdict."""
    compared: int
    restore: restores.Restores | None
    """A restore of the target, if it has found all that it left. Once they are settled, later edits are trusted."""


class WriteBack:
    def __init__(self, updater: Updater, fields: Fields, edits: Edits) -> None:
        self._updater, self._fields, self._edits = updater, fields, edits

    async def survey(self, rules: Rules, keys: Collection[str] | None = None) -> Survey:
        """What a run would do about all its records, or about some."""

        async def work(context: SyncContext) -> Survey:
            tracked = await self._edits.load()
            look = await _Look(context, self._fields).read(keys, tracked)
            plans = look.plans(rules)
            weighed = replace(rules, excesses=await _excesses(context, look.level, rules, plans, tracked))
            ids = {found.edit.id for plan in plans for found in (*plan.to_send, *plan.unasked)}
            plans = look.plans(weighed) if weighed.excesses else plans
            unsettled = [plan for plan in plans if plan.changes or look.updates(plan)]
            return Survey(plans, unsettled, replace(weighed, only=ids), look.compared, look.restore)

        return await self._updater.within(work, write=False)

    async def settle(self, rules: Rules, keys: Collection[str]) -> list[Plan]:
        """Decide again about some records, and store that. What is `to_send` has to be sent next."""

        async def work(context: SyncContext) -> list[Plan]:
            look = await _Look(context, self._fields).read(keys, await self._edits.load(keys))
            plans = look.plans(rules)
            await self._edits.replace([change for plan in plans for change in plan.changes])
            updates = [*look.arrivals, *as_updates(each for plan in plans for each in look.updates(plan))]
            tally = Tally(context, Candidates(), Journal(), 0)
            tally.baselines += [baselines.encode(pl.concat(updates))] if updates else []
            sent = (found.edit for plan in plans for found in plan.unasked if found.edit.term not in rules.excesses)
            counted = Counter(_group(look.level, edit.term) for edit in sent)
            await run.commit(context, tally, Journal(), counted=list(counted.items()))
            return plans

        return await self._updater.within(work)

    async def note_seen(self, restore: restores.Restores) -> None:
        """Store that all which a restore has left is held, unless there has been another restore since."""

        async def work(context: SyncContext) -> None:
            await context.connector.load_baselines()
            if (now := await restores.read(context)).follows(restore):
                tally = Tally(context, Candidates(), Journal(), 0)
                tally.baselines.append(now.also_seen_by(_coverage(context, self._fields)))
                await run.commit(context, tally, Journal())

        await self._updater.within(work)


def _coverage(context: SyncContext, fields: Fields) -> restores.Coverage:
    return restores.Coverage(fields.owner, sorted(context.scope.terms or ()), sorted(context.scope.campuses or ()))


async def columns(updater: Updater, fields: Fields) -> list[str]:
    """The names of the source's columns that come with an edit."""

    async def work(context: SyncContext) -> list[str]:
        return [name for level in _Look(context, fields).level.lineage for name in level.source]

    return await updater.within(work, write=False)


class _Look:
    """One reading of some records on both sides."""

    def __init__(self, context: SyncContext, fields: Fields) -> None:
        self.level = level = next(at for at in context.bound.levels if at.path.lower() == fields.path)
        self._positions = [p for p in level.protected if level.stored[p].name.lower() in fields.columns]
        self._names = {field_name(level, p) for p in self._positions} or {field_of(level)}
        self._source = WholeRows(context.source, level)
        self._context = replace(context, source=self._source)
        self._records: dict[str, Record] = {}
        self._origins: dict[str, dict[Cell, Uncertain]] = {}
        self._sendings: Mapping[str, Sequence[Sending]] = {}
        self.arrivals: list[pl.DataFrame] = []
        """What to remember of the values that the source now shows."""
        self.compared = 0
        self._coverage = _coverage(context, fields)
        self._left_by_restore: dict[str, list[Uncertain]] = {}
        self.restore: restores.Restores | None = None

    def _record(self, key: str) -> Record:
        return self._records.setdefault(key, Record(key))

    async def read(self, keys: Collection[str] | None, tracked: Sequence[Edit]) -> "_Look":
        context, root = self._context, self._context.bound.root
        if keys is None:
            wanted, self.compared = await edited_records(context, self.level, self._positions)
        else:
            await context.connector.load_baselines()
            wanted = await context.keys(keys)
            keys, self.compared = {*keys, *context.formatter.keys(root, wanted.get_columns())}, len(wanted)
        self._take(edit for edit in tracked if keys is None or edit.key in keys)
        for each in stored_origins(context.connector.baselines):
            if each.cell.field in self._names and (keys is None or each.key in keys):
                self._origins.setdefault(each.key, {})[each.cell] = each
        if keys is None and (known_keys := self._records.keys() | self._origins.keys()):
            wanted = pl.concat([wanted, await context.keys(known_keys)]).unique()
        sides = await run.read(context, Candidates(keys=wanted), Journal())
        known = context.connector.baselines
        stored = stored_sendings(known, pl.Series(list(self._records), dtype=pl.String))
        for key, record in self._records.items():
            record.sendings = stored.get(key, [])
        for part in sides.parts():
            await paced(part.rows, self._compare, part)
        self._sendings = stored_sendings(known, pl.Series(list(self._records), dtype=pl.String))
        if (found := await restores.read(context)).is_unseen_by(self._coverage):
            self._doubt(found)
            is_whole = keys is None and not any(map(_may_yet_differ, self._records.values()))
            self.restore = found if is_whole else None
        return self

    def _doubt(self, restore: restores.Restores) -> None:
        """Only an edit that was known before a restore is known to be a person's."""
        for key, record in self._records.items():
            known = {edit.id for edit in record.before}
            for edit in (each.edit for each in record.found if each.is_edited and each.edit.id not in known):
                if restore.may_have_left(self._coverage.owner, edit.term, edit.campus):
                    for cell in {Cell(*cell) for cell in edit.cells} - record.origins.keys():
                        record.origins[cell] = "target"
                        self._left_by_restore.setdefault(key, []).append(Uncertain(0, key, cell, "target"))

    def _take(self, tracked: Iterable[Edit]) -> None:
        scope, others = self._context.scope, self._context.connector.neighbours.others
        for edit in (e for e in tracked if covers(scope.terms, e.term) and covers(scope.campuses, e.campus)):
            is_ours = edit.importer not in others and self._names.issuperset(field for field, _, _ in edit.cells)
            record = self._record(edit.key)
            (record.before if is_ours else record.others).append(edit)

    def _compare(self, part: Part) -> None:
        merge = self._context.comparer(self._context.connector.baselines).merge(part)
        finder = Finder(self._context, self._source, self.level, self._positions, merge)
        for found in finder.find():
            self._record(found.edit.key).found.append(found)
        for key, rows, is_in_source in finder.rows(self._records.keys() | self._origins.keys()):
            record = self._record(key)
            record.rows, record.is_in_source = rows, is_in_source
            record.origins |= {cell: each.origin for cell, each in self._origins.get(key, {}).items()}
        for each in (each for each in merge.origins.found if each.key in self._records):
            self._records[each.key].origins.setdefault(each.cell, each.origin)
        for key, sendings in merge.echoes.sendings().items():
            if key in self._records:
                self._records[key].sendings = sendings
        self.arrivals += [*merge.echoes.sent(), *merge.echoes.moved()]

    def plans(self, rules: Rules) -> list[Plan]:
        return [Plan(self._records[key], rules) for key in sorted(self._records)]

    def updates(self, plan: Plan) -> list[Baseline]:
        """What imports have to know of a plan."""
        key, sendings = plan.record.key, plan.sendings()
        found = list(to_store(0, key, sendings)) if sendings != self._sendings.get(key, []) else []
        found += [each.baseline for each in self._left_by_restore.get(key, ())]
        stored = self._origins.get(key, {})
        return found + [stored[c].baseline._replace(known=False) for c in plan.settled_origins() if c in stored]


def _may_yet_differ(record: Record) -> bool:
    """If a restore has taken back an edit that is on its way, the two sides differ only once that arrives."""
    standing = {each.edit.id for each in record.found}
    awaited = {each.edit for each in record.sendings if not each.shown}
    return any(edit.status in ("sending", "sent") and edit.id in awaited - standing for edit in record.before)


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
