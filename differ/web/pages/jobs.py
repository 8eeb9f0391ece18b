"""The list of jobs, one job, and switching and running them."""

from datetime import datetime

from fastapi import Response

from differ.config.durations import parse_duration
from differ.operations import browsing, exports, health, history, imports, jobs, requests, switching
from differ.operations.errors import UsageError
from differ.scheduling.instants import parse_instant
from differ.state.history import Filter
from differ.state.run import STATUSES
from differ.web import unsaved
from differ.web.access import Operator, Viewer, page_router
from differ.web.downloads import saved_as
from differ.web.failures import REFUSALS, status_of
from differ.web.forms import parameters
from differ.web.pages.paging import SIZE, Page, Paging, offset
from differ.web.request_context import RequestContext

router = page_router()

CHARTED = 40
BEGUN = [status for status in STATUSES if status != "scheduled"]


@router.get("/jobs")
async def list_jobs(context: Viewer, q: str = "", type: str = "", state: str = "", page: Page = 1) -> Response:
    found = await browsing.search(context.runtime, q, type, state, limit=SIZE, offset=offset(page))
    context.form.put({"q": q, "type": type, "state": state})
    return context.page(
        "jobs/list.html",
        form=context.form,
        filtered=bool(q or type or state),
        paging=Paging.counted(found.jobs, page, found.matched),
        total=found.total,
        strips=await browsing.recent_statuses(context.runtime, [job.name for job in found.jobs]),
    )


@router.get("/jobs/{name}")
async def show_job(context: Viewer, name: str) -> Response:
    runtime = context.runtime
    job, found = await browsing.view(runtime, name), await health.of_jobs(runtime, name)
    runs = await history.search(runtime, Filter(job=name, statuses=BEGUN), limit=CHARTED)
    changes = await browsing.latest_changes(runtime, name) if found and found[0].is_sync else []
    return context.page(
        "jobs/job.html",
        job=job,
        health=found[0] if found else None,
        job_details=await browsing.details(runtime, name) if found else None,
        times=await jobs.next_times(runtime, name) if found else [],
        queued=(await history.search(runtime, Filter(job=name, statuses=["scheduled"]), limit=1000))[::-1][:6],
        runs=runs,
        changes=changes,
        labels=await imports.labels_of(runtime, name, {record.key for _, record in changes}),
        export=await exports.latest(runtime, name) if job.type == "export" else None,
        editable=name in runtime.last_catalog.remembered.stored,
        form=context.form,
    )


@router.get("/jobs/{name}/yaml")
async def export_job(context: Viewer, name: str) -> Response:
    text = await browsing.as_yaml(context.runtime, name)
    return Response(text, headers=saved_as(f"{name}.yaml"), media_type="application/yaml")


async def read_time(context: RequestContext, job: str, field: str) -> datetime:
    """A time that was typed in a job's zone."""
    if not (text := context.form.one(field)):
        raise UsageError("give a date and a time")
    try:
        return parse_instant(text, await jobs.zone_of(context.runtime, job), context.runtime.clock.now())
    except ValueError as error:
        raise UsageError(str(error)) from None


@router.post("/jobs/{name}/switch")
async def switch(context: Operator, name: str) -> Response:
    schedule, on = context.form.one("schedule") or None, context.form.one("on") == "true"
    if on:
        await switching.enable(context.runtime, name, schedule, by=context.name)
    else:
        until = await read_time(context, name, "until") if "until" in context.form else None
        await switching.disable(context.runtime, name, schedule, by=context.name, until=until)
    return context.back(f"Switched {'on' if on else 'off'} {f'{schedule} of ' * bool(schedule)}{name}.")


@router.get("/jobs/{name}/run")
async def run_form(context: Operator, name: str) -> Response:
    context.form.put({"when": "now", "count": 30, "unit": "minutes"})
    kept = await unsaved.recall(context) or {}
    job, job_details = await browsing.view(context.runtime, name), await browsing.details(context.runtime, name)
    values = {"job": job, "job_details": job_details, "form": context.form, "error": kept.get("error")}
    return context.page("jobs/run.html", kept.get("status", 200), **values)


async def _start_time(context: RequestContext, name: str) -> datetime | None:
    form = context.form
    if form.one("when") != "in":
        return await read_time(context, name, "at") if form.one("when") == "at" else None
    try:
        return context.runtime.clock.now() + parse_duration(form.amount("count", "unit"))
    except ValueError as error:
        raise UsageError(str(error)) from None


@router.post("/jobs/{name}/run")
async def run(context: Operator, name: str) -> Response:
    declared = context.form.row("parameter")
    try:
        given = {key: declared.one(key) for key in declared if declared.one(key)}
        given |= parameters.read(context.form.one("parameters"))
        at = await _start_time(context, name)
        queued = await requests.run(context.runtime, name, by=context.name, at=at, parameters=given)
    except REFUSALS as error:
        if "when" not in context.form:
            raise
        return await unsaved.keep(context, error=str(error), status=status_of(error))
    return context.redirect(context.url("runs", queued.id))
