"""The first page."""

import asyncio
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
async def overview(context: Viewer, span: Literal["day", "week"] = "day") -> Response:
    runtime = context.runtime
    # At once, so that one is worked out while another waits for the database.
    site_health, recent, coming = await asyncio.gather(
        health.of_site(runtime), activity.recent(runtime), history.coming(runtime, Filter(), limit=6)
    )
    syncs = site_health.syncs
    return context.page(
        "overview.html",
        shown=SHOWN,
        concerns=site_health.concerns,
        recoveries=site_health.recoveries[:RECOVERIES],
        to_review=await inbox.count_reviews(runtime) if any(job.to_review for job in syncs) else 0,
        next_sync=site_health.next_sync,
        syncs=syncs,
        strips=await browsing.recent_statuses(runtime, [job.name for job in syncs[:SHOWN]]),
        coming=coming,
        span=span,
        tallies=recent.days if span == "week" else recent.hours,
    )


@router.get("/attention")
async def attention(context: Viewer, page: Page = 1) -> Response:
    concerns = (await health.of_site(context.runtime)).concerns
    return context.page("attention.html", paging=Paging.of(concerns, page))
