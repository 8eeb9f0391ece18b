"""A file that is delivered again gives the table that it would give by itself, though few of its lines are parsed."""

import random
import time
from contextlib import contextmanager

import pytest

from importer.databases.csv_folder import sieve, store, table
from importer.errors import DatabaseError
from tests.databases.engines import read

QUERY = "select rowid, * from sections"
ODD_LINES = [
    "",
    ",,",
    "--,--,--",
    "crn,room,seats",
    "Total,,12",
    "5 rows, ,",
    '7,"A, B",1',
    '8,"A',
    'B",2',
    '9,6" pipe,3',
    "9,short",
    "9,long,1,",
    "9,long,1,2",
    '="007",,4',
]


async def outcome(database):
    try:
        return await read(database, QUERY)
    except DatabaseError as error:
        return str(error)


def edit(lines, dice):
    at = dice.randrange(len(lines) + 1)
    match dice.randrange(6):
        case 0:
            lines.insert(at, dice.choice(ODD_LINES))
        case 1:
            lines[:] = [line for line in lines if line not in ODD_LINES or dice.random() < 0.3]
        case 2:
            del lines[at : at + dice.randrange(3)]
        case 3:
            lines[:] = lines[at:] + lines[:at]
        case 4:
            lines[at:at] = lines[at : at + 2]
        case _:
            lines.insert(at, f"{dice.randrange(99)},R{dice.randrange(9)},{at}")


@pytest.mark.parametrize("seed", range(6))
async def test_each_delivery_reads_as_it_does_by_itself(tmp_path, reach, monkeypatch, seed):
    dice, separator = random.Random(seed), ",,|"[seed % 3]
    monkeypatch.setattr(sieve, "_LINES_AT_ONCE", [4, 1000][seed % 2])
    url = "csv:///.?settle=0" + ("&quotes=none" if seed == 4 else "")
    lasting, lines, tables = reach(url, base=tmp_path), [f"{n},R{n},1" for n in range(12)], 0
    for turn in range(60):
        edit(lines, dice)
        header = dice.choice(["crn,room,seats"] * 8 + ["crn,seats,room", "Sections\ncrn,room,seats"])
        footer = dice.choice([[], [], [], [f"{len(lines)} rows selected."], ["Total,,99"]])
        text = "\n".join([header, *lines, *footer]).replace(",", separator) + dice.choice(["\n", "\n", ""])
        (tmp_path / "sections.csv").write_text(text)

        found, new = await outcome(lasting), reach(url, base=tmp_path)
        assert found == await outcome(new), (turn, text)
        await new.close()
        tables += isinstance(found, list)
    assert tables > 15


async def test_lines_that_were_delivered_before_are_not_parsed(tmp_path, reach, monkeypatch):
    def deliver(crns, stated):
        (tmp_path / "sections.csv").write_text("".join(["crn,room\n", *(f"{n},A\n" for n in crns), f"({stated} rows)"]))

    feed, parsed, rows = reach("csv:///.?settle=0", base=tmp_path), [], table.Table.rows
    deliver(range(100), 100)
    await read(feed, QUERY)
    monkeypatch.setattr(table.Table, "rows", lambda given: (parsed.append(row[0]) or row for row in rows(given)))

    deliver(crns := [*range(40), 500, *range(45, 100)], 96)
    assert await read(feed, QUERY) == [(n, str(crn), "A") for n, crn in enumerate(crns, 1)]
    assert parsed == ["0", "500", "99"]

    deliver(range(40), 2)
    assert "line 42: the file says that it has 2 rows, but it has 40" in await outcome(feed)


async def test_a_column_may_have_the_name_of_the_row_number(tmp_path, reach):
    feed = reach("csv:///.?settle=0", base=tmp_path)
    for numbers in ("987", "9867"):
        (tmp_path / "sections.csv").write_text("".join(["_rowid_,room\n", *(f"{n},A\n" for n in numbers)]))
        assert await read(feed, "select * from sections") == [(n, "A") for n in numbers]


async def test_a_column_that_is_headed_true_keeps_its_name(tmp_path, reach):
    feed = reach("csv:///.?settle=0&sections=sections.csv&again=sections.csv", base=tmp_path)
    for rooms in ("AB", "ABCD"):
        (tmp_path / "sections.csv").write_text("crn,True\n" + "".join(f"1,{room}\n" for room in rooms))
        for name in ("sections", "again"):
            assert await read(feed, f"select t.[True] from {name} t") == [(room,) for room in rooms]


async def test_a_file_that_changed_while_it_was_read_leaves_nothing_behind(tmp_path, reach, monkeypatch):
    file, opened = tmp_path / "sections.csv", store.open_table
    spanning, plain = 'crn,room\n1,"A\nB"\n2,A\n3,A\n4,A\n', "crn,room\n1,C\n2,C\n3,C\n4,C\n"

    @contextmanager
    def replaced_meanwhile(*arguments):
        monkeypatch.undo()
        file.write_text(plain)
        with opened(*arguments) as read_table:
            yield read_table
        time.sleep(0.02)
        file.write_text(spanning)

    file.write_text(spanning)
    monkeypatch.setattr(store, "open_table", replaced_meanwhile)
    feed = reach("csv:///.?settle=0", base=tmp_path)
    assert await read(feed, "select room from sections") == [("A\nB",), ("A",), ("A",), ("A",)]
    file.write_text(plain)
    assert await read(feed, "select room from sections") == [("C",)] * 4


async def test_a_correlated_subquery_gets_an_index_in_every_delivery(tmp_path, reach):
    feed = reach("csv:///.?settle=0", base=tmp_path)
    query = "select * from sections a where exists (select 1 from sections b where b.crn = a.parent)"
    for count in (20_000, 20_001):
        (tmp_path / "sections.csv").write_text("".join(["crn,parent\n", *(f"{n},{2 * n}\n" for n in range(count))]))
        assert "AUTOMATIC" in str(await read(feed, f"explain query plan {query}"))
        assert len(await read(feed, query)) == (count + 1) // 2
