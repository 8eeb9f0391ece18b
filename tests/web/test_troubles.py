"""What the dashboard says while things go wrong, and once they are mended."""

import re
from datetime import UTC, datetime, timedelta
from html import unescape
from zoneinfo import ZoneInfo

import httpx
import pytest

from differ.engine.runtime import Runtime
from differ.jobs.contract import JobError
from differ.jobs.outages import Outage
from differ.operations import periods
from importer.databases.url import Url
from importer.errors import BusyError, DatabaseError, UnavailableError
from tests.support.servers import free_port
from tests.support.site import wait_until
from tests.web.dashboard import Dashboard, words
from tests.web.test_health import Still

YEARLY = {"new-year": {"cron": "0 6 1 1 *"}}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    made = Dashboard(tmp_path_factory.mktemp("troubles") / "site", example=True)
    made.configure(
        email={"host": "127.0.0.1", "port": made.port(silent=False), "from": "differ@example.edu", "security": "none"},
        endpoints={"silent": {"url": f"http://127.0.0.1:{made.port(silent=True)}/", "timeout": "1h"}},
    )
    steps = [{"sql": "select * from gate"}, {"http": {"endpoint": "silent"}}]
    made.write("configs/gated.yaml", {"workflow": {"connection": "scheduling", "steps": steps}})
    made.write("configs/wait.yaml", {"workflow": {"steps": steps[1:]}})
    sync = {"config": "sections.yaml", "schedules": YEARLY}
    made.define(
        live={"type": "realtime", "terms": ["202710"], **sync},
        nightly={"type": "batch", "terms": ["202710"], **sync},
        summer={"type": "batch", "terms": ["202720"], **sync},
        gated={"type": "workflow", "workflow": "gated.yaml", "stop_deadline": "0s", "notify": "ops@example.edu"},
        slow={"type": "workflow", "workflow": "wait.yaml", "stop_deadline": "0s"},
        flaky={
            "type": "sql",
            "connection": "scheduling",
            "sql": "select * from absent",
            "retries": {"count": 1, "delay": "1h"},
            "notify": "ops@example.edu",
        },
        quick={"type": "sql", "connection": "scheduling", "sql": "select 1"},
    )
    yield made.add_users(["admin"]).up()
    made.close()


def concerns(api, kind):
    return {each["job"]: each for each in api.read("/overview")["attention"] if each["kind"] == kind}


def test_an_outage_is_told_in_plain_words_and_any_job_over_the_same_records_clears_it(site):
    api, ada, file = site.script(), site.person("admin"), site.folder / "data/sis.db"
    file.rename(away := file.with_name("away.db"))
    try:
        failed = {job: api.run(job) for job in ("live", "nightly", "summer")}
        assert concerns(api, "failed").keys() >= failed.keys()
        pages = [ada.open("/"), ada.open(f"/runs/{failed['live']['id']}"), ada.open("/jobs/live/preview", 502)]
    finally:
        away.rename(file)
    for page in pages:
        plain = unescape(re.sub("<details.*?</details>", "", page.text, flags=re.DOTALL))
        assert "The database “sis” could not be reached." in plain and "tell your IT staff" in plain
        assert "sis.db" in page.text and "sis.db" not in plain

    assert api.run("live")["status"] == "success"
    # Nothing has synced the summer term, so that failure stands.
    standing = concerns(api, "failed")
    assert standing.keys() & failed.keys() == {"summer"} and "so run this one again" in standing["summer"]["cause"]
    assert {each["job"]: each["by"] for each in api.read("/overview")["recovered"]} == {
        "live": "live",
        "nightly": "live",
    }
    assert "nightly has recovered" in words(ada.open("/"))
    assert "could not be reached. Unless" not in words(ada.open("/jobs/nightly"))
    assert 'differ_job_failing{name="nightly"} 0.0' in api.get("/metrics").text


