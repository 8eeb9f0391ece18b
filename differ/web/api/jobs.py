"""Jobs: reading, switching, running and editing them."""

from datetime import timedelta
from typing import Annotated, Any, Literal

from fastapi import Body as Whole
from fastapi import Query, Response
from pydantic import Field

from differ.config.values import Duration
from differ.operations import authoring, browsing, editing, jobs, moving, queueing, requests, switching
from differ.operations.editing import Edit
from differ.operations.errors import UsageError
from differ.web.access import Admin, Operator, Viewer, api_router
from differ.web.api import shapes
from differ.web.api.answers import Body, Instant, Offset, json, run_json
from differ.web.request_context import RequestContext

router = api_router("Jobs")

Keys = Annotated[dict[str, Any], Whole(description="A job's keys, as in a jobs file.")]
Version = Annotated[str | None, Query(description="From the job's definition. If it has changed since, this refuses.")]


class Submission(Body):
    at: Instant | None = None
    """When to run. Default: now."""
    delay: Duration | None = Field(default=None, alias="in")
    """Instead of `at`: how long to wait, such as 10m."""
    parameters: dict[str, Any] = Field(default_factory=dict)


class Enable(Body):
    schedule: str | None = None
    """Default: the whole job."""


class Disable(Enable):
    until: Instant | None = None
    """When it comes on again by itself."""


class NewJob(Body):
    name: str
    definition: dict[str, Any]
    """Its keys, as in a jobs file."""


class Additions(Body):
    schedules: dict[str, dict[str, Any]] | None = None
    recipients: list[str] | None = None


async def _job(context: RequestContext, name: str, status: int = 200) -> Response:
    return json((await browsing.view(context.runtime, name)).as_json(), status)


@router.get("/jobs", response_model=list[shapes.Job])
async def list_jobs(
    context: Viewer,
    q: Annotated[str, Query(description="Words of the name, type or description.")] = "",
    type: str = "",
    state: Literal["", "on", "off", "broken"] = "",
    limit: Annotated[int | None, Query(ge=1, description="Default: all.")] = None,
    offset: Offset = 0,
) -> Response:
    """The jobs, by name."""
    found = await browsing.search(context.runtime, q, type, state, limit=limit, offset=offset)
    return json([job.as_json() for job in found.jobs])


@router.post("/jobs", response_model=shapes.Job, status_code=201)
async def create_job(context: Admin, job: NewJob) -> Response:
    """Add a job. It can name the site's files, connections and endpoints, and cannot hold SQL."""
    await authoring.create(context.runtime, job.name, job.definition, by=context.name)
    return await _job(context, job.name, 201)


@router.get("/jobs/{name}", response_model=shapes.Job)
async def get_job(context: Viewer, name: str) -> Response:
    """One job."""
    return await _job(context, name)


@router.put("/jobs/{name}", response_model=shapes.Job)
async def replace_job(context: Admin, name: str, definition: Keys, version: Version = None) -> Response:
    """Replace the keys of a job that was made here."""
    await authoring.update(context.runtime, name, definition, by=context.name, edit=Edit(version))
    return await _job(context, name)


@router.delete("/jobs/{name}", status_code=204)
async def delete_job(context: Admin, name: str) -> Response:
    """Delete a job that was made here, and cancel its queued runs. Its past runs stay."""
    await editing.delete(context.runtime, name, by=context.name)
    return Response(status_code=204)


@router.get("/jobs/{name}/definition", response_model=shapes.Definition)
async def get_definition(context: Viewer, name: str) -> Response:
    """A job's keys, as data and as YAML, with its queries and who is notified."""
    return json(await browsing.details(context.runtime, name))


@router.get("/jobs/{name}/additions", response_model=shapes.Additions)
async def get_additions(context: Viewer, name: str) -> Response:
    """The schedules and recipients that have been added to a job."""
    await jobs.find(context.runtime, name)
    return json(await authoring.additions(context.runtime, name))


@router.put("/jobs/{name}/additions", response_model=shapes.Additions)
async def set_additions(context: Admin, name: str, additions: Additions, version: Version = None) -> Response:
    """Replace the added schedules, the added recipients, or both."""
    given = {key: value for key, value in additions if value is not None}
    await authoring.add_to(context.runtime, name, given, by=context.name, edit=Edit(version))
    return await get_additions(context, name)


@router.get("/jobs/{name}/schedules", response_model=dict[str, dict[str, Any]])
async def get_schedules(context: Viewer, name: str) -> Response:
    """The schedules that can be edited here: all of a job that was made here, or those added to any other."""
    await jobs.require_known(context.runtime, name)
    return json(await authoring.schedules(context.runtime, name))


@router.put("/jobs/{name}/schedules", response_model=dict[str, dict[str, Any]])
async def set_schedules(
    context: Operator, name: str, schedules: Annotated[dict[str, dict[str, Any]], Whole()], version: Version = None
) -> Response:
    """Replace those schedules."""
    await authoring.set_schedules(context.runtime, name, schedules, by=context.name, edit=Edit(version))
    return await get_schedules(context, name)


@router.post("/jobs/{name}/move", response_model=shapes.Job)
async def move_job(context: Admin, name: str) -> Response:
    """Let the file that now defines a job that was made here take its place."""
    await moving.hand_over(context.runtime, name, by=context.name)
    return await _job(context, name)


@router.get("/jobs/{name}/next", response_model=list[Instant])
async def next_times(
    context: Viewer, name: str, after: Instant | None = None, count: Annotated[int, Query(ge=1, le=500)] = 6
) -> Response:
    """The coming times of a job's schedules."""
    return json(await jobs.next_times(context.runtime, name, after=after, count=count))


@router.post("/jobs/{name}/enable", response_model=shapes.Job)
async def enable(context: Operator, name: str, switch: Enable | None = None) -> Response:
    """Switch a job or a schedule on."""
    await switching.enable(context.runtime, name, (switch or Enable()).schedule, by=context.name)
    return await _job(context, name)


@router.post("/jobs/{name}/disable", response_model=shapes.Job)
async def disable(context: Operator, name: str, switch: Disable | None = None) -> Response:
    """Switch a job or a schedule off."""
    switch = switch or Disable()
    await switching.disable(context.runtime, name, switch.schedule, by=context.name, until=switch.until)
    return await _job(context, name)


@router.post("/jobs/{name}/run", response_model=shapes.Run, status_code=202)
async def run_job(context: Operator, name: str, submission: Submission | None = None) -> Response:
    """Queue a run: now, at a time, or after a delay. A sync compares every record."""
    asked = submission or Submission()
    if asked.at and asked.delay is not None:
        raise UsageError("give at or in, not both")
    at = asked.at or context.runtime.clock.now() + (asked.delay or timedelta())
    return json(
        run_json(await requests.run(context.runtime, name, by=context.name, at=at, parameters=asked.parameters)), 202
    )


@router.post("/jobs/{name}/stop", response_model=shapes.Run)
async def stop_job(context: Operator, name: str) -> Response:
    """Stop the job's running run."""
    return json(run_json(await queueing.stop(context.runtime, name, by=context.name)))
