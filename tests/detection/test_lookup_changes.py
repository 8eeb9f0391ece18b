"""What a tick does when a lookup's rows have changed."""

from datetime import UTC, datetime

import pytest

from differ.detection.differencer import Differencer
from importer.read.lookups import Codes


async def people(sync, unknown="reject", kind="varchar(9)"):
    sync.tables("id integer, person varchar(9)", "id integer primary key, person_id integer")
    sync.target.run(f"create table person (id integer primary key, code {kind})")
    sync.target.insert("person", [(n, f"P{n}") for n in range(5)])
    sync.source.insert("section", [(1, "P1"), (2, "P2"), (3, "P9")])
    person = {"from": ["person"], "table": "person", "match": ["code"], "take": "id", "unknown": unknown}
    sync.define(lookups={"person_id": person})
    await sync.tick()
    await sync.tick()


@pytest.mark.parametrize("unknown", ["reject", "blank"])
async def test_only_a_code_that_the_source_uses_has_records_compared_again(sync, unknown):
    await people(sync, unknown)
    standing = sync.outcome.compared
    for change in (
        "insert into person values (7, 'P7')",
        "delete from person where id = 3",
        "update person set code = 'X' where id = 4",
    ):
        sync.target.run(change)
        await sync.tick()
        assert sync.outcome.compared == standing
    for change in (
        "insert into person values (9, 'P9')",
        "update person set id = 19 where id = 9",
        "update person set id = 11 where id = 1",
    ):
        sync.target.run(change)
        assert sum((await sync.tick()).values()) == 1
    assert sync.rows() == [(1, 11), (2, 2), (3, 19)]
    sync.target.run("insert into person values (12, 'P2')")
    assert await sync.tick() == {"rejected": 1}


@pytest.mark.not_on("postgresql", "generic")
async def test_a_code_is_in_use_under_another_spelling(sync):
    await people(sync, kind="text collate nocase")
    sync.source.run("update section set person = 'p4' where id = 3")
    assert await sync.tick() == {"inserted": 1}
    sync.target.run("update person set id = 14 where id = 4")
    assert await sync.tick() == {"updated": 1}


async def test_jobs_read_a_changed_lookup_once_between_them(sync, monkeypatch):
    await people(sync)
    other = Differencer(sync.definition, *sync.databases, memory=sync.memory)
    readings, read = [], Codes.read
    monkeypatch.setattr(Codes, "read", lambda *given: readings.append(1) or read(*given))
    sync.target.run("insert into person values (9, 'P9')")
    assert await sync.tick() == {"inserted": 1}
    sync.source.run("update section set person = 'P9' where id = 1")
    assert (await other.tick(datetime.now(UTC))).counts.updated == 1
    assert len(readings) == 1 and sync.rows() == [(1, 9), (2, 2), (3, 9)]
