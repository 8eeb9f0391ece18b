"""A connection that failed, or that refused what a job asked of it, in words for people who do not look after it."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple, Self

from importer.databases.logins import RefusedLoginError
from importer.databases.url import Url
from importer.errors import BusyError, DatabaseError, UnavailableError

Cause = Literal["certificate", "login", "busy", "slow", "unreachable", "table", "column", "permission", "refused"]

# Drivers have no codes in common for these, so the adapters' messages are read.
_SIGNS: dict[Cause, str] = {
    "certificate": "certificate",
    "login": r"login(?! timeout)|logon|access denied|answered 40[13]",
    "busy": "still changing|changed each time|answered 429",
    "slow": "did not answer",
}
_REFUSALS: dict[Cause, str] = {
    "column": r"no such column|column \S+ (?:of relation \S+ )?does not exist|(?:unknown|invalid) column|ORA-00904",
    "table": r"no (?:such )?table|(?:relation|table) \S+ does(?: not|n't) exist|invalid object name|ORA-00942",
    "permission": r"permission (?:was )?denied|command denied|ORA-01031",
}
_ASK = "Ask your IT staff, and give them the details."
_WORDS: dict[Cause, tuple[str, str]] = {
    "certificate": (
        "{} has a certificate that Differ does not trust.",
        "Ask your IT staff to renew it or to trust it.",
    ),
    "login": ("{} refused Differ's login.", "Ask your IT staff whether its password has changed or expired."),
    "busy": ("{} was in use by another program.", "This usually passes. If it lasts, tell your IT staff."),
    "slow": ("{} did not answer in time.", "It may be overloaded. If this lasts, tell your IT staff."),
    "unreachable": ("{} could not be reached.", "Unless it is down for maintenance, tell your IT staff."),
    "table": ("{} lacks a table that the job needs.", f"It may have been renamed or removed. {_ASK}"),
    "column": ("{} lacks a column that the job needs.", f"It may have been renamed or removed. {_ASK}"),
    "permission": ("{} does not allow Differ what the job needs.", _ASK),
    "refused": ("{} refused the job's query.", _ASK),
}
_KINDS = {"csv": "feed", "http": "web service", "https": "web service"}


class Outage(NamedTuple):
    connection: str
    kind: str
    """What people call such a connection: a database, a feed or a web service."""
    cause: Cause

    @classmethod
    def behind(cls, error: BaseException | None, connections: Mapping[str, Url], *, sync: bool = False) -> Self | None:
        """The outage that led to an error, if one did.

        For a `sync`, any refusal by a database counts. In other jobs its text may be meant for people to read.
        """
        chain = list(causes(error))
        found = (each for kind in (UnavailableError, DatabaseError) for each in chain if isinstance(each, kind))
        if not (error := next(found, None)):
            return None
        text = re.sub(r"^the query for \S+", "", str(error))  # Its table may have a connection's name.
        places = {name: re.search(rf"(?<![\w/.-]){re.escape(name)}(?![\w-])", text) for name in connections}
        if not (named := [(place.start(), name) for name, place in places.items() if place]):
            return None
        name = min(named)[1]
        outage = cls(name, _KINDS.get(connections[name].scheme, "database"), _cause(error))
        # An error about a feed or a web service is in Differ's own words already, so it needs no others.
        return outage if outage.cause != "refused" or (sync and outage.kind == "database") else None

    @classmethod
    def of_run(cls, status: str, result: Any) -> Self | None:
        """The outage on which a run failed, which `as_result` has stored."""
        stored = result.get("outage") if status == "failed" and isinstance(result, dict) else None
        return cls(**stored) if stored else None

    def as_result(self) -> dict[str, Any]:
        return {"outage": self._asdict()}

    @property
    def is_refusal(self) -> bool:
        """Whether the connection itself worked, so that another job's success with it does not end this outage."""
        return self.cause in (*_REFUSALS, "refused")

    @property
    def words(self) -> str:
        return _WORDS[self.cause][0].format(f"The {self.kind} “{self.connection}”")

    @property
    def next_step(self) -> str:
        return _WORDS[self.cause][1]


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """An error, and those that led to it."""
    while error:
        yield error
        error = error.__context__


def _cause(error: BaseException) -> Cause:
    if isinstance(error, RefusedLoginError | BusyError):
        return "busy" if isinstance(error, BusyError) else "login"
    signs = _SIGNS if isinstance(error, UnavailableError) else _REFUSALS
    found = (cause for cause, sign in signs.items() if re.search(sign, str(error), re.IGNORECASE))
    return next(found, "unreachable" if signs is _SIGNS else "refused")
