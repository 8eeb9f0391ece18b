"""Logging in and out, and a user's own account."""

from fastapi import Response

from differ.operations import logins, users
from differ.operations.errors import UsageError
from differ.operations.logins import LoginError, ThrottledError
from differ.web.access import Anyone, Viewer, page_router
from differ.web.visit import SESSION, Visit

router = page_router()


async def _login_page(visit: Visit, wanted: str, status: int = 200, error: str = "") -> Response:
    nobody = not await users.listed(visit.runtime)
    response = visit.page("login.html", status, next=wanted, error=error, nobody=nobody, form=visit.form)
    if SESSION not in visit.request.cookies:
        visit.set_cookie(response, SESSION, visit.session)
    return response


def _secret(visit: Visit, name: str) -> str:
    """As typed, with any spaces at its ends."""
    return "".join(visit.form.all(name)[-1:])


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
            visit.runtime, visit.form.one("username"), _secret(visit, "password"), visit.address
        )
    except ThrottledError as error:
        response = await _login_page(visit, wanted, 429, str(error))
        response.headers["Retry-After"] = str(error.seconds)
        return response
    except LoginError as error:
        return await _login_page(visit, wanted, 401, str(error))
    response = visit.redirect(visit.local(wanted) or visit.url())
    visit.set_cookie(response, SESSION, secret)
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
    current, new = _secret(visit, "current"), _secret(visit, "new")
    if new != _secret(visit, "again"):
        raise UsageError("the two new passwords differ")
    visit.session = await logins.change_password(visit.runtime, visit.name, current, new, visit.address)
    response = visit.back("Your password is changed, and you are logged out everywhere else.")
    visit.set_cookie(response, SESSION, visit.session)
    return response
