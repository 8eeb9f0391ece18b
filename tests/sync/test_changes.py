"""Labels, `differ changes`, `differ find`, and exports of what changed."""

import csv
from datetime import timedelta

import pytest

from differ.operations import changes, finding
from differ.operations.errors import UsageError
from differ.operations.running import run_now
from differ.state import commits, label_values
from differ.state.errors import StateError
from importer.write import load
from tests.support.jobs import findings, problem, run, within
from tests.sync.college import COLUMNS, College

LABEL = "{{ campus }}-{{ crn }} {{ Title }}"


@pytest.fixture(params=["sqlite", "postgresql"])
def anywhere(request, site, new_database):
    """A college whose source, target and state are all on one engine."""
    source, target, kept = (new_database(request.param) for _ in range(3))
    return College(site, source, target, state=kept.url)


def written(site, job="seed", **filters):
    found = []
    within(site, lambda runtime: changes.search(runtime, job, found.extend, **filters))
    return [(key, label, change.action) for key, label, change in found]


def found(site, text):
    return within(site, lambda runtime: finding.find(runtime, "seed", text)).records


def export(site, **keys):
    job = {"type": "export", "changes_of": "live", "file": "out/delta.csv", **keys}
    site.write("schedules/delta.yaml", {"jobs": {"delta": job}})


def rows(path, *columns):
    with path.open(newline="") as file:
        return sorted(tuple(row[name] for name in columns) for row in csv.DictReader(file))


def exported(site, *columns, **request):
    result = run(site, "delta", **request).result
    return result and rows(site.folder / result["file"], *columns or ("crn", "change"))


def test_changes_are_found_by_label_and_by_column(site, anywhere):
    run(site, "seed")
    anywhere.describe(label=LABEL)
    run(site, "live")
    anywhere.source.run("""
        update class set title = 'Théâtre 100%', capacity = 5 where crn = '10010';
        update class set capacity = 6 where crn = '10011';
        delete from class where crn = '10020';
    """)
    second = run(site, "live")
    updated = ("202710,10010", "NORTH-10010 Théâtre 100%", "updated")
    removed = ("202710,10020", "NORTH-10020 Title 20", "removed")

    assert sorted(written(site, since=second.started_at, where=[("Campus", "north")])) == [updated, removed]
    assert len(written(site, before=second.started_at)) == 100
    assert [each[2] for each in written(site, where=[("crn", "10010")])] == ["updated", "inserted"]
    assert len(written(site, where=[("capacity", "5"), ("capacity", "6"), ("campus", "MAIN")])) == 2
    assert len(written(site, where=[("touched", "2020-01-01 00:00:00")])) == 103
    assert written(site, where=[("campus", "NOR")]) == []
    with pytest.raises(UsageError, match="no column 'campos'; did you mean"):
        written(site, where=[("campos", "x")])

    assert (
        [each.key for each in found(site, "THEATRE north")] == [each.key for each in found(site, "%")] == [updated[0]]
    )
    assert found(site, "title 2")[0].label == "MAIN-10002 Title 2"
    assert found(site, "10020")[0].gone_at
    run(site, "cleanup", at=timedelta(weeks=5))
    assert (found(site, "10020"), len(found(site, "202710"))) == ([], 99)


def test_a_warm_job_follows_a_label_that_is_not_written(site, anywhere):
    anywhere.source.run("alter table class add column unit text")
    anywhere.describe(query=f"select {COLUMNS}, unit from class", ignore=["unit"], protect=[], label="{{unit}} {{crn}}")

    async def ticks(runtime):
        await run_now(runtime, "live", by="tester")
        anywhere.source.run("update class set unit = 'Chemistry' where crn = '10003'")
        return await run_now(runtime, "live", by="tester")

    assert within(site, ticks).counts["updated"] == 0
    assert [each.label for each in found(site, "chem")] == ["Chemistry 10003"]
    assert [each.label for each in found(site, "10004")] == ["10004"]


@pytest.mark.parametrize("between", ["live", "seed"], ids=["itself", "another job"])
@pytest.mark.parametrize("change", ["title = 'Other'", "term = '199910'"], ids=["renamed", "gone"])
def test_a_warm_job_restores_a_label_that_was_changed_meanwhile(site, anywhere, between, change):
    anywhere.describe(label=LABEL)

    async def ticks(runtime):
        await run_now(runtime, "live", by="tester")
        anywhere.source.run(f"update class set {change} where crn = '10010'")
        await run_now(runtime, between, by="tester")
        anywhere.source.run("update class set title = 'Title 10', term = '202710', capacity = 7 where crn = '10010'")
        await run_now(runtime, "live", by="tester")

    within(site, ticks)
    assert [(each.label, each.gone_at) for each in found(site, "202710,10010")] == [("NORTH-10010 Title 10", None)]


