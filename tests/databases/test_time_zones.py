"""A time with no zone is in its connection's, from every engine."""

from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from importer import Import, Updater, connect
from importer.databases.catalog import Column
from importer.databases.conversion import Bad, convert
from importer.errors import DefinitionError
from importer.read.convert import as_meant
from importer.report import Counts
from importer.write.load import LARGE
from tests.databases.engines import SERVERS, only
from tests.support.jobs import run
from tests.support.syncing import Sync

CHICAGO, NEW_YORK = ZoneInfo("America/Chicago"), ZoneInfo("America/New_York")
STORED = {
    "sqlite": "select zoned, plain from stamp",
    "postgresql": "select (zoned at time zone 'UTC')::text || '+00:00', plain::text from stamp",
    "mysql": "select concat(convert_tz(zoned, @@time_zone, '+00:00'), '+00:00'), left(plain, 19) from stamp",
}


@pytest.mark.parametrize(
    ("source_zone", "given", "kind", "stored"),
    [
        (CHICAGO, "2027-01-11 09:00", "instant", "2027-01-11 15:00:00+00:00"),
        (CHICAGO, datetime(2027, 7, 12, 9), "instant", "2027-07-12 14:00:00+00:00"),
        (CHICAGO, date(2027, 1, 11), "instant", "2027-01-11 06:00:00+00:00"),
        (CHICAGO, "2027-01-11 15:00Z", "timestamp", "2027-01-11 09:00:00"),
        (CHICAGO, "2027-01-11 15:00Z", "time", "09:00:00"),
        (CHICAGO, "2027-01-11 06:00Z", "date", "2027-01-11"),
        (CHICAGO, "2027-01-11 00:00Z", "date", "2027-01-11"),
        (CHICAGO, "2027-11-07 01:30", "instant", "2027-11-07 06:30:00+00:00"),  # the first of the two
        (CHICAGO, "2027-11-07 07:30Z", "timestamp", "2027-11-07 01:30:00"),
        (CHICAGO, "2027-03-14 02:30", "instant", "2027-03-14 08:30:00+00:00"),  # 03:30
        (CHICAGO, "2027-03-14 02:30", "timestamp", "2027-03-14 02:30:00"),
        (NEW_YORK, "2027-03-14 02:30", "timestamp", "2027-03-14 01:30:00"),
        (NEW_YORK, "1/31/2027 9:00AM", "timestamp", "2027-01-31 08:00:00"),
        (NEW_YORK, "2027-01-11 15:00Z", "timestamp", "2027-01-11 09:00:00"),
        (NEW_YORK, "2027-01-11", "timestamp", "2027-01-11 00:00:00"),
        (NEW_YORK, "2027-01-11", "instant", "2027-01-11 05:00:00+00:00"),
        (NEW_YORK, datetime(2027, 1, 11), "date", "2027-01-11"),
        (NEW_YORK, "2027-01-11 05:00Z", "date", "2027-01-11"),
        (NEW_YORK, datetime(1900, 1, 1, 9), "time", "09:00:00"),
        (NEW_YORK, "2027-01-11 09:00", "text", "2027-01-11 09:00"),
        (NEW_YORK, "9999-12-31 00:00", "timestamp", "9999-12-31 00:00:00"),
        (CHICAGO, "9999-12-31 23:59:59", "instant", "9999-12-31 23:59:59+00:00"),
        (NEW_YORK, "infinity", "instant", "infinity"),
        (NEW_YORK, None, "instant", None),
        (NEW_YORK, "soon", "instant", Bad("'soon' is not a date; write it year first, as 2027-01-31")),
    ],
)
def test_into_a_target_in_chicago(source_zone, given, kind, stored):
    column = Column("c", kind, zone=CHICAGO, source_zone=source_zone)
    [meant] = as_meant([given], None, column)
    assert convert(column, meant) == stored


async def imported(reach, source_url, target, query):
    target.run("create table stamp (id int primary key, zoned timestamptz, plain timestamp)")
    databases = reach(source_url), reach(f"{target.url}?timezone=America/Chicago", "scheduling")
    updater = Updater(Import(table="stamp", key=["id"], query=query), *databases)
    assert (await updater.run()).counts.inserted == 1
    assert (await updater.run()).counts == Counts()
    return target.rows(STORED[target.engine])


@pytest.mark.not_on("mssql", "oracle")
async def test_a_time_with_no_zone_is_in_the_sources(sis, target, reach):
    table = sis.create({"id": "int", "stamp": "timestamp"}, [(1, datetime(2027, 1, 11, 9))])
    query = f"select id, stamp as zoned, stamp as plain from {table}"
    rows = await imported(reach, sis.with_options("timezone=America/New_York"), target, query)
    assert rows == [("2027-01-11 14:00:00+00:00", "2027-01-11 08:00:00")]


