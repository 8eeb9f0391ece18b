"""Single sign-on: who may log in, and in what role, going by the identity provider's claims."""

import hmac
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import sqlalchemy as sa

from differ import logs
from differ.config.sso import SingleSignOn
from differ.engine.runtime import Runtime
from differ.operations import logins, openid
from differ.operations.errors import NotFoundError, UsageError
from differ.operations.logins import LoginError
from differ.operations.openid import Attempt, claim
from differ.operations.users import mail_address
from differ.state import audit, users
from differ.state.users import ROLES, Role, User


def _settings(runtime: Runtime) -> SingleSignOn:
    if not (sso := runtime.settings.dashboard.sso):
        raise NotFoundError("this site has no single sign-on")
    return sso


async def begin(runtime: Runtime) -> tuple[str, Attempt]:
    """The provider's address to send a browser to, and what that browser has to keep. Raises ProviderError."""
    return await openid.begin(runtime, _settings(runtime))


async def finish(runtime: Runtime, attempt: Attempt | None, answer: Mapping[str, str], address: str) -> str:
    """The secret of a new session, given the query with which the provider sent the browser back."""
    sso = _settings(runtime)
    if not attempt or not hmac.compare_digest(attempt.state.encode(), answer.get("state", "").encode()):
        raise LoginError("this login took too long, or was started in another window; try again")
    if "code" not in answer:
        raise LoginError(f"the campus login did not let you in ({answer.get('error', 'no reason given')})")
    found = await openid.claims(runtime, sso, attempt, answer["code"])
    subject, name = f"{found['iss']} {found['sub']}", _name(sso, found)
    if not (role := _role(sso, found)):
        await runtime.state.write(_shut_out, subject)
        why = "in no group under roles" if claim(found, sso.groups_claim) else f"no claim {sso.groups_claim} was sent"
        logs.channel("Service").warning("login.failed", user=name, address=address, message=why)
        raise LoginError(f"you are logged in as {name}, who is in no group that may use Differ; ask your IT staff")
    person = User(name, role, _email(found), runtime.clock.now(), subject)

    def store(db: sa.Connection) -> str:
        return logins.start_session(db, runtime, _admit(db, person), f"from {address}, by single sign-on")

    return await runtime.state.write(store)


def _role(sso: SingleSignOn, found: Mapping[str, Any]) -> Role | None:
    groups = claim(found, sso.groups_claim)
    theirs = set(map(str, groups)) if isinstance(groups, list) else {groups} if isinstance(groups, str) else set()
    return next((role for role in reversed(ROLES) if theirs.intersection(sso.roles.get(role, ()))), None)


def _name(sso: SingleSignOn, found: Mapping[str, Any]) -> str:
    """The person's name, with _ for each character that a user's name cannot have."""
    given = str(claim(found, sso.name_claim) or found.get("email") or found["sub"]).strip().lower()
    return re.sub(r"^\W|[^\w.@+-]", "_", given)[:100]


def _email(found: Mapping[str, Any]) -> str | None:
    with suppress(UsageError):
        return mail_address(str(found.get("email") or ""))
    return None


def _admit(db: sa.Connection, person: User) -> str:
    """Add the person, or bring their role up to date, and return their name.

    They are known by their subject alone. A name can be chosen or reused at a provider, so it never finds a user.
    """
    if not (known := users.with_subject(db, person.subject or "")):
        if not users.add(db, person):
            raise LoginError(f"there is another user named {person.name} here; ask an admin of Differ to remove them")
        audit.add(
            db, person.created_at, person.name, "add user", None, f"{person.name} as {person.role}, by their groups"
        )
        return person.name
    if known.role != person.role:
        detail = f"{known.name}, role {person.role}, by their groups"
        audit.add(db, person.created_at, known.name, "edit user", None, detail)
    users.change(db, known.name, role=person.role, email=known.email or person.email)
    return known.name


def _shut_out(db: sa.Connection, subject: str) -> None:
    """Somebody who has left every group loses the sessions and tokens that they had."""
    if known := users.with_subject(db, subject):
        users.revoke(db, "session", owner=known.name)
        users.revoke(db, "token", owner=known.name)
