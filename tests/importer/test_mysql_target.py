"""What MySQL and MariaDB would do without a word. The tests' server has no strict mode, and is six hours behind UTC."""

import pytest

from importer import connect
from importer.databases import mysql_packing
from importer.databases.generic.mysql import MySqlBackend
from importer.databases.mysql import MySqlConnection
from importer.errors import BusyError, DefinitionError
from importer.write import rejects

pytestmark = pytest.mark.not_on("postgresql", "sqlite", "generic", "mssql", "oracle")


def one_column(sync, declared):
    sync.source.run("create table section (id integer, v text)")
    sync.target.run_as_written(f"create table section (id integer primary key, v {declared})")
    sync.define()


CHANGES = [
    ("varchar(9)", "a", "A"),
    ("varchar(9)", "e", "é"),
    ("varchar(9)", "a", "a "),
    ("varchar(9)", None, "NULL"),
    ("varchar(9)", "", None),
    ("varchar(9)", "100%s", "a\\'😀"),
    ("varchar(9) character set latin1", "é", "É"),
    ("char(5)", "a", "b"),
    ("longtext", "", None),
    ("json", '{"a": 1.5}', '{"a": -1.5}'),
    ("enum('a', 'b')", "a", "b"),
    ("set('a', 'b')", "a", "a,b"),
    ("varbinary(9)", "a", "A"),
    ("mediumblob", "a", ""),
    ("float", "1234.567", "1234.568"),
    ("double", "0.3", "0.30000000000000004"),
    ("double(7, 2)", "1.005", "2"),
    ("decimal(30, 4)", "12345678901234567890.0001", "12345678901234567890.0002"),
    ("bigint", "9007199254740992", "9007199254740993"),
    ("tinyint(1)", "Y", "5"),
    ("bit(1)", "N", "Y"),
    ("bit(8)", "5", "255"),
    ("year", "2027", "2028"),
    ("date", "9999-12-31", None),
    ("time", "24:00", "00:00"),
    ("time(3)", "08:00:00.5", "08:00:00.25"),
    ("datetime", "2027-01-04 12:00:00.6", "2027-01-04 12:00:00"),
    ("timestamp(6) null", "2027-01-04 12:00:00.000001+05:00", "2027-01-04 12:00:00.000001+04:00"),
]


async def test_every_type_is_written_once_and_its_least_change_is_seen_on_either_side(sync):
    names = [f"c{n}" for n in range(len(CHANGES))]
    sync.source.run(f"create table section (id integer, {', '.join(f'{name} text' for name in names)})")
    columns = ", ".join(f"{name} {declared}" for name, (declared, *_) in zip(names, CHANGES))
    sync.target.run_as_written(f"create table section (id integer primary key, {columns})")
    before, after = ([case[side] for case in CHANGES] for side in (1, 2))
    # Each row differs from the first in one column, and later takes that one's values.
    sync.source.insert("section", [(0, *before), *((n + 1, *before) for n in range(len(CHANGES)))])
    sync.define()
    assert [await sync.tick(), await sync.run()] == [{"inserted": len(CHANGES) + 1}, {}]
    for n, value in enumerate(after):
        sync.source.rows(f"update section set c{n} = ? where id = {n + 1}", value)
    assert [await sync.tick(), await sync.run()] == [{"updated": len(CHANGES)}, {}]
    assert await sync.tick() == {} and sync.outcome.compared == 0
    copied = ", ".join(f"s.{name} = first.{name}" for name in names)
    sync.target.run_as_written(f"update section s join (select * from section where id = 0 limit 1) first set {copied}")
    assert await sync.tick() == {"updated": len(CHANGES)}
    assert sync.target.value(f"select unix_timestamp({names[-1]}) div 3600 % 24 from section where id = 0") == 7


@pytest.mark.parametrize(
    ("declared", "good", "bad", "reason"),
    [
        ("tinyint unsigned", "255", "-1", "Out of range"),
        ("tinytext", "a", "a" * 256, "too long"),
        ("varchar(9) character set latin1", "é", "数", "Incorrect string value"),
        ("enum('a', 'b')", "a", "2", "would store '2' as 'b'"),
        ("binary(3)", "abc", "a", "would store"),
        ("year", "2027", "27", "would store '27' as '2027'"),
        ("timestamp null", "2027-01-04", "1901-01-01", "Incorrect datetime"),
    ],
)
async def test_a_value_that_would_be_changed_rejects_its_record(sync, declared, good, bad, reason):
    one_column(sync, declared)
    sync.source.insert("section", [(1, good), (2, bad), (3, good)])
    assert await sync.tick() == {"inserted": 2, "rejected": 1}
    assert reason in sync.notes.reasons()["2"]
    held = sync.rows()
    sync.source.rows("update section set v = ? where id = 1", bad)
    assert await sync.tick() == {"rejected": 2}
    assert reason in sync.notes.reasons()["1"]
    assert sync.rows() == held


