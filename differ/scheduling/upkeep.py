"""Keeps switches, queued runs and the schedules added in the dashboard in step with edits to a job's file."""

from collections.abc import Iterable, Mapping
from datetime import datetime, tzinfo

import sqlalchemy as sa

from differ.config.site import LoadedJob
from differ.scheduling.cancelling import cancel_queued
from differ.state import signals, stored_jobs, switches
from differ.state.jobs import ABSENT, Published
from differ.state.switches import Switch


def rename_displaced(db: sa.Connection, jobs: Iterable[LoadedJob]) -> None:
    """Store the new name of each added schedule whose old one the job's file now uses, and move its switch too."""
    for job in (each for each in jobs if each.displaced):
        additions, displaced = stored_jobs.load(db, "additions").get(job.name, {}), job.displaced
        if clashing := displaced.keys() & (added := additions.get("schedules", {})).keys():
            kept = {new: schedule for name, schedule in added.items() if (new := displaced.get(name, name))}
            stored_jobs.put(db, job.name, "additions", additions | {"schedules": kept})
            switches.rename(db, job.name, {name: new for name in clashing if (new := displaced[name])})
            signals.send(db, "jobs")


def follow_renames(db: sa.Connection, changed: list[Published], published: Mapping[str, Published]) -> None:
    """A schedule that is off stays off when a file renames it."""
    stored = switches.load(db)
    for job in (each for each in changed if each.name in stored and each.name in published):
        before, after = (
            {name: it.digest for name, it in each.schedules.items()} for each in (published[job.name], job)
        )
        renamed = switches.renames(before, after)
        switches.rename(db, job.name, {old: new for old, new in renamed.items() if old in stored[job.name]})


def drop_lapsed_switches(db: sa.Connection, changed: list[Published], read: Mapping[str, Mapping[str, Switch]]) -> None:
    """Remove the switches that an edit of `active` has overruled, or undoing that edit would bring them back.

    Only those count that were `read` with the definitions, since a later one may be for a later definition.
    """
    stored = switches.load(db)
    for job in changed:
        earlier = {(each.at, each.declared) for each in read.get(job.name, {}).values()}
        for name, switch in stored.get(job.name, {}).items():
            # A schedule that is not here may come back with a reverted file, and should come back as it was.
            is_overruled = name in job.schedules and job.schedules[name].active != switch.declared
            if is_overruled and (switch.at, switch.declared) in earlier:
                switches.remove(db, job.name, name)


def cancel_runs_of_retired(
    db: sa.Connection, changed: list[Published], published: Mapping[str, Published], now: datetime, zone: tzinfo
) -> None:
    if retired := {job.name for job in changed if job.digest == ABSENT != published[job.name].digest}:
        # The dashboard may have made a new job of such a name since the catalog was read.
        retired -= stored_jobs.load(db, "job").keys()
        cancel_queued(db, retired, "no file defines its job any more", now, zone)
