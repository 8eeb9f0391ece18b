"""SQL Server's dialect, in which a derived table can have no WITH, no bare ORDER BY and no OPTION."""

import zlib
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from importer.databases.dialect import Dialect
from importer.databases.placeholders import statement

_MOST_IN = 1000
_AFTER_FROM = {"where", "group", "having", "order", "union", "except", "intersect", "option", "for", "window", "select"}
_NOT_AN_ALIAS = _AFTER_FROM | {
    "on",
    "join",
    "inner",
    "left",
    "right",
    "full",
    "cross",
    "outer",
    "with",
    "pivot",
    "unpivot",
}


class _Word(NamedTuple):
    """A token that is not blank."""

    at: int
    """Its place among all the tokens."""
    text: str
    """In lower case."""
    depth: int
    """How many parentheses it is in."""
    name: str | None
    """What it would name, without its quotes."""


class SqlServerDialect(Dialect):
    bracket_names = True

    def name(self, name: str) -> str:
        return "[" + name.replace("]", "]]") + "]"

    def text(self, value: str) -> str:
        # Only where needed, since an N literal keeps an index on a varchar column from being used.
        prefix = "" if value.isascii() else "N"
        literal = prefix + super().text(value)
        # A backslash at the end of a line would join the lines.
        return literal.replace("\\\r", f"\\' + {prefix}'\r").replace("\\\n", f"\\' + {prefix}'\n")

    def among(self, expression: str, values: Sequence[str]) -> str:
        if len(values) <= _MOST_IN:
            return super().among(expression, values)
        # The server turns a list into ORs, and gives up on thousands (errors 8623 and 8632), but not on a table.
        rows = ", ".join(f"({self.text(value)})" for value in values)
        return f"{expression} IN (SELECT code FROM (VALUES {rows}) AS listed (code))"

    def limit(self, rows: int) -> str:
        return f"ORDER BY (SELECT NULL) OFFSET 0 ROWS FETCH FIRST {max(rows, 1)} ROWS ONLY"

    def trimmed(self, expression: str, type: str | None) -> str:
        return f"LTRIM(RTRIM({expression}))" if type == "text" else expression

    def timestamp(self, value: datetime) -> str:
        return f"CAST('{value.isoformat()}' AS {'datetimeoffset' if value.tzinfo else 'datetime2'})"

    def nest(self, query: str, alias: str) -> tuple[list[str], str]:
        parts, words = self._words(query)
        outer = [word for word in words if not word.depth and word.text != ";"]
        if not outer:
            return super().nest(query, alias)
        items, body = _with_items(outer)
        # The items of several queries end up side by side, where they must not clash or hide each other's tables.
        suffix = f"{zlib.crc32(f'{alias} {query}'.encode()):08x}"
        renamed = {first.name: self.name(f"{first.name}_{suffix}") for first, _ in items}
        for first, _ in items:
            parts[first.at] = renamed[first.name]
        for word, has_alias in _tables(words):
            if word.name in renamed:
                parts[word.at] = renamed[word.name] + ("" if has_alias else f" AS {parts[word.at]}")
        hoisted = ["".join(parts[first.at : last.at + 1]) for first, last in items]
        return hoisted, super().nest("".join(parts[body[0].at : _end(body)]), alias)[1]

    def _words(self, query: str) -> tuple[list[str], list[_Word]]:
        tokens = statement(query, self)
        words, depth = [], 0
        for at, token in enumerate(tokens):
            if not token.blank:
                text = token.text.lower()
                depth -= text == ")"
                words.append(_Word(at, text, depth, {"word": text, "name": text[1:-1]}.get(token.kind)))
                depth += text == "("
        return [token.text for token in tokens], words


def _with_items(outer: list[_Word]) -> tuple[list[tuple[_Word, _Word]], list[_Word]]:
    """The first and last word of each `name [(columns)] AS (query)`, and the words that follow them all."""
    items: list[tuple[_Word, _Word]] = []
    while outer[0].text == ("," if items else "with"):
        texts = [word.text for word in outer]
        end = texts.index("as") + 3 if "as" in texts else len(outer)
        if end >= len(outer):
            break  # Not valid SQL, which the server will say better than we can.
        items.append((outer[1], outer[end - 1]))
        outer = outer[end:]
    return items, outer


def _tables(words: list[_Word]) -> Iterator[tuple[_Word, bool]]:
    """Each unqualified name that stands where a table does, and whether an alias follows it."""
    in_from: dict[int, bool] = {}
    expected = False
    for before, word, after in zip([None, *words], words, [*words[1:], None]):
        if expected and word.name and not (after and after.text in (".", "(")):
            yield word, bool(after and after.name and after.text not in _NOT_AN_ALIAS)
        opens = word.text == "from" and not (before and before.text == "distinct")
        if word.text == "(":
            in_from[word.depth + 1] = expected
            continue
        if opens or word.text in _AFTER_FROM:
            in_from[word.depth] = opens
        expected = opens or word.text in ("join", "apply") or (word.text == "," and in_from.get(word.depth, False))


def _end(body: list[_Word]) -> int | None:
    """Where the query's hints begin, or its ORDER BY unless that chooses the rows."""
    texts = [word.text for word in body]
    order = texts.index("order") if "order" in texts else None
    combined = {"union", "except", "intersect"} & set(texts)
    if order is not None and "offset" not in texts[order:] and (combined or "top" not in texts):
        return body[order].at
    return body[texts.index("option")].at if "option" in texts else None
