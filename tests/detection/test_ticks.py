import shutil
from datetime import UTC, datetime, timedelta

import pytest

from importer.databases.postgresql.scanner import PostgresScanner
from tests.support.syncing import Notes, Sync

NOON = datetime(2027, 1, 4, 12, tzinfo=UTC)
COLUMNS = "id integer primary key, term text, title text, notes text"


@pytest.fixture
def stamped(sync):
    sync.tables(f"{COLUMNS}, stamp timestamp", COLUMNS)
    sync.source.insert(
        "section", [(n, "t", "old", None, f"2027-01-0{1 + n // 50} 08:{n % 50:02}:00") for n in range(100)]
    )
    sync.define(ignore=["stamp"], term="term", on_missing="delete")
    return sync


async def test_a_first_tick_catches_up_and_later_ones_compare_only_what_changed(stamped):
    stamped.target.insert("section", [(1, "t", "stale", None), (2, "t", "old", None), (500, "t", "gone", None)])
    assert await stamped.tick() == {"inserted": 98, "updated": 1, "removed": 1, "missing": 1}
    assert await stamped.tick() == {} and (stamped.outcome.queried, stamped.outcome.compared) == (100, 0)
    stamped.source.run("update section set title = 'new' where id = 5; delete from section where id = 6")
    stamped.target.run("update section set title = 'edited' where id = 7; delete from section where id = 8")
    assert await stamped.tick() == {"inserted": 1, "updated": 2, "removed": 1, "missing": 1}
    assert stamped.outcome.compared == 4
    stamped.assert_equal("id, title")


@pytest.mark.parametrize("options", [{"compare": ["title"]}, {"query": "select id, title from section"}])
async def test_only_compared_fields_cause_a_write_and_then_all_are_written(stamped, options):
    stamped.watch(**options)
    await stamped.tick()
    stamped.source.run("update section set notes = 'n' where id < 3")
    assert await stamped.tick() == {}
    stamped.source.run("update section set title = 'new' where id = 1")
    assert await stamped.tick() == {"updated": 1}
    assert stamped.target.rows("select id, title from section where notes = 'n'") == [(1, "new")]
    stamped.target.run("update section set title = 'edited' where id = 9")
    assert [await stamped.tick(), await stamped.tick()] == [{"updated": 1}, {}]
    assert stamped.outcome.compared == 0


async def test_a_row_that_only_the_light_query_lacks_is_not_removed(stamped):
    await stamped.run()
    stamped.watch(query="select id, title from section where id > 3")
    assert [await stamped.tick(), await stamped.tick()] == [{}, {}]


@pytest.mark.parametrize("query", ["select * from section", "select * from section where stamp >= :since"])
async def test_late_tied_null_and_future_stamps_all_arrive(stamped, query):
    stamped.define(query=query, ignore=["stamp"], on_missing="delete")
    stamped.watch(activity_date="stamp")
    await stamped.tick(NOON)
    stamps = [
        "2027-01-04 10:01:00",
        "2027-01-04 10:00:00",
        "2027-01-04 10:01:00",
        None,
        "2099-01-01 00:00:00",
        "2027-01-04T10:02:00",
    ]
    for n, stamp in enumerate(stamps):
        stamped.source.rows("update section set title = 'new', stamp = ? where id = ?", stamp, n)
        assert await stamped.tick(NOON + timedelta(seconds=n)) == {"updated": 1}, stamp
        assert not stamped.outcome.full and stamped.outcome.compared == 1
    assert await stamped.tick(NOON, full=True) == {}


async def test_a_bare_date_from_the_day_before_arrives(stamped):
    stamped.source.run("update section set stamp = '2027-01-04' where id = 0")
    stamped.watch(activity_date="stamp")
    await stamped.tick(NOON)
    stamped.source.run("update section set title = 'new', stamp = '2027-01-03' where id = 1")
    assert await stamped.tick(NOON) == {"updated": 1} and not stamped.outcome.full


async def test_what_stamps_do_not_show_is_found_by_the_next_full_comparison(stamped):
    stamped.watch(activity_date="stamp")
    await stamped.tick(NOON)
    stamped.source.run("update section set title = 'quiet' where id = 1; delete from section where id = 2")
    stamped.target.run("update section set title = 'edited' where id = 3")
    assert await stamped.tick(NOON + timedelta(minutes=9)) == {}
    assert await stamped.tick(NOON + timedelta(minutes=10)) == {"updated": 2, "removed": 1, "missing": 1}


