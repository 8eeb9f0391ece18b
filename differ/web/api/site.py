"""The site as a whole, and what the form of a job looks up."""

from typing import Annotated, Any

from fastapi import Body as Whole
from fastapi import Query, Response
from pydantic import Field

from differ.operations import activity, auditing, authoring, health, outbox, periods, records, requests, servers
from differ.operations.criteria import Preview
from differ.operations.periods import Period
from differ.state.audit import Filter
from differ.web.access import Admin, Operator, Viewer, api_router
from differ.web.api import shapes
from differ.web.api.answers import Body, Instant, Limit, Offset, Serial, json

router = api_router("Site")


class Trial(Body):
    connection: str
    table: str
    criteria: list[dict[str, Any]] = Field(default_factory=list)
    timezone: str | None = None
    """The job's. Default: the site's."""


class AuditSearch(Body):
    job: str | None = None
    who: str | None = None
    """Part of the person's name."""
    action: str | None = None
    period: Period | None = None
    since: Instant | None = None
    before: Instant | None = None
    limit: Limit = 50
    offset: Offset = 0


@router.get("/me", response_model=shapes.User)
async def me(context: Viewer) -> Response:
    """Whom the token stands for, and in what role."""
    return json(context.user)


@router.get("/overview", response_model=shapes.Overview)
async def overview(context: Viewer) -> Response:
    """What needs attention, gravest first, and how current each sync is."""
    site_health = await health.of_site(context.runtime)
    syncs = [
        {"job": job.name, "current_as_of": job.completed and job.completed.started_at}
        | {key: getattr(job, key) for key in ("freshness", "next_run", "held", "rejected")}
        for job in site_health.syncs
    ]
    return json(
        {
            "attention": site_health.concerns,
            "recovered": site_health.recoveries,
            "syncs": syncs,
            "next_sync": site_health.next_sync,
        }
    )


@router.get("/activity", response_model=shapes.Activity)
async def recent_activity(context: Viewer) -> Response:
    """Runs and changes in each of the last 24 hours and the last 7 days."""
    return json(await activity.recent(context.runtime))


@router.get("/servers", response_model=list[shapes.Server])
async def list_servers(context: Viewer) -> Response:
    """The live servers."""
    return json([each.as_json() for each in await servers.live(context.runtime)])


@router.post("/reload", response_model=list[shapes.Reloaded])
async def reload(context: Admin) -> Response:
    """Make every server read its files again."""
    return json(
        [each.as_json() | {"reloaded": done} for each, done in await servers.reload(context.runtime, by=context.name)]
    )


@router.post("/check", response_model=shapes.Inspection)
async def self_test(context: Operator) -> Response:
    """Try out the files, connections, state and mail server."""
    return json((await requests.self_test(context.runtime, by=context.name)).as_json())


@router.get("/audit", response_model=list[shapes.Action])
async def audit(context: Viewer, search: Annotated[AuditSearch, Query()]) -> Response:
    """Who did what, newest first."""
    bounds = periods.bounds(context.runtime, search.period, search.since, search.before)
    wanted = Filter(search.job, search.who, search.action, *bounds)
    return json(await auditing.actions(context.runtime, wanted, limit=search.limit, offset=search.offset))


@router.get("/audit/{entry}", response_model=shapes.ActionRecords)
async def audit_entry(context: Viewer, entry: Serial, limit: Limit = 100, offset: Offset = 0) -> Response:
    """One action, with the records of its run. Those of an approval stay after the run is pruned."""
    found = await auditing.detail(context.runtime, entry, limit=limit, offset=offset)
    return json(
        found.action._asdict() | {"total": found.total, "records": records.all_as_json(found.records, found.labels)}
    )


@router.get("/outbox", response_model=list[dict[str, Any]])
async def list_outbox(context: Viewer, job: str | None = None, limit: Limit = 50) -> Response:
    """The mail, webhook calls and change events that have not gone out."""
    return json([item.as_json() for item in await outbox.waiting(context.runtime, job, limit=limit)])


@router.post("/outbox/retry", response_model=dict[str, int])
async def retry_outbox(context: Operator) -> Response:
    """Try again now all that has failed."""
    return json({"retried": await outbox.retry(context.runtime, by=context.name)})


@router.get("/job-types", response_model=list[dict[str, str | bool]])
async def job_types(context: Viewer) -> Response:
    """The types of job, and whether each can be made here."""
    return json(authoring.kinds())


@router.get("/choices", response_model=dict[str, list[Any]])
async def choices(context: Admin) -> Response:
    """The config files, workflows, connections, endpoints and handlers that a job may name."""
    return json(await authoring.choices(context.runtime))


@router.get("/tables", response_model=list[str])
async def list_tables(context: Admin, connection: str) -> Response:
    """A connection's tables and views, which a job may name."""
    return json(await authoring.tables(context.runtime, connection))


@router.post("/previews/schedule", response_model=shapes.Reading)
async def preview_schedule(context: Viewer, schedule: Annotated[dict[str, Any], Whole()]) -> Response:
    """A schedule's keys in English, with its next six times."""
    return json(await authoring.read_schedule(context.runtime, schedule))


@router.post("/previews/criteria", response_model=Preview)
async def preview_criteria(context: Admin, trial: Trial) -> Response:
    """The first rows of a table that meet some criteria."""
    return json(
        await authoring.try_criteria(context.runtime, trial.connection, trial.table, trial.criteria, trial.timezone)
    )
