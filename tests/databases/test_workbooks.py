"""Excel workbooks in a feed's folder."""

import os
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest

from importer.databases.csv_folder import workbook
from importer.errors import DatabaseError
from tests.databases.engines import read


@pytest.fixture
def save(tmp_path):
    """Writes a workbook. A cell is a value, or a value and its number format."""

    def write(name, **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            sheet.sheet_state = "hidden" if title == "Hidden" else "visible"
            for row, cells in enumerate(rows, 1):
                for column, cell in enumerate(cells, 1):
                    value, shape = cell if isinstance(cell, tuple) else (cell, None)
                    written = sheet.cell(row, column, value)
                    written.number_format = shape or written.number_format
        book.save(tmp_path / name)

    return write


@pytest.fixture
def feed(tmp_path, reach):
    return lambda options="": reach(f"csv:///.?settle=0&{options}", name="feed", base=tmp_path)


SHOWN = [
    ("00123", "00123"),
    ((123, "00000"), "00123"),
    ((1234567, "00000"), "1234567"),
    ((1234567, r"000\-00\-0000"), "001-23-4567"),
    ((800, "0000_);[Red]0000"), "0800"),
    ((2.5, "000"), "2.5"),
    (10001, "10001"),
    ((1234.5, "#,##0.00"), "1234.5"),
    (0.1 + 0.2, "0.3"),
    (0.00001, "0.00001"),
    (123456789012345, "123456789012345"),
    (1.23456789012345e19, "12345678901234500000"),
    ((date(2027, 1, 2), "mm/dd/yy"), "2027-01-02"),
    (datetime(2027, 1, 2, 14, 5), "2027-01-02 14:05:00"),
    (time(8, 50), "08:50:00"),
    (timedelta(hours=26, minutes=30), "26:30:00"),
    (True, "TRUE"),
    ("#N/A", "#N/A"),
    (' "Çay",\n茶 ', ' "Çay",\n茶 '),
    (None, None),
]


async def test_cells_are_read_as_shown(save, feed):
    save("sections.xlsx", Sheet1=[["n", "value"], *([n, cell] for n, (cell, _) in enumerate(SHOWN))])
    assert await read(feed(), "select value from sections") == [(text,) for _, text in SHOWN]


async def test_a_title_a_margin_and_a_note_are_not_mistaken_for_the_table(save, feed):
    header = [None, "crn", "start"]
    rows = [[], [None, "Section report"], [], header, [None, (7, "000"), "1/2/27"], [], header, [None, 8, None, "ask"]]
    save("sections.xlsx", Sheet1=rows)
    found = await read(feed("dates=dmy"), "select crn, start, column_3 from sections")
    assert found == [("007", "2027-02-01", None), ("8", None, "ask")]


async def test_each_sheet_is_a_table_and_the_file_s_name_is_its_first(tmp_path, save, feed):
    def sheet(value):
        return [["crn"], [value]]

    save("export.xlsx", Hidden=sheet(0), Sections=sheet(1), Meetings=sheet(2), Rooms=sheet(3), Sheet1=[])
    save("people.XLSX", Sheet1=sheet(4))
    (tmp_path / "rooms.csv").write_text("crn\n5\n")
    (tmp_path / "~$export.xlsx").write_text("Excel's lock")
    database = feed()
    for table, value in {"export": 1, "sections": 1, "meetings": 2, "people": 4, "rooms": 5}.items():
        assert await read(database, f"select crn from {table}") == [(str(value),)]
    with pytest.raises(DatabaseError, match=r"both export\.xlsx and people\.XLSX could be the table sheet1"):
        await read(database, "select * from sheet1")

    save("export-2.xlsx", Notes=[], Sections=sheet(6), Meetings=sheet(7))
    os.utime(tmp_path / "export.xlsx", (0, 0))
    assert await read(feed("sections=export*.xlsx"), "select * from sections, meetings") == [("6", "7")]


async def test_a_broken_workbook_fails_only_its_own_tables(tmp_path, save, feed, monkeypatch):
    save("export.xlsx", Sections=[["crn", "CRN"], [1, 2]], Empty=[], Rooms=[["code"], ["A"]])
    (tmp_path / "cut.xlsx").write_bytes((tmp_path / "export.xlsx").read_bytes()[:-100])
    database = feed()
    assert await read(database, "select * from rooms") == [("A",)]
    with pytest.raises(
        DatabaseError, match=r"column: room\. The headings in the sheet Rooms of export.xlsx are: 'code'"
    ):
        await read(database, "select room from rooms")
    for table, message in {
        "sections": "export.xlsx, sheet Sections, row 1: 2 columns of the header are named 'crn'",
        "empty": "sheet Empty is empty",
        "cut": "cut.xlsx is not an xlsx workbook; is it cut short",
        "meetings": "there is no file meetings.csv; .* cut.xlsx is not an xlsx workbook",
    }.items():
        with pytest.raises(DatabaseError, match=message):
            await read(database, f"select * from {table}")
    monkeypatch.setattr(workbook, "MAX_UNPACKED", 1000)
    with pytest.raises(DatabaseError, match=r"export\.xlsx holds more than the limit"):
        await read(feed(), "select * from export")


@pytest.mark.parametrize("cell", [(-1e300, "yyyy-mm-dd"), (1e300, "[h]:mm")])
async def test_a_date_far_out_of_range_fails_only_its_own_table(save, feed, cell):
    save("export.xlsx", Sections=[["starts"], [cell]], Rooms=[["code"], ["A"]])
    database = feed()
    assert await read(database, "select * from rooms") == [("A",)]
    with pytest.raises(DatabaseError, match=r"export\.xlsx has a cell that cannot be read"):
        await read(database, "select * from sections")


@pytest.mark.parametrize(("noted", "note"), [(2, ["ask first"]), (0, [None, "ask first"])])
async def test_a_note_beside_a_row_of_words_does_not_make_it_the_header(save, feed, noted, note):
    rows = [("ART", "Arts"), ("BIO", "Biology"), ("CHEM", "Chemistry"), ("DAN", "Dance")]
    save("export.xlsx", Subjects=[["code", "name"], *([*row, *note * (n == noted)] for n, row in enumerate(rows))])
    assert await read(feed(), "select code, name from subjects") == rows


async def test_a_title_of_two_cells_is_not_the_header_of_a_sheet_with_an_empty_column(save, feed):
    rows = [("ART", "Arts"), ("BIO", "Biology")]
    save("export.xlsx", Subjects=[["Subjects", "Spring"], ["code", "name", "remark"], *rows])
    assert await read(feed(), "select code, name from subjects") == rows


async def test_zeros_are_kept_in_a_format_with_a_colon_a_letter_or_optional_digits(save, feed):
    save("export.xlsx", Codes=[["a", "b", "c"], [(800, "00\\:00"), (12, '"A"00000'), (12, "#00000")]])
    assert await read(feed(), "select * from codes") == [("08:00", "A00012", "00012")]
