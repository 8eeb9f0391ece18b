"""Logging in and out. Sessions are kept in the state, so every server knows them."""

import math
import secrets
from datetime import timedelta

import sqlalchemy as sa

from differ import logs
from differ.engine.runtime import Runtime
from differ.operations import passwords
from differ.operations.errors import UsageError
from differ.operations.users import set_password, spelled
from differ.state import audit, login_attempts, users
from differ.state.users import Credential, Kind, User


class LoginError(UsageError):
    """The name or the password is wrong."""


class ThrottledError(LoginError):
    """There have been too many wrong ones."""

    def __init__(self, wait: timedelta) -> None:
        self.seconds = math.ceil(wait.total_seconds())
        super().__init__(f"too many failed logins; try again in {math.ceil(self.seconds / 60)} min")


async def _verify(runtime: Runtime, name: str, password: str, address: str) -> str:
    """The hash that the password matched."""
    now = runtime.clock.now()

    def attempt(db: sa.Connection) -> str | None:
        # It counts as failed until it has succeeded, so that guesses sent all at once are counted too.
        if until := login_attempts.barred_until(db, name, address, now):
            raise ThrottledError(until - now)
        login_attempts.add(db, name, address, now)
        return users.password_hash(db, name)

    stored = await runtime.state.write(attempt)
    if not await passwords.matches(stored, password) or stored is None:
        # An unknown name is often a password typed in the wrong box.
        logs.channel("Service").warning("login.failed", user=name if stored else None, address=address)
        raise LoginError("the name or the password is wrong")
    return stored


async def log_in(runtime: Runtime, name: str, password: str, address: str) -> str:
    """The secret of a new session. `address` is where the request came from."""
    name = spelled(name) or ""
    stored = await _verify(runtime, name, password, address)

    def store(db: sa.Connection) -> str:
        if users.password_hash(db, name) != stored:
            raise LoginError("the password has just been changed")
        login_attempts.forget(db, name=name, address=address)
        return start_session(db, runtime, name, f"from {address}")

    return await runtime.state.write(store)


def start_session(db: sa.Connection, runtime: Runtime, name: str, how: str) -> str:
    """Store a new session, and return its secret."""
    now, secret = runtime.clock.now(), secrets.token_urlsafe(32)
    expires = now + runtime.settings.dashboard.session_lifetime
    users.grant(
        db, Credential(secrets.token_hex(8), name, "session", None, None, now, expires), passwords.digest(secret)
    )
    audit.add(db, now, name, "log in", None, how)
    return secret


async def log_out(runtime: Runtime, secret: str) -> None:
    def end(db: sa.Connection) -> None:
        for session in users.revoke(db, "session", digest=passwords.digest(secret)):
            audit.add(db, runtime.clock.now(), session.owner, "log out", None)

    await runtime.state.write(end)


async def identify(runtime: Runtime, kind: Kind, secret: str) -> User | None:
    lifetime = runtime.settings.dashboard.session_lifetime
    return await runtime.state.read(users.holder, kind, passwords.digest(secret), runtime.clock.now(), lifetime)


async def change_password(runtime: Runtime, name: str, current: str, new: str, address: str) -> str:
    """A user's own change. It ends all their sessions, and returns the secret of a new one."""
    await _verify(runtime, name, current, address)
    await set_password(runtime, name, new, by=name)
    return await log_in(runtime, name, new, address)
