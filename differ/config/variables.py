"""${...} in values: the environment and secret files in differ.yaml, and its vars everywhere else."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from differ.config.errors import ConfigError, suggest
from differ.config.files import Files
from differ.config.settings import parse_url
from differ.config.tree import MAX_TEXT
from importer.databases.url import SECRET_NAME, Url
from importer.wording import quote

Lookup = Callable[[str], Any]
"""Gives the value of what stands between the braces, or raises ValueError."""

_REFERENCE = re.compile(r"\$\$\{|\$\{([^{}]*)\}|\$\{")
_STASHED = re.compile("\0(\\d+)\0")


class Environment:
    """What differ.yaml may read."""

    def __init__(self, environ: Mapping[str, str], files: Files) -> None:
        self._environ = environ
        self._files = files
        self.secrets: set[str] = set()
        """What came from files, and from variables named like secrets."""

    def __call__(self, reference: str) -> str:
        if reference.startswith("file:") and not reference.startswith("file:-"):
            try:
                text = self._files.text(reference.removeprefix("file:").strip())
            except ConfigError as error:
                raise ValueError(str(error)) from None
            self.secrets.add(value := re.sub(r"\n\s*\Z", "", text))
            return value
        name, has_default, default = reference.partition(":-")
        name = name.strip()
        if has_default and not self._environ.get(name):
            return default
        if name not in self._environ:
            raise ValueError(f"the environment variable {name} is not set; set it, or write ${{{name}:-a default}}")
        if SECRET_NAME.search(name):
            self.secrets.add(self._environ[name])
        return self._environ[name]


def site_variables(variables: Mapping[str, Any]) -> Lookup:
    """What the other files may read."""

    def look_up(reference: str) -> Any:
        name, has_default, default = reference.partition(":-")
        if name.strip() in variables:
            return variables[name.strip()]
        if has_default:
            return default
        remedy = suggest(name, variables)
        if not remedy.endswith("?"):
            remedy = "add it there, since only differ.yaml reads the environment and secret files"
        raise ValueError(f"{quote(name)} is not among the vars of differ.yaml; {remedy}")

    return look_up


def substitute(text: str, look_up: Lookup) -> Any:
    """Fill in the references. Text that is one reference and nothing else may become a list or a mapping."""
    whole = _REFERENCE.fullmatch(text)
    if whole and whole[1] is not None:
        return look_up(whole[1])
    room = MAX_TEXT

    def fill(match: re.Match[str]) -> str:
        nonlocal room
        value = _text_of(match, look_up)
        if (room := room - len(value)) < 0:
            raise ValueError(f"this value is too long with its variables written out; the limit is {MAX_TEXT >> 20} MB")
        return value

    return _REFERENCE.sub(fill, text)


def _text_of(match: re.Match[str], look_up: Lookup) -> str:
    if match[0] == "$${":
        return "${"
    if match[1] is None:
        raise ValueError("a ${ is never closed; write $${ to mean those two characters")
    value = look_up(match[1])
    if not isinstance(value, str):
        raise ValueError(f"{match[0]} is not a single value, so it must stand alone")
    return value


def substitute_url(text: str, look_up: Lookup) -> Url:
    """Read a connection URL. Its password, and whatever is substituted into it, is taken exactly as it stands."""
    stash: list[str] = []

    def put_aside(value: str) -> str:
        stash.append(value)
        return f"\0{len(stash) - 1}\0"

    def fill(match: re.Match[str]) -> str:
        value, before, after = _text_of(match, look_up), text[: match.start()], text[match.end() :]
        before = _REFERENCE.sub("", before)
        if (re.search(r"://[^:/?]*:", before) and "@" in after) or re.search(r"[?&][^&=]*=[^&]*$", before):
            return put_aside(value)
        # Anywhere else a value may bring several parts with it, such as a host and a port, or the whole URL.
        return value if "://" in value else value.replace("%", put_aside("%"))

    def restore(part: str | None) -> str | None:
        return part and _STASHED.sub(lambda match: stash[int(match[1])], part)

    if len(text) > 4000 or "\0" in text:
        raise ValueError("this is not a connection URL: it is over 4,000 characters long or holds a NUL")
    url = parse_url(_REFERENCE.sub(fill, text))
    return replace(
        url,
        user=restore(url.user),
        password=restore(url.password) or None,
        host=restore(url.host),
        path=restore(url.path) or "",
        options={name: restore(value) or "" for name, value in url.options.items()},
    )
