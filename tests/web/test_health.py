"""The overview's date_context, over runs that are placed in time by hand."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from differ.clock import Clock
from differ.engine import publishing
from differ.engine.runtime import Runtime
from differ.operations import activity, browsing, health, switching
from differ.operations.init import init
from differ.state import problems, runs
from differ.state.run import Run
from importer.problems import Problem, Update
from tests.support.site import Site

NOW = datetime(2027, 3, 15, 12, 7, tzinfo=UTC)
"""The day after Chicago's clocks went forward."""


class Still(Clock):
    moment = NOW

    def now(self):
        return self.moment


def ended(ago, status="success", job="sync", **more):
    at = NOW - ago
    times = {"scheduled_for": at, "started_at": at, "finished_at": at + timedelta(seconds=1)}
    return Run(job=job, type="batch", trigger="submit", status=status, **times | more)


@pytest.fixture(params=["sqlite", "postgresql"])
def folder(request, tmp_path, new_database):
    init(tmp_path / "site")
    site = Site(tmp_path / "site")
    connections = {"sis": "sqlite:///data/sis.db", "scheduling": "sqlite:///data/scheduling.db"}
    site.configure(timezone="America/Chicago", state=new_database(request.param).url, connections=connections)
    (site.folder / "schedules/sections.yaml").unlink()
    site.define(sync={"type": "batch", "config": "sections.yaml", "schedules": {"hourly": {"every": "1h"}}})
    return site.folder


async def test_charts_count_each_run_once_and_outlast_pruning(folder):
    stored = [
        ended(timedelta(minutes=37 * n), counts={"inserted": 1, "updated": n, "missing": 9}) for n in range(1, 300)
    ]
    stored += [ended(timedelta(minutes=2), "failed"), ended(timedelta(minutes=3), "skipped")]
    slow = ended(timedelta(hours=2), "processing", job="slow", finished_at=None, server="s")
    async with Runtime.open(folder, Still()) as runtime:
        await runtime.state.write(runs.add, [*stored, slow])
        before = await activity.recent(runtime)
        for day in before.days:
            its = [
                run
                for run in stored[:-2]
                if run.scheduled_for.astimezone(ZoneInfo("America/Chicago")).date() == day.start.date()
            ]
            assert (day.succeeded, day.changes) == (len(its), sum(1 + run.counts["updated"] for run in its))
        assert [hour.failed for hour in before.hours] == [0] * 23 + [1]

        await activity.store_tallies(runtime)
        await runtime.state.write(runs.delete, [run.id for run in stored[10:-2]])
        assert await activity.recent(runtime) == before
        await runtime.state.write(lambda db: runs.change_running(db, slow, status="failed"))
        assert sum(hour.failed for hour in (await activity.recent(runtime)).hours) == 2


async def test_what_needs_attention(folder):
    async with Runtime.open(folder, Still()) as runtime:

        async def after(*new):
            await runtime.state.write(runs.add, new)
            [job] = await health.of_jobs(runtime, "sync")
            return job.freshness, [each.kind for each in job.concerns()]

        await runtime.state.write(publishing.publish, await runtime.catalog(), None, "s", NOW - timedelta(minutes=1))
        assert await after() == ("never", [])
        assert await after(ended(timedelta(seconds=50), "failed")) == ("failed", ["failed"])
        assert await after(ended(timedelta(seconds=40), options={"keys": ["1"]})) == ("failed", ["failed"])
        rejecting = ended(timedelta(seconds=30), "completed_with_errors", counts={"rejected": 2})
        table = (await runtime.catalog()).entries["sync"].job.table_id(runtime.resources())
        rejection = Problem("rejected", "1", None, None, "it is too long")
        await runtime.state.write(problems.update, table, Update([rejection]), NOW)
        assert await after(rejecting) == ("rejected", ["rejected"])
        await runtime.state.write(problems.update, table, Update(ended=[rejection.id]), NOW)
        assert await after() == ("current", [])
        assert await after(ended(timedelta(seconds=20))) == ("current", [])
        strip = ["failed", "success", "completed_with_errors", "success"]
        assert await browsing.recent_statuses(runtime, ["cleanup", "sync"]) == {"cleanup": [], "sync": strip}
        runtime.clock.moment = NOW + timedelta(minutes=57)
        assert await after() == ("current", [])
        runtime.clock.moment = NOW + timedelta(minutes=59)
        assert await after() == ("overdue", ["overdue"])
        await switching.disable(runtime, "sync", "hourly", by="test")
        assert await after() == ("off", ["off"])
        assert [each.kind for each in (await health.of_site(runtime)).concerns] == ["no_server", "off"]
        await after(ended(timedelta(seconds=10), "failed"), ended(timedelta(seconds=5), "skipped"))
        [job] = await health.of_jobs(runtime, "sync")
        assert (job.last.status, job.completed.started_at) == ("failed", NOW - timedelta(seconds=20))