@pytest.mark.parametrize(
    ("declared", "values"),
    [
        ("varchar(9)", ["", None, "NULL", "a ", "%s", "it's", "a\\", "ÿþ", "😀", "a\nb"]),
        ("varchar(9)", ["\1", None, "a\1b"]),
        ("varchar(9)", ["a", None, "A-1", "0", " a"]),
        ("varchar(9) character set latin1", ["ÿ", "þ", None]),
        ("varchar(9) character set utf16", ["ÿ", "a", None]),
        ("int(5) zerofill", ["7", "0", None]),
        ("decimal(6, 2) zerofill", ["1.5", "0", None]),
        ("time(3)", ["08:00:00.5", "08:00:10", None]),
        ("tinyint(2)", ["-128", "127", "12"]),
        ("bigint(1)", ["-9223372036854775808", "9223372036854775807", "9"]),
        ("double(3, 1)", ["12.5", "-12.5", "12"]),
        ("float(3, 2)", ["3.75", "-3.75", "3.7"]),
        ("double(5, 0)", ["-12345", "-1234"]),
        ("decimal(2, 2)", ["-0.45", "-0.4", "0.45"]),
        ("decimal(2, 2) unsigned", ["0.45", "0.4"]),
    ],
)
async def test_many_rows_are_written_and_read_as_exactly_as_one(sync, declared, values):
    one_column(sync, declared)
    sync.source.insert("section", [(n, values[n % len(values)]) for n in range(1500)])
    assert [await sync.run(), await sync.tick(), await sync.run()] == [{"inserted": 1500}, {}, {}]
    assert len(set(sync.target.rows("select v from section"))) == len(values)
    sync.target.run_as_written("update section set v = null where id = 0")
    assert await sync.tick() == {"updated": 1}


async def test_no_statement_of_a_load_needs_a_packet_of_more_than_a_megabyte(sync, monkeypatch):
    sizes, send = [], MySqlConnection.send
    monkeypatch.setattr(
        MySqlConnection, "send", lambda own, sql, values: sizes.append(len(sql)) or send(own, sql, values)
    )
    one_column(sync, "varchar(400)")
    sync.source.insert("section", [(n, "x" * 400) for n in range(1000, 4000)])

    assert await sync.run() == {"inserted": 3000} and max(sizes) < 2**20


async def test_rows_that_are_too_many_to_send_as_one_value_all_arrive(sync, monkeypatch):
    monkeypatch.setattr(mysql_packing, "MOST_BYTES", 1000)
    one_column(sync, "varchar(9)")
    sync.source.insert("section", [(n, "é" * (n % 9)) for n in range(400)])
    assert [await sync.tick(), await sync.run()] == [{"inserted": 400}, {}]


async def test_text_that_begins_with_a_nul_is_put_back_by_an_undo(sync):
    one_column(sync, "varchar(9)")
    sync.source.insert("section", [(1, "new")])
    sync.target.insert("section", [(1, "\0cold")])
    assert await sync.run() == {"updated": 1}
    assert await sync.undo(sync.notes) == {"updated": 1}
    assert sync.rows() == [(1, "\0cold")]


async def test_a_required_column_is_not_filled_with_a_blank_and_an_id_of_zero_stays(sync):
    sync.tables("id integer", "id serial primary key, title text not null")
    sync.source.insert("section", [(0,)])
    sync.define()
    assert await sync.run() == {"rejected": 1}
    sync.define(on_insert={"title": "New"})
    assert await sync.run() == {"inserted": 1}
    assert sync.rows() == [(0, "New")]


@pytest.mark.parametrize("table", ["section", "seen"])
async def test_a_table_without_transactions_is_refused_before_anything_is_written(sync, table):
    sync.tables("id integer, room text", "id integer primary key, room text")
    sync.target.run("alter table section engine = MyISAM; create view seen as select * from section")
    sync.source.insert("section", [(1, "A")])
    sync.define(table=table)
    for dry_run in (True, False):
        with pytest.raises(DefinitionError, match=r"MyISAM table.*ALTER TABLE section ENGINE = InnoDB"):
            await sync.run(dry_run=dry_run)
    sync.target.run("alter table section engine = InnoDB")
    assert await sync.run() == {"inserted": 1}


