"""The faults, and the moments at which they strike."""

import signal
import time
from contextlib import contextmanager, suppress

import psycopg

from tests.soak.campus import HEARTBEAT_TIMEOUT

MOMENTS = {"any moment": None, "mid-read": ("source", 1), "mid-write": ("target", 2), "mid-commit": ("target", 3)}
"""The database and the lock that hold a run at each."""

_WAITING = """
    select application_name from pg_locks join pg_stat_activity using (pid)
    where locktype = 'advisory' and not granted and classid = 0 and objid = %s and query ~* %s
"""


@contextmanager
def held_at(campus, moment):
    """Hold the next run that reaches a moment. Gives its server, or None if none came, and a way to let it go."""
    if not MOMENTS[moment]:
        yield None, lambda: None
        return
    role, lock = MOMENTS[moment]
    db = psycopg.connect(campus.databases[role].url, autocommit=True)
    try:
        waiting, deadline = None, time.monotonic() + 15
        db.execute("set lock_timeout = '15s'")
        with suppress(psycopg.errors.LockNotAvailable):
            db.execute("select pg_advisory_lock(%s)", [lock])
        while not waiting and time.monotonic() < deadline:
            time.sleep(0.03)
            waiting = db.execute(_WAITING, [lock, r"^\s*commit" if moment == "mid-commit" else ""]).fetchone()
        yield waiting and waiting[0], db.close
    finally:
        db.close()


def kill(campus, name, let_go, chance):
    campus.servers[name].kill()
    let_go()
    campus.start(name).wait_for("service.started")


def terminate(campus, name, let_go, chance):
    status = campus.servers[name].stop()
    assert status == 0, f"server {name} exited with {status} on SIGTERM"
    let_go()
    campus.start(name).wait_for("service.started")


def freeze(campus, name, let_go, chance):
    campus.servers[name].signal(signal.SIGSTOP)
    let_go()
    time.sleep(chance.choice([1, HEARTBEAT_TIMEOUT + 2]))
    campus.servers[name].signal(signal.SIGCONT)


def _restart(role):
    def restart(campus, name, let_go, chance):
        campus.clusters[role].stop(chance.choice(["fast", "immediate"]))
        let_go()
        time.sleep(chance.choice([0, 0, 1, HEARTBEAT_TIMEOUT + 1]))
        campus.clusters[role].start()

    return restart


def _cut(role):
    return lambda campus, name, let_go, chance: campus.relays[role].cut()


FAULTS = [
    *((name, fault, moment) for name, fault in (("kill -9", kill), ("SIGSTOP", freeze)) for moment in MOMENTS),
    ("SIGTERM", terminate, "any moment"),
    ("SIGTERM", terminate, "mid-write"),
    ("source restarted", _restart("source"), "mid-read"),
    ("target restarted", _restart("target"), "mid-write"),
    ("target restarted", _restart("target"), "mid-commit"),
    ("state restarted", _restart("state"), "any moment"),
    ("state restarted", _restart("state"), "mid-commit"),
    ("source cut", _cut("source"), "mid-read"),
    ("target cut", _cut("target"), "mid-write"),
    ("target cut", _cut("target"), "mid-commit"),
    ("state cut", _cut("state"), "any moment"),
    ("state cut", _cut("state"), "mid-write"),
]


def shuffled(chance):
    """Every fault once in a seeded order, again and again."""
    while True:
        yield from chance.sample(FAULTS, len(FAULTS))


def inject(campus, fault, moment, chance):
    """Returns the moment at which it really struck."""
    anyone = chance.choice(sorted(campus.servers))
    with held_at(campus, moment) as (holder, let_go):
        fault(campus, holder or anyone, let_go, chance)
    return moment if holder else "any moment"
