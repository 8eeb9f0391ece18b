"""After a run: brings the review queries' problems up to date, and stores which problems the job covers."""

from datetime import timedelta

from differ.jobs.contract import Context
from differ.jobs.sync.job import SyncJob
from differ.state import problems
from importer.errors import ImporterError
from importer.report import Outcome

_QUERIED_EVERY = timedelta(minutes=1)


async def keep_up(job: SyncJob, context: Context, outcome: Outcome) -> None:
    """Note what the job covers, and run its review queries. Ticks do so only now and then."""
    run, kept, now = context.run, job.parts[0].differencer_for_run(context), context.clock.now()
    is_tick = run.type == "realtime" and run.is_whole and run.trigger != "manual" and not run.options.get("full")
    if is_tick and kept.reviewed_at and timedelta() <= now - kept.reviewed_at < _QUERIED_EVERY:
        return
    listings, kept.reviewed_at = [part.listing(context) for part in job.parts], now
    for part, listing in zip(job.parts, listings):
        try:
            found = await part.updater_for_run(context).reviews()
        except ImporterError as error:
            # The run's own work is committed.
            outcome.messages.append(part.about(f"The list for review could not be brought up to date: {error}."))
        else:
            await context.state.write(problems.replace_queried, listing, found, now)
    await context.state.write(problems.note_listings, run.job, listings)
