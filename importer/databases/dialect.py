"""The few ways in which engines' SQL differs, for the queries that the importer wraps around a user's own."""

from collections.abc import Sequence
from datetime import datetime

from importer.errors import DefinitionError

_PADDING = " " * 255
FIRST_STAMP = datetime(1971, 1, 1)
"""An earlier stamp stands for none, as a zero date, 1900-01-01 and 1970-01-01 do."""
_MOST_RANGES = 50
"""With more codes than this, an index is unlikely to be quicker than reading the table."""


class Dialect:
    """Standard SQL. An engine overrides what it does differently."""

    backslash_escapes = False
    """Whether a backslash escapes a quote in an ordinary string, and # starts a comment, as in MySQL."""
    bracket_names = False
    """Whether [this] is a quoted name."""
    in_process = False
    """Whether queries run in this process, where one that reads every term troubles no server."""
    inserts_read_own_table = True
    """Whether a subquery in an insert may read that table, other than through a derived table."""
    compares_rows = False
    """Whether IN can compare several columns at once with those of a subquery."""
    no_table = ""
    """What ends a SELECT that has no FROM of its own."""

    def name(self, name: str) -> str:
        """A quoted name."""
        return '"' + name.replace('"', '""') + '"'

    def requoted(self, quoted: str) -> str:
        """A name that a user quoted, in a form that cannot be mistaken for anything else."""
        return quoted

    def text(self, value: str) -> str:
        """A literal that stays text whatever it holds."""
        if "\0" in value:
            raise DefinitionError(f"{value!r} holds a NUL character, which no database accepts in a query")
        return "'" + value.replace("'", "''") + "'"

    def timestamp(self, value: datetime) -> str:
        """A literal for a moment, which may or may not have a zone."""
        return f"TIMESTAMP '{value.isoformat(' ')}'"

    def among(self, expression: str, values: Sequence[str]) -> str:
        """A condition: the expression, a number or text, is one of these codes."""
        return f"{expression} IN ({', '.join(map(self.text, values))})"

    def limit(self, rows: int) -> str:
        """What ends a query that is to give no more than so many rows."""
        return f"LIMIT {rows}"

    def as_text(self, expression: str) -> str:
        """A code of any type, as text."""
        return f"CAST({expression} AS VARCHAR(255))"

    def once(self, expression: str, alias: str) -> tuple[str, str]:
        """Have a costly expression evaluated once, though a query names it several times.

        Gives what to write in its place, and what to add to FROM.
        """
        return expression, ""

    def to_join(self, query: str) -> str:
        """A query in the form in which a larger one is best joined to it."""
        return query

    def trimmed(self, expression: str, type: str | None) -> str:
        """A code without its padding, for comparing. Most engines ignore padding when they compare."""
        return expression

    def among_trimmed(self, expression: str, type: str | None, codes: Sequence[str]) -> str:
        """A condition: without its padding, the expression is one of these codes.

        No index serves a trimmed column, so this also names the ranges in which each code's padded forms sort.
        """
        trimmed = self.trimmed(expression, type)
        if trimmed == expression or len(codes) > _MOST_RANGES:
            return self.among(trimmed, codes)
        ranges = " OR ".join(
            f"{expression} BETWEEN {self.text(least)} AND {self.text(most)}"
            for code in codes
            for least, most in self._padded(code)
        )
        return self._bare_or_padded(self.among(expression, codes), ranges, self.among(trimmed, codes))

    def _padded(self, code: str) -> list[tuple[str, str]]:
        """The ranges in which a code's padded forms sort."""
        return [(code + " ", code + _PADDING), (f" {code}", f" {code}{_PADDING}"), (_PADDING + code, f" {code}")]

    def _bare_or_padded(self, bare: str, ranges: str, trimmed: str) -> str:
        # A planner guesses that hardly any row passes a test of a trimmed column, so unpadded codes are tested without
        # it.
        return f"({bare} OR ({trimmed} AND ({ranges})))"

    def exact(self, expression: str, type: str | None) -> tuple[str, str | None]:
        """A source's column and its type, in a form that the engine neither rounds nor decorates when it prints it."""
        return expression, type

    def since(self, expression: str, moment: datetime) -> str:
        """A condition: the stamp is no earlier than the moment, or is unknown."""
        unknown = f"{expression} IS NULL OR {expression} < {self.timestamp(FIRST_STAMP)}"
        return f"({expression} >= {self._earliest(moment)} OR {unknown})"

    def _earliest(self, moment: datetime) -> str:
        """The least stamp that the moment or a later one can have."""
        return self.timestamp(moment)

    def nest(self, query: str, alias: str) -> tuple[list[str], str]:
        """A user's query as a derived table, with any WITH items that have to move to the head of the statement."""
        return [], f"(\n{query}\n) {alias}"
