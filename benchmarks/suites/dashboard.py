"""Every page and API call that reads the state, and ticks while people browse.

There are 1,000 jobs, 1,000,000 runs and 5,000 open problems.
"""

import math
import random
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import cycle, islice
from statistics import median
from typing import Any

import httpx
import sqlalchemy as sa

from benchmarks.bench import Bench, BenchmarkError, maintain
from benchmarks.punctuality import report_lateness
from benchmarks.service import Service
from benchmarks.workloads import troubled
from differ.engine.runtime import Runtime
from differ.operations import activity, users
from differ.state import history, runs
from differ.state.history import Filter
from differ.state.schema import bulk_insert, to_json
from tests.support.servers import free_port
from tests.support.sql import Sql

SECTIONS = 2000
BROWSERS = 4
PATHS = """
    / /?span=week /attention /holds /servers /audit /job-types/realtime /jobs/job-1/edit /record?job=tick&key=202710,7
    /jobs /jobs?q=job-7&page=2 /jobs/job-1 /jobs/tick /jobs/tick/holds /jobs/tick/preview /users
    /runs /runs?page=200 /runs?status=failed /runs?status=scheduled /runs?name=job-7 /runs?name=job /runs?type=sql
    /runs?by=ada /runs?by=nobody /runs?job=job-1 /runs/{run} /runs/{run}/records
    /inbox /inbox?page=100 /inbox?status=rejected /inbox?job=troubled&cause=Too+large /inbox?words=s7+topics
    /search?q=s7 /search?q=topics /record?job=troubled&key=202710,4001 /jobs/troubled /runs/{troubled}
    /runs/{troubled}/records?page=50 /changes /changes?column=subject&value=s7&period=today /changes?page=200
    /api/inbox /api/find?q=s7 /api/changes /api/jobs/troubled/holds
    /api/overview /api/activity /api/jobs /api/jobs/job-1 /api/jobs/job-1/next /api/runs /api/runs?limit=1000
    /api/runs?status=failed /api/runs/counts /api/runs/coming /api/runs/{run} /api/servers /api/audit /metrics /healthz
"""


def run(bench: Bench) -> None:
    for engine in ("SQLite", "PostgreSQL"):
        with bench.scope():
            _measure(bench, engine)


def _measure(bench: Bench, engine: str) -> None:
    jobs, stored, seconds = (50, 20_000, 4) if bench.quick else (1000, 1_000_000, 15)
    address, state = f"127.0.0.1:{free_port()}", bench.postgres("target") if engine == "PostgreSQL" else None
    settings = {"dashboard": {"enabled": True, "listen": address}} | ({"state": state.url} if state else {})
    definitions = _jobs(jobs)
    source, target = (Sql(f"sqlite:///{bench.folder()}/{name}.db") for name in ("source", "target"))
    service = Service(bench, _files(source, target, settings, definitions))
    first_run = service.until(lambda: service.read(history.search, Filter(statuses=["success"])))[-1]
    service.run("troubled")
    troubled.spoil(source)
    troubled_run, _ = (service.run(job, "completed_with_errors") for job in troubled.JOBS)
    service.stop()
    token = bench.wait(_fill(service, definitions, stored))
    if state:
        maintain(state, "vacuum analyze")
    service.start()
    service.until(lambda: "dashboard.started" in (service.folder / "console").read_text())
    client = bench.hold(
        httpx.Client(base_url=f"http://{address}", headers={"Authorization": f"Bearer {token}"}, timeout=60)
    )
    paths = PATHS.format(run=first_run.id, troubled=troubled_run.id).split()

    def get(path: str) -> float:
        began, response = time.perf_counter(), client.get(path)
        if response.status_code != 200:
            raise BenchmarkError(f"{path} answered {response.status_code}: {response.text[:300]}")
        return time.perf_counter() - began

    def report(path: str, title: str = "") -> None:
        get(path)
        bench.report.figure(f"{engine}: {title or path}", 1000 * median(get(path) for _ in bench.repeats(5)), "ms", 200)

    if (problems := client.get("/api/inbox").json()["total"]) != 5000:
        raise BenchmarkError(f"the inbox has {problems} problems")
    for path in paths:
        report(path)
    client.post("/inbox", data={"do": "select-all"})
    report("/inbox", "/inbox, with 3,500 selected")
    report(client.post("/inbox", data={"do": "approve"}).headers["Location"], "the confirmation of 2,500 approvals")

    def browse(start: int, until: float) -> int:
        for count, path in enumerate(islice(cycle(paths), start, None)):
            if time.time() > until:
                return count
            get(path)
        raise AssertionError

    for browsers in (0, BROWSERS):
        first = math.ceil(time.time()) + 1
        with ThreadPoolExecutor() as threads:
            pages = sum(threads.map(browse, range(0, 10 * browsers, 10), [first + seconds] * browsers))
        time.sleep(max(0, first + seconds + 1 - time.time()))
        start = datetime.fromtimestamp(first, UTC)
        ticks = service.read(history.search, Filter(job="tick", since=start, before=start + timedelta(seconds=seconds)))
        title = f"{engine}: ticks, {f'{browsers} browsing flat out' if browsers else 'nobody browsing'}"
        report_lateness(bench.report, title, ticks, seconds, at_most=0.25)
        if browsers:
            bench.report.figure(f"{title}: answers a second", pages / seconds, "")


