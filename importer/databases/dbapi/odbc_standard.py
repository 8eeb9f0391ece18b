"""What the drivers built on ODBC share: its connection strings and its error states."""

import re
from collections.abc import Mapping

from importer.databases.dbapi.connection import Settings
from importer.databases.logins import RefusedLoginError
from importer.errors import DatabaseError, DataError, UnavailableError

# Not every driver reports a refused login by its state.
_REFUSED = re.compile("password authentication failed|login failed for user|access denied for user|ORA-01017", re.I)
# SQL Server also says "login failed" when the password is right but the database or the server is not ready.
_NOT_READY = re.compile(
    "cannot open (user default )?database|(script upgrade|single user) mode|not currently available", re.I
)
_LAYERS = re.compile(r"^(\[[^\]]*\] ?)+|( \(-?\d+\))? \(SQL\w+\)$")


def connection_string(keywords: Mapping[str, object], settings: Settings) -> str:
    """The keywords that have a value, and the URL's options, which take precedence."""
    pairs = {name.lower(): (name, str(value)) for name, value in {**keywords, **settings.options}.items() if value}
    pairs.pop("isolation", None)
    return ";".join(f"{name}={_quoted(value)}" for name, value in pairs.values())


def _quoted(value: str) -> str:
    # Some drivers take braces off the password only, so they are used only where needed.
    return "{" + value.replace("}", "}}") + "}" if re.search(r"[;{}=%+]|^\s|\s$", value) else value


def from_state(state: str, message: str) -> DatabaseError:
    """Our error for an SQLSTATE."""
    message = _LAYERS.sub("", message)
    if _NOT_READY.search(message):
        return UnavailableError(message)
    if state.startswith("28") or _REFUSED.search(message):
        return RefusedLoginError(message)
    if state.startswith(("08", "57P", "HYT")):
        return UnavailableError(message)
    return (DataError if state.startswith(("22", "23")) else DatabaseError)(message)
