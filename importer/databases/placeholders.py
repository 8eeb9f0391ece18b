"""Finds `:name` placeholders in a user's SQL, leaving strings, quoted names, comments and casts alone."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Literal, NamedTuple, cast

from importer.databases.contract import Parameters
from importer.databases.dialect import Dialect
from importer.errors import DefinitionError

Kind = Literal["space", "comment", "string", "name", "placeholder", "word", "symbol"]


class Token(NamedTuple):
    """A piece of SQL. The pieces join up to the original text."""

    kind: Kind
    text: str

    @property
    def blank(self) -> bool:
        return self.kind in ("space", "comment")


@cache
def _pattern(backslash_escapes: bool, bracket_names: bool) -> re.Pattern[str]:
    escaped = r"'(?:[^'\\]|\\.|'')*+'"
    if backslash_escapes:
        strings = [escaped, escaped.replace("'", '"')]
    else:
        oracle = r"[nN]?[qQ]'(?:\[.*?\]|\{.*?\}|\(.*?\)|<.*?>|(?P<mark>[^\s\w']).*?(?P=mark))'"
        strings = [f"[eE]{escaped}", oracle, r"'(?:[^']|'')*+'", r"(?P<tag>\$(?:[^\W\d]\w*)?\$).*?(?P=tag)"]
    names = [r'"(?:[^"]|"")*+"', r"`(?:[^`]|``)*+`", *([r"\[(?:[^\]]|\]\])*+\]"] if bracket_names else [])]
    kinds = {
        "space": r"\s+",
        "comment": r"--[^\n]*|/\*" + (r"|#[^\n]*" if backslash_escapes else ""),
        "string": "|".join(strings),
        "name": "|".join(names),
        # A colon straight after a name or a bracket is an array slice, as in rooms[first:last].
        "placeholder": r"(?<![\w\])]):[^\W\d]\w*",
        "word": r"\w[\w$]*",
        "symbol": r"::|[<>!]=|<>|.",
    }
    return re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in kinds.items()), re.DOTALL)


_COMMENT_MARK = re.compile(r"/\*|\*/")


def _comment_end(sql: str, start: int) -> int | None:
    """Where a block comment ends: nested if its marks balance, as some engines allow, or else at the first end mark."""
    depth, first = 0, None
    for mark in _COMMENT_MARK.finditer(sql, start):
        depth += 1 if mark[0] == "/*" else -1
        if not depth:
            return mark.end()
        if first is None and mark[0] == "*/":
            first = mark.end()
    return first


def tokens(sql: str, dialect: Dialect) -> Iterator[Token]:
    """Split SQL into tokens."""
    pattern = _pattern(dialect.backslash_escapes, dialect.bracket_names)
    at = 0
    while match := pattern.match(sql, at):
        end = _comment_end(sql, at) if match[0] == "/*" else match.end()
        if end is None or match[0] in ("'", '"', "`"):
            line = sql.count("\n", 0, at) + 1
            raise DefinitionError(f"the {match[0]} on line {line} of the SQL is never closed")
        yield Token(cast(Kind, match.lastgroup), sql[at:end])
        at = end


def named_in(sql: str, names: Iterable[str], dialect: Dialect) -> list[str]:
    """Those of some names that occur in SQL, in any letter case."""
    words = {text.strip('"`[]').lower() for kind, text in tokens(sql, dialect) if kind in ("word", "name")}
    return [name for name in names if name.lower() in words]


def statement(sql: str, dialect: Dialect) -> list[Token]:
    """A query's tokens, without the semicolons and comments at its end, so that it can sit inside another.

    A semicolon before its first word goes too, since SQL Server's users write ;WITH.
    """
    parts = list(tokens(sql, dialect))
    start = next((n for n, part in enumerate(parts) if not part.blank and part.text != ";"), 0)
    parts[:start] = [part for part in parts[:start] if part.blank]
    while parts and (parts[-1].blank or parts[-1].text == ";"):
        parts.pop()
    return parts


def statement_text(sql: str, dialect: Dialect) -> str:
    """A query's text, trimmed as `statement` trims it."""
    return "".join(token.text for token in statement(sql, dialect))


def names(sql: str, dialect: Dialect) -> list[str]:
    """The names of the placeholders, each once, in order."""
    return list(dict.fromkeys(token.text[1:] for token in tokens(sql, dialect) if token.kind == "placeholder"))


def bind(
    sql: str,
    parameters: Parameters | None,
    dialect: Dialect,
    marker: Callable[[int], str],
    escape: Callable[[str], str] = str,
) -> tuple[str, list[object]]:
    """Turn placeholders into a driver's markers, counted from 1, and list their values.

    A list gives a marker for each item, to suit `IN (:terms)`. `escape` protects all other text from a driver
    that formats its statements. With no parameters at all, the SQL comes back untouched.
    """
    if parameters is None:
        return sql, []
    parts: list[str] = []
    values: list[object] = []
    for kind, text in tokens(sql, dialect):
        if kind != "placeholder":
            parts.append(escape(text))
            continue
        if text[1:] not in parameters:
            known = ", ".join(parameters) or "none"
            raise DefinitionError(f"the SQL uses {text}, which has no value; the parameters are: {known}")
        value = parameters[text[1:]]
        items = value if isinstance(value, list | tuple) else [value]
        parts.append(", ".join(marker(len(values) + n + 1) for n in range(len(items))) or "NULL")
        values.extend(items)
    return "".join(parts), values
