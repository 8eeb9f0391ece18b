"""The dashboard's users."""

from fastapi import Response

from differ.operations import users
from differ.state.users import Role
from differ.web.access import Admin, api_router
from differ.web.api import shapes
from differ.web.api.answers import Body, json

router = api_router("Users")


class NewUser(Body):
    name: str
    password: str
    role: Role = "viewer"
    email: str | None = None


class Change(Body):
    role: Role | None = None
    email: str | None = None
    """An empty one removes the address."""


class Password(Body):
    password: str


@router.get("/users", response_model=list[shapes.User])
async def list_users(context: Admin) -> Response:
    """The users, by name. One with a `subject` logs in by single sign-on."""
    return json(await users.listed(context.runtime))


@router.post("/users", response_model=shapes.User, status_code=201)
async def add_user(context: Admin, user: NewUser) -> Response:
    """Add a user who logs in with a password."""
    return json(await users.add(context.runtime, by=context.name, **user.model_dump()), 201)


@router.patch("/users/{user}", response_model=shapes.User)
async def change_user(context: Admin, user: str, change: Change) -> Response:
    """Change a user's role or mail address."""
    if change.role:
        users.refuse_self(user, context.name, "change your own role")
    await users.change(context.runtime, user, by=context.name, **change.model_dump())
    return json(await users.find(context.runtime, user))


@router.put("/users/{user}/password", status_code=204)
async def set_user_password(context: Admin, user: str, new: Password) -> Response:
    """Set another user's password, and end their sessions."""
    users.refuse_self(user, context.name, "set your own password without the current one")
    await users.set_password(context.runtime, user, new.password, by=context.name)
    return Response(status_code=204)


@router.delete("/users/{user}", status_code=204)
async def remove_user(context: Admin, user: str) -> Response:
    """Remove a user, with their sessions and tokens."""
    users.refuse_self(user, context.name, "remove yourself")
    await users.remove(context.runtime, user, by=context.name)
    return Response(status_code=204)


@router.delete("/tokens/{token}", status_code=204)
async def revoke_token(context: Admin, token: str) -> Response:
    """End an API token, given its ID."""
    await users.revoke_token(context.runtime, token, by=context.name)
    return Response(status_code=204)