@only(*SERVERS)
async def test_a_time_with_a_zone_keeps_its_instant(sis, target, reach):
    table = sis.create({"stamp": "zoned"})
    sis.run(f"insert into {table} values ({sis.noon})")
    query = f"select 1 as id, stamp as zoned, stamp as plain from {table}"
    rows = await imported(reach, sis.with_options("timezone=Asia/Tokyo"), target, query)
    assert rows == [("2027-01-04 07:00:00+00:00", "2027-01-04 01:00:00")]


def sync_site(site, source, target, query, **more):
    site.configure(timezone="America/Chicago", connections={"sis": source, "scheduling": target.url})
    keys = {"source": "sis", "target": "scheduling", "table": "stamp", "key": "id", "query": query}
    site.write("configs/stamps.yaml", {"import": keys | more})
    site.define(load={"type": "batch", "config": "stamps.yaml"})
    target.run("create table stamp (id int primary key, zoned timestamptz, plain timestamp)")


def test_the_sites_zone_is_the_default_and_a_querys_casts_use_it(site, new_database):
    source, target = new_database("postgresql"), new_database("postgresql")
    query = "select 1 as id, at::timestamp as zoned, at as plain from (select timestamptz '2027-01-11 15:00Z' at) t"
    sync_site(site, source.url, target, query)
    run(site, "load")
    assert target.rows(STORED["postgresql"]) == [("2027-01-11 15:00:00+00:00", "2027-01-11 09:00:00")]


@pytest.mark.parametrize(("keys", "instant"), [({}, "15:00"), ({"timezone": "America/New_York"}, "14:00")])
def test_an_apis_times(site, api, new_database, keys, instant):
    api.lists["/stamps"] = [{"id": 1, "zoned": "2027-01-11T09:00:00", "plain": "2027-01-11T15:00:00Z"}]
    target = new_database("sqlite")
    sync_site(site, {"url": api.url, "tables": {"stamps": {"path": "/stamps"}}, **keys}, target, "select * from stamps")
    run(site, "load")
    assert target.rows(STORED["sqlite"]) == [(f"2027-01-11 {instant}:00+00:00", "2027-01-11 09:00:00")]


def test_no_shortcut_takes_equal_timestamps_in_different_zones_for_the_same(site, new_database):
    source, target = new_database("postgresql"), new_database("postgresql")
    query = f"select id, timestamp '2027-01-11 09:00' as plain from generate_series(1, {LARGE}) id"
    sync_site(site, f"{source.url}?timezone=america/new_york", target, query)
    run(site, "load")
    assert target.rows("select distinct plain::text from stamp") == [("2027-01-11 08:00:00",)]
    target.run("update stamp set plain = '2027-01-11 09:00' where id = 7")
    assert run(site, "load").counts["updated"] == 1
    assert target.rows("select distinct plain::text from stamp") == [("2027-01-11 08:00:00",)]


def test_a_created_lookup_row_and_a_constant_are_in_their_connections_zones(site, new_database):
    source, target = new_database("sqlite"), new_database("sqlite")
    lookup = {"table": "term", "from": "code", "match": "code", "take": "id", "unknown": "create"}
    lookup["with"] = {"opens": "opens"}
    keys = {"lookups": {"term_id": lookup}, "on_insert": {"zoned": "2027-01-11 09:00"}}
    query = "select 1 as id, 'SP' as code, '2027-01-11 09:00' as opens"
    sync_site(site, f"{source.url}?timezone=America/New_York", target, query, **keys)
    target.run("alter table stamp add term_id int; create table term (id serial primary key, code, opens timestamptz)")
    run(site, "load")
    assert target.rows("select zoned, opens from stamp, term") == [
        ("2027-01-11 15:00:00+00:00", "2027-01-11 14:00:00+00:00")
    ]


def test_a_zone_that_does_not_exist_is_named(site, reach):
    url = "sqlite:///sis.db?timezone=America/Chicgo"
    site.configure(connections={"sis": url})
    said = site.call("check", status=2).stdout
    assert "connections.sis: 'America/Chicgo' is not a time zone; did you mean 'America/Chicago'?" in said
    with pytest.raises(DefinitionError, match=r"timezone=America/Chicgo in sqlite:///sis\.db is not a time zone"):
        Updater(Import(table="t", key=["id"], query="select 1 as id"), reach(url), reach(url))