def _jobs(count: int) -> dict[str, dict[str, Any]]:
    """Only `tick` fires during the benchmark."""
    later = datetime.now(UTC) + timedelta(hours=6)
    sync = {"config": "import.yaml", "terms": ["202710"]}
    kinds = [
        {"type": "realtime", **sync},
        {"type": "batch", **sync},
        {"type": "sql", "connection": "target", "sql": "select 1"},
    ]
    jobs = {
        f"job-{n}": kinds[n % 3]
        | {
            "description": f"The job numbered {n}",
            "schedules": {"daily": {"cron": f"{n % 60} {later.hour} * * *"}, "off": {"every": "5m", "active": False}},
        }
        for n in range(count - 2)
    }
    return jobs | {"tick": kinds[0] | {"schedules": {"always": {"every": "1s"}}}, "cleanup": {"type": "cleanup"}}


def _files(source: Sql, target: Sql, settings: dict[str, Any], jobs: dict[str, dict[str, Any]]) -> dict[str, Any]:
    troubled.create(source, target)
    for database in (source, target):
        database.run("create table section (term text, crn integer, title text, primary key (term, crn))")
    source.insert("section", [("202710", n, f"Section {n}") for n in range(SECTIONS)])
    definition = {"table": "section", "key": ["term", "crn"], "term": "term", "query": "select * from section"}
    return {
        "configs/differ.yaml": settings | {"connections": {"source": source.url, "target": target.url}},
        "configs/import.yaml": {"import": definition},
        "configs/troubled.yaml": {"import": troubled.IMPORT},
        "schedules/jobs.yaml": {"jobs": jobs | troubled.JOBS},
    }


async def _fill(service: Service, jobs: dict[str, dict[str, Any]], count: int) -> str:
    """Store a week of runs, so that the charts cover them all, and return a token."""
    async with Runtime.open(service.folder) as runtime:
        chance, names, end = random.Random(0), list(jobs), runtime.clock.now() - timedelta(minutes=1)
        for start in range(0, count, 20_000):
            rows = [
                _row(
                    chance,
                    number,
                    name := names[number % len(names)],
                    jobs[name]["type"],
                    end - timedelta(weeks=1 - number / count),
                )
                for number in range(start, min(start + 20_000, count))
            ]
            await runtime.state.write(_store, rows)
        await activity.store_tallies(runtime)
        await users.add(runtime, "ada", "benchmark only", role="admin", by="benchmark")
        return (await users.add_token(runtime, "ada", by="benchmark"))[1]


def _row(chance: random.Random, number: int, job: str, kind: str, at: datetime) -> dict[str, Any]:
    status = chance.choices(("success", "completed_with_errors", "failed", "skipped", "stopped"), (94, 2, 2, 1.5, 0.5))[
        0
    ]
    changed, asked = chance.choice((0, 0, 0, chance.randrange(200))), chance.random() < 0.01
    return {
        "id": f"{number:016}",
        "job": job,
        "type": kind,
        "status": status,
        "trigger": "submit" if asked else "schedule",
        "requested_by": "ada" if asked else None,
        "scheduled_for": at,
        "started_at": at + timedelta(milliseconds=10),
        "finished_at": at + timedelta(milliseconds=chance.randrange(20, 400)),
        "counts": to_json({"updated": changed, "rejected": int(status == "completed_with_errors")}),
        "message": "cannot connect to sis" if status == "failed" else None,
        "idle": int(not changed),
        "schedules": '["daily"]',
        "parameters": "{}",
        "options": "{}",
        "retry": 0,
        "crashes": 0,
    }


def _store(db: sa.Connection, rows: list[dict[str, Any]]) -> None:
    width = -len("+00:00") if db.dialect.name == "sqlite" else None

    def plain(value: Any) -> Any:
        return value.isoformat(" ", "microseconds")[:width] if isinstance(value, datetime) else value

    bulk_insert(db, runs.runs, list(rows[0]), [list(map(plain, row.values())) for row in rows])
