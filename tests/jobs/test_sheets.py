import csv
import io
import os
from datetime import UTC, date, datetime, time
from decimal import Decimal
from zoneinfo import ZoneInfo

import openpyxl
import pytest

from differ.jobs.sheets import SheetError, sheet, write_csv

FORMULAS = ["=1+1", "+SUM(A1)", "-2+3", "@A1", "\t=1", "\r=1", "  =1"]


def through_csv(columns, rows):
    file = io.StringIO(newline="")
    write_csv(file, columns, rows)
    return list(csv.reader(io.StringIO(file.getvalue(), newline="")))


def through_xlsx(path, values, **options):
    with sheet(path, ["value"], **options) as write:
        write([value] for value in values)
    return [row[0] for row in openpyxl.load_workbook(path).active.iter_rows(min_row=2)]


@pytest.mark.parametrize("formula", FORMULAS)
def test_a_formula_stays_text_in_a_csv_cell_or_header(formula):
    assert through_csv([formula], [[formula]]) == [["'" + formula]] * 2


def test_csv_keeps_other_values_as_they_are():
    row = [-5, "-5", "00123", Decimal("1E+3"), None, "", True, 'a,"b"\nc', "Çağ 教室", date(2027, 1, 4), b"\x01"]
    expected = ["-5", "-5", "00123", "1000", "", "", "true", 'a,"b"\nc', "Çağ 教室", "2027-01-04", "01"]
    assert through_csv(["c"] * len(row), [row])[1] == expected


def test_text_stays_text_in_xlsx(tmp_path):
    texts = ["=1+1", "{=1+1}", "00123", "http://example.edu", "<r><t>x</t></r>", "<r>&</r>"]
    cells = through_xlsx(tmp_path / "out.xlsx", texts)
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in texts]


def test_xlsx_keeps_types_and_loses_no_digit(tmp_path):
    cases = [
        (7, 7),
        (Decimal("2.50"), 2.5),
        (2**53 + 1, "9007199254740993"),
        (Decimal("1234567890.123456789"), "1234567890.123456789"),
        (float("inf"), "inf"),
        (True, True),
        (time(8, 30), time(8, 30)),
        (date(2027, 1, 4), datetime(2027, 1, 4)),
        (date(1850, 1, 4), "1850-01-04"),
        (datetime(2027, 1, 4, 18, tzinfo=UTC), datetime(2027, 1, 4, 12)),
    ]
    cells = through_xlsx(tmp_path / "out.xlsx", [given for given, _ in cases], zone=ZoneInfo("America/Chicago"))
    assert [cell.value for cell in cells] == [expected for _, expected in cases]


def test_text_too_long_for_xlsx_is_refused_and_the_old_file_stays(tmp_path):
    path = tmp_path / "out.xlsx"
    path.write_text("old")
    with pytest.raises(SheetError, match="value in row 2 has 40,000 characters"):
        through_xlsx(path, ["short", "x" * 40_000])
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.xlsx", "old")]


def test_the_file_changes_only_when_whole_and_keeps_its_permissions(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    path.chmod(0o640)
    with sheet(path, ["a"]) as write:
        write([[1]] * 10_000)
        assert path.read_text() == "old"
    assert len(path.read_text().splitlines()) == 10_001
    assert path.stat().st_mode & 0o777 == 0o640


def test_a_link_stays_a_link_and_a_pipe_a_pipe(tmp_path):
    link, pipe = tmp_path / "link.csv", tmp_path / "pipe.csv"
    link.symlink_to(tmp_path / "real.csv")
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        for path in (link, pipe):
            with sheet(path, ["a"]):
                pass
        assert (reader.read(), (tmp_path / "real.csv").read_text()) == ("a\n", "a\n")
    assert link.is_symlink()
    assert pipe.is_fifo()


def test_the_draft_of_a_killed_export_is_cleared_away(tmp_path):
    old, fresh = tmp_path / ".out.csv.0123abcd.tmp", tmp_path / ".out.csv.4567abcd.tmp"
    old.touch()
    fresh.touch()
    os.utime(old, (0, 0))
    with sheet(tmp_path / "out.csv", ["a"]):
        pass
    assert (old.exists(), fresh.exists()) == (False, True)
