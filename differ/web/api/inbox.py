"""What is held, rejected or to be reviewed, and decisions on it."""

from typing import Annotated, Self

from fastapi import Query, Response
from pydantic import Field, model_validator

from differ.operations import inbox, problems, requests
from differ.operations.errors import UsageError
from differ.operations.inbox import OPEN, Filter, Status
from differ.web.access import Operator, Viewer, api_router
from differ.web.api import record_shapes, shapes
from differ.web.api.answers import Body, Instant, Limit, Offset, json, run_json
from differ.web.request_context import RequestContext

router = api_router("Inbox")

OfRun = Annotated[str | None, Query(description="Only what this run set aside. Default: the current list.")]


class Search(Body):
    status: list[Status] = Field(default_factory=list)
    """Default: held, rejected and review."""
    job: str | None = None
    term: str | None = None
    campus: str | None = None
    words: str = ""
    """Of the record's label or key."""
    cause: str | None = None
    """A cause's title."""
    limit: int = Field(default=100, ge=1, le=1000)
    offset: int = Field(default=0, ge=0)


class Decision(Body):
    """It names what you have looked at, so that it covers no hold that has come or changed since."""

    run: str | None = None
    """The run whose holds you saw."""
    as_of: Instant | None = None
    """Or the `as_of` of the list that you saw."""
    keys: list[str] | None = Field(default=None, min_length=1)
    """Default: all of them. An approval of a key covers its declined change too."""

    @model_validator(mode="after")
    def _names_what_was_seen(self) -> Self:
        if bool(self.run) == bool(self.as_of):
            raise ValueError("give either run or as_of")
        return self

    async def queue(self, context: RequestContext, job: str, *, approve: bool) -> Response:
        run = await requests.decide(
            context.runtime,
            job,
            approve=approve,
            by=context.name,
            run_id=self.run,
            as_of=self.as_of,
            keys=self.keys or (),
        )
        return json(run_json(run), 202)


class Reviewed(Body):
    keys: list[str] = Field(min_length=1)


@router.get("/inbox", response_model=record_shapes.Inbox)
async def list_inbox(context: Viewer, search: Annotated[Search, Query()]) -> Response:
    """The problems of all the jobs, each once, with its cause in plain words."""
    wanted = Filter(statuses=search.status or OPEN, **search.model_dump(exclude={"status", "limit", "offset"}))
    found = await inbox.find(context.runtime, wanted)
    items = await inbox.items(context.runtime, found.lines[search.offset :][: search.limit])
    causes = [{"status": status, "title": title, "total": total} for (status, title), total in found.causes.items()]
    records = [item.as_json() for item in items]
    return json({"as_of": found.as_of, "total": len(found.lines), "causes": causes, "records": records})


@router.get("/jobs/{name}/holds", response_model=record_shapes.Problems)
async def list_holds(
    context: Viewer, name: str, run: OfRun = None, declined: bool = False, limit: Limit = 100, offset: Offset = 0
) -> Response:
    """The changes that wait for approval, or those that are declined."""
    if declined and run:
        raise UsageError("declined changes belong to no run, so leave out run")
    found = await problems.find(
        context.runtime, name, "declined" if declined else "held", run, limit=limit, offset=offset
    )
    return json(found.as_json())


@router.post("/jobs/{name}/approve", response_model=shapes.Run, status_code=202)
async def approve(context: Operator, name: str, decision: Decision) -> Response:
    """Queue a run that applies held changes, where the source still agrees."""
    return await decision.queue(context, name, approve=True)


@router.post("/jobs/{name}/decline", response_model=shapes.Run, status_code=202)
async def decline(context: Operator, name: str, decision: Decision) -> Response:
    """Queue a run that refuses held changes, until the source changes again."""
    return await decision.queue(context, name, approve=False)


@router.get("/jobs/{name}/rejected", response_model=record_shapes.Problems)
async def list_rejected(
    context: Viewer, name: str, run: OfRun = None, limit: Limit = 100, offset: Offset = 0
) -> Response:
    """The records that could not be written."""
    return json((await problems.find(context.runtime, name, "rejected", run, limit=limit, offset=offset)).as_json())


@router.get("/jobs/{name}/review", response_model=record_shapes.Problems)
async def list_reviews(
    context: Viewer, name: str, done: bool = False, limit: Limit = 100, offset: Offset = 0
) -> Response:
    """The records that a person should look at, or those that are ticked off."""
    return json((await problems.find(context.runtime, name, "review", done=done, limit=limit, offset=offset)).as_json())


@router.post("/jobs/{name}/review", response_model=record_shapes.Problems)
async def tick_off(context: Operator, name: str, reviewed: Reviewed) -> Response:
    """Tick off some records' reviews, all or none, and give those that are left."""
    await problems.tick_off(context.runtime, name, reviewed.keys, by=context.name)
    return await list_reviews(context, name)
