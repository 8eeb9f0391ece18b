"""Local work under the commands, where each run is a new process and all that is known is in the state."""

import csv
from datetime import timedelta

import pytest

from differ.operations import health
from differ.operations.init import init
from tests.support.jobs import run, waiting, within
from tests.support.receivers import MailServer
from tests.support.site import Site
from tests.support.sql import Sql
from tests.sync.college import College, counts


@pytest.fixture
def roomed(site, new_database):
    college = College(site, new_database("sqlite"), new_database("sqlite"))
    run(site, "seed")
    college.target.run("update section set room = 'L' || crn")
    return college


def keys(listed):
    return [record["key"].partition(",")[2] for record in listed["records"]]


def test_the_guard_counts_across_jobs_and_restarts_for_an_hour(site, roomed):
    roomed.source.run("delete from class where crn < '10015' and term = '202710'")
    assert run(site, "seed").counts["removed"] == 15
    roomed.source.run("delete from class where crn < '10025' and term = '202710'")
    assert run(site, "live", "completed_with_errors", at=timedelta(minutes=59)).counts["held"] == 10
    assert run(site, "seed", "completed_with_errors", at=timedelta(days=2)).counts["held"] == 10


def test_a_ticked_review_keeps_its_room_from_coming_back(site, roomed):
    roomed.source.run("update class set room = 'TBA' where crn in ('10002', '10003')")
    run(site, "live")
    assert keys(site.json("review", "seed")) == ["10002", "10003"]
    assert "no open review" in site.call("review", "seed", "--done", "202710,10002", "--done", "1,1", status=2).stderr
    assert keys(site.json("review", "seed", "--done", "202710,10003")) == ["10002"]
    roomed.source.run("update class set room = 'A1'")
    run(site, "live")
    assert (roomed.stored(10002, "room"), roomed.stored(10003, "room")) == ("L10002", "A1")
    assert [(each["cause"], each["fields"][0]["new"]) for each in site.json("review", "live")["records"]] == [
        ("restored", "L10002")
    ]


def test_a_review_query_lists_a_record_until_it_is_mended_or_ticked_off(site, roomed):
    roomed.describe(
        review={"large": "select term, crn, 'seats ' || capacity as reason from section where capacity > 30"}
    )
    roomed.source.run("update class set capacity = 31 where crn in ('10002', '10003', '10004')")
    run(site, "seed")
    site.call("review", "seed", "--done", "202710,10003", "--done", "202710,10004")
    roomed.source.run(
        "update class set capacity = 30 where crn = '10002'; update class set capacity = 99 where crn = '10004'"
    )
    run(site, "seed")
    found = [
        (each["key"], each["message"]) for each in site.json("review", "seed")["records"] if each["cause"] == "large"
    ]
    assert found == [("202710,10004", "seats 99")]

    roomed.describe(review={"wrong": "select crn from section"})
    assert "review.wrong has to give term, crn and reason" in run(site, "seed").message
    assert "review.wrong" in site.call("check", status=None).stdout


def test_a_restored_backups_baselines_overwrite_nothing(site, roomed, tmp_path):
    roomed.target.run("update section set room = 'A1'")
    site.call("state", "backup", backup := tmp_path / "backup.db")
    roomed.source.run("update class set room = 'B2' where crn in ('10002', '10003', '10004')")
    run(site, "seed")
    roomed.target.run(
        "update section set room = 'MINE' where crn = '10002'; update section set room = 'A1' where crn = '10003'"
    )
    site.call("state", "restore", backup, "--replace")

    assert run(site, "seed").counts == counts()
    assert [roomed.stored(crn, "room") for crn in (10002, 10003, 10004)] == ["MINE", "A1", "B2"]
    assert keys(site.json("review", "seed")) == ["10002", "10003"]
    roomed.source.run("update class set room = 'C3' where crn in ('10004', '10005')")
    assert run(site, "seed").counts == counts(updated=2)


