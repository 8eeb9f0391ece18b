"""What runs did to records: listing it, and laying it out for JSON and for spreadsheets."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from differ.engine.runtime import Runtime
from differ.jobs.sync.job import SyncJob
from differ.jobs.sync.memory import table_id
from differ.operations import jobs
from differ.operations.errors import NotFoundError, UsageError
from differ.state import history, holds, records, runs
from differ.state.records import Record
from differ.state.run import COMPLETED, Run
from importer.report import FieldChange

AnyRecord = tuple[str, str, Sequence[Any], str | None]
"""A stored `Record`, or an `Entry` straight from the importer."""

COLUMNS = ("key", "outcome", "field", "row", "old", "new", "reason")


def as_json(record: AnyRecord) -> dict[str, Any]:
    key, outcome, fields, message = record
    changes = [FieldChange(*change)._asdict() for change in fields]
    return {"key": key, "outcome": outcome, "message": message, "fields": changes}


def as_rows(found: Iterable[AnyRecord]) -> Iterator[tuple[str | None, ...]]:
    """Rows under `COLUMNS`: one for each field, or one for a record that has none."""
    for key, outcome, fields, message in found:
        for field, old, new, row in fields or [(None, None, None, None)]:
            yield key, outcome, field, row, old, new, message


async def export(
    runtime: Runtime, run_id: str, write: Callable[[Iterable[Sequence[Any]]], None], outcomes: Collection[str] = ()
) -> None:
    """Hand all of a run's records to `write` as rows under `COLUMNS`. It is called in another thread."""

    def copy(db: sa.Connection) -> None:
        write(as_rows(records.stream(db, run_id, outcomes)))

    await runtime.state.read(copy)


async def sync_job(runtime: Runtime, name: str) -> SyncJob:
    """The batch or real-time job of that name."""
    job = (await jobs.find(runtime, name)).job
    if not isinstance(job, SyncJob):
        raise UsageError(f"{name} is a {job.type} job; only batch and realtime jobs have records to compare")
    return job


def _last(db: sa.Connection, name: str, outcome: str) -> Run | None:
    """A run of single records says nothing of the others, so it counts only if it had that outcome itself."""
    for limit in (1, 1000):
        for run in history.search(db, history.Filter(job=name, statuses=COMPLETED), limit=limit):
            if run.is_whole or (run.counts.get(outcome) and run.kind == "records"):
                return run
    return None


async def reviewed_run(runtime: Runtime, name: str, run_id: str | None, outcome: str = "held") -> Run | None:
    """The given run of a sync job, or else the last that shows what is held, or rejected, now."""
    await sync_job(runtime, name)
    if run_id is None:
        return await runtime.state.read(_last, name, outcome)
    run = await runtime.state.read(runs.get, run_id)
    if run is None or run.job != name:
        raise NotFoundError(f"{name} has no run {run_id!r}; `differ history {name}` lists its runs")
    if run.status not in COMPLETED:
        raise UsageError(f"run {run_id} has not completed (it is {run.status}), so it has set nothing aside")
    return run


@dataclass(frozen=True, slots=True)
class SetAside:
    """Some of the records that one run held or rejected."""

    run: Run | None
    """None if the job has not yet completed a run of its whole scope."""
    total: int
    records: list[Record]


async def held(
    runtime: Runtime, name: str, run_id: str | None = None, *, limit: int | None = None, offset: int = 0
) -> SetAside:
    """What approving a run, by default the last, would apply."""
    run = await reviewed_run(runtime, name, run_id)
    if run is None or not run.counts.get("held"):
        return SetAside(run, 0, [])
    updater = (await sync_job(runtime, name)).updater(runtime.resources())
    found = await runtime.state.read(holds.of_run, table_id(await updater.table_id()), run)
    page = sorted(found, key=lambda hold: hold.key)[offset:][:limit]
    return SetAside(run, len(found), [Record(hold.key, "held", hold.fields, hold.reason) for hold in page])


async def rejected(
    runtime: Runtime, name: str, run_id: str | None = None, *, limit: int | None = None, offset: int = 0
) -> SetAside:
    """What a run, by default the last, could not write."""
    run = await reviewed_run(runtime, name, run_id, "rejected")
    if run is None or not run.counts.get("rejected"):
        return SetAside(run, 0, [])
    found = await runtime.state.read(records.of_run, run.id, ["rejected"], limit=limit, offset=offset)
    return SetAside(run, run.counts["rejected"], found)
