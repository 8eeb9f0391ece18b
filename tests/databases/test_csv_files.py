"""Files as spreadsheets and SIS exports save them."""

import pytest

from importer.databases.csv_folder import text
from importer.errors import DatabaseError, DefinitionError
from tests.databases.engines import read

CLEAN = 'crn,title,room\n00123,"Café, Society",\n00124,Logic,B 101\n'
ROWS = [("00123", "Café, Society", None), ("00124", "Logic", "B 101")]


@pytest.fixture
def table(tmp_path, reach):
    async def rows(content, options="", columns="*"):
        (tmp_path / "sections.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return await read(reach(f"csv:///{tmp_path}?settle=0&{options}"), f"select {columns} from sections")

    return rows


SAME = {
    "clean": CLEAN,
    "no last line end": CLEAN.rstrip(),
    "windows": b"\xef\xbb\xbf" + CLEAN.replace("\n", "\r\n").encode() + b"\x1a",
    "old mac": CLEAN.replace("\n", "\r"),
    "unicode text": "crn\ttitle\troom\r\n00123\tCafé, Society\t\r\n00124\tLogic\tB 101\r\n".encode("utf-16"),
    "semicolons": "crn;title;room\n00123;Café, Society;\n00124;Logic;B 101\n",
    "declared": "sep=^\ncrn^title^room\n00123^Café, Society^\n00124^Logic^B 101\n",
    "title": f"Section report, Spring 2027\n\n{CLEAN}",
    "padded title": f"Section report,,\nPrinted:,2027-01-04,\n,,\n{CLEAN},,\n",
    "empty rows": CLEAN.replace("\n", "\n\n , ,\n"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "typed by hand": 'CRN, Title , Room\n00123, "Café, Society", \n00124, Logic, B 101\n',
    "formulas for zeros": CLEAN.replace("00123", '="00123"').replace("00124", '"=""00124"""'),
    "totals": CLEAN + 'Grand Total,,"1,325.5"\n,,\n',
    "sqlcmd": "crn|title|room\n---|-----|----\n00123|Café, Society|\n00124|Logic|B 101\n\n(2 rows affected)\n",
    "sql*plus pages": CLEAN.replace("00124", "\ncrn,title,room\n00124") + "\n2 rows selected.\n",
}


@pytest.mark.parametrize("name", SAME)
async def test_it_reads_the_same_however_it_was_saved(table, name):
    assert await table(SAME[name]) == await table(SAME[name], columns="crn, title, room") == ROWS


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("crn,title\n", []),
        ("a,b\nTotal,1\nTotal,Recall\n", [("Total", "1"), ("Total", "Recall")]),
        ("a\nTotal\n", [("Total",)]),
        ("crn\n1\n\n2\n", [("1",), ("2",)]),
        ('a,b\n" x ","one\r\n""two"""\nNULL,\\N\n', [(" x ", 'one\r\n"two"'), ("NULL", "\\N")]),
        ("a;b\n1,5;2,5\n3,5;4,5\n", [("1,5", "2,5"), ("3,5", "4,5")]),
        (",a,b\n0,x,y\n", [("0", "x", "y")]),
        ("crn,,room\nA1,Logic,Hall\n", [("A1", "Logic", "Hall")]),
        ("Section report,Spring term,\ncrn,title,room\n1,Logic,B\n", [("1", "Logic", "B")]),
        ('a,b\n5" disk,01/02/2027\n', [('5" disk', "01/02/2027")]),
    ],
)
async def test_cells_are_kept_as_they_are(table, content, rows):
    assert await table(content) == rows


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "sections.csv is empty"),
        (CLEAN + "00125,Alg", "sections.csv, line 4: the row has 2 of the header's 3 cells"),
        (CLEAN + '00125,"Alg\n00126,b,c\n', "sections.csv, line 4: a quoted cell is never closed"),
        (f"Report\n\n{CLEAN}00125,Sets, Logic,B 1\n", "sections.csv, line 6: the row has 4 cells and the header 3"),
        ("crn,title,\nA,Logic,Hall\nB,Sets,Hall\n", "line 2: column 3 holds 'Hall' but has no heading; give it one$"),
        ("crn,title\n1,Logic,B 1\n", "line 2: the row has 3 cells and the header 2, so column 3 .* has no heading"),
        (
            'crn,title,room\n1,"Hamlet and the,A\n2,Sets,B\n3,Prints to 24",C\n',
            "line 2: a quote here is closed on line 4",
        ),
        ('crn\ttitle\troom\n1\t"Hamlet\tA\n2\tSets\n3\tto 24"\tC\n', "line 3: the row has 2 of the header's 3"),
        ("a,b\nx,y,z\n", "sections.csv, line 2: the row has 3 cells"),
        (CLEAN + '00125,"The "Odyssey"",B\n', "line 4: a quoted cell goes on after its closing quote"),
        (CLEAN + "(3 rows affected)\n", "line 4: the file says that it has 3 rows, but it has 2"),
        ("crn,room,Room\n1,2,3\n", "line 1: 2 columns of the header are named 'room'"),
        (CLEAN.encode("cp1252"), "sections.csv, line 2: the text is not utf-8; .* encoding=cp1252"),
        (",".join(f"c{n}" for n in range(1000)), "the limit is 999"),
    ],
    ids=range(14),
)
async def test_a_broken_file_fails_with_its_line(table, content, message):
    with pytest.raises(DatabaseError, match=message):
        await table(content)


