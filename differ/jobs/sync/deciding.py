"""What a person's decision is about: the holds to approve or decline, or the run to undo."""

from datetime import datetime

import sqlalchemy as sa

from differ.jobs.contract import JobError
from differ.state import changesets, problems, records, runs
from differ.state.keys import parts_of
from differ.state.problems import Listing
from differ.state.run import UNFINISHED, Options, Run
from importer.problems import Problem
from importer.report import WRITES
from importer.wording import plural

Seen = Run | datetime
"""Where a person saw holds: in a run, or on the list at a moment."""


def _as_seen(
    db: sa.Connection, listing: Listing, seen: Seen, import_name: str | None
) -> tuple[Listing, list[str] | None, datetime | None]:
    """Where to look for the holds that a person saw: the listing, their keys if known, and the time."""
    if isinstance(seen, datetime):
        return listing, None, seen
    held = (parts_of(record.key) for record in records.stream(db, seen.id, ["held"]))
    keys = [key for name, key in held if import_name is None or name in (None, import_name)]
    return Listing(listing.table_id, cause=listing.cause), keys, seen.finished_at


def seen_holds(db: sa.Connection, listing: Listing, seen: Seen, import_name: str | None = None) -> list[Problem]:
    """One import's holds that a person saw, less any that have ended or changed since."""
    listing, keys, as_of = _as_seen(db, listing, seen, import_name)
    return [each.problem for each in problems.listed(db, listing, "held", keys=keys, as_of=as_of)[1]]


def _seen(db: sa.Connection, options: Options) -> Seen | None:
    if run_id := options.get("approve") or options.get("decline"):
        return runs.get(db, run_id)
    return datetime.fromisoformat(options["as_of"]) if "as_of" in options else None


def chosen_changes(
    db: sa.Connection, listing: Listing, options: Options, import_name: str | None = None
) -> dict[str, str]:
    """The digests of one import's changes that a decision is about, by key."""
    found = {}
    if seen := _seen(db, options):
        within, held, as_of = _as_seen(db, listing, seen, import_name)
        found = problems.digests(db, within, "held", keys=held, as_of=as_of)
    if "keys" not in options:
        return found
    keys = set(options["keys"])
    if "approve" in options:
        as_of = seen if isinstance(seen, datetime) else None
        found = problems.digests(db, listing, "declined", keys=keys, as_of=as_of) | found
    return {key: digest for key, digest in found.items() if key in keys}


def notes(db: sa.Connection, options: Options, found: int) -> list[str]:
    """What to tell the person if a decision applied to fewer records than they chose. It applied to `found`."""
    wanted = seen.counts.get("held", 0) if isinstance(seen := _seen(db, options), Run) else found
    if not (wanted := len(set(options["keys"])) if "keys" in options else wanted):
        return [f"Nothing was held, so there was nothing to {'approve' if 'approve' in options else 'decline'}."]
    origin = f" from run {run_id}" if (run_id := options.get("approve") or options.get("decline")) else ""
    return [f"Left out {plural(wanted - found, 'record')} with no hold{origin} that still stands."] * (wanted > found)


def with_writes(db: sa.Connection, run_id: str) -> list[int]:
    """The IDs of a run's changesets that have more than notices."""
    return [number for number, outcomes in changesets.of_run(db, run_id) if any(map(outcomes.get, WRITES))]


def require_undoable(db: sa.Connection, run_id: str) -> Run:
    if (run := runs.get(db, run_id)) is None:
        raise JobError(f"run {run_id} is no longer in the history, so it cannot be undone")
    if run.status in UNFINISHED:
        raise JobError(f"run {run_id} is {run.status}; only a finished run can be undone")
    if not changesets.of_run(db, run_id) and records.of_run(db, run_id, (*WRITES, "loaded"), limit=1):
        raise JobError(f"run {run_id} was made by a version of Differ that did not keep what an undo needs")
    return run