@pytest.mark.parametrize(
    ("stand_in", "said", "raw"),
    [
        ("select 1", "lacks a table that the job needs", "no such table"),
        ("create table class (crn)", "lacks a column that the job needs", "no such column"),
        ("create view class as select nonsense() from away", "refused the job's query", "no such function"),
    ],
)
def test_a_query_that_the_sis_refuses_is_told_in_plain_words(site, stand_in, said, raw):
    api, ada = site.script(), site.person("admin")
    site.sis.run(f"alter table class rename to away; {stand_in}")
    try:
        failed = api.run("summer")
        paths = ("/", "/jobs/summer", f"/runs/{failed['id']}", "/record?job=summer&key=10001")
        pages = [*map(ada.open, paths), ada.open("/jobs/summer/preview", 502)]
    finally:
        site.sis.run(
            f"drop {'view' if 'view' in stand_in else 'table'} if exists class; alter table away rename to class"
        )
    for page in pages:
        plain = unescape(re.sub("<details.*?</details>", "", page.text, flags=re.DOTALL))
        assert f"The database “sis” {said}." in plain and raw in page.text and raw not in plain
    assert api.run("live")["status"] == "success"
    assert "Ask your IT staff" in concerns(api, "failed")["summer"]["cause"]


def test_a_failure_outlasts_its_stopped_retry_and_links_to_it_and_its_stuck_mail_is_shown(site):
    api, ada = site.script(), site.person("admin")
    failed = api.run("gated")
    site.target.run("create table gate (id int)")
    retry = api.wait(api.call("POST", f"/runs/{failed['id']}/retry"), "processing")
    api.call("POST", f"/runs/{retry['id']}/stop")
    assert api.wait(retry)["status"] == "stopped"
    assert concerns(api, "failed")["gated"]["run"] == failed["id"]
    assert 'differ_job_failing{name="gated"} 1.0' in api.get("/metrics").text
    assert api.read(f"/runs/{failed['id']}")["retries"] == [retry["id"]]
    assert f'href="/runs/{retry["id"]}"' in ada.open(f"/runs/{failed['id']}").text

    wait_until(lambda: api.read("/outbox", job="gated")[0]["attempts"], "an attempt at the mail")
    assert re.search(r"Messages are not going out \d mails? about [\w ]+ could not be sent", words(ada.open("/")))


def test_a_failure_whose_automatic_retry_is_cancelled_is_mailed_after_all(site):
    api = site.script()
    failed = api.run("flaky")
    assert api.read("/outbox", job="flaky") == []
    [retry] = api.read(f"/runs/{failed['id']}")["retries"]
    api.call("POST", f"/runs/{retry}/stop")
    assert [each["about"] for each in api.read("/outbox", job="flaky")] == ["failure"]
    assert concerns(api, "failed")["flaky"]["run"] == failed["id"]


def test_windows_that_are_all_off_need_attention(site):
    api, ada = site.script(), site.person("admin")

    def switch(action, job, **body):
        api.call("POST", f"/jobs/{job}/{action}", body)
        return set(concerns(api, "off"))

    # The real-time job does the batch's work, but not the other way round.
    assert switch("disable", "nightly", schedule="new-year") == set()
    assert switch("disable", "live", schedule="new-year") == {"live", "nightly"}
    assert "Every window is off. No schedule will sync its records." in words(ada.open("/"))
    assert switch("enable", "nightly", schedule="new-year") == {"live"}
    due = datetime.fromisoformat(api.read("/jobs/nightly")["next_run"])
    assert datetime.fromisoformat(concerns(api, "off")["live"]["at"]) == due
    assert "Every window is off. Its records are next synced in" in words(ada.open("/"))
    assert switch("enable", "live", schedule="new-year") == set()
    # A term's job that is switched off for good, while the table's others go on.
    assert switch("disable", "summer") == set()
    assert switch("disable", "summer", until="2090-01-01T00:00Z") == {"summer"}
    assert switch("enable", "summer") == set()


def test_cancelling_a_run_that_has_started_meanwhile_asks_again(site):
    api, ada = site.script(), site.person("admin")
    run = api.call("POST", "/jobs/slow/run", {"in": "1h"})
    address = f"/runs/{run['id']}"
    form = ada.form(f"{address}/stop")
    api.call("POST", f"{address}/reschedule", {"at": datetime.now(UTC).isoformat()})
    api.wait(run, "processing")
    asked = words(ada.submit(f"{address}/stop", **form))
    assert "has started in the meantime" in asked and "Stop this run of slow?" in asked
    api.call("POST", f"{address}/stop", {"only_queued": True}, 409)
    assert api.read(address)["status"] == "processing"
    ada.submit(f"{address}/stop", **ada.form(f"{address}/stop"))
    assert api.wait(run)["status"] == "stopped"