def test_a_label_from_a_failed_run_is_put_right_if_the_source_reverts(site, college, monkeypatch):
    college.describe(label=LABEL)

    def full_disk(*_):
        raise StateError("the disk is full")

    async def ticks(runtime):
        await run_now(runtime, "live", by="tester")
        college.source.run("update class set title = 'New' where crn = '10010'")
        with monkeypatch.context() as patch:
            patch.setattr(label_values, "add", full_disk)
            assert (await run_now(runtime, "live", by="tester")).status == "failed"
        college.source.run("update class set title = 'Title 10' where crn = '10010'")
        await run_now(runtime, "live", by="tester")

    within(site, ticks)
    assert found(site, "10010")[0].label == "NORTH-10010 Title 10"


def test_two_keys_that_print_alike_have_one_label(site, new_database):
    source, target, kept = new_database("sqlite"), new_database("sqlite"), new_database("postgresql")
    College(site, source, target, state=kept.url)
    source.run("create table t (k, title); insert into t values (1, 'a'), ('1', 'b'), (2, 'c')")
    target.run("create table t (k, title)")
    sides = {"source": "sis", "target": "scheduling", "table": "t", "key": ["k"], "query": "select * from t"}
    site.write("configs/t.yaml", {"import": sides | {"label": "L {{title}}"}})
    site.write("schedules/t.yaml", {"jobs": {"odd": {"type": "batch", "config": "t.yaml"}}})
    run(site, "odd", None)

    assert sorted(site.state.rows("select key, label from labels")) == [("1", "L a"), ("2", "L c")]


def test_a_label_and_a_search_by_column_ignore_padding_and_null(site, anywhere):
    anywhere.source.run("update class set title = case crn when '10010' then '  Two  words ' end where crn >= '10010'")
    anywhere.describe(label=LABEL)
    run(site, "seed")

    assert [found(site, crn)[0].label for crn in ("10010", "10020")] == ["NORTH-10010 Two words", "NORTH-10020"]
    assert [key for key, _, _ in written(site, where=[("title", "two  words")])] == ["202710,10010"]


def test_columns_are_stored_once_for_each_change_and_cleanup_keeps_the_latest(site, anywhere):
    anywhere.describe(label=LABEL)
    stored = "select count(*), sum(length(digests)) / 16 from label_values"

    def with_capacity(*capacities):
        return sorted({key for key, _, _ in written(site, where=[("capacity", each) for each in capacities])})

    async def ticks(runtime):
        await run_now(runtime, "live", by="tester")
        # Another job stores a value in between, and the warm one must not take its own earlier one for the latest.
        for job, capacity in (("live", 5), ("seed", 6), ("cleanup", 6), ("live", 5), ("seed", 5)):
            anywhere.source.run(f"update class set capacity = {capacity} where crn = '10010'")
            await run_now(runtime, job, by="tester")

    within(site, ticks)
    assert site.state.rows(stored) == [(2, 101)]
    assert (with_capacity("5"), with_capacity("6"), len(with_capacity("30"))) == (["202710,10010"], [], 99)

    anywhere.source.run("delete from class where crn = '10020'")
    run(site, "seed")
    run(site, "cleanup")
    assert (site.state.rows(stored), len(with_capacity("5", "30"))) == ([(1, 100)], 100)
    run(site, "cleanup", at=timedelta(weeks=5))
    assert site.state.rows(stored) == [(1, 99)]


def test_the_commands(site, college, tmp_path):
    college.describe(label="{{ title }}")
    run(site, "seed")
    college.source.run("update class set title = '=1+1', capacity = null where crn = '10001'")
    run(site, "seed")

    imports = {"PYTHONPROFILEIMPORTTIME": "1"}
    done = site.call("changes", "live", "--since", "1h", "--limit", "1", "--csv", tmp_path / "all.csv", env=imports)
    assert [line.split()[2:] for line in done.stdout.splitlines()[1:-1]] == [
        ["202710,10001", "=1+1", "updated", "title", "Title", "1", "=1+1"],
        ["202710,10001", "=1+1", "updated", "capacity", "30", "-"],
    ]
    assert len(every := rows(tmp_path / "all.csv", "label", "field", "new")) == 602
    assert ("'=1+1", "title", "'=1+1") in every
    finding = site.call("find", "live", "title", "99", env=imports)
    assert finding.stdout.splitlines()[1:] == ["202710,10099  Title 99"]
    assert not any(name in each.stderr for name in ("polars", "dbos") for each in (done, finding))
    listed = site.json("changes", "seed", "--where", "crn=10001", "--limit", "1")
    assert (listed["more"], listed["changes"][0]["fields"][1]["old"]) == (True, "30")


