"""The preview of a query job's criteria."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import ValidationError

from differ.engine.runtime import Runtime
from differ.jobs.query.criteria import Reckoning
from differ.jobs.query.selection import Selection
from differ.jobs.sheets import as_text
from differ.operations.errors import NotFoundError, UsageError


@dataclass(frozen=True, slots=True)
class Preview:
    """What criteria select at this moment."""

    columns: list[str]
    rows: list[list[str]]
    """The first that match, as text."""
    matched: int
    read: int
    complete: bool
    """False if the table has more rows than were read."""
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
    reckoning = Reckoning(runtime.clock.now(), zone or settings.timezone, settings.fiscal_year)
    rows: list[list[str]] = []
    matched, read, problem = 0, 0, None
    async with selection.read(runtime.databases[connection], {}, reckoning) as reading:
        async for batch in reading.batches:
            rows += [list(map(as_text, row)) for row in batch.matching[: show - len(rows)]]
            matched, read = matched + len(batch.matching), read + batch.read
            problem = problem or next((reason for _, reason in batch.unclear), None)
            if read >= read_at_most:
                break
    words = list(map(str, selection.criteria))
    return Preview(
        reading.columns, rows, matched, read, read < read_at_most, words, selection.ranges(reckoning), problem
    )