def test_a_cancelled_run_never_started_and_times_are_in_the_sites_zone(site):
    api, ada = site.script(), site.person("admin")
    first = api.run("quick")
    later = api.call("POST", "/jobs/quick/run", {"at": "2090-01-05T15:00Z"})
    assert "it was due on Thu 5 Jan 2090, 09:00 CST" in api.call("POST", f"/runs/{later['id']}/stop")["message"]
    assert api.read("/jobs/quick")["last_run"]["id"] == first["id"]
    for address in ("/jobs/quick", "/runs?job=quick", f"/runs/{later['id']}"):
        assert "Never started" in words(ada.open(address)), address
    second = api.run("quick")
    assert [run["id"] for run in api.read("/runs", job="quick")] == [second["id"], later["id"], first["id"]]

    refusal = api.call("POST", "/jobs/quick/run", {"at": "2020-07-01T14:00Z"}, 400)["error"]
    assert refusal.startswith("Wed 1 Jul 2020, 09:00 CDT has passed")
    api.call("POST", "/jobs/quick/disable", {"until": "2090-01-05T15:00Z"})
    assert "until Thu 5 Jan 2090, 09:00 CST" in words(ada.open("/audit?job=quick"))

    assert len(api.read("/runs", job="quick", period="last-hour")) == 3
    assert "No run matches" in ada.open("/runs?job=quick&period=last-hour&until=2020-01-01").text
    assert 'value="period=last-night"' in ada.open("/runs?period=last-night&since=").text


async def test_last_night_moves_with_the_clock(site):
    def local(day, hour):
        return datetime(2027, 3, day, hour, tzinfo=ZoneInfo("America/Chicago"))

    runtime = Runtime(site.folder, Still())
    assert periods.bounds(runtime, "last-night") == (local(14, 18), local(15, 8))
    runtime.clock.moment += timedelta(days=1)
    assert periods.bounds(runtime, "last-night") == (local(15, 18), local(16, 8))
    assert periods.bounds(runtime, "yesterday", until=local(15, 12)) == (local(15, 0), local(15, 12))
    await runtime.close()


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (UnavailableError("cannot connect to sis (postgresql://rooms/sis): refused"), ("sis", "unreachable")),
        (UnavailableError("sis-2 refused the login: no such role"), ("sis-2", "login")),
        (UnavailableError("rooms: ORA-01017: invalid credential; logon denied"), ("rooms", "login")),
        (UnavailableError("rooms: Login timeout expired"), ("rooms", "unreachable")),
        (UnavailableError("rooms did not answer in 30 s"), ("rooms", "slow")),
        (BusyError("rooms is locked by another program"), ("rooms", "busy")),
        (UnavailableError("cannot make a temporary folder"), None),
        (DatabaseError("the query for rooms: sis: no such table: class"), ("sis", "table")),
        (DatabaseError('sis: relation "class" does not exist'), ("sis", "table")),
        (DatabaseError("sis: Table 'banner.class' doesn't exist"), ("sis", "table")),
        (DatabaseError('sis: column "seats" of relation "class" does not exist'), ("sis", "column")),
        (DatabaseError("sis: permission denied for table class"), ("sis", "permission")),
        (DatabaseError("sis: the term is not open"), None),
    ],
)
def test_the_cause_of_an_outage(error, expected):
    told = JobError("step 2 failed")
    told.__context__ = error
    found = Outage.behind(told, dict.fromkeys(("rooms", "sis", "sis-2"), Url("postgresql")))
    assert (found and (found.connection, found.cause)) == expected


def test_the_dashboard_follows_a_change_of_its_own_settings(new_dashboard):
    site = new_dashboard().add_users(["admin"]).up()
    ada, starts = site.person("admin"), 1

    def change(**keys):
        nonlocal starts
        starts += 1
        site.configure(dashboard=site.settings["dashboard"] | keys)
        site.service.wait_for("dashboard.started", starts)

    change(public_url=f"{site.url}/differ")
    assert httpx.get(f"{site.url}/healthz", timeout=10, trust_env=False).status_code == 200
    assert 'href="/differ/jobs"' in ada.open("/differ/").text
    old, site.url = site.url, f"http://127.0.0.1:{free_port()}"
    change(listen=site.url.removeprefix("http://"), public_url=None)
    assert site.person(cookies=ada.cookies).get("/api/me").status_code == 200
    with pytest.raises(httpx.ConnectError):
        httpx.get(f"{old}/healthz", timeout=10, trust_env=False)
    change(session_lifetime="1ms")
    assert site.person(cookies=ada.cookies).get("/api/me").status_code == 401
    assert site.service.stop() == 0 and "duty.failed" not in site.service.console
