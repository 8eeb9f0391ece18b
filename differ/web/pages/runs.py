"""The list of runs, and one run."""

from dataclasses import replace
from typing import Annotated, Literal

from fastapi import Query, Response

from differ.operations import browsing, exports, filters, history, imports, jobs, queueing, records
from differ.operations.errors import StartedError
from differ.state.history import Filter
from differ.state.run import UNFINISHED, Status
from differ.web.access import Operator, Viewer, page_router
from differ.web.downloads import Spreadsheet, exported
from differ.web.pages.dates import DatedSearch
from differ.web.pages.jobs import read_time
from differ.web.pages.paging import SIZE, Page, Paging, offset

router = page_router()

COUNTED = 10_000


class Search(DatedSearch):
    job: str = ""
    name: str = ""
    type: str = ""
    status: Status | Literal[""] = ""
    by: str = ""


@router.get("/runs")
async def list_runs(context: Viewer, search: Annotated[Search, Query()]) -> Response:
    runtime, skip, (since, before) = context.runtime, offset(search.page), search.bounds(context)
    wanted = Filter(
        job=search.job or None,
        name=search.name.strip() or None,
        type=search.type or None,
        statuses=[search.status] if search.status else (),
        requested_by=search.by.strip() or None,
        since=since,
        before=before,
    )
    counts = await history.count_by_status(runtime, wanted, up_to=COUNTED)
    coming = await history.coming(runtime, replace(wanted, statuses=()), limit=COUNTED)
    counts["scheduled"] = len(coming)
    if search.status == "scheduled":
        paging = Paging.of(coming, search.page)
    else:
        paging = Paging.uncounted(await history.search(runtime, wanted, limit=SIZE + 1, offset=skip), search.page)
    context.form.put(search.chosen)
    return context.page(
        "runs/list.html",
        form=context.form,
        chosen=search.chosen,
        paging=paging,
        counts=counts,
        counted=COUNTED,
        next_runs=await browsing.next_runs(runtime, {run.job for run in paging.rows}),
        saved=await filters.saved(runtime, context.name),
    )


@router.post("/filters")
async def save_filter(context: Viewer) -> Response:
    await filters.save(context.runtime, context.name, context.form.one("title"), context.form.one("query"))
    return context.back("The filter is saved.")


@router.post("/filters/remove")
async def remove_filter(context: Viewer) -> Response:
    await filters.remove(context.runtime, context.name, context.form.one("title"))
    return context.back("The filter is removed.")


@router.get("/runs/{run_id}")
async def show_run(context: Viewer, run_id: str) -> Response:
    detail = await history.detail(context.runtime, run_id, limit=25)
    job_zone = await jobs.zone_of(context.runtime, detail.run.job)
    export = await exports.of_run(context.runtime, detail.run)
    values = {"export": export, "job_zone": job_zone, "labels": detail.labels, "form": context.form}
    return context.page("runs/run.html", detail=detail, run=detail.run, **values)


@router.get("/runs/{run_id}/file")
async def download_file(context: Viewer, run_id: str) -> Response:
    return await exported(context, run_id)


@router.get("/runs/{run_id}/records")
async def run_records(context: Viewer, run_id: str, outcome: str = "", page: Page = 1) -> Response:
    found = await browsing.records_of(context.runtime, run_id, outcome, limit=SIZE, offset=offset(page))
    paging = Paging.counted(found.records, page, found.total)
    values = {"outcomes": found.outcomes, "outcome": outcome, "labels": found.labels}
    return context.page("runs/records.html", run=found.run, paging=paging, **values)


@router.get("/runs/{run_id}/records.csv")
async def download_records(context: Viewer, run_id: str, outcome: str = "") -> Response:
    run = await history.find(context.runtime, run_id)
    labelled = await imports.labelled(context.runtime, run.job)
    sheet = Spreadsheet(f"{run.job}-{run.id}", records.columns(labelled=bool(labelled)))
    await records.export(context.runtime, run.id, sheet.write, [outcome] if outcome else [], labelled)
    return sheet.response()


@router.get("/runs/{run_id}/stop")
async def confirm_stop(context: Operator, run_id: str) -> Response:
    if (run := await history.find(context.runtime, run_id)).status not in UNFINISHED:
        return context.redirect(context.url("runs", run.id), "This run has ended already.", "bad")
    return context.page("runs/stop.html", run=run)


@router.post("/runs/{run_id}/stop")
async def stop(context: Operator, run_id: str) -> Response:
    run = await history.find(context.runtime, run_id)
    try:
        await queueing.stop(
            context.runtime, run.job, run.id, by=context.name, only_queued=bool(context.form.one("queued"))
        )
    except StartedError as error:
        return context.redirect(context.url("runs", run.id, "stop"), str(error), "bad")
    return context.redirect(context.url("runs", run.id))


@router.post("/runs/{run_id}/retry")
async def retry(context: Operator, run_id: str) -> Response:
    return context.redirect(context.url("runs", (await queueing.retry(context.runtime, run_id, by=context.name)).id))


@router.post("/runs/{run_id}/reschedule")
async def reschedule(context: Operator, run_id: str) -> Response:
    run = await history.find(context.runtime, run_id)
    await queueing.reschedule(context.runtime, run.id, await read_time(context, run.job, "at"), by=context.name)
    return context.redirect(context.url("runs", run.id), "The run is moved.")
