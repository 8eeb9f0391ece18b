"""The servers, the outbox and the self-test."""

from fastapi import Response

from differ.operations import outbox, requests, servers
from differ.web.access import Admin, Operator, Viewer, page_router
from importer.wording import plural

router = page_router()


@router.get("/servers")
async def list_servers(context: Viewer) -> Response:
    live, waiting = await servers.live(context.runtime, foreground=True), await outbox.waiting(context.runtime)
    return context.page("servers.html", servers=live, outbox=[item.as_json() for item in waiting])


@router.post("/servers/reload")
async def reload(context: Admin) -> Response:
    answers = await servers.reload(context.runtime, by=context.name)
    if silent := sum(not done for _, done in answers):
        return context.back(f"{plural(silent, 'server')} did not answer in time.", "bad")
    if any(each.server.problems for each, _ in answers):
        return context.back("The files were read again, and have problems.", "bad")
    return context.back(f"{plural(len(answers), 'server')} read the files again and found no problem.")


@router.post("/servers/check")
async def self_test(context: Operator) -> Response:
    return context.page("check.html", inspection=await requests.self_test(context.runtime, by=context.name))


@router.post("/outbox/retry")
async def retry_outbox(context: Operator) -> Response:
    return context.back(f"Trying {plural(await outbox.retry(context.runtime, by=context.name), 'item')} again.")
