"""What is wrong with a site's files, and where."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches


@dataclass(frozen=True, slots=True)
class Position:
    """A place in a file, whose path starts at the site."""

    file: str
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


@dataclass(frozen=True, slots=True)
class Problem:
    """One mistake. The message gives the cause and, where there is one, the remedy."""

    position: Position
    message: str
    key: str = ""
    """The path to the value at fault, such as jobs.nightly.timeout."""

    def __str__(self) -> str:
        return ": ".join(filter(None, (str(self.position), self.key, self.message)))


class ConfigError(Exception):
    """A site's files are wrong. Its text is one line a problem."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = tuple(dict.fromkeys(problems))

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class InvalidKeyError(ValueError):
    """Raised by a model's validator to blame one of its keys, so that the error gives that key's line."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


def suggest(word: str, choices: Iterable[str]) -> str:
    """The remedy for a name that is not among the choices: the nearest one, or else some of them."""
    known = {choice.lower(): choice for choice in choices}
    if nearest := get_close_matches(word[:100].lower(), known, n=1):
        return f"did you mean {known[nearest[0]]!r}?"
    if not known:
        return "there are none"
    names = sorted(known.values())
    return f"use one of {', '.join(names[:30])}{', ...' if len(names) > 30 else ''}"
