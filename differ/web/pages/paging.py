"""Long lists, a page at a time."""

from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

from fastapi import Query

SIZE = 50
LAST_PAGE = 200
"""Past this, a list has to be narrowed or downloaded."""

Page = Annotated[int, Query(ge=1, le=LAST_PAGE)]


def offset(page: int) -> int:
    return (page - 1) * SIZE


class Paging(NamedTuple):
    rows: Sequence[Any]
    page: int
    total: int | None
    more: bool

    @property
    def first(self) -> int:
        return offset(self.page) + 1

    @classmethod
    def counted(cls, rows: Sequence[Any], page: int, total: int) -> "Paging":
        return cls(rows, page, total, page * SIZE < total and page < LAST_PAGE)

    @classmethod
    def of(cls, everything: Sequence[Any], page: int) -> "Paging":
        return cls.counted(everything[offset(page) :][:SIZE], page, len(everything))

    @classmethod
    def uncounted(cls, rows: Sequence[Any], page: int) -> "Paging":
        """`rows` were read with a limit of one more than a page holds."""
        return cls(rows[:SIZE], page, None, len(rows) > SIZE and page < LAST_PAGE)
