"""Splits a text file into rows of cells."""

import codecs
import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

import webencodings

from importer.databases.csv_folder.layout import RARELY_QUOTED, SAMPLE, Layout, find_layout
from importer.databases.csv_folder.table import BadFile, Format, Rows, Table

if TYPE_CHECKING:
    from importer.databases.csv_folder.sieve import Sieve

MAX_CELL = 16_000_000
QUOTES = ("standard", "none")

_CHUNK = 2**20
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')
_TOO_LONG = f"a cell is longer than the limit of {MAX_CELL:,} characters"

csv.field_size_limit(max(MAX_CELL, csv.field_size_limit()))


@contextmanager
def open_text(path: Path, form: Format, sieve: "Sieve") -> Iterator[Table]:
    """Open a file. It is in the encoding that its byte-order mark says, or else in that of `form`."""
    with path.open("rb") as file:
        lines = _lines(path.name, iter(partial(file.read, _CHUNK), b""), form.encoding)
        start = list(islice(lines, SAMPLE))
        try:
            usual = "\t" if path.suffix.lower() == ".tsv" else ","
            layout = find_layout(start, form.separator, form.quotes != "none", usual)
        except csv.Error as error:
            raise BadFile(f"{path.name}: {_explain(error)}") from None
        if not layout:
            raise BadFile(f"{path.name} is empty, without even a header")
        place, is_loose = f"{path.name}, line", form.quotes is None and layout.separator in RARELY_QUOTED
        rest = sieve.sift(chain(start[layout.header_line :], lines), layout, is_loose=is_loose)
        if form.quotes == "none":
            rows: Rows = ((line, _split(text, layout)) for line, text in enumerate(rest, layout.header_line + 1))
        elif is_loose:
            rows = _loosely_quoted(rest, layout)
        else:
            rows = _strictly_quoted(place, rest, layout, wary=form.quotes is None)
        table = Table(place, layout.header_line, layout.header, rows, form.dates)
        table.spared_before = sieve.spared_before
        yield table


def _lines(name: str, chunks: Iterable[bytes], encoding: str) -> Iterator[str]:
    count, last = 0, ""
    try:
        texts, _ = webencodings.iter_decode(chunks, webencodings.Encoding(encoding, codecs.lookup(encoding)), "strict")
        for text in texts:
            *whole, last = io.StringIO(last + text, newline="").readlines()
            count += len(whole)
            yield from whole
            if len(last) > 2 * MAX_CELL:
                raise BadFile(f"{name}, line {count + 1}: {_TOO_LONG}")
    except UnicodeError as error:
        before = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
        line = count + last.count("\n") + before.count(b"\n") + 1
        hint = "name the file's encoding in the URL, such as encoding=cp1252 for one saved by Excel on Windows"
        raise BadFile(f"{name}, line {line}: the text is not {encoding}; {hint}") from None
    yield last


def _split(line: str, layout: Layout) -> list[str]:
    cells = line.rstrip("\r\n").split(layout.separator)
    return [cell.lstrip(" ") for cell in cells] if layout.spaced else cells


def _strictly_quoted(place: str, lines: Iterable[str], layout: Layout, wary: bool) -> Rows:
    """Quotes as the CSV standard has them. If `wary`, a cell that seems to have swallowed whole rows is refused."""
    reader = csv.reader(lines, delimiter=layout.separator, skipinitialspace=layout.spaced, strict=True)
    first = line = layout.header_line + 1
    try:
        for row in reader:
            following = first + reader.line_num
            if following > line + 1 and wary and _holds_rows(row, layout):
                raise BadFile(
                    f"{place} {line}: a quote here is closed on line {following - 1}, and each of these lines looks "
                    "like a row. Add quotes=none to the URL if they are rows, or quotes=standard if they are one cell"
                )
            yield line, row
            line = following
    except csv.Error as error:
        raise BadFile(f"{place} {line}: {_explain(error)}") from None


def _holds_rows(row: list[str], layout: Layout) -> bool:
    """Whether each line of a row has the header's number of separators, and there are too many for chance."""
    lines, each = re.split(r"\r\n?|\n", layout.separator.join(row)), len(layout.header) - 1
    return (len(lines) - 1) * each >= 4 and all(line.count(layout.separator) == each for line in lines)


def _loosely_quoted(lines: Iterator[str], layout: Layout) -> Rows:
    """Quotes count where a spreadsheet could have written them. Any others are text, and never join two rows."""
    ahead: deque[str] = deque()
    number = layout.header_line + 1
    while line := ahead.popleft() if ahead else next(lines, ""):
        row, used = _quoted_row(line, ahead, lines, layout) if '"' in line else (_split(line, layout), 1)
        yield number, row
        number += used


def _quoted_row(line: str, ahead: deque[str], lines: Iterator[str], layout: Layout) -> tuple[list[str], int]:
    """The row that starts with this line, and how many lines it takes. Lines that were only looked at go to `ahead`."""
    width, taken = layout.width, [line]

    def within_one_row() -> Iterator[str]:
        yield line
        whole_rows = line.count(layout.separator) + 1 >= width
        while more := ahead.popleft() if ahead else next(lines, ""):
            taken.append(more)
            if more.count(layout.separator) + 1 >= width:
                if whole_rows:
                    return
                whole_rows = True
            yield more

    try:
        row = next(
            csv.reader(within_one_row(), delimiter=layout.separator, skipinitialspace=layout.spaced, strict=True)
        )
        # Empty columns at the end would make up for two cells that stray quotes had joined.
        joined = len(taken) == 1 and len(row) < line.count(layout.separator) + 1 == len(layout.header)
        if len(row) >= width and not joined:
            return row, len(taken)
    except csv.Error:
        pass
    ahead.extendleft(reversed(taken[1:]))
    return [m[1].replace('""', '"') if (m := _QUOTED.fullmatch(cell)) else cell for cell in _split(line, layout)], 1


def _explain(error: csv.Error) -> str:
    if "end of data" in str(error):
        return (
            "a quoted cell is never closed; is the file cut short? If quotes are only text, add quotes=none to the URL"
        )
    if "field limit" in str(error):
        return _TOO_LONG
    return (
        'a quoted cell goes on after its closing quote; a quote inside a cell is written twice, as "". '
        "If quotes are only text, add quotes=none to the URL"
    )
