"""Batch and real-time jobs under the running service."""

import sqlite3
from contextlib import closing

from tests.support.proxy import Proxy
from tests.support.site import wait_until
from tests.sync.college import EVERY_SECOND, NO_CHANGES, College, counts, write_marks


def test_a_window_after_a_seeding_batch_starts_with_nothing_to_write(site, college):
    college.schedule(schedules={"window": {"every": "1s", "active": False}})
    site.serve()
    site.call("submit", "seed")
    assert site.wait_for_runs("seed")[0]["counts"] == counts(inserted=100)
    marks = write_marks(college.target, "section")

    site.call("enable", "live", "window")
    # The second tick may be skipped, and so end, while the first is still running.
    assert site.wait_for_runs("live", status="success")[0]["counts"] == NO_CHANGES
    assert {run["status"] for run in site.wait_for_runs("live")} <= {"success", "skipped"}
    assert write_marks(college.target, "section") == marks

    college.source.run("update class set title = 'Secret title' where crn = '10001'")
    college.until_equal()
    site.wait_for_fresh_run("live")
    [change] = site.log("Differencer", "change")
    assert (change["job"], change["key"], change["fields"]) == ("live", "202710,10001", ["title"])
    assert [line["keys"] for line in site.log("Importer", "written", job="live")] == [["202710,10001"]]
    assert [line["updated"] for line in site.log("Importer", "import", job="live")] == [1]
    assert len(site.log("Differencer", "tick")) >= 3
    assert "Secret" not in str(site.log("Differencer") + site.log("Importer") + site.log())


def test_an_sis_that_is_down_or_hangs_fails_the_tick_and_the_next_recovers(site, new_database):
    college = College(site, new_database("postgresql"), new_database("sqlite"))
    with Proxy(college.source.url) as proxy:
        site.configure(connections={"sis": proxy.url, "scheduling": college.target.url})
        college.schedule(timeout="4s")
        site.serve()
        college.until_equal()

        proxy.silent = True
        college.source.run("update class set capacity = 31")
        assert "4s" in site.wait_for_runs("live", status="failed")[0]["message"].replace(" seconds", "s")
        assert "timeout" in site.log("Differencer", "comparison.failed")[0]["message"]
        proxy.silent = False
        proxy.cut()
        college.until_equal()

    line = wait_until(lambda: site.log("Differencer", "connection.failed"))[-1]
    assert "sis" in line["message"]
    assert "sis" in site.wait_for_fresh_run("live", status="failed")["message"]
    assert college.size() == 100
    assert "Traceback" not in str(site.log())

    college.source.run("delete from class where crn = '10001'")
    site.configure(connections={"sis": college.source.url, "scheduling": college.target.url})
    college.until_equal()


def test_records_that_stay_set_aside_are_logged_and_stored_once_but_listed_by_every_run(site, college):
    site.serve()
    college.until_equal()
    college.source.run("update class set capacity = -4242 where crn = '10001'; delete from class where crn >= '10070'")
    last = site.wait_for_runs("live", 4, status="completed_with_errors")[-1]

    assert (last["counts"]["rejected"], last["counts"]["held"]) == (1, 30)
    assert len(site.log("Differencer", "change", action="held")) == 30
    assert len(site.log("Importer", "record", action="rejected")) == 1
    assert "-4242" not in str(site.log("Differencer") + site.log("Importer") + site.log())
    with closing(sqlite3.connect(site.folder / "data/state.db")) as state:
        assert state.execute("select count(*) from records where outcome <> 'inserted'").fetchall() == [(31,)]

    college.source.run("update class set capacity = 5 where crn = '10001'")
    approval = site.json("approve", "live", "--run", last["run"])
    assert (approval["trigger"], approval["requested_by"], approval["counts"]["removed"]) == ("approve", "tester", 30)
    assert site.wait_for_fresh_run("live")["status"] == "success"
    assert college.equal()
    assert site.json("show", last["run"])["outcomes"] == {"held": 30, "rejected": 1}


def test_the_first_tick_after_a_start_a_pause_or_a_new_scope_is_a_full_comparison(site, college):
    college.detect(activity_date="touched", full_every="1h")
    college.source.run("update class set touched = '2019-01-01 00:00:00' where crn <> '10099'")
    site.serve()
    college.until_equal()
    wait_until(lambda: site.log("Differencer", "tick", full=False), "a tick that is narrowed by date")

    site.call("disable", "live")
    # The other job's ticks pass the time of the pause.
    college.schedule(seed={"schedules": EVERY_SECOND, "terms": ["209910"]})
    site.wait_for_runs("seed", 3)
    college.source.run("update class set title = 'Unstamped' where crn = '10001'")
    site.call("enable", "live")
    college.until_equal()

    college.schedule(terms=["202710", "202720"])
    wait_until(lambda: college.size() == 101, "the added term")


def test_a_change_runs_its_workflow_with_old_and_new_values(site, college):
    college.target.run("create table told (crn text, old text, new text)")
    step = {"connection": "scheduling", "sql": "insert into told values (:crn, :old, :new)"}
    site.write("configs/tell.yaml", {"workflow": {"steps": [step]}})
    college.schedule(on_change=[{"field": "title", "workflow": "tell"}])
    site.serve()
    college.until_equal()
    college.source.run("update class set title = 'New' where crn = '10001'; update class set capacity = 1")
    assert wait_until(lambda: college.target.rows("select * from told")) == [("10001", "Title 1", "New")]
