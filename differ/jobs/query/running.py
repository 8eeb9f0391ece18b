"""One run of a query job."""

import asyncio
import pickle
import time
from collections.abc import Iterator, Sequence
from tempfile import TemporaryFile
from typing import IO

from differ import logs
from differ.jobs.contract import Context, JobError, Result
from differ.jobs.query.definition import QueryDefinition
from differ.jobs.sheets import as_text
from differ.jobs.workflow.definition import LoadedWorkflow
from differ.jobs.workflow.runner import Runner, origin
from differ.state import records
from differ.state.records import Record
from importer.databases.contract import Row

_SAVE_EVERY = 1
"""Seconds for which outcomes may wait in memory."""


class _Outcomes:
    """Counts, logs and stores what became of each record."""

    def __init__(self, context: Context, columns: Sequence[str], key: Sequence[str]) -> None:
        names = [name.lower() for name in columns]
        self._context = context
        self._key = [names.index(name.lower()) for name in key] or [0]
        self._waiting: list[Record] = []
        self._saved = time.monotonic()
        context.counts.update(selected=0, succeeded=0, failed=0)

    def key(self, row: Row) -> str:
        return logs.redact(",".join(as_text(row[index]) for index in self._key))

    async def add(self, row: Row, error: str | None) -> None:
        self._context.counts["failed" if error else "succeeded"] += 1
        self._waiting.append(Record(self.key(row), "failed" if error else "success", (), error and logs.redact(error)))
        if time.monotonic() - self._saved > _SAVE_EVERY:
            await self.save()

    async def save(self) -> None:
        waiting, self._waiting, self._saved = self._waiting, [], time.monotonic()
        if waiting:
            await asyncio.shield(self._context.state.write(records.add, self._context.run.id, waiting))
            await _log(self._context, "record.finished", [{"key": x.key, "outcome": x.outcome} for x in waiting])


async def _log(context: Context, event: str, lines: list[dict[str, str]]) -> None:
    await logs.write_many("Service", event, lines, job=context.run.job, run=context.run.id)


async def _select(job: QueryDefinition, context: Context, spool: IO[bytes]) -> tuple[list[str], _Outcomes, bool]:
    """Read everything first, so that no snapshot stays open, and no lock held, while the workflows write."""
    counts, more = context.counts, False
    async with job.read(context.databases[job.connection], job.values(context), job.reckoning(context)) as reading:
        job.check_columns(reading.columns)
        outcomes = _Outcomes(context, reading.columns, job.key)
        async for batch in reading.batches:
            rows = batch.matching[: job.limit and job.limit - counts["selected"]]
            pickle.dump(rows, spool)
            counts["selected"] += len(rows)
            context.progress("selecting", counts["selected"], None)
            await _log(context, "record.selected", [{"key": outcomes.key(row)} for row in rows])
            for row, reason in batch.unclear:
                await outcomes.add(row, reason)
            if more := len(rows) < len(batch.matching):
                break
    return [name.lower() for name in reading.columns], outcomes, more


def _rows(spool: IO[bytes]) -> Iterator[Row]:
    end = spool.tell()
    spool.seek(0)
    while spool.tell() < end:
        yield from pickle.load(spool)


async def perform(job: QueryDefinition, workflow: LoadedWorkflow, context: Context) -> Result:
    run, counts, parameters = context.run, context.counts, job.values(context)
    with TemporaryFile() as spool:
        names, outcomes, more = await _select(job, context, spool)
        try:
            async with Runner(context) as runner:
                for done, row in enumerate(_rows(spool)):
                    pause = job.trigger_interval.total_seconds() if done and not done % job.batch_size else 0
                    await context.clock.sleep(pause)
                    context.progress("records", done, counts["selected"])
                    record = dict(zip(names, row))
                    values = origin(context, run.job, run.id, run.schedules) | parameters | {"record": record} | record
                    await _handle(runner, workflow, values, row, outcomes)
        finally:
            await outcomes.save()
    handled, failed = counts["succeeded"] + counts["failed"], counts["failed"]
    notes = [
        not handled and "No records matched.",
        failed and f"{failed:,} of {handled:,} records failed.",
        more and f"More records matched than the limit of {job.limit:,}.",
    ]
    message = " ".join(note for note in notes if isinstance(note, str))
    return Result(message=message or None, errors=bool(failed), idle=not (handled or run.requested_by))


async def _handle(
    runner: Runner, workflow: LoadedWorkflow, values: dict[str, object], row: Row, outcomes: _Outcomes
) -> None:
    try:
        await runner.run(workflow, values)
    except JobError as error:
        await outcomes.add(row, str(error))
    except asyncio.CancelledError:
        await outcomes.add(row, "the run ended in the middle of this record's workflow")
        raise
    else:
        await outcomes.add(row, None)
