"""A query that the importer builds: one table's rows on one side, each tagged with its record's key."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple


class Term(NamedTuple):
    """An expression, with the engine's name for its type if it is known."""

    sql: str
    type: str | None = None


@dataclass(frozen=True, slots=True)
class Selection:
    """The terms are the record's key, then the rest of what is fingerprinted, then what is only fetched."""

    terms: tuple[Term, ...]
    key_width: int
    compared_width: int
    """How many leading terms are fingerprinted, the key included."""
    tables: str
    conditions: tuple[str, ...] = ()
    with_items: tuple[str, ...] = ()
    few: bool = False
    """Whether the rows are known to fit in memory."""

    @property
    def key(self) -> tuple[Term, ...]:
        return self.terms[: self.key_width]

    @property
    def compared(self) -> tuple[Term, ...]:
        return self.terms[: self.compared_width]

    def where(self, *conditions: str, few: bool = False) -> "Selection":
        """The same with fewer rows."""
        return replace(self, conditions=(*self.conditions, *conditions), few=few or self.few)

    def only(self, width: int) -> "Selection":
        """The same with only the leading terms."""
        return replace(self, terms=self.terms[:width], compared_width=min(width, self.compared_width))

    def sql(self, expressions: Sequence[str]) -> str:
        """A statement that selects these expressions from the rows."""
        head = f"WITH {', '.join(dict.fromkeys(self.with_items))} " if self.with_items else ""
        where = f" WHERE {' AND '.join(self.conditions)}" if self.conditions else ""
        return f"{head}SELECT {', '.join(expressions)} FROM {self.tables}{where}"
