"""A tick leaves nothing large for the cycle collector, which runs too seldom to keep a service's memory down."""

import gc

import pytest

from importer.context import SyncContext
from importer.databases.scanner import Scanner
from importer.read.baselines import Baselines
from importer.read.lookups import Codes


@pytest.fixture
def alive():
    """Counts the objects of a class, with the collector off."""
    gc.collect()
    gc.disable()
    yield lambda kind: sum(issubclass(type(each), kind) for each in gc.get_objects())
    gc.enable()


async def test_ticks_keep_neither_their_scans_nor_earlier_lookups(sync, alive):
    sync.tables("id integer, person varchar(9)", "id integer primary key, person_id integer")
    sync.target.run("create table person (id integer primary key, code varchar(9))")
    sync.define(lookups={"person_id": {"from": ["person"], "table": "person", "match": ["code"], "take": "id"}})
    counts = []
    for n in range(6):
        sync.target.insert("person", [(n, f"P{n}")])
        sync.source.insert("section", [(n, f"P{n}")])
        assert [await sync.tick(), await sync.tick()] == [{"inserted": 1}, {}]
        counts.append([alive(kind) for kind in (SyncContext, Scanner, Codes)] if n in (1, 5) else None)
    assert counts[5] == counts[1]


async def test_jobs_on_one_table_keep_one_copy_of_its_baselines(pg_sync, alive):
    sync = pg_sync
    sync.tables("id integer primary key, term text, room text")
    sync.source.insert("section", [(1, "spring", "A"), (2, "fall", "B")])
    sync.define(term="term", protect=["room"])
    jobs = []
    before = alive(Baselines)
    for term in ("spring", "fall", "summer"):
        sync.watch(terms=[term])
        jobs.append(sync.differencer)
    for room in "CD":
        sync.source.run(f"update section set room = '{room}'")
        for sync.differencer in jobs * 3:
            await sync.tick()
    assert alive(Baselines) <= before + 1
    sync.assert_equal()
