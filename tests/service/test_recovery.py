"""One server that is killed, shut down or left without a disk."""

import resource
import signal

from tests.service.scenes import (
    EVERY_SECOND,
    assert_every_second_once,
    gated,
    open_gate,
    quick,
    stored,
    trace,
    wait_for_tick,
    wait_to_begin,
)


def test_a_restarted_server_repeats_or_fails_what_it_and_a_foreground_run_left(site):
    site.define(again=gated("again", on_crash="rerun"), once=gated("once"), ahead=gated("ahead", on_crash="rerun"))
    service, foreground = site.serve(), site.start("run", "ahead")
    for job in ("again", "once"):
        site.call("submit", job)
    for job in ("again", "once", "ahead"):
        wait_to_begin(site, job)
    service.kill()
    foreground.kill()
    for job in ("again", "once", "ahead"):
        open_gate(site, job)
    site.serve()
    for job in ("again", "ahead"):
        site.wait_for_runs(job, status="success")
        assert [(run.status, run.crashes) for run in stored(site, job)] == [("success", 1)]
    assert "on_crash is fail" in site.wait_for_runs("once", status="failed")[0]["message"]
    assert len(trace(site, "once", "began")) == 1


def test_a_killed_foreground_run_does_not_block_the_next_when_there_is_no_service(site):
    site.define(work=gated("work"))
    first = site.start("run", "work")
    wait_to_begin(site, "work")
    first.kill()
    open_gate(site, "work")
    site.call("run", "work")
    assert [run.status for run in stored(site, "work")] == ["failed", "success"]
    assert list((site.folder / "data/servers").iterdir()) == []


def test_a_run_that_keeps_killing_its_server_ends_as_failed(site):
    site.define(poison={"type": "service", "handler": "kill_the_server", "on_crash": "rerun", "retries": 3})
    site.call("submit", "poison")
    for _ in range(3):
        assert site.start("serve").wait() == -signal.SIGKILL
    service = site.serve()
    assert "3 servers were lost" in site.wait_for_runs("poison", status="failed")[0]["message"]
    assert service.stop() == 0
    assert len(stored(site, "poison")) == 1


def test_sigterm_drains_then_cancels(site):
    site.configure(shutdown_deadline="3s")
    site.define(brief=gated("brief"), endless=gated("endless"), sync=gated("sync", on_crash="rerun"))
    service = site.serve()
    for job in ("brief", "endless", "sync"):
        site.call("submit", job)
        wait_to_begin(site, job)
    service.signal(signal.SIGTERM)
    service.wait_for("service.draining")
    open_gate(site, "brief")
    assert service.wait() == 0
    statuses = {job: [run.status for run in stored(site, job)] for job in ("brief", "endless", "sync")}
    assert statuses == {"brief": ["success"], "endless": ["stopped"], "sync": ["stopped", "scheduled"]}
    assert trace(site, "endless", "cancelled") == [service.pid]


def test_a_full_disk_under_the_state_or_the_logs_is_said_plainly_and_work_resumes(site):
    site.define(clock=quick(**EVERY_SECOND))
    service = site.serve()
    wait_for_tick(site, "clock")

    # No file may grow past this, which the state's journal already has, and the console's file has not.
    unlimited = resource.prlimit(service.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(service.pid, resource.RLIMIT_FSIZE, (30_000, unlimited[1]))
    service.wait_for("state.unavailable")
    resource.prlimit(service.pid, resource.RLIMIT_FSIZE, unlimited)
    service.wait_for("state.available")
    wait_for_tick(site, "clock")

    log = site.folder / "logs/Service/service.jsonl"
    (site.scratch / "full").symlink_to("/dev/full")
    (site.scratch / "full").replace(log)
    service.wait_for("No space left on device")
    wait_for_tick(site, "clock")
    log.unlink()
    service.wait_for("log.resumed")
    assert service.stop() == 0
    assert "Traceback" not in service.console
    assert_every_second_once(site, "clock")


def test_a_damaged_state_is_named_and_left_alone(site):
    damaged = site.write("data/state.db", "Not a database. " * 100)
    for command in ("serve", "history"):
        assert "is damaged" in site.call(command, status=1).stderr
    assert damaged.read_text() == "Not a database. " * 100


def test_a_run_that_the_queue_has_lost_is_enqueued_again_at_the_next_start(site):
    site.define(work=quick())
    site.call("submit", "work")
    site.state.run("update runs set deliver_at = null")  # As it is once the queue has it.
    site.serve()
    site.wait_for_runs("work", status="success")
