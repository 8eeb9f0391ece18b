"""Writes rows as CSV or xlsx, so that a spreadsheet takes no cell for a formula and nobody sees half a file."""

import csv
import glob
import math
import os
import re
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TextIO

from importer.databases import values

Rows = Iterable[Sequence[Any]]
WriteRows = Callable[[Rows], None]

FORMATS = (".csv", ".xlsx")

_FORMULA_STARTS = frozenset("=+-@\t\r\n")
_SIGNED_NUMBER = re.compile(r"[+-]\d+(\.\d+)?")
_PLAIN = frozenset({type(None), int, float, date, datetime, time})
_ABANDONED_AFTER = timedelta(hours=1)
"""A draft that has not grown for so long was left by a killed process."""
_XLSX_ROWS = 1_048_576
_XLSX_TEXT = 32_767
_XLSX_DIGITS = 15
_XLSX_DATES = {datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd", time: "hh:mm:ss"}


class SheetError(Exception):
    """The rows do not fit the format."""


def as_text(value: object) -> str:
    """A database's value as people write it."""
    if isinstance(value, bytes):
        return value.hex()
    return "" if value is None else values.text(value)


def _csv_cell(value: object) -> str:
    if not isinstance(value, str):
        return as_text(value)
    if value.lstrip(" ")[:1] in _FORMULA_STARTS and not _SIGNED_NUMBER.fullmatch(value):
        return "'" + value
    return value


def _csv_writer(file: TextIO, columns: Sequence[str], delimiter: str, escape_formulas: bool) -> WriteRows:
    writer, cell = csv.writer(file, delimiter=delimiter), _csv_cell if escape_formulas else as_text

    def write(rows: Rows) -> None:
        writer.writerows([value if type(value) in _PLAIN else cell(value) for value in row] for row in rows)

    write([columns])
    return write


def write_csv(file: TextIO, columns: Sequence[str], rows: Rows) -> None:
    """Write a header and rows. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    _csv_writer(file, columns, ",", escape_formulas=True)(rows)


class _Worksheet:
    """One sheet, in which a value that Excel would round or could not hold is written as text."""

    def __init__(self, book: Any, columns: Sequence[str], zone: tzinfo) -> None:
        self._sheet = book.add_worksheet()
        self._dates = {kind: book.add_format({"num_format": pattern}) for kind, pattern in _XLSX_DATES.items()}
        self._columns = columns
        self._zone = zone
        self._row = 0
        bold = book.add_format({"bold": True})
        for index, name in enumerate(columns):
            self._sheet.set_column(index, index, max(len(name) + 2, 19))
            self._write_text(index, name, bold)
        self._sheet.freeze_panes(1, 0)

    def write(self, rows: Rows) -> None:
        for row in rows:
            self._row += 1
            if self._row >= _XLSX_ROWS:
                raise SheetError(f"an xlsx sheet holds {_XLSX_ROWS - 1:,} rows, and there are more; export to .csv")
            for index, value in enumerate(row):
                if value is not None:
                    self._write_cell(index, value)

    def _write_cell(self, index: int, value: object) -> None:
        if isinstance(value, str):
            self._write_text(index, value)
        elif isinstance(value, bool):
            self._sheet.write_boolean(self._row, index, value)
        elif _fits_a_number(value):
            self._sheet.write_number(self._row, index, value)
        elif (isinstance(value, date) and 1900 < value.year < 9999) or (isinstance(value, time) and not value.tzinfo):
            if isinstance(value, datetime) and value.tzinfo:
                value = value.astimezone(self._zone).replace(tzinfo=None)
            self._sheet.write_datetime(self._row, index, value, self._dates[type(value)])
        else:
            self._write_text(index, as_text(value))

    def _write_text(self, index: int, text: str, style: object = None) -> None:
        if len(text) > _XLSX_TEXT:
            raise SheetError(
                f"{self._columns[index]} in row {self._row} has {len(text):,} characters, "
                f"and an xlsx cell holds {_XLSX_TEXT:,}; export to .csv"
            )
        self._sheet.write_string(self._row, index, text, style)


def _fits_a_number(value: object) -> bool:
    if isinstance(value, int):
        return len(str(abs(value))) <= _XLSX_DIGITS
    if isinstance(value, Decimal):
        return value.is_finite() and Decimal(f"{float(value):.{_XLSX_DIGITS}g}") == value
    return isinstance(value, float) and math.isfinite(value)


@contextmanager
def _xlsx(path: Path, columns: Sequence[str], zone: tzinfo) -> Iterator[WriteRows]:
    from xlsxwriter import Workbook

    with path.open("wb") as file, TemporaryDirectory() as scratch:
        book = Workbook(file, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        yield _Worksheet(book, columns, zone).write
        book.close()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A new file beside `path`, which takes its place and its permissions once it is whole and on the disk."""
    if path.exists() and not path.is_file():
        yield path  # A pipe or a device is written to, and never replaced.
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    for abandoned in path.parent.glob(f".{glob.escape(path.name)}.????????.tmp"):
        with suppress(OSError):
            if abandoned.stat().st_mtime < (datetime.now(UTC) - _ABANDONED_AFTER).timestamp():
                abandoned.unlink()
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        draft.touch()
        if path.exists():
            shutil.copymode(path, draft)
        yield draft
        with draft.open("rb") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def sheet(
    path: Path,
    columns: Sequence[str],
    *,
    zone: tzinfo = UTC,
    delimiter: str = ",",
    encoding: str = "utf-8",
    escape_formulas: bool = True,
) -> Iterator[WriteRows]:
    """A function that adds rows to a file: xlsx if its name says so, else CSV. The file appears on a clean exit.

    xlsx has no time zones, so moments are shown in `zone`.
    """
    with replacing(path) as draft:
        if path.suffix.lower() == ".xlsx":
            with _xlsx(draft, columns, zone) as write:
                yield write
        else:
            with draft.open("w", encoding=encoding, newline="") as file:
                yield _csv_writer(file, columns, delimiter, escape_formulas)
