"""What a run or an undo would do, and starting it if it still would."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from fastapi import Response

from differ.operations import history, previews, requests
from differ.operations.previews import Diff
from differ.web.access import Operator, Viewer, page_router
from differ.web.pages.paging import SIZE, Page, Paging, offset
from differ.web.request_context import RequestContext

router = page_router()

Preview = Callable[..., Awaitable[Diff]]


async def _show(
    context: RequestContext, template: str, preview: Preview, outcome: str, page: int, **values: Any
) -> Response:
    async with context.comparing:
        diff = await preview(limit=offset(page) + SIZE, only=outcome or None)
    paging = Paging.counted(diff.entries[offset(page) :], page, diff.actions[outcome] if outcome else diff.total)
    return context.page(template, diff=diff, labels=diff.labels, outcome=outcome, paging=paging, **values)


async def _as_previewed(context: RequestContext, preview: Preview) -> dict[str, int] | None:
    """The counts of what would be written, if that is still what the person saw."""
    async with context.comparing:
        diff = await preview(limit=0)
    return diff.writes if str(diff.digest) == context.form.one("previewed") else None


def _ask_again(context: RequestContext, address: str) -> Response:
    before = context.form.one("summary") or "other changes"
    text = f"Nothing was started, since it would now differ from your preview, which had {before}. This is the new one."
    return context.redirect(address, text, "warning")


@router.get("/jobs/{name}/preview")
async def preview_run(context: Viewer, name: str, outcome: str = "", page: Page = 1) -> Response:
    preview = partial(previews.of_job, context.runtime, name)
    return await _show(context, "records/preview.html", preview, outcome, page, name=name)


@router.post("/jobs/{name}/preview")
async def run_as_previewed(context: Operator, name: str) -> Response:
    if (counts := await _as_previewed(context, partial(previews.of_job, context.runtime, name))) is None:
        return _ask_again(context, context.url("jobs", name, "preview"))
    run = await requests.run_previewed(context.runtime, name, counts, by=context.name)
    return context.redirect(context.url("runs", run.id))


@router.get("/runs/{run_id}/undo")
async def preview_undo(context: Operator, run_id: str, key: str = "", outcome: str = "", page: Page = 1) -> Response:
    run = await history.find(context.runtime, run_id)
    preview = partial(previews.of_undo, context.runtime, run.id, [key] if key else ())
    return await _show(context, "runs/undo.html", preview, outcome, page, run=run, key=key)


@router.post("/runs/{run_id}/undo")
async def undo(context: Operator, run_id: str, key: str = "") -> Response:
    keys = [key] if key else []
    if (counts := await _as_previewed(context, partial(previews.of_undo, context.runtime, run_id, keys))) is None:
        return _ask_again(context, context.url("runs", run_id, "undo", key=key))
    run = await requests.undo(context.runtime, run_id, keys, by=context.name, previewed=counts)
    return context.redirect(context.url("runs", run.id))
