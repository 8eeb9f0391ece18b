"""SQLite's SQL."""

import re
from collections.abc import Sequence
from datetime import datetime

from importer.databases.dialect import FIRST_STAMP, Dialect

_PADDING = " \t\r\n\xa0"
"""Files and APIs are read through SQLite, and their codes are padded with more than spaces."""
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")


class SqliteDialect(Dialect):
    bracket_names = True
    in_process = True
    compares_rows = True

    def requoted(self, quoted: str) -> str:
        # SQLite reads "Cross List" as a string if there is no such column, and would import that into every row.
        return "`" + quoted[1:-1].replace('""', '"').replace("`", "``") + "`" if quoted[0] == '"' else quoted

    def timestamp(self, value: datetime) -> str:
        return self.text(value.isoformat(" "))

    def among(self, expression: str, values: Sequence[str]) -> str:
        # An expression has no declared type, so the number 202710 would not match the text '202710'.
        numbers = filter(_WHOLE.fullmatch, values)
        return f"{expression} IN ({', '.join([*map(self.text, values), *numbers])})"

    def to_join(self, query: str) -> str:
        # If SQLite guesses that it has only a few rows, it makes no index and reads all the other's rows for each one.
        # It takes each of these lists of one item for 25 rows.
        return f"SELECT few.* FROM json_each('[0]') CROSS JOIN json_each('[0]') CROSS JOIN ({query}) few LIMIT -1"

    def trimmed(self, expression: str, type: str | None) -> str:
        return f"trim({expression}, '{_PADDING}')"

    def _padded(self, code: str) -> list[tuple[str, str]]:
        return [(start + least, start + most) for start in ("", code) for least, most in ("\t!", "\xa0\xa1")]

    def _bare_or_padded(self, bare: str, ranges: str, trimmed: str) -> str:
        # SQLite uses an index for an OR only if no branch has another OR inside it.
        return f"(({bare} OR {ranges}) AND {trimmed})"

    def since(self, expression: str, moment: datetime) -> str:
        # Stamps are text in several forms, which do not sort together.
        first, earliest = (f"julianday({self.timestamp(each)})" for each in (FIRST_STAMP, moment))
        # Julian days are counted in milliseconds, and the bound is half of one before the moment.
        return f"coalesce(julianday({expression}, 'auto') NOT BETWEEN {first} AND {earliest} - 0.5 / 86400000, 1)"


DIALECT = SqliteDialect()
