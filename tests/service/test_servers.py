"""Several servers on one PostgreSQL state."""

import signal
from datetime import timedelta
from itertools import pairwise

from tests.service.scenes import (
    EVERY_SECOND,
    assert_every_second_once,
    gated,
    now,
    open_gate,
    quick,
    stored,
    trace,
    wait_for_tick,
    wait_to_begin,
)
from tests.support.proxy import Proxy
from tests.support.servers import Postgres
from tests.support.site import wait_until


def serve_together(site, *zones):
    started = [site.start("serve", env={"TZ": zone}) for zone in zones]
    return [service.wait_for("service.started") for service in started]


def test_servers_start_together_share_the_instants_and_restart_one_by_one(shared_site):
    site = shared_site
    site.define(clock=quick(**EVERY_SECOND), long=gated("long", on_crash="rerun"))
    services = serve_together(site, "Asia/Kolkata", "America/Chicago")
    assert {server["pid"] for server in site.json("servers")} == {service.pid for service in services}

    site.call("submit", "long")
    wait_to_begin(site, "long")
    three_timeouts = now() + timedelta(seconds=9)
    wait_until(lambda: now() > three_timeouts)
    open_gate(site, "long")
    site.wait_for_runs("long", status="success")
    assert len(trace(site, "long", "began")) == 1

    assert services[0].stop() == 0
    site.serve()
    assert services[1].stop() == 0
    wait_for_tick(site, "clock")
    assert_every_second_once(site, "clock")
    ran = stored(site, "clock", status="success")
    assert all(earlier.finished_at <= later.started_at for earlier, later in pairwise(ran))


def test_the_run_of_a_frozen_server_is_taken_over_and_the_server_gives_it_up_on_waking(shared_site):
    site = shared_site
    site.define(clock=quick(**EVERY_SECOND), work=gated("work", on_crash="rerun"))
    services = {service.pid: service for service in serve_together(site, "UTC", "UTC")}
    site.call("submit", "work")
    frozen = services.pop(wait_to_begin(site, "work"))
    (other,) = services.values()
    frozen.signal(signal.SIGSTOP)
    assert wait_to_begin(site, "work", 2) == other.pid
    wait_for_tick(site, "clock")

    frozen.signal(signal.SIGCONT)
    frozen.wait_for("server.rejoined")
    wait_until(lambda: trace(site, "work", "cancelled") == [frozen.pid])
    assert f"-{other.pid}-" in stored(site, "work", status="processing")[0].server

    other.kill()
    assert wait_to_begin(site, "work", 3) == frozen.pid
    open_gate(site, "work")
    wait_until(lambda: stored(site, "work", status="success"))
    assert trace(site, "work", "ended") == [frozen.pid]
    assert_every_second_once(site, "clock")


def test_a_server_with_other_files_neither_fires_nor_runs_the_job_and_says_so(shared_site, new_site):
    here, there = shared_site, new_site("there", **shared_site.settings)
    for site in (here, there):
        site.define(work=quick("old", **EVERY_SECOND))
    current, behind = here.start("serve"), there.serve()
    current.wait_for("service.started")
    here.define(work=quick("new", **EVERY_SECOND))
    behind.wait_for("neither fires nor runs")
    since = now()
    assert "older" in there.json("run", "work", status=1)["message"]
    wait_for_tick(here, "work")
    later = [run for run in stored(here, "work", status="success") if run.scheduled_for > since]
    assert all(f"-{current.pid}-" in run.server for run in later)

    there.define(work=quick("new", **EVERY_SECOND))
    behind.wait_for("config.mended")
    current.stop()
    assert f"-{behind.pid}-" in wait_for_tick(here, "work").server


def test_scheduling_resumes_after_the_state_was_away_and_the_recovering_server_was_killed(new_site, postgres):
    with Postgres(fsync="off") as own:
        site = new_site(state=own.new_database(), heartbeat_timeout="3s")
        site.define(clock=quick(**EVERY_SECOND), long=gated("long"))
        services = {service.pid: service for service in serve_together(site, "UTC", "UTC")}
        site.call("submit", "long")
        survivor = services.pop(wait_to_begin(site, "long"))
        (other,) = services.values()

        own.stop("immediate")
        survivor.wait_for("state.unavailable")
        assert "is not available" in site.call("history", status=1).stderr
        longer_than_the_timeout = now() + timedelta(seconds=4)
        wait_until(lambda: now() > longer_than_the_timeout)
        own.start()
        other.wait_for("state.available").kill()

        wait_for_tick(site, "clock")
        open_gate(site, "long")
        site.wait_for_runs("long", status="success")
        assert len(trace(site, "long", "began")) == 1
        assert_every_second_once(site, "clock")
        assert "Traceback" not in survivor.console

        own.stop("immediate")
        assert survivor.stop() == 0


def test_a_state_that_hangs_is_reported_and_no_run_goes_around_a_queue_that_fails(new_site, postgres):
    with Proxy(postgres.new_database()) as relay:
        site = new_site(state=relay.url, heartbeat_timeout="2s")
        site.define(clock=quick(**EVERY_SECOND), other=quick())
        service = site.serve()
        relay.silent = True
        service.wait_for("has not answered")
        relay.silent = False
        relay.cut()
        service.wait_for("state.available")
        site.state.run("alter table dbos.workflow_status rename to out_of_reach")
        submitted = site.json("submit", "other")
        service.wait_for("the queue in the state database is not available", 2)
        assert [run.status for run in stored(site, "other")] == ["scheduled"]
        site.state.run("alter table dbos.out_of_reach rename to workflow_status")
        site.wait_for_runs("other", status="success")
        assert site.state.value("select count(*) from dbos.workflow_status where workflow_uuid = ?", submitted["id"])
        wait_for_tick(site, "clock")
        assert_every_second_once(site, "clock")
