"""Makes a table of the rows of a file or a sheet, or says at which of them it is broken."""

import re
from array import array
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from importer.databases.staging import MAX_COLUMNS
from importer.databases.values import WrongOrder, moment
from importer.errors import DatabaseError
from importer.wording import quote

Rows = Iterator[tuple[int, list[str]]]
"""Rows of cells, each with the number of the line or the sheet's row at which it starts."""

_COUNT = re.compile(r"\(?(\d+) rows?(?:\(s\))? ?(?:affected|selected)?[.)]?", re.IGNORECASE)
_TOTALS = frozenset(
    spell(name) + end
    for name in ("total", "totals", "grand total")
    for spell in (str.capitalize, str.title, str.upper)
    for end in ("", ":")
)
_SUM = re.compile(r"-?\d[\d,.]*")
_RULE = re.compile(r"\s*-{2,}\s*|-")
# No type says that a cell is a date, so a short year counts only where it cannot be a room (1-2-10) or a version.
_LIKE_A_DATE = re.compile(
    r"\s*(?:\d\d?/\w+/|\d\d\.\d\d\.|\d\d?-[a-z]+-|\d\d?[-.]\d\d?[-.](?=\d{4}))(?:\d\d){1,2}(?P<clock>,?[ T].*:.*)?\s*",
    re.IGNORECASE | re.ASCII,
)


class BadFile(DatabaseError):
    """A file cannot be trusted to be the whole table."""


@dataclass(frozen=True, slots=True)
class Format:
    """What the connection's URL says of its files."""

    encoding: str = "utf-8"
    separator: str | None = None
    quotes: str | None = None
    dates: str | None = None


class Table:
    """The column names and the data rows of an open file."""

    def __init__(self, place: str, header_line: int, header: list[str], rows: Rows, dates: str | None) -> None:
        """`place` is what comes before a row's number in a message, such as "sections.csv, line"."""
        self._place = place
        self._header = header
        self._rows = rows
        self._dates = dates
        self.columns = self._columns(header_line)
        self.records = 0
        """How many rows of any kind have been read."""
        self.data_lines = array("q")
        """The line of each of the `rows` given."""
        self.spared_before: Callable[[int], int] = lambda line: 0
        """How many data rows before a line were not passed to it."""

    def _columns(self, line: int) -> list[str]:
        names = [" ".join(cell.split()).strip('"\ufeff') for cell in self._header]
        while names and not names[-1]:
            names.pop()
        names = [name or f"column_{place}" for place, name in enumerate(names, 1)]
        if len(names) > MAX_COLUMNS:
            raise self._broken(line, f"there are {len(names)} columns, and the limit is {MAX_COLUMNS}")
        if not names or any("\0" in name for name in names):
            raise self._broken(line, "the header is not text; if the file is UTF-16, add encoding=utf-16-le to the URL")
        for name, count in Counter(map(str.lower, names)).items():
            if count > 1:
                raise self._broken(line, f"{count} columns of the header are named {name!r}")
        return names

    def _broken(self, line: int, cause: str) -> BadFile:
        return BadFile(f"{self._place} {line}: {cause}")

    def rows(self) -> Iterator[list[str]]:
        """The data rows, each as wide as the header. A last row of totals is not one of them."""
        totals = None
        for row in self._filled_rows():
            if totals:
                yield totals
            if not (totals := row if row[0] in _TOTALS and _has_only_sums(row[1:]) else None):
                yield row
        if totals:
            self.data_lines.pop()

    def _filled_rows(self) -> Iterator[list[str]]:
        width, dates, first_name = len(self.columns), self._dates, self._header[0]
        count = line = 0
        try:
            for line, row in self._rows:
                self.records += 1
                # Nearly every row is plain data, and is spared the closer look.
                plain = count and len(row) == width > 1 and row[0] > "-~" and row[0] != first_name and row[1]
                if plain or self._is_data(row, count, line):
                    count += 1
                    self.data_lines.append(line)
                    yield _with_iso_dates(row, dates) if dates else row
        except WrongOrder as error:
            raise self._broken(line, str(error)) from None

    def _is_data(self, row: list[str], count: int, line: int) -> bool:
        """Pass over what exports put between and after the rows, and cut the empty cells off a long row."""
        filled = [cell.strip() for cell in row if cell.strip(" \t\xa0\x1a")]
        width = len(self.columns)
        if not filled or (width > 1 and row == self._header):
            return False
        if not count and len(filled) >= width and all(map(_RULE.fullmatch, filled)):
            return False
        if len(filled) == 1 and (footer := _COUNT.fullmatch(row[0].strip())):
            if int(footer[1]) != (count := count + self.spared_before(line)):
                raise self._broken(line, f"the file says that it has {footer[1]} rows, but it has {count}")
            return False
        if len(row) < width:
            raise self._broken(line, f"the row has {len(row)} of the header's {width} cells; is the file cut short?")
        for place, cell in enumerate(row[width:], width + 1):
            if cell.strip():
                raise self._broken(line, self._beyond_the_header(row, place))
        del row[width:]
        return True

    def _beyond_the_header(self, row: list[str], place: int) -> str:
        unnamed = f"column {place} holds {quote(row[place - 1])} but has no heading; give it one"
        if len(row) <= len(self._header):
            return unnamed
        counts = f"the row has {len(row)} cells and the header {len(self._header)}"
        return f"{counts}, so {unnamed}, or put double quotes round a cell that holds the separator"


def _has_only_sums(cells: list[str]) -> bool:
    filled = [cell.strip() for cell in cells if cell.strip()]
    return bool(filled) and all(map(_SUM.fullmatch, filled))


def _with_iso_dates(row: list[str], order: str) -> list[str]:
    return [_iso(cell, order) if 6 <= len(cell) <= 32 and cell[0] <= "9" else cell for cell in row]


@lru_cache(maxsize=4096)
def _iso(cell: str, order: str) -> str:
    """A date such as 01/02/2027 in ISO form. Any other cell is untouched."""
    if not (match := _LIKE_A_DATE.fullmatch(cell)):
        return cell
    try:
        read = moment(cell, order)
    except WrongOrder:
        raise WrongOrder(f"{cell.strip()!r} is not a date in the order that dates={order} states") from None
    except (ValueError, OverflowError):
        return cell
    if not match["clock"]:
        return read.date().isoformat()
    return read.isoformat(" ", "minutes" if match["clock"].count(":") == 1 else "auto")
