"""Jobs and additions that the dashboard keeps in the state database."""

from datetime import timedelta

import pytest

from differ.config.errors import ConfigError
from differ.engine import publishing
from differ.engine.runtime import Runtime
from differ.operations import auditing, browsing, editing, history, jobs, queueing, switching
from differ.operations.errors import ConflictError, UsageError
from differ.state.audit import Filter
from tests.service.scenes import wait_for_tick

TICK = {"tick": {"every": "1s"}}


@pytest.fixture
async def runtime(site):
    site.configure(connections={"db": "sqlite:///db"})
    site.write("db", "")
    site.define(
        filed={"type": "sql", "connection": "db", "sql": "select 1", "schedules": {"own": {"cron": "0 0 1 1 *"}}}
    )
    async with Runtime.open(site.folder) as opened:
        yield opened


async def test_a_running_service_takes_up_a_made_job_and_an_added_schedule(site, runtime):
    service = site.serve()
    await editing.create(runtime, "made", {"type": "cleanup", "schedules": TICK}, by="ann")
    await editing.set_additions(runtime, "filed", schedules=TICK, by="bob")
    wait_for_tick(site, "made")
    wait_for_tick(site, "filed")
    assert [(each.name, each.added) for each in (await jobs.view(runtime, "filed")).schedules] == [
        ("own", False),
        ("tick", True),
    ]

    await editing.update(runtime, "made", {"type": "cleanup", "description": "Tidies"}, by="ann")
    service.wait_for("made  job.changed")
    assert "description: Tidies" in await browsing.as_yaml(runtime, "made")
    await editing.delete(runtime, "made", by="ann")
    service.wait_for("made  job.retired")
    assert (await jobs.view(runtime, "made")).state == "retired"
    assert [each.action for each in await auditing.actions(runtime, Filter(job="made"))] == ["delete", "edit", "create"]


async def test_a_job_that_leaves_its_file_loses_its_queued_runs(site, runtime):
    async def publish(**defined):
        site.define(**defined)
        before = runtime.last_catalog.digests
        await runtime.reload()
        await runtime.state.write(publishing.publish, await runtime.catalog(), before, "one", runtime.clock.now())

    job, later = {"type": "selftest"}, runtime.clock.now() + timedelta(days=1)
    await publish(gone=job, broken=job, edited=job)
    queued = [await queueing.submit(runtime, name, by="ann", at=later) for name in ("gone", "broken", "edited")]
    await publish(broken=job, edited=job | {"description": "New"})
    await publish(broken={"type": "nonsense"}, edited=job)
    await publish(gone=job, broken=job, edited=job)
    now = [await history.find(runtime, run.id) for run in queued]
    assert [run.status for run in now] == ["stopped", "scheduled", "scheduled"]
    assert now[0].message.startswith("cancelled before it started, since no file defines its job any more; it was due")


async def test_what_a_file_owns_or_would_break_is_refused(site, runtime):
    with pytest.raises(ConflictError, match="already"):
        await editing.create(runtime, "filed", {"type": "selftest"}, by="ann")
    with pytest.raises(ConflictError, match="only be changed in a file"):
        await editing.delete(runtime, "filed", by="ann")
    with pytest.raises(UsageError, match="named own already"):
        await editing.set_additions(runtime, "filed", schedules={"own": {"every": "1s"}}, by="ann")
    with pytest.raises(ConfigError, match="recipients"):
        await editing.set_additions(runtime, "filed", recipients=["nobody"], by="ann")
    await editing.create(runtime, "a", {"type": "selftest"}, by="ann")
    await editing.create(runtime, "b", {"type": "selftest", "after": "a"}, by="ann")
    with pytest.raises(ConfigError, match="for ever"):
        await editing.update(runtime, "a", {"type": "selftest", "after": "b"}, by="ann")
    with pytest.raises(ConflictError, match="b would have no job"):
        await editing.delete(runtime, "a", by="ann")

    site.write("schedules/more.yaml", {"jobs": {"a": {"type": "selftest"}}})
    assert "repeated" in site.call("jobs", status=2).stderr


async def test_a_server_that_is_late_to_publish_a_job_keeps_a_switch_made_for_its_next_definition(runtime):
    await editing.create(runtime, "made", {"type": "cleanup", "active": False}, by="ann")
    outdated = await runtime.catalog()
    await editing.update(runtime, "made", {"type": "cleanup"}, by="ann")
    await switching.disable(runtime, "made", by="bob")

    await runtime.state.write(publishing.publish, outdated, None, "late", runtime.clock.now())
    assert (await jobs.view(runtime, "made")).state == "off"
