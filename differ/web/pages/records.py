"""Finding a record, and its page."""

from collections import defaultdict
from typing import Any

from fastapi import Response

from differ.jobs.outages import Outage
from differ.operations import browsing, finding, imports, inbox, requests, sync
from differ.state.keys import qualified
from differ.state.run import COMPLETED
from differ.web import results
from differ.web.access import Operator, Viewer, page_router
from differ.web.failures import REFUSALS, status_of
from differ.web.pages.paging import SIZE, Page, Paging, offset
from differ.web.request_context import RequestContext
from importer.errors import DatabaseError

router = page_router()

SEARCHED = 5000
"""The most matching records that a search ranks. Words that match more are too vague to be worth it."""


@router.get("/search")
async def search(context: Viewer, q: str = "", page: Page = 1) -> Response:
    if not q.strip():
        return context.page("records/search.html", query="", found=None)
    found = await finding.find(context.runtime, None, q, most=SEARCHED)
    if len(found.records) == 1 and found.has_labels:
        return context.redirect(context.url("record", job=found.records[0].job, key=found.records[0].key))
    paging, statuses = Paging.of(found.records, page), defaultdict(set)
    for line in (await inbox.find(context.runtime, inbox.Filter(keys=[each.key for each in paging.rows]))).lines:
        for key in (line.outline.key, qualified(line.jobs[0].job.import_name, line.outline.key)):
            statuses[line.jobs[0].import_id, key].add(line.status)
    return context.page("records/search.html", query=q.strip(), found=found, paging=paging, statuses=statuses)


@router.get("/record")
async def record(context: Viewer, job: str = "", key: str = "", page: Page = 1) -> Response:
    job, error = job or next(iter(await browsing.key_names(context.runtime)), ""), None
    if key.strip():
        try:
            return await _record(context, job, key, page)
        except REFUSALS as refusal:
            error = refusal
    context.form.put({"job": job, "key": key})
    key_names = await browsing.key_names(context.runtime)
    values = {"form": context.form, "name": job, "key_names": key_names, "error": str(error or "")}
    return context.page("records/look_up.html", status_of(error) if error else 200, **values)


async def _record(context: RequestContext, job: str, key: str, page: int) -> Response:
    """All but the two sides comes from the state, so it is shown while either database is down."""
    runtime, sides = context.runtime, dict[str, Any](record=None, outage=None, error=None)
    try:
        sides["record"] = (await sync.explain(runtime, job, key, limit=0, short=True)).now
        key = sides["record"].key
    except DatabaseError as error:
        sides |= {"outage": Outage.behind(error, runtime.settings.connections, sync=True), "error": str(error)}
        key = await sync.key_on_record(runtime, job, key)
    history = await sync.history(runtime, job, key, limit=SIZE + 1, offset=offset(page))
    lines = await inbox.of_record(runtime, job, key)
    return context.page(
        "records/record.html",
        name=job,
        key=key,
        label=(await imports.labels_of(runtime, job, [key])).get(key),
        items=await inbox.items(runtime, lines),
        elsewhere=await imports.other_job_for(runtime, job, key),
        paging=Paging.uncounted(history, page),
        **sides,
    )


@router.post("/record/refresh")
async def refresh(context: Operator) -> Response:
    runtime, job, key = context.runtime, context.form.one("job"), context.form.one("key")
    run = await requests.ended(runtime, await requests.refresh(runtime, job, key, by=context.name))
    if run.status not in COMPLETED:
        return context.redirect(context.url("runs", run.id), *results.unfinished(run))
    notice = results.of_refresh(run, await requests.outcomes(runtime, [run]))
    return context.redirect(context.url("record", job=job, key=key), *notice)
