"""Connection URLs, in which a password needs no escaping."""

import re
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from typing import Protocol
from urllib.parse import unquote
from zoneinfo import ZoneInfo

from importer.errors import DefinitionError

SECRET_NAME = re.compile("pass|pwd|secret|token|key|auth|hook|cookie|signature", re.IGNORECASE)
"""Finds the names of environment variables and headers that hold secrets."""

_SHAPE = re.compile(
    r"(?P<scheme>[a-z][a-z0-9]*)://"
    r"(?:(?P<user>[^:/?]*)(?::(?P<password>.*))?@)?"
    r"(?P<host>\[[^\]]*\]|[^:/?@]*)(?::(?P<port>\d{1,5}))?"
    r"(?:/(?P<path>[^?]*))?(?:\?(?P<options>.*))?",
    re.DOTALL | re.IGNORECASE,
)
_LAST_OPTIONS = re.compile(r"((?:@|://)[\w.-]*(?::\d+)?/[^?@]*\?)(\w+=[^/?]*)$")
_SECRET_OPTION = re.compile("pass|pwd|secret|token", re.IGNORECASE)


class HasSecrets(Protocol):
    @property
    def secrets(self) -> list[str]: ...


@dataclass(frozen=True, slots=True, repr=False)
class Url:
    """The parts of a URL. Printing it never shows a secret."""

    scheme: str
    user: str | None = None
    password: str | None = None
    host: str | None = None
    port: int | None = None
    path: str = ""
    """What follows the slash after the host: a database's name, or a file's path."""
    options: dict[str, str] = field(default_factory=dict, hash=False)
    api: HasSecrets | None = field(default=None, hash=False)
    """For an API, which no URL can describe whole, the rest of its settings."""
    default_timezone: ZoneInfo | None = None
    """Stands in for the option `timezone`."""

    @classmethod
    def parse(cls, text: str) -> "Url":
        """Read a URL. The password is taken as typed, up to the last @. In other parts, %XX escapes are decoded."""
        # An @ in an option's value must not pass for the end of a password.
        match = _SHAPE.fullmatch(_LAST_OPTIONS.sub(lambda m: m[1] + m[2].replace("@", "%40"), text.strip()))
        if not match:
            raise DefinitionError("this is not a connection URL; write engine://user:password@host:port/database")
        parts = {name: unquote(value) for name, value in match.groupdict().items() if value}
        pairs = (option.partition("=") for option in (match["options"] or "").split("&") if option)
        return cls(
            scheme=parts["scheme"].lower(),
            user=parts.get("user"),
            password=match["password"] or None,
            host=parts.get("host", "").strip("[]") or None,
            port=int(parts["port"]) if "port" in parts else None,
            path=parts.get("path", ""),
            options={unquote(name): unquote(value) for name, _, value in pairs},
        )

    def seconds(self, option: str, default: float) -> float:
        """An option that is a number of seconds."""
        text = self.options.get(option, str(default)).removesuffix("s")
        if not re.fullmatch(r"[0-9]+(\.[0-9]+)?", text) or not float(text):
            raise DefinitionError(f"{option}={text} in {self!r} is not a number of seconds above zero")
        return float(text)

    @property
    def timezone(self) -> ZoneInfo | None:
        """The zone of the database's times that carry none, if one is stated."""
        if (name := self.options.get("timezone")) is None:
            return self.default_timezone
        try:
            return ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise DefinitionError(f"timezone={name} in {self!r} is not a time zone, such as America/Chicago") from None

    @property
    def zone(self) -> tzinfo:
        """The stated time zone, or else UTC."""
        return UTC if str(zone := self.timezone or UTC) in ("UTC", "Etc/UTC") else zone

    @property
    def secrets(self) -> list[str]:
        """The values that must never be shown."""
        options = [value for name, value in self.options.items() if _SECRET_OPTION.search(name)]
        return [secret for secret in (self.password, *options, *(self.api.secrets if self.api else ())) if secret]

    def redact(self, message: str) -> str:
        """A driver's message with this URL's secrets taken out."""
        for secret in self.secrets:
            message = message.replace(secret, "***")
        return message

    def __repr__(self) -> str:
        user = f"{self.user}@" if self.user else ""
        port = f":{self.port}" if self.port else ""
        return f"{self.scheme}://{user}{self.host or ''}{port}/{self.path}"


def check_web_address(value: str) -> str:
    """Raises ValueError unless this is an HTTP or HTTPS address."""
    if not re.fullmatch(
        r"https?://(?:[^\s/\[\]]*@)?(?:[\w.-]+|\[[\da-f:.]+\])(?::\d+)?(?:[/?#]\S*)?", value, re.IGNORECASE
    ):
        # The value stays out of the message, since a webhook's address is often its secret.
        raise ValueError("this is not a web address; start it with https:// or http://, and use no spaces")
    return value
