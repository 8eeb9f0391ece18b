"""Who did what."""

from typing import Annotated

from fastapi import Query, Response

from differ.operations import auditing
from differ.state.audit import Filter
from differ.web.access import Viewer, page_router
from differ.web.api.answers import Serial
from differ.web.pages.dates import DatedSearch
from differ.web.pages.paging import SIZE, Page, Paging, offset

router = page_router()


class Search(DatedSearch):
    job: str = ""
    who: str = ""
    action: str = ""


@router.get("/audit")
async def list_actions(context: Viewer, search: Annotated[Search, Query()]) -> Response:
    wanted = Filter(search.job, search.who.strip(), search.action, *search.bounds(context))
    actions = await auditing.actions(context.runtime, wanted, limit=SIZE + 1, offset=offset(search.page))
    context.form.put(search.chosen)
    paging, kinds = Paging.uncounted(actions, search.page), await auditing.kinds(context.runtime)
    return context.page(
        "audit/list.html", job=search.job, chosen=search.chosen, form=context.form, kinds=kinds, paging=paging
    )


@router.get("/audit/{entry}")
async def show_action(context: Viewer, entry: Serial, page: Page = 1) -> Response:
    found = await auditing.detail(context.runtime, entry, limit=SIZE, offset=offset(page))
    return context.page(
        "audit/action.html", detail=found, labels=found.labels, paging=Paging.counted(found.records, page, found.total)
    )
