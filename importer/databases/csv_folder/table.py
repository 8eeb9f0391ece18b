"""Reads one file as a table of text, or says on which line it is broken."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from importer.databases.csv_folder.dates import WrongOrder, iso_dates
from importer.databases.csv_folder.layout import SAMPLE, find_layout
from importer.databases.staging import MAX_COLUMNS
from importer.errors import DatabaseError

MAX_CELL = 16_000_000

_COUNT = re.compile(r"\(?(\d+) rows?(?:\(s\))? ?(?:affected|selected)?[.)]?", re.IGNORECASE)
_RULE = re.compile(r"\s*-{2,}\s*|-")

csv.field_size_limit(max(MAX_CELL, csv.field_size_limit()))


class BadFile(DatabaseError):
    """A file cannot be trusted to be the whole table."""


@dataclass(frozen=True, slots=True)
class Format:
    """What the connection's URL says of its files."""

    encoding: str | None = None
    separator: str | None = None
    dates: str | None = None


class Table:
    """The column names and the rows of an open file."""

    def __init__(self, name: str, file: TextIO, form: Format) -> None:
        self._name = name
        self._dates = form.dates
        start = [file.readline().removeprefix("\ufeff"), *islice(file, SAMPLE)]
        layout = find_layout(start, form.separator)
        if not layout:
            raise BadFile(f"{name} is empty, without even a header")
        self._header = layout.header
        self._offset = layout.header_line
        self._reader = csv.reader(
            chain(start[self._offset :], file), delimiter=layout.separator, skipinitialspace=layout.spaced, strict=True
        )
        self.columns = self._columns()

    def _columns(self) -> list[str]:
        names = [" ".join(cell.split()).strip('"') for cell in self._header]
        while names and not names[-1]:
            names.pop()
        names = [name or f"column_{place}" for place, name in enumerate(names, 1)]
        if len(names) > MAX_COLUMNS:
            raise self._broken(0, f"there are {len(names)} columns, and the limit is {MAX_COLUMNS}")
        if any("\0" in name for name in names):
            raise self._broken(0, "the header is not text; if the file is UTF-16, add encoding=utf-16-le to the URL")
        for name, count in Counter(map(str.lower, names)).items():
            if count > 1:
                raise self._broken(0, f"{count} columns of the header are named {name!r}")
        return names

    def _broken(self, line: int, cause: str) -> BadFile:
        return BadFile(f"{self._name}, line {self._offset + line}: {cause}")

    def rows(self) -> Iterator[list[str]]:
        """The data rows, each as wide as the header."""
        reader, width, dates = self._reader, len(self.columns), self._dates
        first_name = self._header[0]
        count = line = 0
        try:
            for row in reader:
                # Nearly every row is plain data, and is spared the closer look.
                plain = count and len(row) == width > 1 and row[0] > "-~" and row[0] != first_name and row[1]
                if plain or self._is_data(row, count, line + 1):
                    count += 1
                    yield iso_dates(row, dates) if dates else row
                line = reader.line_num
        except WrongOrder as error:
            raise self._broken(line + 1, str(error)) from None
        except csv.Error as error:
            raise self._broken(line + 1, _explain(error)) from None

    def _is_data(self, row: list[str], count: int, line: int) -> bool:
        """Pass over what exports put between and after the rows, and cut the empty cells off a long row."""
        filled = [cell.strip() for cell in row if cell.strip(" \t\xa0\x1a")]
        width = len(self.columns)
        if not filled or (width > 1 and row == self._header):
            return False
        if not count and len(filled) >= width and all(map(_RULE.fullmatch, filled)):
            return False
        if len(filled) == 1 and (footer := _COUNT.fullmatch(row[0].strip())):
            if int(footer[1]) != count:
                raise self._broken(line, f"the file says that it has {footer[1]} rows, but it has {count}")
            return False
        if len(row) < width:
            raise self._broken(line, f"the row has {len(row)} of the header's {width} cells; is the file cut short?")
        if any(map(str.strip, row[width:])):
            hint = "a cell that holds the separator needs double quotes round it"
            raise self._broken(line, f"the row has {len(row)} cells and the header {width}; {hint}")
        del row[width:]
        return True


def _explain(error: csv.Error) -> str:
    if "end of data" in str(error):
        return "a quoted cell is never closed; is the file cut short?"
    if "field limit" in str(error):
        return f"a cell is longer than the limit of {MAX_CELL:,} characters"
    return 'a quoted cell goes on after its closing quote; a quote inside a cell is written twice, as ""'


@contextmanager
def open_table(path: Path, form: Format) -> Iterator[Table]:
    """Open a file. Without an `encoding` it is UTF-8, or what its byte-order mark says."""
    try:
        with path.open("rb") as raw:
            encoding = form.encoding or json.detect_encoding(raw.read(4))
        with path.open(encoding=encoding, newline="") as file:
            yield Table(path.name, file, form)
    except csv.Error as error:
        raise BadFile(f"{path.name}: {_explain(error)}") from None
    except UnicodeError:
        with path.open(encoding=encoding, errors="replace") as file:
            line = next((number for number, text in enumerate(file, 1) if "\ufffd" in text), 1)
        hint = "name the file's encoding in the URL, such as encoding=cp1252 for one saved by Excel on Windows"
        raise BadFile(f"{path.name}, line {line}: the text is not {encoding}; {hint}") from None
