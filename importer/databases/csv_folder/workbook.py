"""Reads a sheet of an Excel workbook as rows of text, with dates in ISO form and leading zeros as Excel shows them."""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from decimal import Decimal
from itertools import chain, islice
from pathlib import Path
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile
from zlib import error as ZlibError

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from importer.databases import values
from importer.databases.csv_folder.layout import SAMPLE, sheet_header_line
from importer.databases.csv_folder.table import BadFile, Format, Table

MAX_UNPACKED = 2**30

_ZEROS = re.compile(r"(?:[A-Z]+[ -]?|\()?0[0 ()/:-]*0")
"""A number format that pads with zeros, such as 00000, 000-00-0000 or "A"00000."""
_FORMAT_CODE = re.compile(r'formatCode="([^"]*)"')
_NOT_SHOWN = re.compile(r';.*|\[.*?\]|_.|\\|"|&quot;')
"""What a number format has besides the shape of a positive number: other sections, colours, spacing and escapes."""


@contextmanager
def _opened(path: Path) -> Iterator[CalamineWorkbook]:
    try:
        with ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED:
                raise BadFile(f"{path.name} holds more than the limit of {MAX_UNPACKED >> 30} GB; save it as CSV")
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            yield book
    except BadZipFile:
        raise BadFile(f"{path.name} is not an xlsx workbook; is it cut short, or does it have a password?") from None
    except (CalamineError, ZlibError, ParseError) as error:
        raise BadFile(f"{path.name} cannot be read as a workbook: {error}") from None
    except BaseException as error:
        # A date far out of range may make calamine panic, which is no Exception and has no class to import.
        if not isinstance(error, OverflowError) and type(error).__name__ != "PanicException":
            raise
        raise BadFile(f"{path.name} has a cell that cannot be read ({error}); save it as CSV") from None


def sheet_names(path: Path) -> list[str]:
    """The worksheets in their order, but with the hidden ones last. Raises BadFile or OSError."""
    with _opened(path) as book:
        sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    return [sheet.name for sheet in sorted(sheets, key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible)]


@contextmanager
def open_sheet(path: Path, name: str, form: Format) -> Iterator[Table]:
    with _opened(path) as book:
        sheet, zeros = book.get_sheet_by_name(name, load_merged_cells=False), _zero_formats(path, name)
        cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        left = sheet.start[1] if sheet.start else 0
    for (row, column), shape in zeros.items():
        cells[row][column] = _padded(_text(cells[row][column]), shape)
    texts = ([cell if type(cell) is str else _text(cell) for cell in row[left:]] for row in cells)
    rows = ((number, row) for number, row in enumerate(texts, 1) if any(map(str.strip, row)))
    start = dict(islice(rows, SAMPLE))
    if not start:
        raise BadFile(f"{path.name}, sheet {name} is empty, without even a header")
    line = sheet_header_line(start)
    # No separator can have been misread here, so a note beside the table is just a column with no heading.
    header = [cell if cell.strip() else f"column_{place}" for place, cell in enumerate(start[line], 1)]
    below = chain(((number, row) for number, row in start.items() if number > line), rows)
    data = ((number, row) for number, row in below if row != start[line])
    yield Table(f"{path.name}, sheet {name}, row", line, header, data, form.dates)


def _text(value: object) -> str:
    match value:
        case float():
            # Excel shows 15 digits, which hides the error in a sum such as 0.1 + 0.2.
            whole = value.is_integer() and abs(value) < 2**53
            return str(int(value)) if whole else format(Decimal(f"{value:.15g}"), "f")
        case bool():
            return str(value).upper()
        case CellError():
            return value.value
    return values.text(value)


def _zero_formats(path: Path, name: str) -> dict[tuple[int, int], str]:
    """The numbers that are shown with leading zeros, by row and column from 0, each with its format.

    Calamine does not give formats. openpyxl does, but is 15 times slower, so it reads only a workbook that has one.
    """
    with ZipFile(path) as archive:
        styles = b"".join(archive.read(part) for part in archive.namelist() if part.endswith("styles.xml"))
    if not any(map(_zeros, _FORMAT_CODE.findall(styles.decode(errors="replace")))):
        return {}
    from openpyxl import load_workbook

    # It warns of each feature that it would lose if the workbook were saved again.
    warnings.filterwarnings("ignore", module="openpyxl")
    try:
        with path.open("rb") as file, closing(load_workbook(file, read_only=True, data_only=True)) as book:
            sheet = book[name]
            sheet.reset_dimensions()  # some programs state the sheet's size wrongly
            return {
                (row, column): shape
                for row, cells in enumerate(sheet.iter_rows())
                for column, cell in enumerate(cells)
                if type(cell.value) in (int, float) and (shape := _zeros(cell.number_format))
            }
    except (ValueError, TypeError, LookupError) as error:
        raise BadFile(f"{path.name} has number formats that cannot be read ({error}); save it as CSV") from None


def _zeros(code: str) -> str | None:
    shape = _NOT_SHOWN.sub("", code).lstrip("#")
    return shape if _ZEROS.fullmatch(shape) else None


def _padded(number: str, shape: str) -> str:
    """A whole number in a shape such as 000-00-0000. Digits for which the shape has no room go in front."""
    if not number.isdigit():
        return number
    places = shape.count("0")
    digits = number.zfill(places)
    return shape.replace("0", "{}").format(digits[: 1 - places], *digits[1 - places :])