async def test_a_rejected_record_is_retried_after_its_stamp_is_old(stamped):
    stamped.target.run("create unique index one_note on section (notes)")
    stamped.source.run("update section set notes = 'same' where id < 2")
    stamped.watch(activity_date="stamp")
    assert await stamped.tick(NOON) == {"inserted": 99, "rejected": 1}
    assert await stamped.tick(NOON) == {"rejected": 1} and not stamped.outcome.full
    stamped.target.run("drop index one_note" + " on section" * (stamped.target.engine in ("mysql", "mssql")))
    assert await stamped.tick(NOON) == {"inserted": 1}


async def test_each_queried_record_is_told_on_request(stamped):
    class Curious(Notes):
        wants_queried = True

        def queried(self, keys):
            told.extend(keys)

    told = []
    stamped.watch(activity_date="stamp", overlap=timedelta(minutes=1))
    await stamped.differencer.tick(NOON, journal=Curious())
    assert len(told) == 100
    await stamped.differencer.tick(NOON, journal=Curious())
    assert sorted(told[100:]) == ["98", "99"]


async def test_a_column_added_to_both_sides_is_picked_up(stamped):
    await stamped.tick()
    stamped.target.run("alter table section add room text")
    stamped.source.run("alter table section add room text default 'A1'")
    assert await stamped.tick() == {"updated": 100}


@pytest.mark.parametrize("side", ["source", "target"])
async def test_a_sqlite_file_restored_from_backup_is_noticed(new_database, tmp_path, side):
    sync = Sync(new_database("sqlite"), new_database("sqlite"))
    sync.tables(COLUMNS)
    sync.source.insert("section", [(1, "t", "first", None)])
    sync.define()
    await sync.tick()
    path = getattr(sync, side).url.removeprefix("sqlite:///")
    shutil.copy(path, tmp_path / "backup")
    sync.source.run("update section set title = 'second'")
    await sync.tick()
    (tmp_path / "backup").replace(path)
    assert await sync.tick() == {"updated": 1}
    sync.assert_equal()
    await sync.close()


async def test_a_target_edit_that_commits_late_is_found(pg_sync):
    pg_sync.tables(COLUMNS)
    pg_sync.source.insert("section", [(n, "t", "old", None) for n in range(3)])
    pg_sync.define()
    await pg_sync.tick()
    with pg_sync.target.connect() as slow:
        slow.execute("savepoint nested; update section set title = 'late' where id = 1")
        pg_sync.source.run("update section set title = 'new' where id = 2")
        assert [await pg_sync.tick(), await pg_sync.tick()] == [{"updated": 1}, {}]
    assert await pg_sync.tick() == {"updated": 1}
    pg_sync.assert_equal()


async def test_a_row_that_leaves_target_where_without_being_written_is_noticed(sync):
    sync.tables(COLUMNS)
    sync.target.run(
        "create table locked (id integer); insert into locked values (2); insert into section (id) values (2)"
    )
    sync.source.insert("section", [(1, "t", "old", None)])
    sync.define(target_where="id not in (select id from locked)", on_missing="delete")
    assert [await sync.tick(), await sync.tick()] == [{"inserted": 1}, {}]
    sync.target.run("delete from locked")
    assert await sync.tick() == {"removed": 1, "missing": 1}


@pytest.mark.parametrize("in_source", [True, False])
async def test_a_row_added_in_mid_tick_does_not_hide_one_deleted(pg_sync, monkeypatch, in_source):
    pg_sync.tables(COLUMNS)
    pg_sync.source.insert("section", [(n, "t", "old", None) for n in range(3)])
    pg_sync.define(on_missing="delete")
    await pg_sync.tick()
    pg_sync.source.insert("section", [(9, "t", "new", None)] * in_source)
    pg_sync.target.run("update section set notes = null where id = 2")
    original = PostgresScanner.scan

    def scan(self, selections, *rest):
        if "t0" in selections[0].tables:
            monkeypatch.undo()
            pg_sync.target.run("insert into section (id) values (9)")
        return original(self, selections, *rest)

    monkeypatch.setattr(PostgresScanner, "scan", scan)
    assert await pg_sync.tick() == ({"updated": 1} if in_source else {"removed": 1, "missing": 1})
    pg_sync.target.run("delete from section where id = 1")
    assert await pg_sync.tick() == {"inserted": 1}


