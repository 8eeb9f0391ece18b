"""A feed's older file never undoes what was imported from a newer one."""

import os
import time

import pytest

from importer import ImporterError
from tests.support.jobs import findings, run
from tests.support.sql import Sql
from tests.support.syncing import Sync

NOW = time.time()


@pytest.fixture
def target(site, new_database):
    target = new_database("sqlite")
    target.run("create table section (crn text primary key)")
    (site.folder / "feed").mkdir()
    site.configure(connections={"feed": "csv:///feed?settle=0&sections=SECT_*&rooms=ROOM_*", "scheduling": target.url})
    places = {"source": "feed", "target": "scheduling", "table": "section", "query": "select crn from sections"}
    site.write("configs/sections.yaml", {"import": places | {"key": ["crn"], "on_missing": "delete", "guard": "off"}})
    site.write("schedules/jobs.yaml", {"jobs": {"sections": {"type": "batch", "config": "sections.yaml"}}})
    return target


def deliver(site, name, crns, hours_ago):
    (path := site.folder / "feed" / name).write_text("\n".join(["crn", *crns, ""]))
    os.utime(path, (NOW - hours_ago * 3600,) * 2)
    return path


@pytest.mark.parametrize("hours_ago", [1, 24, -24], ids=["later", "at the same time", "dated in the future"])
def test_an_older_file_is_refused_until_it_is_touched(site, target, hours_ago):
    older = deliver(site, "SECT_1.csv", "1", 24)
    assert run(site, "sections").counts["inserted"] == 1
    newer = deliver(site, "SECT_2.csv", "12", hours_ago)
    assert run(site, "sections").counts["inserted"] == 1

    newer.unlink()
    message = "feed would read SECT_1.csv, but section has already been imported from the newer SECT_2.csv"
    assert message in run(site, "sections", "failed").message
    [error] = findings(site, "error")
    assert message in error
    assert target.rows("select crn from section order by 1") == [("1",), ("2",)]
    older.touch()
    assert run(site, "sections").counts["removed"] == 1


@pytest.mark.parametrize("hours_ago", [-6, 1], ids=["dated in the future", "at the same time"])
def test_a_later_delivery_is_imported_whatever_time_it_carries(site, target, hours_ago):
    first = deliver(site, "SECT_9.csv", "1", hours_ago)
    run(site, "sections")
    deliver(site, "SECT_10.csv", "12", 1)
    first.unlink()
    assert run(site, "sections").counts["inserted"] == 1


def test_only_the_files_that_an_import_reads_count_and_only_the_last_is_remembered(site, target):
    deliver(site, "ROOM_1.csv", "1", 24)
    rooms = deliver(site, "ROOM_2.csv", "1", 1)
    deliver(site, "SECT_1.csv", "1", 24)
    run(site, "sections")
    rooms.unlink()
    deliver(site, "SECT_2.csv", "12", 1)
    assert run(site, "sections").counts["inserted"] == 1
    assert site.state.value("select count(*) from source_positions") == 1


async def test_ticks_bring_back_no_record_that_the_newer_file_only_removed(site, target):
    sync = Sync(Sql(f"csv:///{site.folder}/feed?settle=0&section=SECT_*"), target)
    sync.define(key=["crn"], on_missing="delete", guard="off")
    deliver(site, "SECT_1.csv", "12", 24)
    assert [await sync.tick(), await sync.tick()] == [{"inserted": 2}, {}]
    newer = deliver(site, "SECT_2.csv", "1", 1)
    assert await sync.tick() == {"removed": 1, "missing": 1}
    newer.unlink()
    for _ in range(2):
        with pytest.raises(ImporterError, match=r"would read SECT_1\.csv"):
            await sync.tick()
    deliver(site, "SECT_2.csv", "1", 1)
    assert await sync.tick() == {}
    await sync.close()
