"""Holds and protected values, which outlive processes and belong to one target table."""

import shlex
import shutil

from tests.support.jobs import run
from tests.support.site import Site
from tests.sync.college import College, counts


def test_holds_are_shared_between_jobs_and_an_approval_covers_only_what_was_seen(site, new_database):
    state = new_database("postgresql").url
    college = College(site, new_database("sqlite"), new_database("postgresql"), state=state)
    run(site, "seed")
    college.source.run("delete from class where crn >= '10070'")
    seen = site.json("run", "seed", status=3)
    assert (seen["status"], seen["counts"]["held"]) == ("completed_with_errors", 30)
    assert "differ approve seed" in seen["message"]

    # Too few to trip the guard, so only the other job's hold can stop this removal.
    site.call("run", "live", "--id", "202710,10080", status=3)
    assert college.size() == 100
    assert site.json("holds", "live")["total"] == 30

    college.source.run("delete from class where crn >= '10040'")
    college.source.insert(
        "class (term, crn, campus, title, capacity, room)", [("202710", "10099", "MAIN", "Title 99", 30, "A1")]
    )
    assert run(site, "live", "completed_with_errors").counts["held"] == 59
    assert site.json("holds", "seed")["total"] == 59
    assert "differ approve seed --as-of" in site.call("holds", "seed").stdout
    assert site.json("holds", "seed", "--run", seen["id"])["total"] == 29

    assert site.json("approve", "seed", "--run", seen["id"])["counts"]["removed"] == 29
    assert college.size() == 71
    assert college.stored(10099, "title") == "Title 99"
    assert "differ approve live --run" in site.call("holds", "live").stdout
    assert site.json("approve", "live")["counts"]["removed"] == 30
    assert college.equal()


def test_state_copied_to_a_site_with_another_target_applies_nothing_there(site, college, new_database, tmp_path):
    run(site, "seed")
    college.source.run("delete from class where crn >= '10070'")
    held = run(site, "seed", "completed_with_errors")

    copy = Site(shutil.copytree(site.folder, tmp_path / "copy"))
    other = new_database("sqlite")
    other.run(college.target.value("select sql from sqlite_master where name = 'section'"))
    other.insert("section", college.target.rows("select * from section"))
    copy.configure(connections={"sis": college.source.url, "scheduling": other.url})

    assert copy.json("approve", "seed", "--run", held.id)["counts"] == counts()
    assert other.value("select count(*) from section") == 100

    # Here A1 is known to have come from the SIS. There, it may be somebody's assignment.
    college.source.run("update class set room = 'B2' where crn = '10001'")
    for each in (site, copy):
        run(each, "seed", options={"keys": ["202710,10001"]})
    assert college.stored(10001, "room") == "B2"
    assert other.value("select room from section where crn = '10001'") == "A1"


def test_the_commands_that_are_suggested_work_for_a_job_with_a_space_in_its_name(college):
    site, job = college.site, "Fall (main)"
    site.define(**{job: {"type": "batch", "config": "sections.yaml", "terms": ["202710"]}})
    run(site, job)
    college.source.run("delete from class where crn >= '10070'")
    _, *listing = shlex.split(run(site, job, "completed_with_errors").message.split("`")[1])
    [advice] = [line for line in site.call(*listing).stdout.splitlines() if line.startswith("To apply")]
    site.call(*shlex.split(advice.partition(": differ ")[2]))
    assert college.size() == 70
