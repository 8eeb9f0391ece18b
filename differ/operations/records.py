"""What runs did to records: listing it, and laying it out for JSON and for spreadsheets."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from differ.engine.runtime import Runtime
from differ.jobs.sync.job import SyncJob
from differ.jobs.writeback.job import WritebackJob
from differ.operations import jobs
from differ.operations.errors import UsageError
from differ.state import labels, records
from differ.state.bulk import batches
from differ.state.keys import key_json
from importer.report import FieldChange

AnyRecord = tuple[str, str, Sequence[Any], str | None]
"""A stored `Record`, or an `Entry` straight from the importer."""

_COLUMNS = ("key", "outcome", "field", "row", "old", "new", "reason")


def columns(*, labelled: bool) -> tuple[str, ...]:
    """The columns of a spreadsheet of records. It has their labels if their import has a `label`."""
    return (_COLUMNS[0], "label", *_COLUMNS[1:]) if labelled else _COLUMNS


def as_json(record: AnyRecord, label: str | None = None) -> dict[str, Any]:
    key, outcome, fields, message = record
    changes = [FieldChange(*change)._asdict() for change in fields]
    return {**key_json(key), "label": label, "outcome": outcome, "message": message, "fields": changes}


def all_as_json(found: Iterable[AnyRecord], labels: Mapping[str, str]) -> list[dict[str, Any]]:
    return [as_json(record, labels.get(record[0])) for record in found]


def as_rows(found: Iterable[AnyRecord], labels: Mapping[str, str] | None = None) -> Iterator[tuple[str | None, ...]]:
    """Rows under `columns`: one for each field, or one for a record that has none."""
    for key, outcome, fields, message in found:
        named = (key,) if labels is None else (key, labels.get(key))
        for field, old, new, row in fields or [(None, None, None, None)]:
            yield *named, outcome, field, row, old, new, message


async def export(
    runtime: Runtime,
    run_id: str,
    write: Callable[[Iterable[Sequence[Any]]], None],
    outcomes: Collection[str] = (),
    labelled: Sequence[str] = (),
) -> None:
    """Hand all of a run's records to `write` as rows under `columns`. It is called in another thread.

    `labelled` are the IDs of the imports whose labels they have.
    """

    def rows(db: sa.Connection) -> Iterator[tuple[str | None, ...]]:
        for some in batches(records.stream(db, run_id, outcomes)):
            yield from as_rows(some, labels.of_imports(db, labelled, {each.key for each in some}) if labelled else None)

    await runtime.state.read(lambda db: write(rows(db)))


async def listing_job(runtime: Runtime, name: str) -> SyncJob | WritebackJob:
    """The job of that name, if it has a part in a table's list of problems."""
    job = (await jobs.find(runtime, name)).job
    return job if isinstance(job, WritebackJob) else await sync_job(runtime, name)


async def sync_job(runtime: Runtime, name: str) -> SyncJob:
    """The batch or real-time job of that name. A write-back's records are those of its import."""
    job = (await jobs.find(runtime, name)).job
    if isinstance(job, WritebackJob):
        return job.batch
    if not isinstance(job, SyncJob):
        raise UsageError(f"{name} is a {job.type} job; only batch and realtime jobs have records to compare")
    return job
