"""PostgreSQL's SQL."""

import re
from datetime import datetime

from importer.databases.dialect import Dialect

NATIVE = {"text": "text", "varchar": "text", "int2": "int8", "int4": "int8", "int8": "int8"}
"""The family of each type whose values mean the same in any type of that family."""

NOT_IN_PARALLEL = "(true OR txid_current_if_assigned() IS NULL)"
"""A condition that costs nothing. The planner keeps a query that names such a function in one process."""
_TRIMMED = re.compile(r'btrim\((\w+\."[^"]+")\)')


class PostgresDialect(Dialect):
    def text(self, value: str) -> str:
        # The E form means the same whatever standard_conforming_strings says.
        return "E" + super().text(value.replace("\\", "\\\\")) if "\\" in value else super().text(value)

    def timestamp(self, value: datetime) -> str:
        # Left untyped, it takes the type of the column, so that an index on a date or a timestamp is used.
        return self.text(value.isoformat(" "))

    def once(self, expression: str, alias: str) -> tuple[str, str]:
        # OFFSET keeps the planner from copying it to each place that names it.
        return f"{alias}.{alias}", f" CROSS JOIN LATERAL (SELECT {expression} AS {alias} OFFSET 0) {alias}"

    def trimmed(self, expression: str, type: str | None) -> str:
        return f"btrim({expression})" if type in ("text", "varchar", "bpchar") else expression

    def exact(self, expression: str, type: str | None) -> tuple[str, str | None]:
        # As text, money has a currency sign and an address has /32.
        forms = {"money": (f"{expression}::numeric", "numeric"), "inet": (f"abbrev({expression})", "text")}
        return forms.get(type or "", (expression, type))


def untrimmed(sql: str) -> str | None:
    """The column that an expression from `trimmed` trims, if it is one."""
    return found[1] if (found := _TRIMMED.fullmatch(sql)) else None


def readable(sql: str, type: str | None, *, padded: bool = False) -> str:
    """An expression whose value survives the driver exactly: asyncpg takes infinity for the year 9999, for one."""
    if type in NATIVE or type in ("bool", "bytea") or (type == "bpchar" and padded):
        return sql
    if type == "timestamptz":
        return f"replace(({sql} AT TIME ZONE 'UTC')::text || '+00:00', 'infinity+00:00', 'infinity')"
    return f"{sql}::text"


DIALECT = PostgresDialect()
