"""Reads all the pages of a table, and proves that no record fell between two of them.

A record deleted from a page that has been read moves every later record up by one, so the next page starts one
record late. The skipped record would be taken for deleted, and removed from the target. A reading is therefore
accepted only on one of two proofs, and is otherwise repeated:

- Each page was asked to start at the last record of the page before it, and did.
- Each page starts and ends with the same records as in the reading before. This serves where the server, and not
  the client, chooses where pages start.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import httpx

from importer.concurrency import together
from importer.databases.api.fetching import Fetched, Fetcher
from importer.databases.api.page import Page, Record
from importer.errors import DatabaseError, UnavailableError
from importer.wording import quote

_READINGS = 5
_ROUNDS_AHEAD = 4
"""Pages are requested in groups of this many times the concurrency. A short page wastes the rest of its group."""


@dataclass(slots=True)
class Reading:
    """The pages of one pass through a list."""

    pages: list[Page] = field(default_factory=list)
    overlap: int = 0
    """1 if each page after the first repeats the last record of the page before."""
    count: int = 0
    fetched: dict[httpx.URL, Fetched] = field(default_factory=dict)

    def add(self, page: Page) -> None:
        self.count += max(page.count - self.overlap, 0) if self.pages else page.count
        self.pages.append(page)

    def records(self) -> Iterator[Record]:
        for number, page in enumerate(self.pages):
            yield from page.records()[self.overlap if number else 0 :]

    def edges(self) -> list[tuple[object, object]]:
        return [(page.first, page.last) for page in self.pages if page.count]


async def read_all(new_fetcher: Callable[[Reading], Fetcher], url: httpx.URL, before: Reading) -> Reading:
    """A whole reading of the list whose first page is at `url`. `before` is the last one, or an empty one."""
    for _ in range(_READINGS):
        fetcher = new_fetcher(before)
        reading = Reading(fetched=fetcher.fetched)
        if fetcher.table.paging.type == "offset":
            await _by_offset(fetcher, url, reading, before.count)
        else:
            await _by_links(fetcher, url, reading)
        if not (doubt := _doubt(reading, before, fetcher)):
            return reading
        before = reading
        if len(reading.pages) == 1:
            break
    raise UnavailableError(f"{fetcher.label} {doubt}")


def _doubt(reading: Reading, before: Reading, fetcher: Fetcher) -> str | None:
    """Why a reading may not be the whole list."""
    totals = {page.total for page in reading.pages if page.total is not None}
    if len(totals) == 1 and reading.count not in totals:
        hint = "; set the table's paging" if fetcher.table.paging.type == "none" else ""
        return f"gave {reading.count:,} records, but says that it has {min(totals):,}{hint}"
    if reading.overlap:
        unbroken = all(page.last == following.first for page, following in pairwise(reading.pages))
    else:
        unbroken = len(reading.pages) == 1 or reading.edges() == before.edges()
    if unbroken and len(totals) <= 1:
        return None
    return (
        f"moved its records between pages in each of {_READINGS} readings, so some may have been skipped. "
        "If that is not because it is busy, have its query sort them, and name the table's key"
    )


async def _by_offset(fetcher: Fetcher, url: httpx.URL, reading: Reading, expected: int) -> None:
    """Go on until a page brings nothing new, since a short page may only mean that the server caps its size."""
    paging = fetcher.table.paging
    page = await fetcher.page(url.copy_set_param(paging.offset, 0))
    reading.add(page)
    overlap = reading.overlap = int(paging.overlap and page.count > 1)
    while page.count > overlap and (overlap or reading.count != page.total):
        start, end = reading.count - overlap, (expected if page.total is None else page.total) - overlap
        offsets = range(start, max(end, start + 1), page.count - overlap)[: fetcher.concurrency * _ROUNDS_AHEAD]
        pages = await together(*(fetcher.page(url.copy_set_param(paging.offset, offset)) for offset in offsets))
        for offset, following in zip(offsets, pages):
            if offset != reading.count - overlap or page.count <= overlap:
                break
            if following.count > overlap and following.packed == page.packed and page.first != page.last:
                raise DatabaseError(
                    f"{fetcher.label} gave the same page for {paging.offset}={offset} as for the one before. Check the "
                    "parameter's name under paging, or set overlap: false if it takes only multiples of the page size"
                )
            page = following
            reading.add(page)


async def _by_links(fetcher: Fetcher, first: httpx.URL, reading: Reading) -> None:
    paging, url = fetcher.table.paging, first
    while True:
        reading.add(page := await fetcher.page(url))
        if not page.next:
            if page.more and len(reading.pages) == 1 and page.total is None:
                raise DatabaseError(
                    f"{fetcher.label} says in {quote(page.more)} that it has another page, which its paging does not "
                    "reach. Set the type under paging, and for a cursor or an address in the answer, set next too"
                )
            return
        if paging.type == "none":
            raise DatabaseError(f"{fetcher.label} links to a next page; set the table's paging to link")
        # A cursor in Base64 may start with a slash too, but has no question mark.
        if paging.type == "link" or re.match(r"https?://|[^?]*\?\S+=", page.next):
            url = fetcher.client.follow(fetcher.label, url, page.next)
        else:
            url = first.copy_set_param(paging.cursor, page.next)
        if url in fetcher.fetched:
            if not page.count:
                return  # some APIs mark the end by giving the same cursor with no records
            raise DatabaseError(f"{fetcher.label} leads back to a page that it has already given")
