"""The inbox: its list, the selection, and the confirmation of what is to be done with that."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from fastapi import Query, Response
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel, Field

from differ.operations import inbox, selections
from differ.operations.errors import ConflictError
from differ.operations.inbox import OPEN, Filter, Status
from differ.operations.selections import APPLIES_TO, SELECTABLE
from differ.state.run import COMPLETED
from differ.web import results
from differ.web.access import Operator, Viewer, page_router
from differ.web.downloads import Spreadsheet
from differ.web.pages.paging import LAST_PAGE, SIZE, Page, Paging, offset
from differ.web.request_context import RequestContext

router = page_router()


class Search(BaseModel):
    status: Status | Literal[""] = ""
    job: str = ""
    term: str = ""
    campus: str = ""
    words: str = ""
    cause: str = ""
    selected: bool = False
    page: int = Field(default=1, ge=1, le=LAST_PAGE)

    @property
    def chosen(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude={"page"}, exclude_defaults=True)

    async def find(self, context: RequestContext) -> inbox.Inbox:
        wanted = Filter(
            statuses=[self.status] if self.status else SELECTABLE if self.selected else OPEN,
            job=self.job or None,
            term=self.term or None,
            campus=self.campus or None,
            words=self.words,
            cause=self.cause or None,
            ids=await selections.selected(context.runtime, context.name) if self.selected else None,
        )
        return await inbox.find(context.runtime, wanted)


Searched = Annotated[Search, Query()]


async def _selection(context: RequestContext, read: Sequence[inbox.Line] = (), *, is_all: bool = False) -> set[str]:
    """The selected IDs, less those that have since ended or changed. The lines in `read` are not read again."""
    ids = await selections.selected(context.runtime, context.name) if context.may("operator") else set()
    seen = ids.intersection(line.id for line in read if line.status in SELECTABLE)
    return seen if is_all else seen | {line.id for line in await selections.unchanged(context.runtime, ids - seen)}


@router.get("/inbox")
@router.get("/holds")
async def show(context: Viewer, search: Searched) -> Response:
    found = await search.find(context)
    # Deciding on the last page's records leaves no such page.
    page = min(search.page, max(1, -(-len(found.lines) // SIZE)))
    items = await inbox.items(context.runtime, found.lines[offset(page) :][:SIZE])
    context.form.put(search.chosen)
    return context.page(
        "inbox/list.html",
        form=context.form,
        chosen=search.chosen,
        found=found,
        selectable=sum(line.status in SELECTABLE for line in found.lines),
        selection=await _selection(context, found.unfiltered, is_all=not search.job),
        paging=Paging.counted(items, page, len(found.lines)),
    )


@router.get("/jobs/{name}/holds")
async def holds_of_job(context: Viewer, name: str, page: Page = 1) -> Response:
    return await show(context, Search(job=name, status="held", page=page))


@router.get("/jobs/{name}/rejected")
async def rejections_of_job(context: Viewer, name: str, page: Page = 1) -> Response:
    return await show(context, Search(job=name, status="rejected", page=page))


@router.get("/inbox.csv")
async def download(context: Viewer, search: Searched) -> Response:
    items, zone = (
        await inbox.items(context.runtime, (await search.find(context)).lines),
        context.runtime.settings.timezone,
    )
    sheet = Spreadsheet("inbox", inbox.COLUMNS)
    sheet.write(row for item in items for row in item.as_rows(zone))
    return sheet.response()


@router.post("/inbox")
async def select(context: Operator, search: Searched) -> Response:
    """Take the page's ticks into the selection, and then do what the button that was pressed says."""
    runtime, form, action = context.runtime, context.form, context.form.one("do")
    shown, ticked = form.one("shown").split(), form.all("line")
    if action == "select-all":
        ticked = [line.id for line in (await search.find(context)).lines if line.status in SELECTABLE]
    if action == "clear":
        await selections.change(runtime, context.name, remove=None)
    else:
        await selections.change(runtime, context.name, add=shown if action == "select-page" else ticked, remove=shown)
    if action == "keep":
        return PlainTextResponse(f"{len(await _selection(context)):,}")
    if action in APPLIES_TO:
        # A record's own page acts on one line, and leaves the selection out of it.
        ids = set(form.all("only")) or await selections.selected(runtime, context.name)
        proposal = await selections.propose(runtime, context.name, action, ids)
        return context.redirect(context.url("inbox", proposal, back=context.local(form.one("back"))))
    return context.redirect(context.local(form.one("go") or form.one("back")) or context.url("inbox"))


@router.get("/inbox/{proposal}")
async def confirm(context: Operator, proposal: str, back: str = "", page: Page = 1) -> Response:
    found, back = (
        await selections.proposal(context.runtime, context.name, proposal),
        context.local(back) or context.url("inbox"),
    )
    if not found.lines:
        return context.redirect(back, "none of these is left to decide, so this confirmation is over", "warning")
    items = await inbox.items(context.runtime, found.lines[offset(page) :][:SIZE])
    return context.page(
        "inbox/confirm.html",
        proposal=found,
        causes=Counter(line.title for line in found.lines),
        paging=Paging.counted(items, page, len(found.lines)),
        back=back,
    )


@router.post("/inbox/{proposal}")
async def carry_out(context: Operator, proposal: str) -> Response:
    back, seen = context.local(context.form.one("next")) or context.url("inbox"), context.form.one("seen")
    try:
        done = await selections.carry_out(
            context.runtime, context.name, proposal, seen=int(seen[:9]) if seen.isdecimal() else 0
        )
    except ConflictError as error:
        is_over = not (await selections.proposal(context.runtime, context.name, proposal)).lines
        return context.redirect(back if is_over else context.url("inbox", proposal, back=back), str(error), "bad")
    if run := next((run for run in done.runs if run.status not in COMPLETED), None):
        return context.redirect(context.url("runs", run.id), *results.unfinished(run))
    return context.redirect(back, *results.of_decision(done))
