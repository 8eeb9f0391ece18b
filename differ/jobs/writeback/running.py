"""One run of a write-back job, and its preview."""

import asyncio
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from datetime import datetime

from differ.jobs.contract import Context, JobError, Resources, Result
from differ.jobs.sync import deciding, moves
from differ.jobs.sync.log import SyncLog
from differ.jobs.sync.problems import ProblemWriter
from differ.jobs.sync.wording import HELD
from differ.jobs.workflow.runner import Runner
from differ.jobs.writeback.definition import WritebackDefinition
from differ.jobs.writeback.memory import StoredEdits
from differ.jobs.writeback.sending import Sender
from differ.state import problems, runs
from differ.state.bulk import batches
from differ.state.records import Record
from importer.journal import Journal
from importer.report import Action, Counts, Entry, Outcome
from importer.updater import Updater
from importer.wording import plural
from importer.writeback.deciding import Plan, Rules
from importer.writeback.edits import REVIEWED, Edit, Status, cause_of, explained
from importer.writeback.run import WriteBack, columns

_SENT_AT_ONCE = 50
"""Both sides are read again before each batch of this many records, so that no edit is sent on an old reading."""
_SETTLED_AT_ONCE = 5_000
_MOST_REASONS = 5
_NOT_TAKEN: tuple[Status, ...] = ("denied", "unshown")


async def _rules(job: WritebackDefinition, resources: Resources, run_id: str = "") -> Rules:
    return Rules(
        owner=job.sent_fields.owner,
        importer=job.batch.import_name,
        run=run_id,
        now=resources.clock.now().timestamp(),
        workflow=job.workflow_digest,
        confirm_within=job.confirm_within,
        running={run.id for run in await resources.state.read(runs.running)} - {run_id},
    )


async def preview(job: WritebackDefinition, resources: Resources, keys: Sequence[str], journal: Journal) -> Outcome:
    await moves.require_same_server(job.batch, resources)
    edits = StoredEdits(resources, job.listing(resources).table_id)
    write_back = WriteBack(job.batch.updater(resources), job.sent_fields, edits)
    survey = await write_back.survey(await _rules(job, resources), keys or None)
    open_edits = [edit for plan in survey.plans for edit in plan.edits]
    sent = _entries("sent", (found.edit for plan in survey.plans for found in plan.to_send))
    held = _entries("held", (edit for edit in open_edits if edit.status == "held"))
    reviews = _entries("review", (edit for edit in open_edits if edit.status in REVIEWED))
    messages = _waiting(open_edits) + [f"{plural(len(reviews), 'record')} cannot be sent."] * bool(reviews)
    await journal.record([*sent, *held, *reviews])
    return Outcome(Counts(updated=len(sent), held=len(held)), not keys, survey.compared, survey.compared, messages)


async def perform(job: WritebackDefinition, context: Context) -> Result:
    await moves.before_run(job.batch, context)
    context.counts.update(asdict(Counts()))
    updater = job.batch.updater_for_run(context)
    updater.neighbours = job.batch.neighbours(context)
    async with Runner(context) as runner:
        work = _Run(job, context, updater, runner)
        try:
            await work.do()
        except asyncio.CancelledError:
            context.stop.note = f"{plural(len(work.sender.sent), 'edit')} had been sent, and the others wait"
            raise
    return await work.result()


