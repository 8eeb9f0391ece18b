"""The application: its routes, and what surrounds every request."""

import asyncio
from importlib.metadata import version

from fastapi import FastAPI
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp

from differ.config.settings import Dashboard
from differ.engine.runtime import Runtime
from differ.web import api, failures, monitoring, rendering
from differ.web.api import inbox as inbox_api
from differ.web.api import jobs as jobs_api
from differ.web.api import records as records_api
from differ.web.api import reference
from differ.web.api import runs as runs_api
from differ.web.api import site as site_api
from differ.web.api import users as users_api
from differ.web.middleware import OneAtATime, SafeHeaders
from differ.web.pages import (
    accounts,
    audit,
    changes,
    editing,
    inbox,
    jobs,
    overview,
    previews,
    records,
    runs,
    servers,
    static,
    users,
)

LARGEST_BODY = 2**20

ROUTERS = [
    each.router
    for each in (
        *(static, monitoring, reference),
        *(accounts, overview, jobs, editing, runs, records, servers, audit, users),
        *(inbox, changes, previews, inbox_api),
        *(jobs_api, runs_api, records_api, site_api, users_api),
    )
]


def create_app(runtime: Runtime, settings: Dashboard) -> ASGIApp:
    """A proxy may pass the prefix on or take it off: `root_path` allows for both."""
    app = FastAPI(
        title="Differ",
        version=version("differencer"),
        description=api.__doc__ or "",
        root_path=settings.prefix,
        openapi_url=None,
        redirect_slashes=False,
        routes=[route for router in ROUTERS for route in router.routes],
        exception_handlers=dict.fromkeys(failures.HANDLED, failures.respond),
    )
    app.state.runtime = runtime
    app.state.comparing = asyncio.Lock()
    app.state.openapi = reference.describe(app)
    rendering.compile_templates()
    return SafeHeaders(RequestBodyLimitMiddleware(OneAtATime(app), LARGEST_BODY))