async def test_a_key_that_differs_only_in_accents_or_padding_is_the_row_that_has_it(sync):
    sync.tables("code text, title text", "id serial primary key, code text unique, title text")
    sync.target.insert("section", [(1, "Jose", "old"), (2, "pad ", "old")])
    sync.source.insert("section", [("JOSÉ", "new"), ("pad", "new")])
    sync.define(key=["code"], on_missing="delete")
    assert [await sync.tick(), await sync.tick(), await sync.run()] == [{"updated": 2}, {}, {}]
    assert sync.rows() == [(1, "Jose", "new"), (2, "pad ", "new")]


async def test_with_no_unique_index_a_write_reaches_only_the_row_with_that_very_key(sync):
    sync.tables("id text, title text")
    for side in (sync.source, sync.target):
        side.insert("section", [("a", "x"), ("A", "x"), ("数", "x")])
    sync.target.run_as_written("alter table section modify title varchar(9) character set latin1")
    sync.source.run("update section set title = 'y' where id <> 'A'")
    sync.define()
    assert await sync.run() == {"updated": 2}
    sync.assert_equal()


async def test_a_key_that_the_column_s_character_set_lacks_is_rejected_alone(sync):
    sync.source.run("create table section (id text)")
    sync.target.run_as_written("create table section (id varchar(9) character set latin1 primary key)")
    sync.source.insert("section", [("é",), ("数",), ("?",)])
    sync.define()
    assert [await sync.tick(), await sync.run()] == [{"inserted": 2, "rejected": 1}, {"rejected": 1}]


async def test_an_imported_stamp_is_not_left_as_the_server_restamps_it(sync):
    sync.source.run("create table section (id integer, title text, stamp text)")
    stamp = "stamp datetime on update current_timestamp"
    sync.target.run_as_written(f"create table section (id integer primary key, title varchar(9), {stamp})")
    sync.source.insert("section", [(1, "a", "2020-01-01 00:00:00")])
    sync.define()
    await sync.tick()
    sync.source.run("update section set title = 'b'")
    assert [await sync.tick(), await sync.run()] == [{"updated": 1}, {}]
    assert sync.rows("cast(stamp as text)") == [("2020-01-01 00:00:00",)]


async def test_the_server_s_own_time_is_what_now_gives_beside_a_timestamp(sync):
    sync.source.run("create table section (id integer, v text); insert into section values (1, '2027-01-04')")
    sync.target.run_as_written("create table section (id integer primary key, v timestamp null, made datetime)")
    sync.define(on_insert={"made": {"sql": "now()"}})
    await sync.run()
    assert sync.target.value("select timestampdiff(minute, made, now()) from section") == 0


@pytest.mark.parametrize(
    ("id", "trigger"),
    [
        ("integer auto_increment", None),
        ("integer auto_increment", "set new.days = upper(new.days)"),
        ("char(36) default (uuid())", None),
    ],
)
async def test_with_no_returning_each_child_still_gets_its_own_parent(sync, monkeypatch, id, trigger):
    """MySQL has none, unlike MariaDB."""
    monkeypatch.setattr(MySqlBackend, "can_return", lambda *_: False)
    sync.tables("id integer primary key")
    sync.source.run("create table meeting (id integer, n integer, days text); create table teacher (id, n, person)")
    sync.target.run_as_written(
        f"create table meeting (pk {id} primary key, id integer, days varchar(9))",
        f"create table teacher (meeting {id.split()[0]} references meeting (pk), person varchar(9))",
        *([f"create trigger shout before insert on meeting for each row {trigger}"] if trigger else []),
    )
    teachers = {"table": "teacher", "query": "select * from teacher", "join": ["id", "n"], "link": {"meeting": "pk"}}
    meetings = {"table": "meeting", "query": "select * from meeting", "children": {"teachers": teachers}}
    sync.define(children={"meetings": meetings})
    sync.source.insert("section", [(1,)])
    for added in ([(1, "MW"), (2, "F"), (3, "MW")], [(4, "MW"), (5, "MW")]):
        sync.source.insert("meeting", [(1, *row) for row in added])
        sync.source.insert("teacher", [(1, n, f"{days} {n}") for n, days in added])
        await sync.tick()
    taught = sync.rows("days, group_concat(person)", "meeting left join teacher on meeting = pk group by pk")
    assert taught == [("F", "F 2"), *(("MW", f"MW {n}") for n in (1, 3, 4, 5))]
    assert await sync.tick() == {} and sync.outcome.compared == 0