class _Run:
    def __init__(self, job: WritebackDefinition, context: Context, updater: Updater, runner: Runner) -> None:
        self._job, self._context, self._updater = job, context, updater
        self._listing = job.listing(context)
        self._edits = StoredEdits(context, self._listing.table_id)
        self._write_back = WriteBack(updater, job.sent_fields, self._edits)
        self.sender = Sender(job, context, self._edits, runner)
        self._open_edits: dict[str, list[Edit]] = {}
        self._news: Counter[str] = Counter()

    async def do(self) -> None:
        context, run = self._context, self._context.run
        rules, keys = await _rules(self._job, context, run.id), run.options.get("keys")
        if run.is_decision:
            chosen = await context.state.read(deciding.chosen_changes, self._listing, run.options)
            approving = replace(rules, approved=chosen, again=await self._asked_for_again())
            rules = approving if run.kind == "approval" else replace(rules, declining=chosen)
            keys = [*{*chosen, *rules.again}]
        else:
            await self.sender.take_over(rules.running)
        context.progress("comparing", 0, None)
        survey = await self._write_back.survey(rules, keys)
        await self._edits.replace(survey.moved)
        self._open_edits = {plan.record.key: plan.edits for plan in survey.plans}
        rules = replace(survey.rules, only=()) if run.kind == "decline" else survey.rules
        for some in batches([plan.record.key for plan in survey.unsettled if not plan.to_send], _SETTLED_AT_ONCE):
            await self._settle(replace(rules, only={*(rules.only or ())} - _ids(survey.plans)), some)
        await self._send(rules, [plan.record.key for plan in survey.unsettled if plan.to_send])
        if survey.restore:
            await self._write_back.note_seen(survey.restore)
        # Most sources show an edit at once.
        sent = {edit.key: None for edit in (*self.sender.sent, *self.sender.denied)}
        for some in batches(list(sent), _SETTLED_AT_ONCE):
            await self._settle(replace(rules, approved={}, declining={}, again=(), only=()), some)

    async def _asked_for_again(self) -> set[str]:
        """The records that an approval names, less any that were listed for review only after it was given."""
        options = self._context.run.options
        if "as_of" not in options or not (keys := set(options.get("keys", ()))):
            return set()
        _, listed = await self._context.state.read(problems.listed, self._listing, "review", keys=keys)
        return keys - {each.problem.key for each in listed if each.since > datetime.fromisoformat(options["as_of"])}

    async def _send(self, rules: Rules, keys: Sequence[str]) -> None:
        if keys and (lacking := self._job.lacking(await columns(self._updater, self._job.sent_fields))):
            raise JobError(lacking)
        for number, some in enumerate(batches(keys, _SENT_AT_ONCE)):
            for done, plan in enumerate(await self._settle(rules, some), number * _SENT_AT_ONCE):
                self._context.progress("sending", done, len(keys))
                for found in plan.to_send:
                    await self.sender.send(found)

    async def _settle(self, rules: Rules, keys: Sequence[str]) -> list[Plan]:
        plans = await self._write_back.settle(replace(rules, now=self._context.clock.now().timestamp()), keys)
        self._open_edits |= {key: [] for key in keys} | {plan.record.key: plan.edits for plan in plans}
        changes = (change for plan in plans for change in plan.changes)
        moved = [after for before, after in changes if after and (not before or before.status != after.status)]
        confirmed = [edit for plan in plans for edit in plan.confirmed]
        entries = _entries("declined", (edit for edit in moved if edit.status == "declined"))
        entries += _entries("review", (edit for edit in moved if edit.status in REVIEWED))
        self._news.update(entry.action for entry in entries)
        self._news.update(confirmed=len(confirmed), changes=sum(len(plan.changes) for plan in plans))
        await self._edits.replace(
            [], [*map(Record._make, entries), *(Record(e.key, "confirmed", e.fields) for e in confirmed)]
        )
        return plans

    async def result(self) -> Result:
        context, run, sender, news = self._context, self._context.run, self.sender, self._news
        open_edits = [edit for edits in self._open_edits.values() for edit in edits]
        held = _entries("held", (edit for edit in open_edits if edit.status == "held"))
        writer = ProblemWriter(context)
        await writer.prepare()
        await writer.write(self._job.batch, SyncLog(run, self._job.batch.sync), held)
        await writer.end_the_rest()
        await context.state.write(problems.note_listings, run.job, [self._listing])
        context.counts["held"] = len(held)
        failed = await self._unreviewed({edit.key for edit in open_edits if edit.status in _NOT_TAKEN})
        reasons = list(dict.fromkeys(entry.reason for entry in held))[:_MOST_REASONS]
        to_review = max(news["review"] + len({edit.key for edit in sender.denied}), failed)
        sentences = [f"Held for approval: {reason}." for reason in reasons] + _waiting(open_edits)
        notes = {
            HELD: len(held),
            "{} could not be sent back: see `differ review {job}`.": to_review,
            "The held edits of {} are declined.": news["declined"],
            "{} locked in the source, and left for the next run.": sender.locked,
        }
        job = shlex.quote(run.job)
        sentences += [text.format(plural(count, "record"), job=job) for text, count in notes.items() if count]
        is_idle = not (news["changes"] or sender.sent or sender.denied)
        if run.is_decision and is_idle:
            sentences.append(
                f"No such hold still stood, so nothing was {'sent' if run.kind == 'approval' else 'declined'}."
            )
        awaited = sum(edit.status in ("sending", "sent") for edit in open_edits)
        return Result(
            message=" ".join(sentences) or None,
            result={"sent": len(sender.sent), "confirmed": news["confirmed"], "awaited": awaited, "review": to_review},
            errors=bool(held or to_review),
            idle=is_idle and run.requested_by is None,
        )

    async def _unreviewed(self, keys: set[str]) -> int:
        """How many of some records the source has not taken, and nobody has ticked off."""
        _, listed = await self._context.state.read(problems.listed, self._listing, "review", keys=keys)
        return len({each.problem.key for each in listed if each.problem.cause in map(cause_of, _NOT_TAKEN)})


def _ids(plans: Iterable[Plan]) -> set[str]:
    return {found.edit.id for plan in plans for found in plan.to_send}


def _entries(action: Action, edits: Iterable[Edit]) -> list[Entry]:
    """One for each record."""
    by_key: dict[str, list[Edit]] = defaultdict(list)
    for edit in edits:
        by_key[edit.key].append(edit)
    return [
        Entry(
            key,
            action,
            [change for edit in some for change in edit.fields],
            "; ".join(dict.fromkeys(filter(None, map(explained, some)))) or None,
        )
        for key, some in by_key.items()
    ]


def _waiting(edits: Iterable[Edit]) -> list[str]:
    count = sum(edit.status in ("sending", "sent") for edit in edits)
    return [f"The source has yet to show {plural(count, 'edit')}."] if count else []
