"""A draft has to load, pass `check` and import, once the source has the tables and columns that it names."""

import gzip
import re
import subprocess

import pytest
import yaml

from importer import Import
from importer.draft import draft
from importer.errors import DefinitionError
from tests.support.syncing import Sync

SCHEMA = """
create table term (id serial primary key, code varchar(6) not null unique);
create table building (id serial primary key, term_id integer, abbreviation varchar(9));
create table room (id serial primary key, building_id integer not null references building, door varchar(9) not null,
                   unique (building_id, door));
create table palette (id serial primary key, shade integer);
create table section (
    id integer primary key, term_id integer not null references term, crn varchar(5) not null,
    title varchar(30) not null, "order" integer, palette_id integer references palette,
    origin varchar(9) default 'SIS' not null, created_by varchar(9) not null, modified_at timestamp,
    version integer not null, unique (term_id, crn));
create table meeting (id serial primary key, section_id integer not null references section, crn varchar(9),
                      days varchar(7), room_id integer references room);
create table teacher (meeting_id integer not null references meeting, person varchar(9) not null,
                      primary key (meeting_id, person));
insert into term (code) values ('202710');
insert into building (term_id, abbreviation) values (1, 'SCI');
insert into room (building_id, door) values (1, '101')
"""


async def fill_in(sync, table, **options):
    """Define the import from its draft, and give the source empty tables of the shape that it asks for."""
    text = await draft(sync.databases[1], table, **options)
    sync.definition = Import(**yaml.safe_load(text)["import"])
    for mapping in sync.definition.walk():
        columns = re.findall(r'(?m)^  ("[^"]+"|\w+)(?! as |\w)', mapping.query)
        sync.source.run(f"create table {mapping.query.split()[-1]} ({', '.join(f'{c} text' for c in columns)})")
    return text


async def errors(sync):
    return [finding for finding in await sync.updater().check() if finding.level == "error"]


@pytest.fixture
async def pair(new_database, target):
    made = Sync(new_database("sqlite"), target)
    target.run(SCHEMA)
    yield made
    await made.close()


async def test_a_draft_passes_check_and_imports(pair):
    text = await fill_in(pair, "section")
    definition = pair.definition
    assert [name.lower() for name in (*definition.key, definition.term)] == ["term_id", "crn", "term_id"]
    assert re.search(r"(?i)left to their defaults: origin", text) and re.search(r"(?i)no code .*: palette_id", text)
    assert await errors(pair) == []

    pair.source.run("""
        insert into source_section (term_code, crn, title) values ('202710', '1', 'Art'), ('202710', '2', 'Law');
        insert into source_meeting (term_code, section_crn, crn, days, building_abbreviation, room_door)
            values ('202710', '2', 'a', 'MW', 'SCI', '101');
        insert into source_teacher (term_code, section_crn, crn, person) values ('202710', '2', 'a', 'pat')""")
    assert [await pair.run(), await pair.run()] == [{"inserted": 2}, {}]
    pair.source.run("update source_section set title = 'New' where crn = '2'")
    assert await pair.run() == {"updated": 1}
    joined = "section s join meeting m on section_id = s.id join teacher on meeting_id = m.id"
    assert pair.rows("title, created_by, version, days, room_id, person", joined) == [
        ("New", "differ", 2, "MW", 1, "pat")
    ]


async def test_depth_limits_the_children_and_a_missing_table_is_named(pair):
    assert "Tables that refer to this one: meeting".lower() in (await fill_in(pair, "section", depth=0)).lower()
    assert not pair.definition.children
    with pytest.raises(DefinitionError, match="has no table 'nowhere'"):
        await draft(pair.databases[1], "nowhere")


async def test_a_reserved_name_is_quoted_as_the_source_quotes(new_database):
    sync = Sync(new_database("mariadb"), new_database("sqlite"))
    sync.target.run('create table item ("key" text primary key, "order" text)')
    sync.source.run("create table source_item (`key` text, `order` text); insert into source_item values ('a', 'b')")
    text = await draft(sync.databases[1], "item", source=sync.databases[0])
    sync.definition = Import(**yaml.safe_load(text)["import"])
    assert (await sync.run(), sync.rows(table="item")) == ({"inserted": 1}, [("a", "b")])
    await sync.close()


def test_the_command_prints_a_file_that_the_site_loads(site, new_database):
    source, target = new_database("sqlite"), new_database("sqlite")
    source.run("create table source_building (term_code text, abbreviation text)")
    target.run(SCHEMA)
    site.configure(connections={"sis": source.url, "rooms": target.url})
    site.write("configs/buildings.yaml", site.json("draft", "rooms", "building", "--depth", "0")["text"])
    site.define(buildings={"type": "batch", "config": "buildings.yaml"})
    assert "No errors" in site.call("check").stdout


async def test_drafts_of_a_vendor_s_tables_pass_check(test_data, new_database, postgres):
    target = new_database("postgresql")
    dump = gzip.decompress((test_data / "unitime/timetable.sql.gz").read_bytes())
    subprocess.run([postgres.bin / "psql", "-q", target.url], input=dump, check=True, capture_output=True)
    for table in ("class_", "room", "department", "course_offering"):
        sync = Sync(new_database("sqlite"), target)
        try:
            await fill_in(sync, f"timetable.{table}")
            assert "uniqueid" in sync.definition.on_insert and sync.definition.lookups and sync.definition.children
            assert await errors(sync) == []
        finally:
            await sync.close()