async def test_a_few_edits_among_thousands_of_rows_are_all_that_is_compared(sync):
    sync.tables("id text primary key, room text")
    sync.source.insert("section", [(f"s{n}", f"r{n}") for n in range(2500)])
    sync.define(on_missing="delete")
    await sync.tick()
    sync.target.run("""
        update section set room = case id when 's1' then 'r2' else 'r1' end where id in ('s1', 's2');
        delete from section where id = 's3'; insert into section values ('extra', null)""")
    assert await sync.tick() == {"inserted": 1, "updated": 2, "removed": 1, "missing": 1}
    assert sync.outcome.compared == 4
    sync.assert_equal()


async def test_nothing_is_kept_once_the_server_has_undone_the_whole_transaction(sync, monkeypatch):
    """As it does to a deadlock's victim."""
    one_column(sync, "tinyint")
    sync.source.insert("section", [(1, "1"), (2, "999"), (3, "3"), (4, "4")])
    apply, calls = rejects.apply, []

    async def victim(context, changes, **options):
        if len(calls) == 3:
            link = context.target.transaction._link
            await link.call(link.backend.connection.raw.rollback)
            calls.append(changes)
            raise BusyError("deadlock")
        calls.append(changes)
        return await apply(context, changes, **options)

    monkeypatch.setattr(rejects, "apply", victim)
    with pytest.raises(BusyError, match="rolled the whole transaction back"):
        await sync.tick()
    assert sync.rows() == []
    assert await sync.tick() == {"inserted": 3, "rejected": 1}


@pytest.mark.parametrize("key", ["primary key", ""])
async def test_a_row_whose_key_a_trigger_rewrites_or_that_it_refuses_is_rejected(sync, key):
    sync.tables("id integer", f"id integer {key}")
    sync.target.run_as_written("""
        create trigger move before insert on section for each row
        if new.id = 2 then set new.id = 20;
        elseif new.id = 3 then signal sqlstate '45000' set message_text = 'not that one';
        elseif new.id = 4 then signal sqlstate '45000' set message_text = 'nor this', mysql_errno = 30001;
        elseif new.id = 5 then set new.id = (select 1 union select 2);
        end if""")
    sync.source.insert("section", [(1,), (2,), (3,), (4,), (5,)])
    sync.define()
    assert [await sync.tick(), await sync.tick()] == [{"inserted": 1, "rejected": 4}, {"rejected": 4}]
    assert "another key" in sync.notes.reasons()["2"] and "not that one" in sync.notes.reasons()["3"]
    assert sync.rows() == [(1,)]


@pytest.mark.not_on("mysql")
async def test_a_sequence_moves_past_the_imported_ids(sync):
    sync.target.run("create sequence ids")
    sync.tables("id integer", "id integer default nextval(ids) primary key")
    sync.source.insert("section", [(7,), (3,)])
    sync.define()
    await sync.run()
    assert sync.target.value("select nextval(ids)") == 8


@pytest.mark.not_on("mysql")
async def test_a_delete_takes_along_no_row_of_a_table_that_the_account_cannot_see(sync):
    sync.tables("id integer primary key")
    name = sync.target.url.rpartition("/")[2]
    account = f"{name}@localhost, {name}@'127.0.0.1'"
    sync.target.run(f"""
        create table booking (id integer references section on delete cascade);
        insert into section values (1), (2); insert into booking values (2);
        create user {account}; grant select, insert, update, delete on section to {account}""")
    sync.source.insert("section", [(1,)])

    async def run():
        await sync.databases.pop().close()  # A grant on a database holds from the next login.
        sync.databases.append(connect(sync.target.url.replace("root@", f"{name}@"), name="scheduling"))
        sync.define(on_missing="delete")
        return await sync.run()

    with pytest.raises(DefinitionError, match=f"GRANT REFERENCES ON `{name}`"):
        await run()
    for grant in (f"references on {name}.*", "select on booking"):
        sync.target.run_as_written(f"grant {grant} to {account}")
        assert await run() == {"held": 1, "missing": 1}
    assert sync.rows(table="booking") == [(2,)]


@pytest.mark.not_on("mysql")
@pytest.mark.filterwarnings("ignore:Unknown schema content")
async def test_a_deleted_row_of_a_versioned_table_can_be_put_back(sync):
    sync.source.run("create table section (id integer, v text)")
    sync.target.run_as_written("""
        create table section (
            id integer primary key, v text,
            since timestamp(6) generated always as row start, until timestamp(6) generated always as row end,
            period for system_time (since, until)) with system versioning""")
    sync.source.insert("section", [(1, "a"), (2, "b")])
    sync.define(on_missing="delete")
    await sync.run()
    sync.source.run("delete from section where id = 1")
    await sync.run()
    assert await sync.undo(sync.notes) == {"inserted": 1}
    assert sync.rows("id, v") == [(1, "a"), (2, "b")]
