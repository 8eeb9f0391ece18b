"""Undoing the runs of a job that has since been renamed."""

import pytest

from tests.support.jobs import run
from tests.sync.college import College


def batch(config, *terms):
    return {"type": "batch", "config": f"{config}.yaml", "terms": list(terms or ["202710"])}


def copy_import(site, *names):
    for name in names:
        site.write(f"configs/{name}.yaml", (site.folder / "configs/sections.yaml").read_text())


@pytest.fixture
def college(site, new_database):
    return College(site, new_database("sqlite"), new_database("sqlite"))


def changed(site, college):
    run(site, "seed")
    college.source.run("update class set title = 'Wrong' where crn = '10001'")
    return run(site, "seed").id


def test_the_job_that_now_has_the_import_undoes_the_run(site, college):
    copy_import(site, "other", "classes")
    site.define(seed=batch("sections"), other=batch("other"))
    wrong = changed(site, college)
    site.define(other=batch("other"), a_summer=batch("classes", "202720"), fall=batch("classes"))
    assert "The undo would update 1." in site.call("undo", wrong, "--dry-run", status=3).stdout
    assert site.json("undo", wrong)["job"] == "fall"
    assert run(site, "fall").counts["updated"] == 0 and college.stored(10001, "title") == "Title 1"


def test_it_is_refused_if_no_import_or_several_may_be_the_same(site, college):
    wrong = changed(site, college)
    copy_import(site, "one", "two")
    site.define(one=batch("one"), two=batch("two"))
    assert "any of the imports one, two" in " ".join(site.call("undo", wrong, status=2).stderr.split())
    site.define()
    assert "no job has its import" in " ".join(site.call("undo", wrong, status=2).stderr.split())
    assert college.stored(10001, "title") == "Wrong"


def test_it_is_refused_if_the_jobs_imports_have_been_shared_out(site, college):
    college.target.run("create table title (crn text primary key, title text)")
    titles = {"table": "title", "key": ["crn"], "query": "select crn, title from class where term = '202710'"}
    site.write("configs/titles.yaml", {"import": {"source": "sis", "target": "scheduling", **titles}})
    site.define(seed={"type": "batch", "config": ["titles.yaml", "sections.yaml"]})
    wrong = changed(site, college)
    site.define(titles={"type": "batch", "config": "titles.yaml"}, sections=batch("sections"))
    assert "no one job has all its imports" in " ".join(site.call("undo", wrong, status=2).stderr.split())
