"""What starts a run, seen from outside the service."""

from datetime import timedelta
from itertools import pairwise

from tests.service.scenes import (
    EVERY_SECOND,
    assert_every_second_once,
    failing,
    gated,
    now,
    open_gate,
    quick,
    stored,
    wait_for_tick,
    wait_to_begin,
)
from tests.support.site import instant, wait_until


def test_schedules_fire_once_an_instant_and_a_busy_job_is_skipped(site):
    site.define(
        both=quick(schedules={"a": {"every": "1s"}, "b": {"every": "2s"}, "c": {"cron": "* * * * *", "active": False}}),
        slow=gated("slow", **EVERY_SECOND),
    )
    service = site.serve()
    site.wait_for_runs("slow", 2, status="skipped")
    skipped = site.json("run", "slow", status=1)
    assert (skipped["status"], skipped["message"]) == ("skipped", "another instance of slow is already executing")
    assert len(stored(site, "slow", status="processing")) == 1
    open_gate(site, "slow")
    wait_for_tick(site, "slow")
    assert service.stop() == 0
    for job in ("both", "slow"):
        assert_every_second_once(site, job)
    for run in site.json("history", "both"):
        assert run["schedules"] == (["a"] if instant(run["scheduled_for"]).second % 2 else ["a", "b"])
        assert (run["trigger"], run["requested_by"]) == ("schedule", None)
    assert site.json("servers") == []


def test_chains_retries_and_blackouts(site):
    always = {"except": [{"from": "2020-01-01"}]}
    site.define(
        first=quick(),
        second=gated("second", after="first"),
        delayed=quick(after={"job": "first", "delay": "2s"}),
        off=quick(after="first", active=False),
        dark=quick(after="first", **always, **EVERY_SECOND),
        flaky=failing("flaky", times=2, retries={"count": 5, "delay": "400ms", "backoff": 3}),
        hopeless=failing("hopeless", retries={"count": 1, "delay": "0"}),
        only_on_success=quick(after="hopeless"),
        regardless=quick(after={"job": "hopeless", "even_if_failed": True}),
    )
    site.serve()
    for job in ("second", "flaky", "hopeless"):
        site.call("submit", job)
    wait_to_begin(site, "second")
    first = site.json("run", "first")

    site.wait_for_runs("delayed", status="success")
    assert stored(site, "delayed")[0].started_at >= instant(first["finished_at"]) + timedelta(seconds=2)
    assert [run.status for run in stored(site, "second")] == ["processing", "scheduled"]
    open_gate(site, "second")
    site.wait_for_runs("second", 2, status="success")
    assert stored(site, "second", trigger="after")[0].parent == first["id"]
    assert stored(site, "off") == []

    site.call("submit", "dark")
    site.wait_for_runs("dark", 2)
    assert [(run.trigger, run.status) for run in stored(site, "dark")] == [("after", "skipped"), ("submit", "success")]

    site.wait_for_runs("flaky", status="success")
    tries = stored(site, "flaky")
    assert [run.status for run in tries] == ["failed", "failed", "success"]
    assert [(b.scheduled_for - a.finished_at).total_seconds() for a, b in pairwise(tries)] == [0.4, 1.2]

    site.wait_for_runs("regardless", status="success")
    assert [run.parent for run in stored(site, "regardless")] == [stored(site, "hopeless")[1].id]
    assert stored(site, "only_on_success") == []


def test_queued_runs_wait_for_a_service_and_can_be_moved_cancelled_and_repeated(site):
    site.configure(timezone="Asia/Tokyo")
    site.define(work=quick())
    submitted = site.call("submit", "work", "--param", "word=a=b")
    assert "No server is running" in submitted.stderr
    far = site.json("submit", "work", "--at", "2099-01-05 09:00")
    assert (far["status"], far["scheduled_for"]) == ("scheduled", "2099-01-05T00:00:00+00:00")
    unwanted = site.json("submit", "work", "--in", "1h")
    site.serve()
    ran = site.wait_for_runs("work", status="success")[0]

    assert unwanted["id"] in site.call("stop", "work", status=1).stderr
    assert site.json("stop", "work", "--run", unwanted["id"])["status"] == "stopped"
    moved = site.json("reschedule", far["id"], "--in", "1s")
    site.wait_for_runs("work", run=far["id"], status="success")
    assert stored(site, "work", id=far["id"])[0].started_at >= instant(moved["scheduled_for"])
    assert "no longer queued" in site.call("reschedule", far["id"], "--in", "1h", status=1).stderr

    again = site.json("retry", ran["run"])
    site.wait_for_runs("work", run=again["id"])
    shown = site.json("show", again["id"])
    assert (shown["result"], shown["requested_by"], shown["parent"]) == ("a=b", "tester", ran["run"])
    actions = [(each["who"], each["action"]) for each in site.json("audit")]
    assert actions == [("tester", each) for each in ("retry", "reschedule", "stop", "submit", "submit", "submit")]


def test_a_run_that_fell_due_while_the_service_was_down(site):
    site.define(clock=quick(**EVERY_SECOND))
    service = site.serve()
    soon = now().replace(microsecond=0) + timedelta(seconds=5)
    once = {"schedules": {"s": {"once": soon.isoformat()}}}
    site.define(clock=quick(**EVERY_SECOND), made_up=quick(**once), let_go=quick(missed="skip", **once))
    service.wait_for("job.added", 2).kill()
    came_in_time = stored(site, "let_go")
    wait_until(lambda: now() > soon)
    site.serve()
    site.wait_for_runs("made_up", status="success")
    wait_for_tick(site, "clock")
    assert [run.scheduled_for for run in stored(site, "made_up")] == [soon]
    assert len(stored(site, "let_go")) == len(came_in_time)


def test_after_all_starts_its_job_once_when_the_slower_has_ended(shared_site):
    site = shared_site
    site.define(fast=quick(), slow=gated("slow"), report=quick(after={"all": ["fast", "slow"]}))
    site.serve()
    for done in (1, 2):
        (site.folder / "slow.open").unlink(missing_ok=True)
        site.call("submit", "slow")
        wait_to_begin(site, "slow", done)
        site.call("submit", "fast")
        site.wait_for_runs("fast", done)
        assert len(stored(site, "report")) == done - 1
        open_gate(site, "slow")
        site.wait_for_runs("report", done, status="success")
    assert [run.parent for run in stored(site, "report")] == [run.id for run in stored(site, "slow")]


def test_a_run_in_the_foreground_says_what_became_of_its_followers(site):
    site.define(first=quick(), second=quick(after="first"))
    assert "no service is running, so it was not queued; use: differ run second" in site.call("run", "first").stderr
    assert stored(site, "second") == []
    site.serve()
    assert "second runs after first, and is left to the service" in site.call("run", "first").stderr
    site.wait_for_runs("second", status="success")


def test_a_persons_retry_replaces_the_automatic_one_that_is_waiting(site):
    site.define(flaky=failing("flaky", times=2, retries={"count": 3, "delay": "1h"}))
    site.serve()
    first = site.json("submit", "flaky")
    for failures in (1, 2):
        site.wait_for_runs("flaky", failures, status="failed")
        assert len(stored(site, "flaky", status="scheduled")) == 1
        last = site.json("retry", first["id"])
    site.wait_for_runs("flaky", status="success")
    assert [run.status for run in stored(site, "flaky")] == ["failed", "failed", "success", "skipped"]
    assert stored(site, "flaky")[-1].message == f"run {last['id']} has done its work"
