"""Runs, and the filters that a user has saved."""

from dataclasses import replace
from typing import Annotated

from fastapi import Query, Response
from pydantic import Field

from differ.operations import browsing, filters, history, periods, queueing, records
from differ.operations.periods import Period
from differ.state.history import Filter
from differ.state.run import Status
from differ.web.access import Operator, Viewer, api_router
from differ.web.api import shapes
from differ.web.api.answers import Body, Instant, Limit, Offset, json, run_json
from differ.web.downloads import exported
from differ.web.request_context import RequestContext

router = api_router("Runs")


class Search(Body):
    job: str | None = None
    name: str | None = None
    """Part of a job's name."""
    type: str | None = None
    status: list[Status] = Field(default_factory=list)
    by: str | None = None
    """Part of the requester's name."""
    period: Period | None = None
    since: Instant | None = None
    before: Instant | None = None
    limit: int = Field(default=50, ge=1, le=1000)
    offset: int = Field(default=0, ge=0, le=10_000)
    """To go further back, give `before`."""

    def filter(self, context: RequestContext) -> Filter:
        since, before = periods.bounds(context.runtime, self.period, self.since, self.before)
        same = Filter(**self.model_dump(include={"job", "name", "type"}))
        return replace(same, statuses=self.status, requested_by=self.by, since=since, before=before)


Searched = Annotated[Search, Query()]


class Move(Body):
    at: Instant


class Stop(Body):
    only_queued: bool = False
    """Refuse, if the run has started."""


class SavedFilter(Body):
    name: str
    query: str
    """The query string of the page of runs, such as status=failed."""


@router.get("/runs", response_model=list[shapes.Run])
async def list_runs(context: Viewer, search: Searched) -> Response:
    """Runs, newest first."""
    found = await history.search(context.runtime, search.filter(context), limit=search.limit, offset=search.offset)
    return json(list(map(run_json, found)))


@router.get("/runs/counts", response_model=dict[Status, int])
async def count_runs(context: Viewer, search: Searched) -> Response:
    """How many runs have each status. Counting stops at 10,000."""
    return json(await history.count_by_status(context.runtime, search.filter(context)))


@router.get("/runs/coming", response_model=list[shapes.Run])
async def coming_runs(context: Viewer, search: Searched) -> Response:
    """The queued runs and each job's next scheduled one, soonest first."""
    found = await history.coming(context.runtime, search.filter(context), limit=search.offset + search.limit)
    return json(list(map(run_json, found[search.offset :])))


@router.get("/runs/{run_id}", response_model=shapes.RunDetail)
async def get_run(context: Viewer, run_id: str) -> Response:
    """One run, with its progress and the first of its records."""
    detail = await history.detail(context.runtime, run_id)
    errors, others = (records.all_as_json(each, detail.labels) for each in (detail.errors, detail.records))
    more = {"outcomes": detail.outcomes, "errors": errors, "records": others}
    return json(run_json(detail.run) | more | {"retries": [run.id for run in detail.retries]})


@router.get("/runs/{run_id}/records", response_model=shapes.Records)
async def run_records(
    context: Viewer, run_id: str, outcome: str = "", limit: Limit = 100, offset: Offset = 0
) -> Response:
    """What a run did to each record."""
    found = await browsing.records_of(context.runtime, run_id, outcome, limit=limit, offset=offset)
    return json(
        {"run": found.run.id, "total": found.total, "records": records.all_as_json(found.records, found.labels)}
    )


@router.get("/runs/{run_id}/file", response_class=Response, responses={200: {"content": {"*/*": {}}}})
async def run_file(context: Viewer, run_id: str) -> Response:
    """The file that a run of an export wrote. The job's `downloads` says which role it needs."""
    return await exported(context, run_id)


@router.post("/runs/{run_id}/stop", response_model=shapes.Run)
async def stop_run(context: Operator, run_id: str, how: Stop | None = None) -> Response:
    """Stop a running run, or cancel a queued one."""
    run = await history.find(context.runtime, run_id)
    only_queued = bool(how and how.only_queued)
    return json(
        run_json(await queueing.stop(context.runtime, run.job, run.id, by=context.name, only_queued=only_queued))
    )


@router.post("/runs/{run_id}/retry", response_model=shapes.Run, status_code=202)
async def retry_run(context: Operator, run_id: str) -> Response:
    """Queue a new run that is asked the same as a finished one."""
    return json(run_json(await queueing.retry(context.runtime, run_id, by=context.name)), 202)


@router.post("/runs/{run_id}/reschedule", response_model=shapes.Run)
async def reschedule_run(context: Operator, run_id: str, move: Move) -> Response:
    """Move a queued run."""
    return json(run_json(await queueing.reschedule(context.runtime, run_id, move.at, by=context.name)))


@router.get("/filters", response_model=dict[str, str])
async def list_filters(context: Viewer) -> Response:
    """Your saved filters."""
    return json(await filters.saved(context.runtime, context.name))


@router.post("/filters", response_model=dict[str, str])
async def save_filter(context: Viewer, saved: SavedFilter) -> Response:
    """Save a filter, replacing one of the same name."""
    await filters.save(context.runtime, context.name, saved.name, saved.query)
    return await list_filters(context)


@router.delete("/filters", response_model=dict[str, str])
async def remove_filter(context: Viewer, name: str) -> Response:
    """Remove a saved filter."""
    await filters.remove(context.runtime, context.name, name)
    return await list_filters(context)