TITLES = ['"Hamlet and the', "Sets", 'Prints to 24"', '"Ulysses" aloud', '"', 'a "b" c', '"never closed']


@pytest.mark.parametrize("separator", ["\t", "|"])
@pytest.mark.parametrize("place", range(3))
async def test_a_stray_quote_between_tabs_or_pipes_is_text(table, separator, place):
    rows = [tuple(title if column == place else f"{n}" for column in range(3)) for n, title in enumerate(TITLES)]
    assert await table("\n".join(map(separator.join, [("a", "b", "c"), *rows]))) == rows


async def test_a_spreadsheet_s_quotes_between_tabs_still_count(table):
    saved = 'a\tb\r\n"5"" disk"\t"one\ntwo"\r\n"x\ty"\t2\r\n"three\n\nlines"\t"Sets, Logic"\r\n'
    assert await table(saved) == [('5" disk', "one\ntwo"), ("x\ty", "2"), ("three\n\nlines", "Sets, Logic")]


async def test_what_quotes_mean_can_be_stated(table):
    content = 'a,b,c\n1,"x,y\n2,x,y\n3,x",y\n'
    assert await table(content, "quotes=none") == [("1", '"x', "y"), ("2", "x", "y"), ("3", 'x"', "y")]
    assert await table(content, "quotes=standard") == [("1", "x,y\n2,x,y\n3,x", "y")]


async def test_lines_and_letters_may_straddle_the_pieces_in_which_a_file_is_read(table, monkeypatch):
    monkeypatch.setattr(text, "_CHUNK", 3)
    assert await table(SAME["windows"]) == await table(SAME["unicode text"]) == ROWS
    with pytest.raises(DatabaseError, match="line 4: the text is not utf-8"):
        await table(SAME["windows"][:-1] + b"00125,Caf\xe9,\r\n")


async def test_the_encoding_and_the_separator_can_be_stated(table):
    assert await table(CLEAN.encode("cp1252"), "encoding=cp1252") == ROWS
    assert await table(CLEAN.encode("utf-8-sig"), "encoding=utf-8", "crn, title, room") == ROWS
    assert await table("a~b\n1~2\n", "separator=~") == [("1", "2")]


@pytest.mark.parametrize(
    ("order", "cell", "value"),
    [
        ("mdy", "01/02/2027", "2027-01-02"),
        ("dmy", "01/02/2027", "2027-02-01"),
        ("dmy", "11-JAN-27", "2027-01-11"),
        ("dmy", "1.2.2027 14:05", "2027-02-01 14:05"),
        ("mdy", "1/2/27 12:05:09 AM", "2027-01-02 00:05:09"),
        ("mdy", "12-31-1999 1:05 pm", "1999-12-31 13:05"),
        *(("mdy", same, same) for same in ("02/30/2027", "00/00/0000", "1-2-10", "2027-01-02", "TBA", "1/2/27 room")),
    ],
)
async def test_dates_in_a_stated_order_become_iso(table, order, cell, value):
    assert await table(f"crn,start\n1,{cell}\n", f"dates={order}") == [("1", value)]


async def test_a_date_that_contradicts_the_stated_order_fails_the_file(table):
    with pytest.raises(DatabaseError, match="line 3: '13/01/2027' is not a date in the order that dates=mdy states"):
        await table("crn,start\n1,01/02/2027\n2,13/01/2027\n", "dates=mdy")


@pytest.mark.parametrize(
    "option", ["maxage=26h", "max_age=soon", "dates=us", "encoding=ansi!", "separator=ab", "quotes=yes", "s=../x.csv"]
)
async def test_a_wrong_option_is_refused(table, option):
    with pytest.raises(DefinitionError, match="sis: in the URL"):
        await table(CLEAN, option)


@pytest.mark.parametrize("separator", ["\t", "|"])
async def test_a_stray_quote_does_not_make_the_commas_in_names_the_separator(table, separator):
    rows = [
        ("1", '"Hamlet and the', "Smith, J"),
        ("2", "Sets", "Lee, K"),
        ("3", "Logic", "Wu, A"),
        ("4", "Art", "N, B"),
    ]
    assert await table("\n".join(map(separator.join, [("crn", "title", "teacher"), *rows]))) == rows


async def test_a_stray_quote_in_a_title_above_tabs_swallows_no_row(table):
    assert await table('"Spring report\ncrn\ttitle\n1\tx\n2\ty\n') == [("1", "x"), ("2", "y")]


async def test_stray_quotes_join_no_cells_in_a_file_with_trailing_tabs(table):
    assert await table('crn\ta\tb\t\n1\t"x\ty"\t\n2\tv\tw\t\n') == [("1", '"x', 'y"'), ("2", "v", "w")]
