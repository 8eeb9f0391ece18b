"""The records of batch and real-time jobs."""

from typing import Annotated, Literal

from fastapi import Query, Response
from pydantic import Field

from differ.operations import changes, finding, periods, previews, records, requests, sync
from differ.operations.changes import LabelledChange
from differ.operations.errors import UsageError
from differ.operations.periods import Period
from differ.web.access import Operator, Viewer, api_router
from differ.web.api import record_shapes, shapes
from differ.web.api.answers import Body, Instant, Limit, Offset, json, run_json
from importer.wording import quote

router = api_router("Records")


class Refresh(Body):
    key: str = Field(min_length=1)


class Undo(Body):
    keys: list[str] | None = Field(default=None, min_length=1)
    """Default: all that the run changed."""


class Search(Body):
    job: str | None = None
    """Only the records in this job's terms, whichever job changed them."""
    period: Period | None = None
    since: Instant | None = None
    before: Instant | None = None
    where: list[str] = Field(default_factory=list)
    """Each is COLUMN=VALUE, for a column of the import's query."""
    action: Literal["inserted", "updated", "removed"] | None = None
    field: str = ""
    """Part of the name of a field that changed."""
    limit: int = Field(default=100, ge=1, le=1000)
    offset: int = Field(default=0, ge=0, le=10_000)
    """To go further back, give `before`."""


def _previewed(found: previews.Diff) -> Response:
    summary = {"differs": found.differs, "counts": found.outcome.counts, "messages": found.outcome.messages}
    return json(summary | {"total": found.total, "records": records.all_as_json(found.entries, found.labels)})


@router.get("/find", response_model=record_shapes.Matches)
async def find(
    context: Viewer,
    q: Annotated[str, Query(description="Words of a label or a key.")],
    job: str | None = None,
    limit: Limit = 100,
    offset: Offset = 0,
) -> Response:
    """The records, of one job or of any, whose label or key has all of these words."""
    found = (await finding.find(context.runtime, job, q)).records
    return json({"total": len(found), "records": [each.as_json() for each in found[offset:][:limit]]})


@router.get("/changes", response_model=record_shapes.Changes)
async def list_changes(context: Viewer, search: Annotated[Search, Query()]) -> Response:
    """What was written to the target, newest first."""
    if bad := next((each for each in search.where if "=" not in each), None):
        raise UsageError(f"where: write {quote(bad)} as COLUMN=VALUE")
    since, before = periods.bounds(context.runtime, search.period, search.since, search.before)
    found: list[LabelledChange] = []
    await changes.search(
        context.runtime,
        search.job,
        found.extend,
        since=since,
        before=before,
        where=[each.partition("=")[::2] for each in search.where],
        action=search.action,
        field=search.field,
        limit=search.limit + 1,
        offset=search.offset,
    )
    return json({"changes": [each.as_json() for each in found[: search.limit]], "more": len(found) > search.limit})


@router.get("/jobs/{name}/diff", response_model=shapes.Diff)
async def diff(context: Viewer, name: str, limit: Limit = 100) -> Response:
    """What a run would change, field by field and removals first. It reads both databases and writes nothing."""
    async with context.comparing:
        return _previewed(await previews.of_job(context.runtime, name, limit=limit))


@router.get("/runs/{run_id}/undo", response_model=shapes.Diff)
async def preview_undo(
    context: Operator, run_id: str, key: Annotated[list[str] | None, Query()] = None, limit: Limit = 100
) -> Response:
    """What undoing a run, or its changes to some records, would do. It writes nothing."""
    async with context.comparing:
        return _previewed(await previews.of_undo(context.runtime, run_id, key or (), limit=limit))


@router.post("/runs/{run_id}/undo", response_model=shapes.Run, status_code=202)
async def undo(context: Operator, run_id: str, what: Undo | None = None) -> Response:
    """Queue a run that puts back what this one changed, and declines those changes."""
    return json(
        run_json(await requests.undo(context.runtime, run_id, (what and what.keys) or (), by=context.name)), 202
    )


@router.get("/jobs/{name}/explain", response_model=shapes.Story)
async def explain(
    context: Viewer, name: str, key: Annotated[str, Query(description="Such as 202710,10023.")]
) -> Response:
    """One record on both sides, why it stands as it does, and its last changes."""
    return json((await sync.explain(context.runtime, name, key)).as_json())


@router.post("/jobs/{name}/refresh", response_model=shapes.Run, status_code=202)
async def refresh(context: Operator, name: str, record: Refresh) -> Response:
    """Queue a run that imports one record."""
    return json(run_json(await requests.refresh(context.runtime, name, record.key, by=context.name)), 202)


@router.get("/jobs/{name}/codes", response_model=shapes.Codes)
async def codes(context: Viewer, name: str) -> Response:
    """The terms and the campuses in a job's source or its target."""
    return json(dict(zip(("terms", "campuses"), await sync.codes(context.runtime, name))))