@pytest.mark.parametrize(("first", "second"), [("20270103", "20270104"), ("12/31/2026", "1/3/2027")])
async def test_text_stamps_that_do_not_sort_by_time_make_every_tick_full(sync, first, second):
    sync.tables("id integer primary key, title text, stamp text")
    sync.source.insert("section", [(1, "old", first)])
    sync.define()
    sync.watch(activity_date="stamp")
    await sync.tick(NOON)
    sync.source.rows("update section set title = 'new', stamp = ?", second)
    assert await sync.tick(NOON) == {"updated": 1}


@pytest.fixture
async def taught(sync):
    """Enough sections for a tick to pass over the teachers of meetings that only moved."""
    sync.source.run("""
        create table section (id integer); create table meeting (id integer, code text, starts text, ends text);
        create table teacher (id integer, code text, person text)""")
    sync.target.run("""
        create table section (id integer primary key);
        create table meeting (n serial primary key, id integer references section, code text, starts text, ends text);
        create table teacher (n integer references meeting, person text)""")
    sync.source.insert("section", [(n,) for n in range(300)])
    sync.source.insert("meeting", [(n, code, code, code) for n in range(300) for code in "ab"])
    sync.source.insert("teacher", [(n, code, f"of {code}") for n in range(300) for code in "abc"])
    teachers = {"table": "teacher", "query": "select * from teacher", "join": ["id", "code"], "link": {"n": "n"}}
    meetings = {"table": "meeting", "query": "select * from meeting", "children": {"teachers": teachers}}
    sync.define(children={"meetings": meetings}, on_missing="delete")
    assert await sync.tick() == {"inserted": 300}
    return sync


@pytest.mark.parametrize(
    "change",
    [
        "select 1",
        "insert into meeting values (7, 'c', 'c', 'c')",
        "update meeting set code = 'c' where id = 7 and code = 'b'",
        "update meeting set code = case code when 'a' then 'b' else 'a' end where id = 7",
        "delete from meeting where id = 7 and code = 'a'",
        "update teacher set person = 'new' where id = 7",
    ],
)
async def test_teachers_follow_their_meetings_when_many_meetings_move_at_once(taught, change):
    taught.source.run(f"update meeting set starts = starts || '+' where id <> 7; {change}")
    assert await taught.tick() == {"updated": 299 + (change != "select 1")}
    columns = "m.id, m.code, starts, person from meeting m join teacher t"
    assert sorted(taught.target.rows(f"select {columns} using (n)")) == sorted(
        taught.source.rows(f"select {columns} using (id, code)")
    )
    assert await taught.tick() == {} and taught.outcome.compared == 0


async def test_an_activity_date_that_is_a_number_leaves_every_tick_full(pg_sync):
    pg_sync.tables("id integer primary key, touched bigint")
    pg_sync.source.insert("section", [(1, 1_800_000_000)])
    pg_sync.define()
    pg_sync.watch(activity_date="touched")
    assert await pg_sync.tick() == {"inserted": 1}
    pg_sync.source.run("update section set touched = 1")
    assert await pg_sync.tick() == {"updated": 1} and pg_sync.outcome.full


@pytest.mark.parametrize(
    ("engine", "kind", "stamps"),
    [
        ("postgresql", "timestamp", ["-infinity", "0001-01-01", "1900-01-01", "1970-01-01"]),
        ("postgresql", "text", ["", "n/a", "01/04/2027 11:00", "20/01/2027", "0000-00-00"]),
        ("mariadb", "datetime", ["0000-00-00", "1900-01-01"]),
        ("mariadb", "varchar(30)", ["", "n/a", "01/04/2027 11:00", "01/04/27", "0000-00-00"]),
        ("sqlite", "text", ["", "n/a", "01/04/2027 11:00", "0", "20270104", "0000-00-00"]),
    ],
)
async def test_a_row_whose_stamp_is_no_date_is_always_read(between, engine, kind, stamps):
    (sync := between(engine, "sqlite")).tables(f"id integer, title text, stamp {kind}", "id integer, title text")
    rows = enumerate(["2027-01-01 08:00:00", "2027-01-04 10:00:00", *stamps])
    sync.source.run("; ".join(f"insert into section values ({n}, 'old', '{stamp}')" for n, stamp in rows))
    sync.define(ignore=["stamp"])
    sync.watch(activity_date="stamp")
    await sync.tick(NOON)
    sync.source.run("update section set title = 'new'")
    assert await sync.tick(NOON) == {"updated": len(stamps) + 1} and not sync.outcome.full
    assert sync.rows("id", "section where title = 'old'") == [(0,)]