def test_without_a_label_the_key_still_serves_and_other_terms_stay_out(site, college):
    run(site, "seed")
    college.schedule(terms=["202720"])
    run(site, "live")
    assert written(site, "live") == [("202720,10001", None, "inserted")]
    assert written(site, where=[("crn", "10001")]) == [("202710,10001", None, "inserted")]
    assert [each.key for each in found(site, "10001")] == ["202710,10001"]
    with pytest.raises(UsageError, match=r"add label: to sections\.yaml"):
        written(site, where=[("campus", "MAIN")])
    assert site.state.value("select count(*) from labels") == 0


def test_mistakes_are_named(site, college):
    college.describe(label="{{ title | upper }}")
    assert "a label is text with columns" in problem(site)
    college.describe(label="{{ titel }}")
    assert "label: the query for section has no column 'titel'; did you mean" in run(site, "seed", "failed").message
    college.describe()
    export(site, changes_of="liv")
    assert "no batch or realtime job 'liv'; did you mean" in "".join(findings(site, "error"))
    export(site, connection="scheduling", query="select crn from section")
    assert "changes_of names term, which is not among" in "".join(findings(site, "error"))


def test_an_export_loses_no_change(site, anywhere):
    export(site)
    run(site, "seed")
    assert exported(site) == [(str(10000 + n), "loaded") for n in range(100)]
    assert exported(site) is None

    anywhere.source.run("""
        update class set title = 'New' where crn = '10001';
        delete from class where crn = '10002';
        insert into class (term, crn) values ('202710', '7, "x"');
    """)
    run(site, "seed")
    anywhere.source.run("update class set title = 'Later' where title is null")
    run(site, "live")
    export(site, connection="scheduling", query="select * from nowhere")
    run(site, "delta", "failed")
    run(site, "cleanup", at=timedelta(weeks=5))
    assert written(site) == []

    export(site)
    changed = [("10001", "New", "updated"), ("10002", "", "removed"), ('7, "x"', "Later", "inserted")]
    assert exported(site, "crn", "title", "change") == changed
    assert exported(site) is None
    assert sorted(file.name for file in (site.folder / "out").iterdir()) == ["delta-2.csv", "delta.csv"]


def test_a_commit_counts_only_once_it_is_confirmed(site, college, monkeypatch):
    export(site, connection="scheduling", query="select term, crn from section", change_column=None)
    run(site, "seed")
    run(site, "delta")
    college.source.run("update class set title = 'New' where crn = '10001'")
    with monkeypatch.context() as patch:
        patch.setattr(commits, "confirm", lambda *_, **__: None)
        run(site, "seed")
        assert (len(written(site)), exported(site)) == (100, None)

    run(site, "seed")
    assert written(site)[0] == ("202710,10001", None, "updated")
    assert (site.folder / run(site, "delta").result["file"]).read_text() == "term,crn\n202710,10001\n"


def test_a_large_first_load_has_labels_and_is_exported_whole(site, college, monkeypatch):
    monkeypatch.setattr(load, "LARGE", 50)
    college.describe(label=LABEL)
    export(site)
    assert exported(site) == []
    run(site, "seed")
    assert written(site, where=[("campus", "MAIN")]) == [("", None, "loaded")]
    assert len(found(site, "north")) == 10
    assert len(exported(site)) == 100


def test_a_record_with_a_boolean_in_its_key_is_exported(site, anywhere):
    anywhere.target.run("create table offer (n integer, online boolean, title text, primary key (n, online))")
    query = "select 1 as n, case crn when '10002' then 'Y' else 'N' end as online, title from class"
    ends = {"source": "sis", "target": "scheduling", "table": "offer", "key": ["n", "online"]}
    site.write("configs/offers.yaml", {"import": ends | {"query": f"{query} where crn in ('10002', '10003')"}})
    site.define(live={"type": "batch", "config": "offers.yaml"})
    export(site)
    run(site, "delta")
    run(site, "live")
    assert exported(site, "title", "change") == [("Title 2", "inserted"), ("Title 3", "inserted")]


def test_an_export_of_a_feed_does_not_write_a_missing_heading_into_every_row(site):
    site.write("feeds/sections.csv", "crn,Title\n1,Logic\n")
    site.configure(connections={"feed": "csv:///feeds?settle=0"})
    export(site, changes_of=None, connection="feed", query='select crn, "Course Title" from sections')
    assert "no such column: Course Title" in run(site, "delta", "failed").message


def test_a_record_with_a_real_number_in_its_key_is_exported(site, anywhere):
    anywhere.target.run("create table offer (hours real primary key, title text)")
    query = "select case crn when '10002' then '1.1' else '3' end as hours, title from class"
    ends = {"source": "sis", "target": "scheduling", "table": "offer", "key": ["hours"]}
    site.write("configs/offers.yaml", {"import": ends | {"query": f"{query} where crn in ('10002', '10003')"}})
    site.define(live={"type": "batch", "config": "offers.yaml"})
    export(site)
    run(site, "delta")
    run(site, "live")
    assert exported(site, "title", "change") == [("Title 2", "inserted"), ("Title 3", "inserted")]
