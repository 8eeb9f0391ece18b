"""Runs a site's jobs in the test's own process, which is far cheaper than the command."""

import asyncio
from datetime import datetime, timedelta

import pytest

from differ.clock import Clock
from differ.engine.runtime import Runtime
from differ.operations.check import check
from differ.operations.running import run_now
from differ.state import outbox, records
from tests.support.receivers import MailServer, WebServer


class ShiftedClock(Clock):
    """Real time, starting from another moment."""

    def __init__(self, start):
        self._shift = start - super().now() if isinstance(start, datetime) else start

    def now(self):
        return super().now() + self._shift


def within(site, work, at=timedelta()):
    """What `await work(runtime)` returns. `at` is a moment, or a distance from now."""

    async def opened():
        async with Runtime.open(site.folder, ShiftedClock(at)) as runtime:
            await runtime.catalog()
            return await work(runtime)

    return asyncio.run(opened())


def run(site, job, status="success", at=timedelta(), **request):
    ended = within(site, lambda runtime: run_now(runtime, job, by="tester", **request), at)
    assert status in (None, ended.status), ended.message
    return ended


def state(site, work, *arguments, **options):
    return within(site, lambda runtime: runtime.state.write(work, *arguments, **options))


def outcomes(site, ended):
    return [(each.key, each.outcome, each.message) for each in state(site, records.of_run, ended.id)]


def waiting(site):
    return state(site, outbox.undelivered)


def findings(site, level, **options):
    inspection = within(site, lambda runtime: check(runtime, **options))
    return [f"{each.subject}: {each.message}" for each in inspection.findings if each.level == level]


def problem(site):
    """The one mistake in a site's files."""

    async def problems(runtime):
        return runtime.site.problems

    (only,) = within(site, problems)
    return str(only)


def workflow(site, *steps, name="flow", **keys):
    site.write(f"configs/{name}.yaml", {"workflow": {**keys, "steps": list(steps)}})


@pytest.fixture
def smtp(site):
    with MailServer() as server:
        site.configure(email=server.settings)
        yield server


@pytest.fixture
def web():
    with WebServer() as server:
        yield server
