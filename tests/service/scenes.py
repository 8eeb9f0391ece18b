"""Short ways to say the jobs and the waits that these tests share."""

import shutil
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

from tests.support.site import instant, wait_until

EVERY_SECOND = {"schedules": {"tick": {"every": "1s"}}}


def install_handlers(site):
    """Register handlers.py as a package would, for this site's processes alone."""
    folder = site.scratch / "packages"
    (info := folder / "scenes-1.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: scenes\nVersion: 1.0\n")
    points = "".join(
        f"{name} = scene_handlers:{name}\n" for name in ("note", "gate", "fail", "count", "kill_the_server")
    )
    (info / "entry_points.txt").write_text(f"[differ.handlers]\n{points}")
    shutil.copy(Path(__file__).with_name("handlers.py"), folder / "scene_handlers.py")
    site.env["PYTHONPATH"] = str(folder)
    return site


def quick(word="done", **keys):
    return {"type": "service", "handler": "note", "parameters": {"word": word}, **keys}


def gated(name, word="done", **keys):
    return {"type": "service", "handler": "gate", "parameters": {"name": name, "word": word}, **keys}


def failing(name, times=1000, **keys):
    return {"type": "service", "handler": "fail", "parameters": {"name": name, "times": times}, **keys}


def trace(site, name, what):
    """The processes in which a handler began, ended or was cancelled."""
    file = site.folder / f"{name}.trace"
    lines = file.read_text().splitlines() if file.exists() else []
    return [int(line.split()[1]) for line in lines if line.startswith(what)]


def wait_to_begin(site, name, times=1):
    return wait_until(lambda: trace(site, name, "began")[times - 1 :], f"{name} to begin {times} times")[0]


def open_gate(site, name):
    (site.folder / f"{name}.open").touch()


def _utc(value):
    moment = instant(value) if isinstance(value, str) else value
    return moment and (moment if moment.tzinfo else moment.replace(tzinfo=UTC))


def stored(site, job, **match):
    """A job's rows in the state database, oldest first."""
    names = ("id", "status", "trigger", "server", "message", "crashes", "parent")
    times = ("scheduled_for", "started_at", "finished_at")
    columns = ", ".join(f'"{name}"' for name in (*names, *times))
    rows = site.state.rows(f"select {columns} from runs where job = ? order by scheduled_for, id", job)
    found = [dict(zip(names, row)) | dict(zip(times, map(_utc, row[len(names) :]))) for row in rows]
    return [SimpleNamespace(**run) for run in found if all(run[key] == value for key, value in match.items())]


def now():
    return datetime.now(UTC)


def wait_for_tick(site, job, **match):
    """Wait until a run that is due later than now has succeeded."""
    start = now()
    return wait_until(
        lambda: [run for run in stored(site, job, status="success", **match) if run.scheduled_for > start],
        f"a new run of {job}",
        every=0.2,
    )[0]


def assert_every_second_once(site, job):
    seconds = [run.scheduled_for.timestamp() for run in stored(site, job, trigger="schedule")]
    assert seconds == list(range(int(seconds[0]), int(seconds[-1]) + 1))
