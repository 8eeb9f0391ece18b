"""Who is told of what, and when."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from differ.jobs.cleanup import CleanupJob
from differ.jobs.contract import Result
from differ.notify import hooks
from differ.state import runs
from differ.state.run import Run
from tests.support.jobs import run, state, waiting, within

NOW = datetime(2027, 1, 4, 12, tzinfo=UTC)
ENDINGS = {
    "ok": {"status": "success"},
    "fail": {"status": "failed"},
    "run-now-fails": {"status": "failed", "options": {"full": True}},
    "stop": {"status": "stopped"},
    "reject": {"status": "completed_with_errors", "counts": {"rejected": 1}},
    "reject+hold": {"status": "completed_with_errors", "counts": {"rejected": 1, "held": 30}},
    "one-key": {"status": "success", "options": {"keys": ["1"]}},
}
RUN = Run(job="job", type="cleanup", trigger="schedule", scheduled_for=NOW, started_at=NOW, finished_at=NOW)


def define(site, **notify):
    schedules = {"hourly": {"every": "1h"}}
    site.define(job={"type": "cleanup", "schedules": schedules, "notify": {"to": "ops@example.edu", **notify}})


def finish(site, endings):
    async def work(runtime):
        for ending in endings.split():
            ended = replace(RUN, **ENDINGS[ending])
            await runtime.state.write(hooks.run_finished, runtime.site, runtime.site.job("job").job, ended)

    within(site, work)


def told(site):
    return " ".join(item.payload["event"] for item in waiting(site))


@pytest.mark.parametrize(
    ("when", "endings", "events"),
    [
        (None, "ok ok", ""),
        (None, "ok fail fail stop fail ok ok fail ok", "failure recovery failure recovery"),
        (None, "reject reject one-key reject ok", "errors recovery"),
        (None, "fail reject reject ok", "failure errors recovery"),
        (None, "reject fail fail reject reject", "errors failure recovery"),
        (None, "reject reject+hold reject+hold", "errors errors"),
        (None, "run-now-fails ok", "failure recovery"),
        (["failure"], "fail fail ok fail", "failure failure"),
        (["failure", "recovery"], "reject ok fail reject", "failure recovery"),
        (["recovery"], "fail ok ok", "recovery"),
        (["success"], "ok fail ok", "success success"),
    ],
)
def test_a_trouble_is_told_when_it_begins_and_when_it_ends(site, when, endings, events):
    define(site, **({"when": when} if when else {}))
    finish(site, endings)
    assert told(site) == events


def test_the_sites_notify_is_each_jobs_default(site):
    site.configure(notify={"to": "all@example.edu"})
    site.define(job={"type": "cleanup"})
    finish(site, "fail")
    assert [item.destination for item in waiting(site)] == ["all@example.edu"]


def watch(site, minutes):
    def due(_, after):
        return max(after, NOW).replace(minute=0) + timedelta(hours=1)

    def work(runtime):
        return hooks.watch(runtime.resources(), {"job": runtime.site.job("job").job}, due)

    within(site, work, NOW + timedelta(minutes=minutes))


def test_a_job_is_overdue_once_and_only_after_its_grace(site):
    define(site, overdue_after="10m")
    state(site, runs.add, [replace(RUN, status="processing", finished_at=None)])
    watch(site, 69)
    assert told(site) == ""
    watch(site, 71)
    watch(site, 200)
    finish(site, "ok")
    assert told(site) == "overdue recovery"


def test_a_failing_job_is_not_also_overdue(site):
    define(site)
    finish(site, "fail")
    watch(site, 200)
    assert told(site) == "failure"


def test_a_run_that_gives_way_is_skipped_and_tells_nobody(site, monkeypatch):
    async def give_way(_job, _context):
        return Result(skipped=True, message="the table is locked")

    monkeypatch.setattr(CleanupJob, "run", give_way)
    define(site, when=["success", "failure", "errors"])
    assert run(site, "job", "skipped").message == "the table is locked"
    assert told(site) == ""
