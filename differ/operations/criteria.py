"""The preview of a query job's criteria."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import ValidationError

from differ.engine.runtime import Runtime
from differ.jobs.query.criteria import DateContext
from differ.jobs.query.selection import SelectingJob, Selection
from differ.jobs.sheets import as_text
from differ.jobs.statements import all_rows_of
from differ.operations.errors import NotFoundError, UsageError


@dataclass(frozen=True, slots=True)
class Preview:
    """What criteria select at this moment."""

    columns: list[str]
    rows: list[list[str]]
    """The first that match, as text."""
    matched: int
    read: int
    total: int
    """The rows of the whole table."""
    complete: bool
    """False if there were too many rows to test them all."""
    words: list[str]
    """Each criterion in English."""
    ranges: list[str]
    """What each relative date means now."""
    problem: str | None
    """Why a record could not be tested, if any could not."""


async def preview(
    runtime: Runtime,
    connection: str,
    table: str,
    criteria: Sequence[Mapping[str, Any]] = (),
    *,
    zone: ZoneInfo | None = None,
    show: int = 20,
    read_at_most: int = 200_000,
) -> Preview:
    """Apply criteria to a table or a view. No part of the request is run as SQL."""
    settings = runtime.site.settings
    if connection not in runtime.databases:
        raise NotFoundError(f"differ.yaml has no connection {connection!r}")
    try:
        selection = Selection.model_validate({"connection": connection, "table": table, "criteria": criteria})
    except ValidationError as error:
        raise UsageError("; ".join(each["msg"].removeprefix("Value error, ") for each in error.errors())) from None
    if fault := selection.fault(settings.fiscal_year.periods):
        raise UsageError(fault)
    date_context = DateContext(runtime.clock.now(), zone or settings.timezone, settings.fiscal_year)
    rows: list[list[str]] = []
    database, matched, read, problem = runtime.databases[connection], 0, 0, None
    async with selection.read(database, {}, date_context) as reading:
        async for batch in reading.batches:
            rows += [list(map(as_text, row)) for row in batch.matching[: show - len(rows)]]
            matched, read = matched + len(batch.matching), read + batch.read
            problem = problem or next((reason for _, reason in batch.unclear), None)
            if read >= read_at_most:
                break
    # The rows that were read are not all, since the database leaves out those that are too old for a relative date.
    async with database.snapshot() as reader:
        [(total,)] = await reader.fetch(f"select count(*) from ({all_rows_of(table, database.dialect)}) counted")
    words, complete = list(map(str, selection.criteria)), read < read_at_most or read >= total
    return Preview(
        reading.columns, rows, matched, read, int(total), complete, words, selection.ranges(date_context), problem
    )


async def misfit(runtime: Runtime, job: SelectingJob) -> str | None:
    """Why a criterion cannot be applied to its column, if that is so of every value among the first rows."""
    database, date_context = runtime.databases[job.connection], job.date_context(runtime.resources())
    async with job.model_copy(update={"criteria": ()}).read(database, {}, date_context) as reading:
        columns, first = [name.lower() for name in reading.columns], await anext(reading.batches, None)
    for criterion in job.tests:
        test, place = criterion.test(columns, date_context), columns.index(str(criterion.column).lower())
        reason = None
        for row in (row for row in (first.matching if first else ()) if as_text(row[place]).strip()):
            try:
                test(row)
            except ValueError as error:
                reason = reason or str(error)
            else:
                break
        else:
            if reason:
                return reason
    return None
