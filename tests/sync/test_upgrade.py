"""History, holds, baselines, logins and queued runs that were stored under state revision 0004 are put to use."""

import json
from contextlib import closing

import pytest

from differ.operations import logins
from tests.state import dumping
from tests.support.jobs import outcomes, run, within
from tests.sync import released
from tests.sync.college import COLUMNS, counts


@pytest.fixture(params=["sqlite", "postgresql"])
def state(request, new_database):
    return new_database(request.param)


def load(state, folder):
    dump = (folder / f"0004.{state.engine}.sql").read_text()
    if state.engine == "postgresql":
        state.run(dump)
    else:
        with closing(state.connect()) as db:
            db.executescript(dump)


def test_a_flat_table(site, state):
    college = dumping.furnish(site, state.url)
    load(state, dumping.DUMPS)
    college.source.run("update class set title = 'Théâtre 演劇', room = 'B2' where crn = '10001'")
    college.target.insert("section", college.source.rows(f"select {COLUMNS} from class where term = '202710'"))
    college.source.run("delete from class where crn >= '10078'")

    history = site.json("explain", "seed", "202710,10001")["history"]
    assert [each["action"] for each in history] == ["updated", "inserted"]
    assert "Théâtre 演劇" in json.dumps(history[0], ensure_ascii=False)

    assert site.json("approve", "seed")["counts"]["removed"] == 22
    assert college.equal()

    college.target.run("update section set room = 'Local' where crn in ('10003', '10004')")
    college.source.run("""
        update class set room = null where crn in ('10001', '10004');
        update class set room = 'C3' where crn = '10005';
    """)
    assert run(site, "seed").counts == counts(updated=2)
    assert [college.stored(crn, "room") for crn in (10001, 10003, 10004, 10005)] == [None, "Local", "Local", "C3"]


def test_a_user_logs_in_and_a_queued_run_runs(site, state):
    college = dumping.furnish(site, state.url)
    load(state, dumping.DUMPS)
    # The dump's password and token were random, so these are what that version stored for known ones.
    stored = "$argon2id$v=19$m=65536,t=3,p=1$WOR0pj7P1ON7XNzZAjSF2g$smFSKyuPLGUvCAKbyIDzGcbmCIdqkaPXwWMVy8Gmug4"
    site.state.run(f"""
        update users set password_hash = '{stored}';
        update credentials set digest = '7af92f98ebc2ca3b98b6a61c49d1ab3aa93aa88a09920b554f5d8dcc9acb3f2b';
        update runs set deliver_at = '2020-01-01 00:00:00.000000' where status = 'scheduled'
    """)
    queued = site.state.value("select id from runs where status = 'scheduled'")

    async def log_in(runtime):
        session = await logins.log_in(runtime, "registrar", "correct horse battery", "127.0.0.1")
        secrets = {"session": session, "token": "differ_f2742eae_example"}
        return [await logins.identify(runtime, *each) for each in secrets.items()]

    assert [(user.name, user.role) for user in within(site, log_in)] == [("registrar", "operator")] * 2
    site.serve()
    site.wait_for_runs("seed", run=queued, status="success")
    assert college.equal()


def test_children(site, state):
    source, target = released.furnish(site, state.url)
    released.restore(source, target)
    load(state, released.DUMPS)

    def stored(table, columns):
        joined = f"{table} t join section s on s.id = section_id"
        return target.rows(f"select crn, {columns} from {joined} where crn < '3' order by crn, t.rowid")

    # These come before any run of this version, so only the old baselines can tell local work from the SIS's.
    source.run("""
        update meeting set room = '2' where crn = '1' and day = 'W';
        update meeting set room = null where crn = '2' and day = 'W';
        update exam set room = 'C' where room = 'B';
        update teacher set office = 'B' where crn = '1' and person = 'Oz';
        update teacher set office = null where crn = '2';
    """)
    held = site.json("history", "seed")[0]["id"]
    shown = site.json("show", held)
    assert shown["outcomes"] == {"held": 3, "protected": 1}
    assert "Annex 3" in json.dumps(shown)

    assert site.json("approve", "seed")["counts"] == counts(updated=3)
    assert target.value("select count(*) from meeting") == 7

    assert run(site, "seed").counts == counts(updated=2)
    assert stored("meeting", "day, room_id") == [("1", "M", 13), ("1", "W", 12), ("2", "M", 11), ("2", "W", None)]
    assert stored("exam", "room") == [("1", "Local"), ("1", "C"), ("2", "A"), ("2", "C")]
    assert stored("teacher", "person, office") == [("1", "Ng, Al", "Local"), ("1", "Oz", "B"), ("2", "Oz", None)]

    again = run(site, "seed")
    assert again.counts == counts()
    assert [outcome[:2] for outcome in outcomes(site, again)] == [("1", "protected")]

    source.run("update meeting set room = '2'; update exam set room = 'D'; update teacher set office = 'D'")
    run(site, "seed")
    assert target.rows("select room_id from meeting union select room from exam union select office from teacher") == [
        (12,),
        ("D",),
    ]


def test_earlier_writes_are_listed_after_later_ones(site, state):
    college = dumping.furnish(site, state.url)
    load(state, dumping.DUMPS)
    college.describe(label="{{ title }}")
    run(site, "seed")
    listed = site.json("changes", "seed", "--where", "title=Title 1")["changes"]
    assert [(each["label"], each["action"]) for each in listed] == [
        ("Title 1", action) for action in ("inserted", "updated", "inserted")
    ]
    assert listed[1]["fields"][0]["new"] == "Théâtre 演劇"
    assert site.json("changes", "seed", "--where", "crn=10001")["changes"] == listed
