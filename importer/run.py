"""The one updater: plans the candidates, lets the guard hold what it must, writes the rest and commits."""

from collections import Counter
from collections.abc import Mapping, Sequence

from importer.compare.guard import Guard
from importer.context import SyncContext
from importer.databases.contract import BATCH
from importer.ledger import Ledger
from importer.memory import Hold
from importer.narrowing import Candidates, seedable
from importer.plan import Change, Plan
from importer.planning import Planner
from importer.report import Counts, Entry, Journal, Outcome
from importer.wording import plural
from importer.write.load import LARGE
from importer.write.rejects import Refusals, Writer, signature
from importer.write.verify import Verification

_MOST_TRIED_TWICE = 200
_MOST_REASONS_KEPT = 200_000
_NOTED = {
    "review": "{} changed while holding a value that was set locally, and should be reviewed",
    "unmatched": "{} had a code that no lookup matched, which was left blank",
    "altered": "{} stored with other values than were written, as by a trigger in the target",
}


class Update:
    """One run, from its candidates on."""

    def __init__(
        self, visit: SyncContext, ledger: Ledger, journal: Journal, *, watching: bool, dry_run: bool = False
    ) -> None:
        """`watching` says that the ledger will serve later runs too."""
        self._visit = visit
        self._ledger = ledger
        self._journal = journal
        self._watching = watching
        self._dry_run = dry_run
        self._writer = Writer(visit, ledger.refused)
        self._tally: Counter[str] = Counter()
        self._refused: dict[int, str] = {}
        self._second_try: Refusals = []
        self._plan = Plan()
        self._settles = watching
        self._may_be_one = False
        self._as_one = False
        """Whether this is a large first load, whose inserts are reported as one entry."""

    async def run(self, candidates: Candidates, approved: Mapping[str, str] | None = None) -> Outcome:
        visit, ledger = self._visit, self._ledger
        ledger.witness = None
        holds = await visit.holds()
        plan = self._plan
        first_load = candidates.sources is None and not len(candidates.targets)
        self._may_be_one = first_load and not (self._dry_run or self._journal.wants_loaded)
        many = candidates.sources is not None and len(candidates.sources) > max(BATCH, ledger.entries // 10)
        # Where the ledger can be seeded again, that is quicker than reading many records back.
        settles = self._settles = self._watching and not (many and seedable(visit.source, visit.stored))
        await Planner(visit, ledger, plan, holds, self._drain).plan(candidates)
        await visit.snapshot.aclose()
        guard = Guard(visit, plan, holds, approved, full=candidates.full)
        await guard.weigh()

        self._journal.progress("writing", 0, None)
        for changes in plan.risky:
            plan.safe += await self._without_held(changes, [guard.hold(change) for change in changes])
            if len(plan.safe) >= LARGE:
                await self._write_safe()
        await self._write_safe()
        await self._try_again()
        if self._as_one:
            await self._record([loaded(self._tally["inserted"])])
        if not self._dry_run:
            await self._commit(guard)

        for settled in plan.settled:
            ledger.add(settled[:, ::2].T, settled[:, 1::2].T)
        ledger.pending, ledger.refused = plan.pending, self._refused
        ledger.witness = None if plan.pending.overflowed else candidates.witness
        outcome = self._outcome(candidates, guard)
        if not settles:
            ledger.clear()
            ledger.pending.overflowed = True
        return outcome

    async def _drain(self) -> None:
        """Keep the plan small. All writes are one transaction, so a read that fails later still undoes these."""
        plan = self._plan
        notes, plan.notes = plan.notes, []
        await self._record(notes)
        if len(plan.safe) >= LARGE:
            await self._write_safe()
        self._journal.progress("comparing", plan.compared, plan.total)

    async def _write_safe(self) -> None:
        changes, self._plan.safe = self._plan.safe, []
        self._as_one |= self._may_be_one and len(changes) >= LARGE
        await self._write(changes)

    async def _record(self, entries: Sequence[Entry]) -> None:
        self._tally.update(entry.action for entry in entries)
        if self._as_one:
            entries = [entry for entry in entries if entry.action != "inserted"]
        if entries:
            await self._journal.record(entries)

    async def _without_held(self, changes: Sequence[Change], holds: Sequence[Hold | None]) -> list[Change]:
        await self._record([Entry(hold.key, "held", hold.fields, hold.reason) for hold in holds if hold])
        for change, hold in zip(changes, holds):
            if hold:
                self._postpone(change)
        return [change for change, hold in zip(changes, holds) if not hold]

    def _postpone(self, change: Change) -> None:
        self._plan.postpone(change.key, change.source if change.surveyed else None)

    async def _write(self, changes: Sequence[Change]) -> None:
        if self._dry_run or not changes:
            await self._record(_entries(changes))
            return
        written, refusals = await self._writer.write(changes)
        await self._wrote(written)
        if len(self._second_try) + len(refusals) <= _MOST_TRIED_TWICE:
            self._second_try += refusals
        else:
            await self._reject(refusals)

    async def _wrote(self, written: Sequence[Change]) -> None:
        layout = self._visit.layout
        entries = _entries(written)
        if self._settles or layout.protects or layout.alters or layout.root.children:
            first = await Verification(self._visit, self._plan).of(written)
            entries += first.altered
            if first.unfinished:
                again, refusals = await self._writer.write(first.unfinished)
                second = await Verification(self._visit, self._plan).of(again)
                entries += second.altered
                for change in (*second.unfinished, *(change for change, _ in refusals)):
                    self._postpone(change)
        for change in written:
            if not change.source and (layout.root.mark or not layout.root.removes):
                self._postpone(change)
        await self._record(entries)

    async def _try_again(self) -> None:
        """A record may have been refused only because it came before another, such as the one that frees its room."""
        refusals = self._second_try
        progress = sum(self._tally[action] for action in ("inserted", "updated", "removed"))
        while refusals and progress:
            changes = [change for change, _ in reversed(refusals)]
            refusals = await self._writer.isolate(changes)
            written = [change for change in changes if all(change is not refused for refused, _ in refusals)]
            await self._wrote(written)
            progress = len(written)
        await self._reject(refusals)

    async def _reject(self, refusals: Refusals) -> None:
        for change, reason in refusals:
            self._postpone(change)
            if len(self._refused) < _MOST_REASONS_KEPT:
                self._refused[signature(change)] = reason
        await self._record([Entry(change.name, "rejected", change.fields, reason) for change, reason in refusals])

    async def _commit(self, guard: Guard) -> None:
        visit = self._visit
        await visit.stored.workspace.commit()
        await self._journal.committed()
        for values in self._plan.remember:
            await visit.memory.update_earlier(visit.table, values, visit.began)
        held, ended = guard.updates()
        if held or ended:
            await visit.memory.update_holds(visit.table, held, ended)

    def _outcome(self, candidates: Candidates, guard: Guard) -> Outcome:
        tally, plan = self._tally, self._plan
        missing = 0 if self._visit.layout.root.mapping.partial else self._ledger.missing + plan.missing
        counts = Counts(
            tally["inserted"], tally["updated"], tally["removed"], missing, tally["rejected"], tally["held"]
        )
        messages = [f"Held for approval: {reason}." for reason in guard.held_for()]
        for action, message in _NOTED.items():
            if tally[action]:
                messages.append(message.format(plural(tally[action], "record")) + ".")
        return Outcome(counts, candidates.full, candidates.covered + plan.compared, plan.compared + plan.gone, messages)


def loaded(count: int) -> Entry:
    return Entry("", "loaded", (), f"{count:,} records loaded into an empty scope")


def _entries(changes: Sequence[Change]) -> list[Entry]:
    entries = [Entry(change.name, change.action, change.fields) for change in changes]
    return entries + [note for change in changes for note in change.notes]
