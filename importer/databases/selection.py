"""A query that the importer builds: one table's rows on one side."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

COUNT_BITS = 4


def is_met(condition: str) -> str:
    """1 if a condition is true, and 0 if it is false or unknown. Not every engine takes a condition for a value."""
    return f"CASE WHEN ({condition}\n) THEN 1 ELSE 0 END"


class Expression(NamedTuple):
    """An SQL expression, with the engine's name for its type if that is known."""

    sql: str
    type: str | None = None


@dataclass(frozen=True, slots=True)
class Selection:
    """Which rows to read, and what to get for each. Any of the three lists of expressions may be empty."""

    key: tuple[Expression, ...]
    """The key of the row's record, which is read as its key hash."""
    hashed: tuple[Expression, ...]
    """What is compared, which is read as the row's hash."""
    columns: tuple[Expression, ...]
    """What is read value by value."""
    tables: str
    conditions: tuple[str, ...] = ()
    with_items: tuple[str, ...] = ()
    counted: bool = False
    """Whether each hash ends in `COUNT_BITS` bits that are 1, so that those bits of a sum count its rows."""
    alone: str | None = None
    """The hashed table without its joins, if a foreign key ensures that the joins would leave out none of its rows."""
    joined_here: tuple[tuple[Expression, str], ...] = ()
    """The expressions that tie rows together in place of a join, each with the type that it is presumed to have."""
    untrimmed: tuple[Expression, ...] = ()
    """For a source's top rows: the key's columns with any padding, which the `key` may leave out."""

    def where(self, *conditions: str) -> "Selection":
        """The same with fewer rows."""
        return replace(self, conditions=(*self.conditions, *conditions))

    def sql(self, expressions: Sequence[str]) -> str:
        """A statement that selects these expressions from the rows."""
        head = f"WITH {', '.join(dict.fromkeys(self.with_items))} " if self.with_items else ""
        where = f" WHERE {' AND '.join(self.conditions)}" if self.conditions else ""
        return f"{head}SELECT {', '.join(expressions)} FROM {self.tables}{where}"
