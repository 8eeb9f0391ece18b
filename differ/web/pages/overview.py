"""The first page."""

from typing import Literal

from fastapi import Response

from differ.operations import activity, browsing, health, history, inbox
from differ.state.history import Filter
from differ.web.access import Viewer, page_router
from differ.web.pages.paging import Page, Paging

router = page_router()

SHOWN = 8
RECOVERIES = 4


@router.get("/")
async def overview(visit: Viewer, span: Literal["day", "week"] = "day") -> Response:
    runtime = visit.runtime
    site_health, recent = await health.of_site(runtime), await activity.recent(runtime)
    syncs = site_health.syncs
    return visit.page(
        "overview.html",
        shown=SHOWN,
        concerns=site_health.concerns,
        recoveries=site_health.recoveries[:RECOVERIES],
        to_review=await inbox.count_reviews(runtime) if any(job.to_review for job in syncs) else 0,
        next_sync=site_health.next_sync,
        syncs=syncs,
        strips=await browsing.recent_statuses(runtime, [job.name for job in syncs[:SHOWN]]),
        coming=await history.coming(runtime, Filter(), limit=6),
        span=span,
        tallies=recent.days if span == "week" else recent.hours,
    )


@router.get("/attention")
async def attention(visit: Viewer, page: Page = 1) -> Response:
    concerns = (await health.of_site(visit.runtime)).concerns
    return visit.page("attention.html", paging=Paging.of(concerns, page))
