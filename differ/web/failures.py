"""Turns what went wrong into an answer: JSON for the API, and a page or a notice for a person."""

from contextlib import suppress

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from differ import logs
from differ.config.errors import ConfigError
from differ.jobs.contract import JobError
from differ.jobs.outages import Outage
from differ.operations.errors import ConflictError, ForbiddenError, NotFoundError, UsageError
from differ.state.errors import StateError
from differ.web import unsaved
from differ.web.access import StaleFormError
from differ.web.api.answers import json
from differ.web.request_context import RequestContext
from importer.errors import DefinitionError, ImporterError

_STATUSES: dict[type[Exception], int] = {
    NotFoundError: 404,
    ForbiddenError: 403,
    UsageError: 400,
    DefinitionError: 400,
    JobError: 400,
    ClientDisconnect: 400,
    ConflictError: 409,
    ConfigError: 422,
    RequestValidationError: 422,
    ImporterError: 502,
    StateError: 503,
}
HANDLED = [*_STATUSES, HTTPException, Exception]

_NOT_DONE = "That could not be done"
_HEADINGS = {403: "Not allowed", 404: "Not found"}

REFUSALS = (UsageError, ConflictError, ConfigError, JobError, ImporterError)
"""The errors whose message a page can show in place."""


def status_of(error: Exception) -> int:
    if isinstance(error, HTTPException):
        return error.status_code
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 500)


def message_of(error: Exception) -> str:
    if isinstance(error, HTTPException):
        return "there is nothing at this address" if error.status_code == 404 else error.detail
    if isinstance(error, RequestValidationError):
        # A value that could be of several types has an error for each, and the first says enough.
        found = {str(each["loc"][:2][-1]): each["msg"] for each in reversed(error.errors())}
        return "; ".join(f"{name}: {why}" for name, why in found.items())
    if isinstance(error, StateError):
        # Its own text names a host, and whoever asks cannot be identified while the state is away.
        return "the state database is not available; the service's log says why"
    return "something went wrong; the service's log has the details" if status_of(error) == 500 else str(error)


async def respond(request: Request, error: Exception) -> Response:
    context, status, message = RequestContext.of(request), status_of(error), logs.redact(message_of(error))
    headers = dict(error.headers or {}) if isinstance(error, HTTPException) else {}
    if status in (404, 405) and not context.user and not await context.identify():
        status, message, headers = 401, "log in, or send a token", {"WWW-Authenticate": "Bearer"}
    if context.wants_json:
        return json({"error": message}, status, headers)
    if status == 401:
        return await _to_login(context)
    if isinstance(error, StaleFormError) and unsaved.is_wanted(context):
        values = {"heading": "Nothing was saved", "message": "you have logged in again since you opened this form"}
        return await unsaved.keep(context, lambda form: context.page("error.html", status, unsaved=form, **values))
    if outage := Outage.behind(error, context.runtime.settings.connections, sync=True):
        return context.page("error.html", status, heading=_NOT_DONE, message=message, outage=outage)
    if isinstance(error, REFUSALS) and context.local(context.form.one("back")):
        return context.back(message, "bad")
    return context.page("error.html", status, heading=_HEADINGS.get(status, _NOT_DONE), message=message)


async def _to_login(context: RequestContext) -> Response:
    """After the login the person comes back to where they were, and to what they had typed."""

    def login(wanted: str | None) -> Response:
        return context.redirect(context.url("login", next=wanted != context.url() and wanted))

    if context.request.method == "GET":
        return login(context.here)
    with suppress(UsageError, HTTPException):
        await context.read_form()
        if unsaved.is_wanted(context):
            return await unsaved.keep(context, login, lapsed=True)
    return login(context.local(context.form.one("back")))
