"""Managing the dashboard's users and their API tokens."""

import re
import secrets
from collections.abc import Callable
from datetime import timedelta

import sqlalchemy as sa
from pydantic import TypeAdapter, ValidationError

from differ.config.errors import suggest
from differ.config.values import MailAddress
from differ.engine.runtime import Runtime
from differ.operations import passwords
from differ.operations.errors import ConflictError, NotFoundError, UsageError
from differ.state import audit, login_attempts, users
from differ.state.users import Credential, Role, User
from importer.wording import quote

_NAME = re.compile(r"\w[\w.@+-]{0,99}")


def spelled(name: str) -> str | None:
    """A name as it is stored, since case does not count, or None if no user could have it."""
    name = name.strip().lower()
    return name if _NAME.fullmatch(name) else None


def mail_address(email: str | None) -> str | None:
    try:
        return TypeAdapter(MailAddress).validate_python(email.strip()) if email else None
    except ValidationError:
        raise UsageError(f"{quote(email)} is not a mail address; write name@example.edu") from None


def _require_local(user: User, consequence: str) -> None:
    if user.subject:
        raise ConflictError(f"{user.name} logs in by single sign-on, so {consequence}")


async def listed(runtime: Runtime) -> list[User]:
    return await runtime.state.read(users.listed)


async def find(runtime: Runtime, name: str) -> User:
    known = {user.name: user for user in await listed(runtime)}
    if user := known.get(spelled(name) or ""):
        return user
    raise NotFoundError(f"there is no user {quote(name)}; {suggest(name, known)}")


async def add(runtime: Runtime, name: str, password: str, *, role: Role, by: str, email: str | None = None) -> User:
    if not (stored := spelled(name)):
        raise UsageError(f"{quote(name)} cannot be a user's name; use up to 100 letters, digits, dots and hyphens")
    user, hashed = User(stored, role, mail_address(email), runtime.clock.now()), await passwords.hashed(password)

    def store(db: sa.Connection) -> None:
        if not users.add(db, user, hashed):
            raise ConflictError(f"there is a user named {user.name} already")
        login_attempts.forget(db, name=user.name)

    await _change(runtime, store, by, "add user", f"{user.name} as {role}")
    return user


async def change(runtime: Runtime, name: str, *, by: str, role: Role | None = None, email: str | None = None) -> None:
    """Set what is given. An empty address removes the one there is."""
    user = await find(runtime, name)
    if role and role != user.role:
        _require_local(user, "their groups there decide their role")
    changes = ({"role": role} if role else {}) | ({} if email is None else {"email": mail_address(email)})
    if not changes:
        raise UsageError("give a role, a mail address, or both")
    detail = ", ".join([user.name, *(f"{key} {value or 'removed'}" for key, value in changes.items())])
    await _change(runtime, lambda db: users.change(db, user.name, **changes), by, "edit user", detail)


async def set_password(runtime: Runtime, name: str, password: str, *, by: str) -> None:
    """It ends the user's sessions, and lifts any wait that failed logins have earned."""
    user, hashed = await find(runtime, name), await passwords.hashed(password)
    _require_local(user, "they have no password here")

    def store(db: sa.Connection) -> None:
        users.change(db, user.name, password_hash=hashed)
        users.revoke(db, "session", owner=user.name)
        login_attempts.forget(db, name=user.name)

    await _change(runtime, store, by, "set password", user.name)


async def remove(runtime: Runtime, name: str, *, by: str) -> None:
    user = await find(runtime, name)
    await _change(runtime, lambda db: users.remove(db, user.name), by, "remove user", user.name)


def refuse_self(name: str, by: str, action: str) -> None:
    """Refuse an admin's change to their own user in the dashboard, which might leave the site with no admin."""
    if spelled(name) == by:
        raise ConflictError(f"you cannot {action}; ask another admin")


async def add_token(
    runtime: Runtime,
    name: str,
    *,
    by: str,
    label: str | None = None,
    role: Role | None = None,
    lifetime: timedelta | None = None,
) -> tuple[Credential, str]:
    """A new token and its secret, which cannot be had again."""
    user, now = await find(runtime, name), runtime.clock.now()
    if role and not user.may(role):
        raise UsageError(f"{user.name} has the role {user.role}, and a token cannot do more than its user")
    expires = None if lifetime is None else now + lifetime
    token = Credential(secrets.token_hex(4), user.name, "token", role, label, now, expires)
    secret = f"differ_{token.id}_{secrets.token_hex(24)}"
    detail = f"{token.id} for {user.name}"
    await _change(runtime, lambda db: users.grant(db, token, passwords.digest(secret)), by, "add token", detail)
    return token, secret


async def tokens(runtime: Runtime, name: str | None = None) -> list[Credential]:
    owner = name and (await find(runtime, name)).name
    return [each for each in await runtime.state.read(users.tokens, runtime.clock.now()) if owner in (None, each.owner)]


async def revoke_token(runtime: Runtime, token: str, *, by: str) -> Credential:
    """`token` is its ID or, for one that has leaked, the secret itself."""
    token_id = token.strip().removeprefix("differ_").partition("_")[0]

    def revoke(db: sa.Connection) -> Credential:
        if not (gone := users.revoke(db, "token", id=token_id)):
            raise NotFoundError(f"there is no token {quote(token_id)}; `differ users tokens` lists them")
        audit.add(db, runtime.clock.now(), by, "revoke token", None, f"{token_id} of {gone[0].owner}")
        return gone[0]

    return await runtime.state.write(revoke)


async def _change(runtime: Runtime, work: Callable[[sa.Connection], None], by: str, action: str, detail: str) -> None:
    def store(db: sa.Connection) -> None:
        work(db)
        audit.add(db, runtime.clock.now(), by, action, None, detail)

    await runtime.state.write(store)
