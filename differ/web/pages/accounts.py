"""Logging in and out, and a user's own account."""

from contextlib import suppress

from fastapi import Response
from itsdangerous import BadData, URLSafeTimedSerializer

from differ import logs
from differ.operations import logins, sso, users
from differ.operations.errors import ProviderError, UsageError
from differ.operations.logins import LoginError, ThrottledError
from differ.operations.openid import CALLBACK, Attempt
from differ.web.access import Anyone, Viewer, page_router
from differ.web.request_context import SESSION, RequestContext

router = page_router()


_ATTEMPT = "differ_sso"
_ATTEMPT_SECONDS = 900


def _with_session(context: RequestContext, response: Response) -> Response:
    if SESSION not in context.request.cookies:
        context.set_cookie(response, SESSION, context.session)
    return response


async def _login_page(
    context: RequestContext, wanted: str, status: int = 200, error: str = "", details: str = ""
) -> Response:
    dashboard = context.runtime.settings.dashboard
    nobody = not dashboard.sso and not await users.listed(context.runtime)
    # The login starts at the public address, since the provider returns there and the cookies must be there too.
    start = dashboard.url.removesuffix(context.prefix) + context.url("login", "sso", next=wanted)
    values = {"error": error, "details": details, "nobody": nobody, "sso": dashboard.sso, "start": start}
    return _with_session(context, context.page("login.html", status, next=wanted, form=context.form, **values))


async def _provider_failed(context: RequestContext, wanted: str, error: ProviderError) -> Response:
    logs.channel("Service").error("login.provider_failed", message=str(error))
    advice = "the campus login is not working. Try again in a few minutes, and tell your IT staff if this lasts"
    return await _login_page(context, wanted, 502, advice, str(error))


def _logged_in(context: RequestContext, wanted: str, secret: str) -> Response:
    response = context.redirect(context.local(wanted) or context.url())
    context.set_cookie(response, SESSION, secret)
    return response


@router.get("/login")
async def login(context: Anyone, next: str = "") -> Response:
    if await context.identify():
        return context.redirect(context.local(next) or context.url())
    return await _login_page(context, next)


@router.post("/login")
async def log_in(context: Anyone) -> Response:
    wanted = context.form.one("next")
    try:
        secret = await logins.log_in(
            context.runtime, context.form.one("username"), context.form.secret("password"), context.address
        )
    except ThrottledError as error:
        response = await _login_page(context, wanted, 429, str(error))
        response.headers["Retry-After"] = str(error.seconds)
        return response
    except LoginError as error:
        return await _login_page(context, wanted, 401, str(error))
    return _logged_in(context, wanted, secret)


@router.get("/login/sso")
async def go_to_provider(context: Anyone, next: str = "") -> Response:
    try:
        address, attempt = await sso.begin(context.runtime)
    except ProviderError as error:
        return await _provider_failed(context, next, error)
    response = _with_session(context, context.redirect(address))
    context.set_cookie(response, _ATTEMPT, URLSafeTimedSerializer(context.session).dumps([next[:1500], *attempt]))
    return response


@router.get(CALLBACK)
async def back_from_provider(context: Anyone) -> Response:
    wanted, attempt = "", None
    with suppress(BadData):
        cookie = context.request.cookies.get(_ATTEMPT, "")
        wanted, *kept = URLSafeTimedSerializer(context.session).loads(cookie, _ATTEMPT_SECONDS)
        attempt = Attempt(*kept)
    try:
        secret = await sso.finish(context.runtime, attempt, context.request.query_params, context.address)
    except ProviderError as error:
        return await _provider_failed(context, wanted, error)
    except LoginError as error:
        return await _login_page(context, wanted, 401, str(error))
    response = _logged_in(context, wanted, secret)
    context.set_cookie(response, _ATTEMPT, None)
    return response


@router.post("/logout")
async def log_out(context: Viewer) -> Response:
    await logins.log_out(context.runtime, context.session)
    response = context.redirect(context.url("login"))
    context.set_cookie(response, SESSION, None)
    return response


@router.get("/account")
async def account(context: Viewer) -> Response:
    assert context.user
    context.form.put({"email": context.user.email})
    return context.page("account.html", form=context.form, tokens=await users.tokens(context.runtime, context.name))


@router.post("/account/email")
async def set_email(context: Viewer) -> Response:
    await users.change(context.runtime, context.name, email=context.form.one("email"), by=context.name)
    return context.back("Your mail address is saved.")


@router.post("/account/password")
async def set_password(context: Viewer) -> Response:
    current, new = context.form.secret("current"), context.form.secret("new")
    if new != context.form.secret("again"):
        raise UsageError("the two new passwords differ")
    context.session = await logins.change_password(context.runtime, context.name, current, new, context.address)
    response = context.back("Your password is changed, and you are logged out everywhere else.")
    context.set_cookie(response, SESSION, context.session)
    return response
