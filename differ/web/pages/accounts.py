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
from differ.web.visit import SESSION, Visit

router = page_router()


_ATTEMPT = "differ_sso"
_ATTEMPT_SECONDS = 900


def _with_session(visit: Visit, response: Response) -> Response:
    if SESSION not in visit.request.cookies:
        visit.set_cookie(response, SESSION, visit.session)
    return response


async def _login_page(visit: Visit, wanted: str, status: int = 200, error: str = "", details: str = "") -> Response:
    dashboard = visit.runtime.settings.dashboard
    nobody = not dashboard.sso and not await users.listed(visit.runtime)
    # The login starts at the public address, since the provider returns there and the cookies must be there too.
    start = dashboard.url.removesuffix(visit.prefix) + visit.url("login", "sso", next=wanted)
    context = {"error": error, "details": details, "nobody": nobody, "sso": dashboard.sso, "start": start}
    return _with_session(visit, visit.page("login.html", status, next=wanted, form=visit.form, **context))


async def _provider_failed(visit: Visit, wanted: str, error: ProviderError) -> Response:
    logs.channel("Service").error("login.provider_failed", message=str(error))
    advice = "the campus login is not working. Try again in a few minutes, and tell your IT staff if this lasts"
    return await _login_page(visit, wanted, 502, advice, str(error))


def _logged_in(visit: Visit, wanted: str, secret: str) -> Response:
    response = visit.redirect(visit.local(wanted) or visit.url())
    visit.set_cookie(response, SESSION, secret)
    return response


@router.get("/login")
async def login(visit: Anyone, next: str = "") -> Response:
    if await visit.identify():
        return visit.redirect(visit.local(next) or visit.url())
    return await _login_page(visit, next)


@router.post("/login")
async def log_in(visit: Anyone) -> Response:
    wanted = visit.form.one("next")
    try:
        secret = await logins.log_in(
            visit.runtime, visit.form.one("username"), visit.form.secret("password"), visit.address
        )
    except ThrottledError as error:
        response = await _login_page(visit, wanted, 429, str(error))
        response.headers["Retry-After"] = str(error.seconds)
        return response
    except LoginError as error:
        return await _login_page(visit, wanted, 401, str(error))
    return _logged_in(visit, wanted, secret)


@router.get("/login/sso")
async def go_to_provider(visit: Anyone, next: str = "") -> Response:
    try:
        address, attempt = await sso.begin(visit.runtime)
    except ProviderError as error:
        return await _provider_failed(visit, next, error)
    response = _with_session(visit, visit.redirect(address))
    visit.set_cookie(response, _ATTEMPT, URLSafeTimedSerializer(visit.session).dumps([next[:1500], *attempt]))
    return response


@router.get(CALLBACK)
async def back_from_provider(visit: Anyone) -> Response:
    wanted, attempt = "", None
    with suppress(BadData):
        cookie = visit.request.cookies.get(_ATTEMPT, "")
        wanted, *kept = URLSafeTimedSerializer(visit.session).loads(cookie, _ATTEMPT_SECONDS)
        attempt = Attempt(*kept)
    try:
        secret = await sso.finish(visit.runtime, attempt, visit.request.query_params, visit.address)
    except ProviderError as error:
        return await _provider_failed(visit, wanted, error)
    except LoginError as error:
        return await _login_page(visit, wanted, 401, str(error))
    response = _logged_in(visit, wanted, secret)
    visit.set_cookie(response, _ATTEMPT, None)
    return response


@router.post("/logout")
async def log_out(visit: Viewer) -> Response:
    await logins.log_out(visit.runtime, visit.session)
    response = visit.redirect(visit.url("login"))
    visit.set_cookie(response, SESSION, None)
    return response


@router.get("/account")
async def account(visit: Viewer) -> Response:
    assert visit.user
    visit.form.put({"email": visit.user.email})
    return visit.page("account.html", form=visit.form, tokens=await users.tokens(visit.runtime, visit.name))


@router.post("/account/email")
async def set_email(visit: Viewer) -> Response:
    await users.change(visit.runtime, visit.name, email=visit.form.one("email"), by=visit.name)
    return visit.back("Your mail address is saved.")


@router.post("/account/password")
async def set_password(visit: Viewer) -> Response:
    current, new = visit.form.secret("current"), visit.form.secret("new")
    if new != visit.form.secret("again"):
        raise UsageError("the two new passwords differ")
    visit.session = await logins.change_password(visit.runtime, visit.name, current, new, visit.address)
    response = visit.back("Your password is changed, and you are logged out everywhere else.")
    visit.set_cookie(response, SESSION, visit.session)
    return response
