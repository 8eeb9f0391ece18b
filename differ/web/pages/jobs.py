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
from differ.web.visit import Visit

router = page_router()

CHARTED = 40
BEGUN = [status for status in STATUSES if status != "scheduled"]


@router.get("/jobs")
async def list_jobs(visit: Viewer, q: str = "", type: str = "", state: str = "", page: Page = 1) -> Response:
    found = await browsing.search(visit.runtime, q, type, state, limit=SIZE, offset=offset(page))
    visit.form.put({"q": q, "type": type, "state": state})
    return visit.page(
        "jobs/list.html",
        form=visit.form,
        filtered=bool(q or type or state),
        paging=Paging.counted(found.jobs, page, found.matched),
        total=found.total,
        strips=await browsing.recent_statuses(visit.runtime, [job.name for job in found.jobs]),
    )


@router.get("/jobs/{name}")
async def show_job(visit: Viewer, name: str) -> Response:
    runtime = visit.runtime
    job, found = await browsing.view(runtime, name), await health.of_jobs(runtime, name)
    runs = await history.search(runtime, Filter(job=name, statuses=BEGUN), limit=CHARTED)
    changes = await browsing.latest_changes(runtime, name) if found and found[0].is_sync else []
    return visit.page(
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
        form=visit.form,
    )


@router.get("/jobs/{name}/yaml")
async def export_job(visit: Viewer, name: str) -> Response:
    text = await browsing.as_yaml(visit.runtime, name)
    return Response(text, headers=saved_as(f"{name}.yaml"), media_type="application/yaml")


async def read_time(visit: Visit, job: str, field: str) -> datetime:
    """A time that was typed in a job's zone."""
    if not (text := visit.form.one(field)):
        raise UsageError("give a date and a time")
    try:
        return parse_instant(text, await jobs.zone_of(visit.runtime, job), visit.runtime.clock.now())
    except ValueError as error:
        raise UsageError(str(error)) from None


@router.post("/jobs/{name}/switch")
async def switch(visit: Operator, name: str) -> Response:
    schedule, on = visit.form.one("schedule") or None, visit.form.one("on") == "true"
    if on:
        await switching.enable(visit.runtime, name, schedule, by=visit.name)
    else:
        until = await read_time(visit, name, "until") if "until" in visit.form else None
        await switching.disable(visit.runtime, name, schedule, by=visit.name, until=until)
    return visit.back(f"Switched {'on' if on else 'off'} {f'{schedule} of ' * bool(schedule)}{name}.")


@router.get("/jobs/{name}/run")
async def run_form(visit: Operator, name: str) -> Response:
    visit.form.put({"when": "now", "count": 30, "unit": "minutes"})
    kept = await unsaved.recall(visit) or {}
    job, job_details = await browsing.view(visit.runtime, name), await browsing.details(visit.runtime, name)
    context = {"job": job, "job_details": job_details, "form": visit.form, "error": kept.get("error")}
    return visit.page("jobs/run.html", kept.get("status", 200), **context)


async def _start_time(visit: Visit, name: str) -> datetime | None:
    form = visit.form
    if form.one("when") != "in":
        return await read_time(visit, name, "at") if form.one("when") == "at" else None
    try:
        return visit.runtime.clock.now() + parse_duration(form.amount("count", "unit"))
    except ValueError as error:
        raise UsageError(str(error)) from None


@router.post("/jobs/{name}/run")
async def run(visit: Operator, name: str) -> Response:
    declared = visit.form.row("parameter")
    try:
        given = {key: declared.one(key) for key in declared if declared.one(key)}
        given |= parameters.read(visit.form.one("parameters"))
        at = await _start_time(visit, name)
        queued = await requests.run(visit.runtime, name, by=visit.name, at=at, parameters=given)
    except REFUSALS as error:
        if "when" not in visit.form:
            raise
        return await unsaved.keep(visit, error=str(error), status=status_of(error))
    return visit.redirect(visit.url("runs", queued.id))