def test_decline_and_undo_from_the_command_line(site, roomed):
    before = sorted(roomed.target.rows("select * from section"))
    roomed.source.run("delete from class where crn >= '10070'")
    run(site, "live", "completed_with_errors")
    assert site.json("decline", "seed", "--id", "202710,10070")["trigger"] == "decline"
    assert keys(site.json("holds", "live", "--declined")) == ["10070"]
    approval = site.json("approve", "seed")
    assert approval["counts"]["removed"] == 29

    preview = site.json("undo", approval["id"], "--dry-run", status=3)
    assert (preview["counts"]["inserted"], roomed.size()) == (29, 71)
    assert "(target → earlier value)" in site.call("undo", approval["id"], "--dry-run", status=3).stdout
    undo = site.json("undo", approval["id"])
    assert undo["counts"] == counts(inserted=29) and sorted(roomed.target.rows("select * from section")) == before
    assert run(site, "live").counts == counts(missing=30)
    assert site.json("review", "live")["total"] == 0
    assert [each["action"] for each in site.json("explain", "live", "202710,10080")["history"]][:3] == [
        "missing",
        "inserted",
        "removed",
    ]
    assert "1 record had been put back already" in site.call("undo", approval["id"], "--id", "202710,10080").stdout

    assert site.json("approve", "live", "--id", "202710,10070")["counts"]["removed"] == 1
    assert site.json("undo", undo["id"])["counts"]["removed"] == 29
    assert site.json("holds", "live", "--declined")["total"] == 0
    assert "only those of batch and realtime jobs" in site.call("undo", run(site, "cleanup").id, status=2).stderr


def test_alerts_and_metrics_follow_the_tables_list(site, roomed):
    async def listed(runtime):
        return [(job.name, job.held, job.rejected) for job in await health.of_jobs(runtime) if job.is_sync]

    def told():
        return [(item.job, item.payload["event"]) for item in waiting(site) if item.payload["event"] != "start"]

    with MailServer() as server:
        site.configure(email=server.settings | {"port": 1}, notify={"to": "ops@example.edu"})
    roomed.source.run("delete from class where crn >= '10070'")
    run(site, "seed", "completed_with_errors")
    assert within(site, listed) == [("live", 30, 0), ("seed", 30, 0)]
    run(site, "live", trigger="decline", options={"decline": None, "as_of": "2099-01-01T00:00:00+00:00"})
    assert within(site, listed) == [("live", 0, 0), ("seed", 0, 0)]
    run(site, "seed")
    assert told() == [("seed", "errors"), ("seed", "recovery")]


def test_the_csv_template_gets_its_rooms_back_after_a_short_file(tmp_path):
    init(tmp_path / "site", "csv")
    site = Site(tmp_path / "site")
    settings = site.folder / "configs/differ.yaml"
    settings.write_text(settings.read_text().replace("max_age=26h", "settle=0"))

    def deliver(name, rows):
        file = site.folder / f"feeds/{name}.csv"
        header = file.read_text().splitlines()[0].split(",")
        with file.open("w", newline="") as out:
            csv.writer(out).writerows([header, *rows])

    crns = range(10001, 11501)
    meetings = [
        ("202710", crn, n, "MT"[n], "0900", "0950", "2027-01-11", "2027-05-07", "", "") for crn in crns for n in (0, 1)
    ]
    deliver("sections", [("202710", crn, "MAIN", "A", "BIOL", "101", "001", "Cells", 30, "") for crn in crns])
    deliver("meetings", meetings)
    run(site, "sections-batch")
    target = Sql(f"sqlite:///{site.folder}/data/scheduling.db")
    target.run(
        "insert into room (id, building, room_number) select id, 'B', id from meeting; update meeting set room_id = id"
    )
    rooms = "select section_id, days, room_id from meeting order by 1, 2"
    before = target.rows(rooms)

    deliver("meetings", meetings[:-60])
    assert run(site, "sections-batch", at=timedelta(hours=1)).counts["updated"] == 30
    deliver("meetings", meetings)
    assert run(site, "sections-batch", at=timedelta(hours=25)).counts["updated"] == 30
    assert target.rows(rooms) == before
