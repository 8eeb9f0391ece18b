"""`check` finds a column that differs on every read, and does not take people's edits for one."""

import pytest

from importer import Import, Updater, connect
from importer.check.volatile_columns import Rereading


def prepare(sync, columns, key="id", **keys):
    sync.source.run("create table section (id int, title text)")
    sync.source.insert("section", [(n, "A") for n in range(20)])
    sync.target.run("""
        create table section (uid text primary key default 'x', id int unique, title text, seen text);
        create table meeting (id int, seen text); create index on meeting (id);
    """)
    sync.define(query=f"select {columns} from section", key=[key], **keys)


async def trouble(updater):
    return [each for each in await updater.check() if each.level != "ok"]


@pytest.mark.parametrize(
    ("columns", "key", "level", "subject", "words"),
    [
        ("id, now() as seen", "id", "warning", "seen", "in 20 of 20 records tried"),
        ("id, case when id < 2 then random() end as seen", "id", "warning", "seen", "under on_insert or on_write"),
        ("id, gen_random_uuid() as uid", "id", "error", "uid", "would replace their primary key"),
        ("id, gen_random_uuid() as uid", "uid", "error", "key", "the key (uid) differs from one read"),
    ],
)
async def test_what_differs_on_every_read_is_named(pg_sync, columns, key, level, subject, words):
    prepare(pg_sync, columns, key)
    [found] = await trouble(pg_sync.updater())
    assert found[:2] == (level, subject) and words in found.message


@pytest.mark.parametrize("clock", ["clock_timestamp()", "date_trunc('second', now() at time zone 'Asia/Kolkata')"])
async def test_a_childs_column_that_a_view_hides(pg_sync, clock):
    prepare(pg_sync, "id, title", children={"meetings": {"table": "meeting", "query": "select * from meeting"}})
    pg_sync.source.run(f"create view meeting as select id, {clock} as seen from section")
    assert [each.subject for each in await trouble(pg_sync.updater())] == ["meetings.seen"]


async def test_a_clock_that_counts_whole_seconds_in_a_query_on_files(tmp_path, new_database):
    (tmp_path / "section.csv").write_text("id\n1\n")
    (target := new_database("sqlite")).run("create table section (id int primary key, seen text)")
    databases = connect(f"csv:///{tmp_path}?settle=0"), connect(target.url)
    definition = Import(table="section", key=["id"], query="select id, datetime('now') as seen from section")
    assert [each.subject for each in await trouble(Updater(definition, *databases))] == ["seen"]
    for database in databases:
        await database.close()


async def test_edits_between_the_reads_are_no_fault(pg_sync, monkeypatch):
    prepare(pg_sync, "id, title")
    edits = ["update section set title = 'B' where id < 15", "update section set title = 'C' where id >= 15"]
    is_due = Rereading.is_due

    async def after_an_edit(self):
        if due := await is_due(self):
            pg_sync.source.run(f"{edits.pop()}; delete from section where id = 0")
        return due

    monkeypatch.setattr(Rereading, "is_due", after_an_edit)
    assert await trouble(pg_sync.updater()) == []
    assert edits == []
