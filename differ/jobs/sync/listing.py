"""Brings the review queries' problems up to date after a run, and keeps track of whose problems a job covers."""

import re
from datetime import timedelta

from differ.jobs.contract import Context
from differ.jobs.sync.job import SyncJob
from differ.state import problems
from importer.errors import DefinitionError, ImporterError
from importer.report import Outcome

_QUERIED_EVERY = timedelta(minutes=1)
_ON_A_SERVER = re.compile(r"(\w+)://(.+:\d+)(/[^#]*#.*)")


async def require_same_server(job: SyncJob, context: Context) -> None:
    """Raise if a target has another host or port than in the job's last run, since all that is stored goes by those."""
    if job.parts[0].differencer_for_run(context).reviewed_at:
        return  # It has run with these settings.
    stored = (await context.state.read(problems.listings_of, [context.run.job])).get(context.run.job, ())
    earlier = [match for each in stored if (match := _ON_A_SERVER.fullmatch(each.address))]
    for part in job.parts:
        target, now = part.sync.definition.target, _ON_A_SERVER.fullmatch(part.address(context))
        url = context.databases[target].url
        if (stated := url.options.get("known_as")) and not now:
            raise DefinitionError(f"known_as={stated} in the URL of {target} has to be a server's host:port")
        is_another = stated and stated.startswith(f"{url.host}:" if url.host else "")
        servers = [each[2] for each in earlier if now and each.group(1, 3) == now.group(1, 3)]
        if now and servers and now[2] not in servers and not is_another:
            raise DefinitionError(
                f"{target} now goes by {now[2]}, but its history, holds and protected values are kept under "
                f"{servers[0]}. If it has the same data, add the option known_as={servers[0]} to its URL. "
                "If it is another database, give its own host and port as known_as"
            )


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
