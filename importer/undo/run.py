"""An undo, which is a run like any other: it is written, stored and committed the same way, and can be undone."""

from collections import Counter, defaultdict
from collections.abc import AsyncIterable, Collection, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace

import polars as pl

from importer.candidates import Candidates
from importer.changeset import Changeset, Rows
from importer.commit import commit
from importer.compare.declines import changes_of
from importer.compare.names import text_of
from importer.compare.protect.origins import left_by_undo
from importer.context import SyncContext
from importer.entries import Plain
from importer.journal import Journal
from importer.problems import Change, Problem, Update, word
from importer.report import WRITES, Entry, FieldChange, Outcome
from importer.restores.repair import load_baselines
from importer.results.problem_list import merged_declines, narrowed
from importer.results.tally import Tally
from importer.undo.memory import earlier_baselines, earlier_reviews, with_reviews
from importer.undo.plan import Plan, Planner, unimported_values
from importer.undo.reviews import Reviews
from importer.undo.stored import Step, Tables, as_rows
from importer.undo.writer import UndoWriter, with_ties
from importer.wording import plural
from importer.write.batches import Written
from importer.write.rejects import Attempted


class Undo:
    def __init__(self, context: SyncContext, journal: Journal, reason: str, *, dry_run: bool) -> None:
        """`reason` is what the list of declined changes says of those that are undone."""
        self._context, self._journal, self._reason, self._dry_run = context, journal, reason, dry_run
        self._tally = Tally(context, Candidates(), journal, 0)
        self._tables = Tables(context)
        self._declined: dict[str, Problem | None] = {}
        self._left: set[str] = set()
        self._already_back: set[str] = set()

    async def run(self, newest_first: AsyncIterable[Plain], keys: Collection[str] | None) -> Outcome:
        self._journal.begin()
        connector = self._context.connector
        await load_baselines(self._context)
        reviews = Reviews(await connector.memory.reviews(connector.table))
        met, notes = set[str](), []
        async for plain in newest_first:
            if "loaded" in plain["actions"]:
                notes.append("A large first load is not kept row by row, so it was not undone.")
            listed = zip(plain["records"], plain["keys"], plain["actions"])
            chosen = {n: key for n, key, action in listed if action in WRITES and (keys is None or key in keys)}
            met.update(chosen.values())
            if chosen:
                await self._undo(plain, chosen, reviews)
        if not self._dry_run:
            await commit(self._context, self._tally, self._journal, self._update(reviews.update()))
        if unmet := sorted(set(keys or ()) - met):
            notes.append(
                f"That run did not change {unmet[0] if len(unmet) == 1 else plural(len(unmet), 'of the key')}."
            )
        if back := len(self._already_back - self._left):
            notes.append(f"{plural(back, 'record')} had been put back already.")
        if self._left:
            notes.append(f"In {plural(len(self._left), 'record')}, not everything could be put back.")
        outcome = self._tally.result(notes).outcome
        outcome.counts.rejected = len(self._left)
        return outcome

    def _update(self, reviews: Update) -> Update:
        before = self._context.decisions.problems.declined
        ended = [before[key].id for key, now in self._declined.items() if not now and key in before]
        return Update([*filter(None, self._declined.values()), *reviews.opened], [*ended, *reviews.ended])

    def _changeset(self, steps: Sequence[Step], keys: Mapping[int, str]) -> Changeset:
        return Changeset(self._context.formatter, _records(steps, keys), as_rows(steps))

    async def _undo(self, plain: Plain, keys: Mapping[int, str], reviews: Reviews) -> None:
        context, done = self._context, await self._tables.steps(plain, keys)
        async with nullcontext() if self._dry_run else context.target.transaction.attempt(rechecked=True):
            plan = await Planner(context, lock=not self._dry_run).plan(done, _records(done, keys))
        changes = self._changeset(plan.steps, keys)
        failed = await self._write(with_ties(changes))
        context.cascades.referrers.require_none_learnt()
        plan.left += [(step, failed[step.record]) for step in plan.steps if step.record in failed]
        changes = changes.without(pl.Series(list(failed), dtype=pl.UInt32))
        taken, left = [step for step in plan.steps if step.record not in failed], [step for step, _ in plan.left]
        earlier = earlier_baselines(plain, context.connector.baselines, taken, left)
        changes = replace(changes, baselines=pl.concat([earlier, *left_by_undo(changes)]))
        fields = {entry.key: entry.fields for entry in changes.entries()}
        ended = reviews.take_back(taken, keys, fields)
        reviews.open_again(earlier_reviews(plain), fields)
        await self._tally.record(Written([with_reviews(changes, ended)], [], []))
        self._decline(changes, plan, keys, fields)
        troubled = {step.record for step in left if step not in plan.needless}
        self._already_back.update(
            keys[n] for n in {step.record for step in left} - troubled - {s.record for s in taken}
        )
        await self._report([(step, why) for step, why in plan.left if step.record in troubled], keys)

    async def _write(self, changes: Changeset) -> dict[int, str]:
        """Write what the target takes, and give the reasons for the other records."""
        writer, failed = UndoWriter(self._context, {}, hashed=False), dict[int, str]()
        while len(changes) and not self._dry_run:
            done = await writer.isolate(changes, Attempted())
            failed = {n: why for each in done.refused for n, why in each.records["record", "reason"].iter_rows()}
            failed |= {n: "somebody is editing it" for each in done.in_use for n in each.records["record"]}
            if not done.written:
                break
            # One record may have been refused only because it came before another.
            changes = changes.only(pl.Series(list(failed), dtype=pl.UInt32))
        return failed

    def _decline(
        self, changes: Changeset, plan: Plan, keys: Mapping[int, str], fields: Mapping[str, Sequence[FieldChange]]
    ) -> None:
        """Decline the undone changes, so that the next run does not make them again.

        Undoing an undo ends the declines that it made, and makes none.
        """
        declined, owner = self._context.decisions.problems.declined, self._context.connector.neighbours.name
        taken_back = _own_changes(as_rows(plan.undone))
        reached = defaultdict[int, list[str]](list)
        for step in (step for step in plan.undone if step.level.number < 0):
            values = text_of([*map(step.before.get, step.level.imported)]) if step.edit == "cascade" else None
            reached[step.record].append(word(step.level.path, step.name, values))
        made = _own_changes(changes.rows if declined or self._declined else ())
        for record in changes.records["record"]:
            key = keys[record]
            before = self._declined.get(key, declined.get(key))
            if before and (lifted := Counter(before.changes) & Counter(made[record])):
                self._declined[key] = narrowed(before, list((Counter(before.changes) - lifted).elements()))
            else:
                shown = [*map(FieldChange.reversed, fields[key])]
                now = Problem("declined", key, None, None, self._reason, shown, owner=owner, changes=taken_back[record])
                self._declined[key] = merged_declines(before, now._replace(reach=" ".join(reached.get(record, ()))))

    async def _report(self, left: Sequence[tuple[Step, str]], keys: Mapping[int, str]) -> None:
        reasons: dict[str, dict[str, None]] = defaultdict(dict)
        for step, why in (each for each in left if each[1]):
            reasons[keys[step.record]][why] = None
        for step, _ in left:
            reasons[keys[step.record]] |= dict.fromkeys(unimported_values(step))
        self._left.update(reasons)
        if left:
            entries = self._changeset([step for step, _ in left], keys).entries()
            await self._journal.record([Entry(e.key, "rejected", e.fields, "; ".join(reasons[e.key])) for e in entries])


def _records(steps: Sequence[Step], keys: Mapping[int, str]) -> pl.DataFrame:
    actions = {step.record: "updated" for step in steps}
    for step in (step for step in steps if not step.level.parent and step.edit != "update"):
        actions[step.record] = "inserted" if step.edit == "insert" else "removed"
    numbers = sorted(actions)
    records = pl.DataFrame(
        {"record": numbers, "key": [keys[n] for n in numbers], "action": [actions[n] for n in numbers]},
        schema={"record": pl.UInt32, "key": pl.String, "action": pl.String},
    )
    flags = dict.fromkeys(("repeated", "in_source", "in_sync"), False)
    return records.with_columns(reason=pl.lit(None, pl.String), **flags)


def _own_changes(found: Sequence[Rows]) -> dict[int, list[Change]]:
    changes = defaultdict(list)
    for rows in (each for each in found if each.level.number >= 0):
        for record, change in changes_of(rows):
            changes[record].append(change)
    return changes
