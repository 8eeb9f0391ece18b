"""The admins' list of users, and one user."""

from fastapi import Response

from differ.operations import users
from differ.operations.errors import ConflictError, UsageError
from differ.state.users import ROLES, Role
from differ.web import unsaved
from differ.web.access import Admin, page_router
from differ.web.pages.paging import Page, Paging
from differ.web.request_context import RequestContext

router = page_router()


def _role(context: RequestContext) -> Role:
    if not (role := next((each for each in ROLES if each == context.form.one("role")), None)):
        raise UsageError("choose a role")
    return role


def _password(context: RequestContext) -> str:
    """It is taken out of the form, which may be kept."""
    password, again = context.form.secret("password"), context.form.secret("again")
    context.form.put({"password": None, "again": None})
    if password != again:
        raise UsageError("the two passwords differ")
    return password


@router.get("/users")
async def list_users(context: Admin, page: Page = 1) -> Response:
    kept, paging = await unsaved.recall(context) or {}, Paging.of(await users.listed(context.runtime), page)
    return context.page(
        "users/list.html", 422 if kept else 200, paging=paging, form=context.form, error=kept.get("error")
    )


@router.post("/users")
async def add(context: Admin) -> Response:
    form = context.form
    try:
        password, email = _password(context), form.one("email")
        user = await users.add(
            context.runtime, form.one("name"), password, role=_role(context), email=email, by=context.name
        )
    except (UsageError, ConflictError) as error:
        return await unsaved.keep(context, error=str(error))
    return context.redirect(context.url("users"), f"Added {user.name} as {user.role}.")


@router.get("/users/{name}")
async def show_user(context: Admin, name: str) -> Response:
    user = await users.find(context.runtime, name)
    context.form.put({"role": user.role, "email": user.email})
    return context.page(
        "users/user.html", user=user, form=context.form, tokens=await users.tokens(context.runtime, name)
    )


@router.post("/users/{name}")
async def change(context: Admin, name: str) -> Response:
    if role := _role(context) if "role" in context.form else None:
        users.refuse_self(name, context.name, "change your own role")
    await users.change(context.runtime, name, role=role, email=context.form.one("email"), by=context.name)
    return context.redirect(context.url("users"), f"Saved {name}.")


@router.post("/users/{name}/password")
async def set_password(context: Admin, name: str) -> Response:
    users.refuse_self(name, context.name, "set your own password without the current one")
    await users.set_password(context.runtime, name, _password(context), by=context.name)
    return context.back(f"The password of {name} is set, and they are logged out everywhere.")


@router.post("/users/{name}/revoke")
async def revoke_token(context: Admin, name: str) -> Response:
    gone = await users.revoke_token(context.runtime, context.form.one("token"), by=context.name)
    return context.back(f"Revoked the token {gone.id} of {gone.owner}.")


@router.get("/users/{name}/remove")
async def confirm_remove(context: Admin, name: str) -> Response:
    return context.page("users/remove.html", user=await users.find(context.runtime, name))


@router.post("/users/{name}/remove")
async def remove(context: Admin, name: str) -> Response:
    users.refuse_self(name, context.name, "remove yourself")
    await users.remove(context.runtime, name, by=context.name)
    return context.redirect(context.url("users"), f"Removed {name}.")
