"""Finds the separator and the header in the first lines of a file."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

SEPARATORS = (",", ";", "\t", "|")
SAMPLE = 200
"""How many lines are looked at."""

RARELY_QUOTED = ("\t", "|")
"""Programs choose these separators so that they need not quote, and many then write a quote in a cell as it is."""

_DECLARED = re.compile(r'"?sep=(.)"?\W*', re.IGNORECASE)
_NAME = re.compile(r"[^\W\d].*(?<!:)", re.DOTALL)


@dataclass(frozen=True)
class Layout:
    """How a file is laid out."""

    separator: str
    header_line: int
    """The line on which the header ends. What comes before it is a title."""
    header: list[str]

    @cached_property
    def width(self) -> int:
        """How many cells a row has at the least, which is up to the last heading."""
        return max(place for place, name in enumerate(self.header, 1) if name.strip())

    @cached_property
    def spaced(self) -> bool:
        """Whether a space after each separator belongs to the separator, as in a file typed by hand."""
        return len(self.header) > 1 and all(name.startswith(" ") for name in self.header[1:])


def find_layout(lines: Sequence[str], separator: str | None, quoting: bool, usual: str = ",") -> Layout | None:
    """The layout of a file that starts with these lines, or None if they hold nothing. `usual` settles a tie."""
    if lines and (declared := _DECLARED.fullmatch(lines[0])):
        separator, lines = separator or declared[1], ["\n", *lines[1:]]
    separator = separator or max((usual, *SEPARATORS), key=lambda each: _regularity(_rows(lines, each, quoting)))
    rows = _rows(lines, separator, quoting)
    if not rows:
        return None
    line = header_line(rows)
    return Layout(separator, line, rows[line])


def _rows(lines: Sequence[str], separator: str, quoting: bool) -> dict[int, list[str]]:
    reader = csv.reader(lines, delimiter=separator, quoting=csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE)
    rows = {reader.line_num: row for row in reader if _filled(row)}  # noqa: B035
    if not quoting or separator not in RARELY_QUOTED:
        return rows
    # A stray quote would take in all the lines after it, and hide how regular they are.
    apart = {n: row for n, line in enumerate(lines, 1) if _filled(row := next(csv.reader([line], delimiter=separator)))}
    return max(rows, apart, key=lambda reading: _regularity(reading)[0])


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _regularity(rows: dict[int, list[str]]) -> tuple[int, int]:
    """How many rows split into the same number of cells, and that number."""
    widths = Counter(len(row) for row in rows.values() if len(row) > 1)
    width, count = widths.most_common(1)[0] if widths else (0, 0)
    # A title may have several lines, but a few separators in a long file of one column are only text.
    return (count, width) if count * 5 >= len(rows) else (0, 0)


def header_line(rows: dict[int, list[str]]) -> int:
    """The header's line: the row with the most names, up to and including the first full row of the usual width."""
    _, width = _regularity(rows)
    fullest = max((_filled(row) for row in rows.values() if len(row) == width), default=1)
    last = next(line for line, row in rows.items() if _filled(row) >= fullest)
    best = max((line for line in rows if line <= last), key=lambda line: _names(rows[line]))
    return best - 1 if best - 1 in rows and _lacks_a_heading(rows, best - 1) else best


def sheet_header_line(rows: dict[int, list[str]]) -> int:
    """A sheet's header row. A data row with a note beside the table must not win by having one name more."""
    line, used = header_line(rows), Counter(n for row in rows.values() for n, cell in enumerate(row) if cell.strip())
    usual = [n for n in sorted(used) if used[n] * 2 > len(rows)]
    if len(usual) < 2 or not _filled(beside := rows[line][usual[-1] + 1 :]):
        return line
    above = [n for n in rows if n < line and all(rows[n][place].strip() for place in usual)]
    is_data = len(above) > 1 or (above and not beside[0].strip())
    return above[0] if is_data and _names([rows[above[0]][place] for place in usual]) == len(usual) else line


def _names(row: list[str]) -> int:
    return len({cell for cell in row if _NAME.fullmatch(cell.strip())})


def _lacks_a_heading(rows: dict[int, list[str]], line: int) -> bool:
    """Whether a row is a header with a gap in it, and not a title, although the next row has more words."""
    names, below = _names(rows[line]), rows[line + 1]
    if names < _filled(rows[line]) or names * 2 <= _filled(below):
        return False
    repeats = any(ours == theirs != "" for n in rows if n > line + 1 for ours, theirs in zip(below, rows[n]))
    return names >= max(3, _filled(below) - 1) or repeats or any(map(str.isdigit, "".join(below)))
