"""One run of a sync job: the work of each of its imports in turn, then its history, logs and result."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import partial

from differ.jobs.contract import Context, JobError, Result, Slot
from differ.jobs.sync import listing, moves, plan
from differ.jobs.sync.job import SyncJob
from differ.jobs.sync.journal import RunJournal
from differ.jobs.sync.log import SyncLog
from differ.jobs.sync.plan import Plan, Task
from differ.jobs.sync.problems import ProblemWriter
from differ.jobs.sync.wording import coverage, message
from differ.state import commits
from differ.state.errors import StateError
from importer.concurrency import together
from importer.errors import BusyError, ImporterError
from importer.report import WRITES, Counts, Entry, Outcome
from importer.undo.codes import decline_lost_codes
from importer.wording import plural


@dataclass
class _Turn:
    """One import's turn, which is one transaction in the target."""

    task: Task
    log: SyncLog
    journal: RunJournal
    outcome: Outcome = field(default_factory=Outcome)
    tried_again: frozenset[str] = frozenset()
    """The keys that a later turn tried again, so that this turn's rejection of them does not count."""

    @property
    def has_written(self) -> bool:
        return any(getattr(self.outcome.counts, action) for action in WRITES)

    def set_aside(self) -> Iterator[Entry]:
        return (entry for entry in self.journal.set_aside if entry.key not in self.tried_again)


async def perform(job: SyncJob, context: Context) -> Result:
    run, work = context.run, _Work(job, context)
    # A run that fails has all the counts too, for the scripts that read them. One that is repeated keeps its own.
    context.counts.update(asdict(Counts()) | {action: run.counts.get(action, 0) for action in WRITES})
    try:
        outcome, news = await work.to_its_end()
    except (ImporterError, StateError, JobError, asyncio.CancelledError) as error:
        if work.gave_way:
            return Result(skipped=True, message=work.gave_way)
        work.log.failure(error)
        context.stop.note = work.committed
        if len(job.parts) == 1 or isinstance(error, asyncio.CancelledError):
            raise
        raise JobError("; ".join(filter(None, (work.part.about(str(error)), work.committed)))) from error
    finally:
        if run.crashes:
            context.counts.update(await context.state.read(commits.committed_by, run.id))
    idle = not (news or any(context.counts[action] for action in WRITES))
    for turn in work.turns:
        turn.log.summary(turn.outcome, idle=idle)
    differencers = [part.differencer_for_run(context) for part in job.parts if run.is_whole]
    needs_a_look = any(each.terms.fault or each.updater.sharing.is_in_doubt for each in differencers)
    return Result(
        message=message(outcome, run),
        result=None
        if run.is_decision
        else coverage(outcome, [(t.task.part.name_in_job, t.outcome) for t in work.turns]),
        errors=bool(outcome.counts.rejected or outcome.counts.held or needs_a_look),
        idle=idle and run.requested_by is None,
    )


