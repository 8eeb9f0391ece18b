"""Turns a URL's options, which are text, into a driver's arguments."""

from collections.abc import Callable, Mapping
from typing import Any

from importer.databases.values import flag
from importer.errors import DefinitionError

COMMON_OPTIONS = ("connect_timeout", "known_as", "timeout", "timezone")
"""The options that Differ reads itself, and that no driver sees."""


def arguments(options: Mapping[str, str], known: Mapping[str, Callable[[str], object]]) -> dict[str, Any]:
    """Each option read by its own rule. An unknown one is an error, since a mistyped `ssl_ca` must not go unseen."""
    values = {}
    for name, text in options.items():
        if name not in known:
            choices = ", ".join(sorted([*known, *COMMON_OPTIONS]))
            raise DefinitionError(f"the URL has an unknown option, {name}; this engine takes {choices}")
        try:
            values[name] = known[name](text)
        except ValueError:
            wanted = "true or false" if known[name] is flag else "a whole number"
            raise DefinitionError(f"the URL's option {name} has to be {wanted}, not {text!r}") from None
    return values
