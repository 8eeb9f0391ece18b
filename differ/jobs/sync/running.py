"""One run of a sync job: the importer's work, then its history, logs and result."""

import asyncio
from dataclasses import asdict

from differ.jobs.changes.events import ChangeEvents
from differ.jobs.contract import Context, Result
from differ.jobs.stopping import to_the_end
from differ.jobs.sync.filing import Filing
from differ.jobs.sync.job import SyncJob
from differ.jobs.sync.journal import RunJournal
from differ.jobs.sync.log import SyncLog
from differ.jobs.sync.memory import subject_of
from differ.jobs.sync.wording import coverage, message
from differ.state import holds, runs
from differ.state.errors import StateError
from importer.concurrency import together
from importer.errors import ImporterError
from importer.report import Counts, Journal, Outcome
from importer.wording import plural


async def perform(job: SyncJob, context: Context) -> Result:
    log = SyncLog(context.run, job.sync)
    context.counts.update(asdict(Counts()))  # A run that fails has them all too, for the scripts that read them.
    try:
        subject = subject_of(await job.updater_for_run(context).table_id())
        outcome, news = await _import_and_file(job, context, subject, log)
    except (ImporterError, StateError, asyncio.CancelledError) as error:
        log.failure(error)
        raise
    counts = outcome.counts
    idle = not (news or counts.inserted or counts.updated or counts.removed)
    log.summary(outcome, idle=idle)
    return Result(
        counts=asdict(counts),
        message=message(outcome, context.run.job),
        result=None if context.run.kind == "approval" else coverage(outcome),
        errors=bool(counts.rejected or counts.held),
        idle=idle and context.run.requested_by is None,
    )


async def _import_and_file(job: SyncJob, context: Context, subject: str, log: SyncLog) -> tuple[Outcome, bool]:
    events = await ChangeEvents.begin(context, job.on_change, job.updater_for_run(context))
    filing = Filing(context, subject, log)
    journal = RunJournal(context, log, events)
    try:
        outcome, _ = await together(_import(job, context, subject, journal), filing.prepare())
    except BaseException:
        # What the target has committed belongs in the history, even if the run is told to stop now.
        if journal.has_committed:
            await to_the_end(filing.file(journal.entries()))
        raise
    context.counts.update(asdict(outcome.counts))
    return outcome, await to_the_end(filing.file(journal.entries()))


async def _import(job: SyncJob, context: Context, subject: str, journal: Journal) -> Outcome:
    run = context.run
    if run.kind == "approval":
        return await _approve(job, context, subject, journal)
    if run.kind == "records":
        return await job.updater_for_run(context).run(journal=journal, keys=run.options["keys"])
    return await job.cover_scope(context, journal)


async def _approve(job: SyncJob, context: Context, subject: str, journal: Journal) -> Outcome:
    """Apply what an earlier run held, but no hold that has come or changed since: nobody has seen that."""
    state, options = context.state, context.run.options
    seen = await state.read(runs.get, options["approve"]) if options["approve"] else None
    if seen is None or not seen.counts.get("held"):
        return Outcome(full=False, messages=["Nothing was held, so there was nothing to approve."])
    approved = {hold.key: hold.digest for hold in await state.read(holds.of_run, subject, seen)}
    wanted = seen.counts["held"]
    if "keys" in options:
        approved = {key: approved[key] for key in options["keys"] if key in approved}
        wanted = len(set(options["keys"]))
    outcome = await job.updater_for_run(context).approve(approved, journal=journal) if approved else Outcome(full=False)
    if lapsed := wanted - len(approved):
        left_out = plural(lapsed, "record")
        outcome.messages.append(f"Left out {left_out} with no hold from run {seen.id} that still stands.")
    return outcome
