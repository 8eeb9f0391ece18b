"""`check` names the grants that a run needs on PostgreSQL, and no others."""

import uuid

import pytest

from importer import connect


async def log_in(sync, grants):
    role = f"Writer {uuid.uuid4().hex[:8]}"
    sync.target.run(f"""create role "{role}" login password 'x'; grant {grants} to "{role}" """)
    await sync.databases[1].close()
    sync.databases[1] = connect(sync.target.url.replace("differ@", f"{role}:x@"))


async def named_grants(sync):
    return [each.message.partition("; ")[2] for each in await sync.updater().check() if each.level != "ok"]


@pytest.fixture
def sync(pg_sync):
    pg_sync.source.run("create table section as select 1 as id, 'A' as title, 'BIOL' as subject")
    pg_sync.target.run("""
        create table subject (id int generated always as identity primary key, code text unique);
        create table section (number serial primary key, id int unique, title text, subject_id int);
        insert into section (id, title) values (2, 'gone')""")
    return pg_sync


async def test_the_grants_that_check_names_are_enough_for_a_run(sync):
    lookup = {"from": ["subject"], "table": "subject", "match": ["code"], "take": "id", "unknown": "create"}
    sync.define(on_missing="delete", lookups={"subject_id": lookup})
    await log_in(sync, "select on section, subject")
    grants = await named_grants(sync)
    assert [grant.partition(" TO ")[0] for grant in "; ".join(grants).split("; ")] == [
        "GRANT INSERT, UPDATE, DELETE ON section",
        "GRANT USAGE ON SEQUENCE section_number_seq",
        "GRANT INSERT ON subject",
    ]
    sync.target.run("; ".join(grants))
    assert await named_grants(sync) == []
    await sync.run()
    assert sync.target.value("select string_agg(title, ',') from section") == "A"


async def test_an_import_that_only_updates_needs_only_that_right_on_its_columns(sync):
    sync.define(on_new="skip", on_missing="keep", ignore=["subject"])
    await log_in(sync, "select, update (title) on section")
    assert await named_grants(sync) == []


async def test_grants_on_columns_have_to_cover_the_hidden_ones(sync):
    sync.define(on_missing="delete", ignore=["subject"])
    columns = "select (number, id, title, subject_id), insert, update, delete on section"
    await log_in(sync, columns)
    grants = await named_grants(sync)
    assert "GRANT SELECT (tableoid, ctid, xmin, xmax) ON section" in grants[0]
    sync.target.run("; ".join(grants))
    assert await sync.tick() == {"inserted": 1, "removed": 1, "missing": 1}
    sync.source.run("update section set title = 'B'")
    assert [await sync.tick(), await sync.tick()] == [{"updated": 1}, {}]
