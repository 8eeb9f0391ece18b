"""Agreeing with the other servers on each job's current definition.

The latest edit wins. A server that starts with a definition that an edit has replaced does not run that job for as long
as another server has the current definition.
"""

from collections.abc import Mapping
from datetime import datetime

import sqlalchemy as sa

from differ.engine.catalog import Catalog, Entry
from differ.scheduling import upkeep
from differ.state import jobs, servers, signals
from differ.state.jobs import ABSENT, Published, Timing

_REMEMBERED = 20


def publish(
    db: sa.Connection, catalog: Catalog, before: Mapping[str, str] | None, server: str, now: datetime
) -> set[str]:
    """Make this server's definitions current where they should be, and return the jobs for which they are not.

    `before` holds its digests at the last call, or is None at the first.
    """
    signals.send(db, "jobs", by=0)  # Locks the counter, so that servers publish one at a time.
    published, others = jobs.load(db), servers.definitions(db, but=[server])
    changed, outdated = [], set()
    for name in catalog.entries.keys() | (published.keys() - catalog.site.broken.keys()):
        entry, old = catalog.entries.get(name), published.get(name)
        mine, current = entry.digest if entry else ABSENT, old.digest if old else ABSENT
        superseded = list(old.superseded) if old else []
        if mine != current:
            edited = mine not in superseded if before is None else mine != before.get(name, ABSENT)
            if edited:
                superseded = [each for each in (*superseded, current) if each != mine][-_REMEMBERED:]
            elif any(theirs.get(name, ABSENT) == current for theirs in others):
                outdated.add(name)
                continue
        if entry:
            new = Published(name, entry.job.type, mine, superseded, _timings(entry, old, now), old and old.fired, None)
        elif old:
            new = old._replace(digest=ABSENT, superseded=superseded, retired_at=old.retired_at or now)
        if new != old:
            changed.append(new)
    upkeep.rename_displaced(db, [entry.loaded for name, entry in catalog.entries.items() if name not in outdated])
    if changed:
        jobs.publish(db, changed)
        upkeep.follow_renames(db, changed, published)
        upkeep.drop_lapsed_switches(db, changed, catalog.remembered.switches)
        upkeep.cancel_runs_of_retired(db, changed, published, now, catalog.site.settings.timezone)
        signals.send(db, "jobs")
    servers.update(db, server, definitions=catalog.digests)
    return outdated


def _timings(entry: Entry, old: Published | None, now: datetime) -> dict[str, Timing]:
    earlier = old.schedules if old and not old.retired_at else {}
    timings = {}
    for name, active in entry.declared.items():
        timing = Timing(entry.timing_digest(name), active, now)
        timings[name] = earlier[name] if name in earlier and earlier[name][:2] == timing[:2] else timing
    return timings


def is_outdated(db: sa.Connection, entry: Entry) -> bool:
    """Whether a live service has a definition of this job that has replaced this one."""
    old = jobs.load(db).get(entry.name)
    if not old or entry.digest == old.digest or entry.digest not in old.superseded:
        return False
    return any(theirs.get(entry.name, ABSENT) == old.digest for theirs in servers.definitions(db, but=[]))