@only("mysql")
@pytest.mark.parametrize(
    ("zone", "session"), [("Asia/Kolkata", "+05:30"), ("America/Regina", "-06:00"), ("UTC", "+00:00")]
)
async def test_mysql_tells_the_time_in_a_zone_that_it_has_no_tables_for(sis, reach, zone, session):
    async with reach(sis.with_options(f"timezone={zone}")).snapshot() as reader:
        [(now, used)] = await reader.fetch("select now(), @@time_zone")
    assert used == session and abs(now.replace(tzinfo=ZoneInfo(zone)) - datetime.now(UTC)) < timedelta(minutes=5)


@pytest.fixture
async def in_denver(mariadb, new_database):
    """A MariaDB source whose server knows how Denver's clocks changed in 2026."""
    source = new_database("mariadb")
    source.run("""
        replace into mysql.time_zone values (1, 'N');
        replace into mysql.time_zone_name values ('America/Denver', 1);
        replace into mysql.time_zone_transition_type values (1, 0, -25200, 0, 'MST'), (1, 1, -21600, 1, 'MDT');
        replace into mysql.time_zone_transition values (1, 1772960400, 1), (1, 1793520000, 0);
        create table section (id int, stamp timestamp(3) null)
    """)
    source.run("""
        set time_zone = '+00:00', sql_mode = '';
        insert into section values (1, '2026-07-01 05:00:00.250'), (2, '2026-11-01 07:30'), (3, '2026-11-01 08:30')
    """)
    pair = Sync(source, new_database("sqlite"))
    pair.databases[0] = connect(f"{source.url}?timezone=America/Denver", name="sis")
    yield pair
    await pair.close()


@pytest.mark.parametrize("key", ["id", "stamp"])
async def test_mysql_computes_in_the_connections_zone_and_keeps_the_repeated_hour_apart(in_denver, key):
    in_denver.target.run("create table section (id int, stamp text, day date, computed timestamptz)")
    query = "select distinct id, stamp, date(stamp) as day, cast(stamp as datetime) as computed from section"
    in_denver.define(query=query, key=[key])
    assert await in_denver.tick() == {"inserted": 3}
    assert in_denver.rows() == [
        (1, "2026-07-01 05:00:00.250000+00:00", "2026-06-30", "2026-07-01 05:00:00+00:00"),
        (2, "2026-11-01 07:30:00+00:00", "2026-11-01", "2026-11-01 07:30:00+00:00"),
        (3, "2026-11-01 08:30:00+00:00", "2026-11-01", "2026-11-01 07:30:00+00:00"),
    ]
    assert await in_denver.tick() == await in_denver.run() == {}


@pytest.mark.parametrize(("zone", "warnings"), [("America/Denver", 0), ("Asia/Tokyo", 0), ("America/New_York", 1)])
async def test_check_says_when_mysql_cannot_follow_a_zones_clocks(in_denver, reach, zone, warnings):
    in_denver.target.run("create table section (id int primary key, stamp timestamptz)")
    in_denver.define()
    source = reach(f"{in_denver.source.url}?timezone={zone}")
    found = await Updater(in_denver.definition, source, in_denver.databases[1]).check()
    assert sum("mysql_tzinfo_to_sql" in each.message for each in found) == warnings


async def test_mysql_misses_no_change_in_the_repeated_hour(in_denver):
    in_denver.target.run("create table section (id int, stamp timestamptz)")
    in_denver.source.run("delete from section where id = 3")
    in_denver.define()
    in_denver.watch(activity_date="stamp")
    now = datetime(2026, 11, 2, tzinfo=UTC)
    await in_denver.tick(now)
    in_denver.source.run("set time_zone = '+00:00'; insert into section values (4, '2026-11-01 08:01')")
    assert await in_denver.tick(now) == {"inserted": 1} and not in_denver.outcome.full
    in_denver.source.run("set time_zone = '+00:00'; update section set stamp = '2026-11-01 08:30' where id = 2")
    assert await in_denver.tick(now) == {"updated": 1}
    in_denver.source.run("set sql_mode = ''; insert into section values (5, '0000-00-00'), (6, null)")
    assert await in_denver.run() == {"inserted": 1, "rejected": 1}


@pytest.mark.not_on("sqlite", "generic", "mssql", "oracle")
def test_a_targets_now_is_in_the_sites_zone(site, new_database, target):
    sync_site(site, new_database("sqlite").url, target, "select 1 as id", on_insert={"plain": {"sql": "now()"}})
    site.configure(timezone="Asia/Tokyo")
    run(site, "load")
    made = datetime.fromisoformat(target.rows(STORED[target.engine])[0][1]).replace(tzinfo=ZoneInfo("Asia/Tokyo"))
    assert abs(made - datetime.now(UTC)) < timedelta(minutes=5)
