"""Who may use a route. Each says so in the type of its `context` parameter, and one that does not cannot be made."""

import hmac
from collections.abc import Callable, Coroutine
from typing import Annotated, Any, get_type_hints

from fastapi import APIRouter, Depends, Request, Response
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException

from differ.state.users import Role
from differ.web.request_context import RequestContext


async def _context(request: Request) -> RequestContext:
    return RequestContext.of(request)


Anyone = Annotated[RequestContext, Depends(_context), None]
Viewer = Annotated[RequestContext, Depends(_context), "viewer"]
Operator = Annotated[RequestContext, Depends(_context), "operator"]
Admin = Annotated[RequestContext, Depends(_context), "admin"]

_READING = ("GET", "HEAD")


class StaleFormError(HTTPException):
    """A form lacks the CSRF token of the session, as it does after a new login in another tab."""


class GuardedRoute(APIRoute):
    """Checks the login, the role and the CSRF token before anything else of the request is read."""

    @property
    def role(self) -> Role | None:
        found: Role | None = get_type_hints(self.endpoint, include_extras=True)["context"].__metadata__[-1]
        return found

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle, role = super().get_route_handler(), self.role

        async def guarded(request: Request) -> Response:
            context = RequestContext.of(request)
            if role:
                await _require(context, role)
            if request.method not in _READING:
                await context.read_form()
                _require_own_page(context)
            await _refuse_nul(request)
            return await handle(request)

        return guarded


async def _require(context: RequestContext, role: Role) -> None:
    if not (user := await context.identify()):
        message = "log in, or send a token as `Authorization: Bearer TOKEN`"
        raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})
    if not user.may(role):
        raise HTTPException(403, f"this needs the role {role}, and yours is {user.role}")


def _require_own_page(context: RequestContext) -> None:
    """A browser sends its cookies with a request from any site. It never sends a token by itself."""
    if context.user and context.token:
        return
    offered = context.request.headers.get("X-CSRF-Token") or context.form.one("csrf")
    if context.is_from_elsewhere or not hmac.compare_digest(offered.encode(), context.csrf.encode()):
        raise StaleFormError(403, "this form is out of date or came from another site; reload its page and try again")


async def _refuse_nul(request: Request) -> None:
    """PostgreSQL cannot so much as search for one."""
    sent = b" ".join([request.scope.get("raw_path", b""), request.scope["query_string"], await request.body()])
    if any(spelling in sent for spelling in (b"\0", b"%00", b"\\u0000")):
        raise HTTPException(400, "the request holds a NUL character")


def page_router() -> APIRouter:
    return APIRouter(route_class=GuardedRoute, include_in_schema=False)


def api_router(topic: str) -> APIRouter:
    return APIRouter(
        route_class=GuardedRoute, prefix="/api", tags=[topic], generate_unique_id_function=lambda route: route.name
    )
