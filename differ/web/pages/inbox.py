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
from differ.web.visit import Visit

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

    async def find(self, visit: Visit) -> inbox.Inbox:
        wanted = Filter(
            statuses=[self.status] if self.status else SELECTABLE if self.selected else OPEN,
            job=self.job or None,
            term=self.term or None,
            campus=self.campus or None,
            words=self.words,
            cause=self.cause or None,
            ids=await selections.selected(visit.runtime, visit.name) if self.selected else None,
        )
        return await inbox.find(visit.runtime, wanted)


Searched = Annotated[Search, Query()]


async def _selection(visit: Visit, read: Sequence[inbox.Line] = (), *, is_all: bool = False) -> set[str]:
    """The selected IDs, less those that have since ended or changed. The lines in `read` are not read again."""
    ids = await selections.selected(visit.runtime, visit.name) if visit.may("operator") else set()
    seen = ids.intersection(line.id for line in read if line.status in SELECTABLE)
    return seen if is_all else seen | {line.id for line in await selections.unchanged(visit.runtime, ids - seen)}


@router.get("/inbox")
@router.get("/holds")
async def show(visit: Viewer, search: Searched) -> Response:
    found = await search.find(visit)
    # Deciding on the last page's records leaves no such page.
    page = min(search.page, max(1, -(-len(found.lines) // SIZE)))
    items = await inbox.items(visit.runtime, found.lines[offset(page) :][:SIZE])
    visit.form.put(search.chosen)
    return visit.page(
        "inbox/list.html",
        form=visit.form,
        chosen=search.chosen,
        found=found,
        selectable=sum(line.status in SELECTABLE for line in found.lines),
        selection=await _selection(visit, found.unfiltered, is_all=not search.job),
        paging=Paging.counted(items, page, len(found.lines)),
    )


@router.get("/jobs/{name}/holds")
async def holds_of_job(visit: Viewer, name: str, page: Page = 1) -> Response:
    return await show(visit, Search(job=name, status="held", page=page))


@router.get("/jobs/{name}/rejected")
async def rejections_of_job(visit: Viewer, name: str, page: Page = 1) -> Response:
    return await show(visit, Search(job=name, status="rejected", page=page))


@router.get("/inbox.csv")
async def download(visit: Viewer, search: Searched) -> Response:
    items, zone = await inbox.items(visit.runtime, (await search.find(visit)).lines), visit.runtime.settings.timezone
    sheet = Spreadsheet("inbox", inbox.COLUMNS)
    sheet.write(row for item in items for row in item.as_rows(zone))
    return sheet.response()


@router.post("/inbox")
async def select(visit: Operator, search: Searched) -> Response:
    """Take the page's ticks into the selection, and then do what the button that was pressed says."""
    runtime, form, action = visit.runtime, visit.form, visit.form.one("do")
    shown, ticked = form.one("shown").split(), form.all("line")
    if action == "select-all":
        ticked = [line.id for line in (await search.find(visit)).lines if line.status in SELECTABLE]
    if action == "clear":
        await selections.change(runtime, visit.name, remove=None)
    else:
        await selections.change(runtime, visit.name, add=shown if action == "select-page" else ticked, remove=shown)
    if action == "keep":
        return PlainTextResponse(f"{len(await _selection(visit)):,}")
    if action in APPLIES_TO:
        # A record's own page acts on one line, and leaves the selection out of it.
        ids = set(form.all("only")) or await selections.selected(runtime, visit.name)
        proposal = await selections.propose(runtime, visit.name, action, ids)
        return visit.redirect(visit.url("inbox", proposal, back=visit.local(form.one("back"))))
    return visit.redirect(visit.local(form.one("go") or form.one("back")) or visit.url("inbox"))


@router.get("/inbox/{proposal}")
async def confirm(visit: Operator, proposal: str, back: str = "", page: Page = 1) -> Response:
    found, back = (
        await selections.proposal(visit.runtime, visit.name, proposal),
        visit.local(back) or visit.url("inbox"),
    )
    if not found.lines:
        return visit.redirect(back, "none of these is left to decide, so this confirmation is over", "warning")
    items = await inbox.items(visit.runtime, found.lines[offset(page) :][:SIZE])
    return visit.page(
        "inbox/confirm.html",
        proposal=found,
        causes=Counter(line.title for line in found.lines),
        paging=Paging.counted(items, page, len(found.lines)),
        back=back,
    )


@router.post("/inbox/{proposal}")
async def carry_out(visit: Operator, proposal: str) -> Response:
    back, seen = visit.local(visit.form.one("next")) or visit.url("inbox"), visit.form.one("seen")
    try:
        done = await selections.carry_out(
            visit.runtime, visit.name, proposal, seen=int(seen[:9]) if seen.isdecimal() else 0
        )
    except ConflictError as error:
        is_over = not (await selections.proposal(visit.runtime, visit.name, proposal)).lines
        return visit.redirect(back if is_over else visit.url("inbox", proposal, back=back), str(error), "bad")
    if run := next((run for run in done.runs if run.status not in COMPLETED), None):
        return visit.redirect(visit.url("runs", run.id), *results.unfinished(run))
    return visit.redirect(back, *results.of_decision(done))
