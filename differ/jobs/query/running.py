"""One run of a query job."""

import asyncio
import pickle
from collections.abc import Iterator
from itertools import islice
from tempfile import TemporaryFile
from typing import IO, Any

from differ.jobs import steps
from differ.jobs.contract import Context, JobError, Result
from differ.jobs.query.definition import QueryDefinition
from differ.jobs.query.outcomes import Item, Outcomes
from differ.jobs.stopping import finishing
from differ.jobs.workflow.definition import LoadedWorkflow
from differ.jobs.workflow.progress import Progress
from differ.jobs.workflow.runner import Runner, can_be_half_done, origin
from importer.wording import plural

_CANNOT_FINISH = "its workflow is half done, but it is no longer selected, and it was not kept since it holds a secret"


async def perform(job: QueryDefinition, workflow: LoadedWorkflow, context: Context) -> Result:
    run, counts = context.run, context.counts
    outcomes = Outcomes(context, job.key, await steps.load(context))
    with TemporaryFile() as spool:
        more = await _select(job, context, outcomes, spool)
        handled = outcomes.by_earlier_runs + outcomes.by_this_run

        def left() -> Iterator[Item]:
            return islice(outcomes.left(_records(spool)), job.limit and max(0, job.limit - handled))

        if run.resumes or run.crashes:
            counts["selected"] = outcomes.by_this_run + await asyncio.to_thread(lambda: sum(1 for _ in left()))
        try:
            await _handle_all(job, workflow, context, outcomes, left())
        except asyncio.CancelledError:
            if outcomes.by_this_run < counts["selected"] or outcomes.interrupted:
                context.stop.note = f"{counts['succeeded']:,} of {plural(counts['selected'], 'record')} stay done"
                raise
    handled, failed, earlier = counts["succeeded"] + counts["failed"], counts["failed"], outcomes.by_earlier_runs
    notes = [
        not (handled or earlier) and "No records matched.",
        earlier and f"Left out {plural(earlier, 'record')} that an earlier run had done.",
        failed and f"{failed:,} of {handled:,} records failed.",
        more and f"More records matched than the limit of {job.limit:,}.",
    ]
    message = " ".join(note for note in notes if isinstance(note, str))
    return Result(message=message or None, errors=bool(failed), idle=not (handled or run.requested_by))


async def _select(job: QueryDefinition, context: Context, outcomes: Outcomes, spool: IO[bytes]) -> bool:
    """Read everything first, so that no snapshot stays open, and no lock held, while the workflows write.

    Returns whether the limit left records out.
    """
    counts, date_context = context.counts, job.date_context(context, outcomes.began)
    async with job.read(context.databases[job.connection], job.values(context), date_context) as reading:
        job.check_columns(reading.columns)
        names = [name.lower() for name in reading.columns]
        async for batch in reading.batches:
            records = [dict(zip(names, row)) for row in batch.matching[: job.limit and job.limit - counts["selected"]]]
            pickle.dump(records, spool)
            counts["selected"] += len(records)
            context.progress("selecting", counts["selected"], None)
            await outcomes.select(records)
            await outcomes.refuse([(dict(zip(names, row)), reason) for row, reason in batch.unclear])
            if len(records) < len(batch.matching):
                return True
    return False


def _records(spool: IO[bytes]) -> Iterator[dict[str, Any]]:
    end = spool.seek(0, 2)
    spool.seek(0)
    while spool.tell() < end:
        yield from pickle.load(spool)


async def _handle_all(
    job: QueryDefinition, workflow: LoadedWorkflow, context: Context, outcomes: Outcomes, items: Iterator[Item]
) -> None:
    run, parameters = context.run, job.values(context)
    async with Runner(context) as runner:
        for number, item in enumerate(items):
            pause = job.trigger_interval.total_seconds() if number and not number % job.batch_size else 0
            await context.clock.sleep(pause)
            context.progress("records", outcomes.by_this_run, context.counts["selected"])
            values = origin(context, run.job, run.id, run.schedules) | parameters
            await finishing(_handle(runner, workflow, values, item, outcomes), context.stop.seconds_left)


async def _handle(
    runner: Runner, workflow: LoadedWorkflow, values: dict[str, Any], item: Item, outcomes: Outcomes
) -> None:
    if item.lost_key is not None:
        await outcomes.add([(item, _CANNOT_FINISH)])
        return
    progress, error = Progress(item.finished, lambda: outcomes.keep_place(item)), None
    if not item.finished and can_be_half_done(workflow.definition):
        # If the server is killed in the first step, that step may still take the record out of the selection.
        await outcomes.keep_place(item)
    try:
        await runner.run(workflow, values | {"record": item.record} | item.record, progress)
    except JobError as failure:
        error = str(failure)
    except asyncio.CancelledError:
        outcomes.interrupted = item.is_cut_short = not progress.is_through(workflow.definition)
        error = "the run ended in the middle of this record's workflow" if outcomes.interrupted else None
        await outcomes.add([(item, error)])
        raise
    await outcomes.add([(item, error)])
