from datetime import UTC, datetime, timedelta

import openpyxl

from tests.support.jobs import findings, problem, run

NOON = datetime(2027, 1, 4, 18, tzinfo=UTC)


def define(site, file="out/rooms.csv", query="select * from room order by seats", **keys):
    site.define(job={"type": "export", "connection": "db", "query": query, "file": file, **keys})


def fill(database):
    database.run("create table room (code text, seats int); insert into room values ('=1+1', -1), ('Çağ, 007', null)")


def test_csv_and_xlsx(site, db):
    fill(db)
    define(site, query="select * from room where seats < :most", parameters={"most": 5})
    assert site.json("run", "job")["counts"]["rows"] == 1
    assert (site.folder / "out/rooms.csv").read_bytes() == b"code,seats\r\n'=1+1,-1\r\n"
    define(site, "out/rooms.XLSX", "select * from room order by length(code)")
    run(site, "job")
    with (site.folder / "out/rooms.XLSX").open("rb") as file:
        sheet = openpyxl.load_workbook(file).active
    assert list(sheet.values) == [("code", "seats"), ("=1+1", -1), ("Çağ, 007", None)]
    assert sheet["A2"].data_type == "s"


def test_delimiter_mark_and_criteria(site, lite):
    fill(lite)
    define(site, delimiter="tab", byte_order_mark=True, criteria={"column": "seats", "empty": True})
    run(site, "job")
    assert (site.folder / "out/rooms.csv").read_bytes().decode() == "\ufeffcode\tseats\r\nÇağ, 007\t\r\n"


def test_no_rows_give_a_header(site, db):
    fill(db)
    define(site, query="select code from room where seats > 9")
    run(site, "job")
    assert (site.folder / "out/rooms.csv").read_text() == "code\n"


def test_a_query_that_fails_part_way_leaves_the_old_file(site, pg):
    site.write("out/rooms.csv", "old")
    define(site, query="select 1 / (15000 - n) from generate_series(1, 20000) n", archive=True)
    assert "division by zero" in run(site, "job", "failed").message
    assert [(file.name, file.read_text()) for file in (site.folder / "out").iterdir()] == [("rooms.csv", "old")]


def test_archived_copies_carry_the_local_time_and_only_they_are_pruned(site, lite):
    fill(lite)
    site.write("old/rooms-notes.csv", "mine")
    define(site, archive={"folder": "old", "keep": 2}, timezone="America/Chicago")
    for day in range(3):
        ended = run(site, "job", at=NOON + timedelta(days=day))
    names = sorted(file.name[:18] for file in (site.folder / "old").iterdir())
    assert names == ["rooms-20270105-120", "rooms-20270106-120", "rooms-notes.csv"]
    assert (site.folder / ended.result["archived"]).read_text() == (site.folder / "out/rooms.csv").read_text()


def test_mistakes(site, lite):
    fill(lite)
    define(site, "rooms.xls")
    assert "end this with .csv or .xlsx" in problem(site)
    define(site, "configs/differ.yaml/rooms.csv")
    assert "differ.yaml is not a folder" in findings(site, "error")[0]
    assert run(site, "job", "failed").message.startswith("cannot write configs/differ.yaml/rooms.csv: ")


def test_a_file_s_name_takes_values_that_cannot_leave_its_folder(site, lite):
    fill(lite)
    site.configure(timezone="Asia/Tokyo")
    define(site, "out/{{ term }}/rooms-{{ today }}.csv", parameters={"term": "../FA"}, archive={"keep": 1})
    assert findings(site, "error") == []
    assert run(site, "job", at=NOON).result["file"] == "out/..-FA/rooms-2027-01-05.csv"
    run(site, "job", at=NOON + timedelta(days=1))
    first, second, copy = sorted((site.folder / "out").rglob("*.csv"), key=lambda file: file.name)
    assert (first.name, second.name) == ("rooms-2027-01-05.csv", "rooms-2027-01-06.csv")
    assert copy.name.startswith("rooms-20270106-03")
    define(site, "rooms-{{ todya }}.csv")
    assert "{{ todya }} has no value; did you mean" in problem(site)


def test_a_file_for_a_program_has_no_apostrophes(site, lite):
    define(site, query="select '+1 217 555 0100' as phone", escape_formulas=False)
    run(site, "job")
    assert (site.folder / "out/rooms.csv").read_text() == "phone\n+1 217 555 0100\n"


def test_an_api_can_be_exported_but_not_written_to(site, api):
    api.lists["/rooms"] = [{"it's": "A", "size": {"seats": 9}}, {"it's": "B", "size": {"seats": 30}}]
    site.configure(connections={"db": {"url": api.url, "tables": {"room": {"path": "/rooms"}}}})
    define(site, query="select [it's] from room where size ->> 'seats' < :most", parameters={"most": 10})
    run(site, "job")
    assert (site.folder / "out/rooms.csv").read_text() == "it's\nA\n"
    site.define(job={"type": "sql", "connection": "db", "sql": "delete from room"})
    assert "db is an API, which statements cannot be run on" in problem(site)