class _Work:
    def __init__(self, job: SyncJob, context: Context) -> None:
        self._job, self._context = job, context
        # A run of fewer terms must not disturb what the job keeps from tick to tick.
        self._narrowed = replace(context, slot=Slot()) if "terms" in context.run.options else context
        self._problems = ProblemWriter(context)
        self._current: _Turn | None = None
        self._is_stopping = False
        self._notes: list[str] = []
        self.turns: list[_Turn] = []
        """The turns that have ended."""
        self.gave_way: str | None = None

    @property
    def part(self) -> SyncJob:
        """The import whose turn it is, or was last."""
        return self._current.task.part if self._current else self._job

    @property
    def log(self) -> SyncLog:
        return self._current.log if self._current else SyncLog(self._context.run, self._job.sync)

    @property
    def committed(self) -> str | None:
        """What stays done if a job with several imports goes no further."""
        names = dict.fromkeys(filter(None, (turn.task.part.name_in_job for turn in self.turns if turn.has_written)))
        return f"the changes of {', '.join(names)} were committed" if names else None

    async def to_its_end(self) -> tuple[Outcome, bool]:
        """The outcome, and whether the run had anything new to say."""
        task = asyncio.create_task(self._import_and_record())
        try:
            try:
                return await asyncio.shield(task)
            except asyncio.CancelledError:
                # Once the target has been told to commit, that import goes on to its end and says what it did.
                self._is_stopping = True
                if not self._current or self._current.journal.committing_counts is None:
                    task.cancel()
                return await task
        except StateError as error:
            turn = self._current
            if not (turn and turn.journal.has_committed and turn.journal.committing_counts):
                raise
            if turn not in self.turns:
                self._end(turn, Outcome(Counts(**turn.journal.committing_counts)))
            raise JobError(f"the changes were committed, but not all of them could be recorded yet: {error}") from None

    async def _import_and_record(self) -> tuple[Outcome, bool]:
        context, options = self._context, self._context.run.options
        await moves.before_run(self._job, context)
        planned = await plan.make(self._job.for_terms(options.get("terms")), context, options)
        await together(self._take_turns(planned), self._problems.prepare())
        outcome, news = planned.total([(turn.task.part, turn.outcome) for turn in self.turns]), False
        outcome.messages += self._notes
        for turn in self.turns:
            news |= await self._problems.write(turn.task.part, turn.log, turn.set_aside()) or turn.journal.has_news
        if self.gave_way:
            outcome.full, self.gave_way, outcome.messages = False, None, [*outcome.messages, f"{self.gave_way}."]
        else:
            news |= await self._problems.end_the_rest()
        await listing.keep_up(self._job, context, outcome)
        return outcome, news

    async def _take_turns(self, planned: Plan) -> None:
        """Later imports depend on earlier ones, so none begins after one has failed."""
        try:
            for task in planned.tasks:
                await self._take_turn(planned, task)
            for n, turn in reversed(list(enumerate(self.turns))):
                if turn.outcome.counts.rejected and any(later.has_written for later in self.turns[n + 1 :]):
                    await self._remove_again(planned, turn)
            if "undo" in planned.options:
                await self._decline_lost_codes(planned)
        except BusyError as error:
            if not self.part.may_give_way(self._narrowed):
                raise
            self.gave_way = self.part.about(f"{error}, so this tick gave way")
            if not any(turn.journal.has_news for turn in self.turns):
                raise

    async def _take_turn(self, planned: Plan, task: Task) -> Outcome:
        if self._is_stopping:
            raise asyncio.CancelledError
        part, context = task.part, self._narrowed
        log, updater = SyncLog(context.run, part.sync), part.updater_for_run(context)
        self._current = turn = _Turn(task, log, RunJournal(context, part, log))
        updater.neighbours, updater.other_imports = part.neighbours(context), part.other_imports(context)
        if task.keys is None and "undo" not in planned.options:
            outcome = await part.cover_scope(context, turn.journal)
        else:
            outcome = await planned.carry_out(task, updater, context.state, turn.journal)
        self._end(turn, outcome)
        return outcome

    def _end(self, turn: _Turn, outcome: Outcome) -> None:
        turn.outcome = outcome
        turn.log.stop_clock()
        self.turns.append(turn)
        self._count()

    def _count(self) -> None:
        each = [asdict(turn.outcome.counts) for turn in self.turns]
        self._context.counts.update({name: sum(counts[name] for counts in each) for name in each[0]})

    async def _decline_lost_codes(self, planned: Plan) -> None:
        """Later imports may go on naming the rows of earlier ones as they were before the undo."""
        undone, tables = (
            {turn.task.part.import_name for turn in self.turns if turn.has_written},
            defaultdict[str, list[str]](list),
        )
        for part in self._job.parts:
            definition = part.sync.definition
            if earlier := tables[definition.target]:
                updater = part.updater_for_run(self._narrowed)
                updater.neighbours = part.neighbours(self._narrowed)
                if count := await updater.with_databases(
                    partial(decline_lost_codes, tables=earlier, reason=planned.reason)
                ):
                    note = f"The source gives {plural(count, 'record')} a code that is now gone, which is declined too."
                    self._notes.append(part.about(note))
            if part.import_name in undone:
                earlier += [mapping.table for mapping in definition.walk()]

    async def _remove_again(self, planned: Plan, first: _Turn) -> None:
        """Try refused removals again, now that the later imports have run.

        A room, for example, cannot go while sections have it, and the import that moves them runs after that of rooms.
        """
        refused = (entry for entry in first.set_aside() if entry.action == "rejected" and entry.fields)
        keys = [entry.key for entry in refused if all(change.new is None for change in entry.fields)]
        if keys and "undo" not in planned.options and not self._is_stopping:
            again = await self._take_turn(planned, first.task._replace(keys=keys))
            # The first turn has counted these records as compared, and as missing.
            again.full, again.queried, again.compared, again.counts.missing = first.outcome.full, 0, 0, 0
            first.tried_again, first.outcome.counts.rejected = (
                frozenset(keys),
                first.outcome.counts.rejected - len(keys),
            )
            self._count()
