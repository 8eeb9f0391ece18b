"""Decides who is told of what. It writes to the outbox in the transaction that records a run, and sends nothing."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from differ.config.job import Job
from differ.config.notify import Event, Notify
from differ.notify import webhooks
from differ.state import alerts, history, outbox, problem_outlines, problems, records
from differ.state.alerts import Trouble
from differ.state.outbox import Channel, Item
from differ.state.run import COMPLETED, Run

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from differ.config.site import Site
    from differ.notify.courier import SendContext

Due = Callable[[str, datetime], datetime | None]
"""Gives a job's first instant after a moment."""

RECORDS_LISTED = 20
STUCK_AFTER = 5
"""Attempts at a change event, which take about a quarter of a minute."""

_OF_LISTS: dict[Trouble, str] = {"held": "held", "errors": "rejected"}
_EVENTS: dict[Trouble, Event] = {
    "failure": "failure",
    "errors": "errors",
    "held": "errors",
    "events": "errors",
    "overdue": "overdue",
}
_LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)


def _listens(notify: Notify) -> bool:
    return bool(notify.to or notify.webhook)


def _followed(notify: Notify, trouble: Trouble) -> bool:
    """Whether to track a trouble: only if its start is reported, or if recoveries are all that was asked for."""
    only_recovery = "recovery" in notify.when and not set(notify.when) & set(_EVENTS.values())
    return _listens(notify) and (_EVENTS[trouble] in notify.when or only_recovery)


def _tell(db: Connection, site: Site, name: str, job: Job, event: Event, at: datetime, **facts: Any) -> bool:
    """Queue a message for all who listen, and say whether they had asked for this event."""
    notify = site.jobs[name].notify
    if event not in notify.when:
        return False
    about = {"event": event, "job": name, "type": job.type, "description": job.description, "at": at}
    payload = {**about, "message": None, "run": None, "records": [], "since": None, "due": None, **facts}
    routes: list[tuple[Channel, str, list[str] | None]] = [
        ("webhook", webhooks.label(hook), None) for hook in dict.fromkeys(notify.webhook)
    ]
    if addresses := list(dict.fromkeys(notify.to)):
        routes.append(("mail", ", ".join(addresses), addresses))
    items = [
        Item(channel=channel, job=name, destination=to, recipients=each, lane=outbox.lane(name, to), payload=payload)
        for channel, to, each in routes
    ]
    outbox.add(db, items)
    return True


def _about(db: Connection, run: Run) -> dict[str, Any]:
    """A run without its result, its parameters or its records' reasons, any of which may quote a record's values."""
    shown = {name: value for name, value in run.as_json().items() if name not in ("result", "parameters", "progress")}
    troubled = run.status in ("failed", "completed_with_errors")
    listed = records.of_run(db, run.id, records.ERRORS, limit=RECORDS_LISTED) if troubled else []
    named = problem_outlines.labels_of(db, run.job, [record.key for record in listed]) if listed else {}
    keys = [{"key": record.key, "label": named.get(record.key), "outcome": record.outcome} for record in listed]
    return {"run": shown, "message": run.message, "records": keys}


def _troubles(run: Run) -> list[Trouble]:
    if run.status != "completed_with_errors":
        return ["failure"] if run.status == "failed" else []
    # A hold is a trouble of its own, so that one record that is always rejected does not hide it.
    if run.counts.get("held"):
        return ["held", "errors"] if run.counts.get("rejected") else ["held"]
    return ["errors"]


def _listed(db: Connection, job: str) -> list[Trouble]:
    """The troubles that are open on the lists of a sync job's tables."""
    kinds = {kind for each in problems.listings_of(db, [job]).get(job, ()) for kind in problems.count(db, each)}
    return [trouble for trouble, kind in _OF_LISTS.items() if kind in kinds]


def _lists_changed(db: Connection, site: Site, run: Run, at: datetime) -> None:
    """Any run on a table may have ended the holds or the rejections that another run raised an alert for."""
    for trouble, kind in _OF_LISTS.items():
        for name in alerts.jobs_with(db, trouble) & site.jobs.keys() - ({run.job} if run.is_whole else set()):
            last = history.last_whole(db, name, COMPLETED)
            if last and last.counts.get(kind) and problems.listings_of(db, [name]) and trouble not in _listed(db, name):
                since = alerts.end(db, name, [trouble])
                if since and "recovery" in site.jobs[name].notify.when:
                    _tell(
                        db,
                        site,
                        name,
                        site.jobs[name].job,
                        "recovery",
                        at,
                        since=since[0],
                        message=f"nothing is {kind} any more",
                    )


def run_started(db: Connection, site: Site, job: Job, run: Run) -> None:
    if "start" in site.jobs[run.job].notify.when and not run.retry and not run.crashes:
        _tell(db, site, run.job, job, "start", run.started_at or run.scheduled_for, **_about(db, run))


def run_finished(db: Connection, site: Site, job: Job, run: Run) -> None:
    """Tell of a trouble when it begins and when it ends, and of nothing in between."""
    notify, at = site.jobs[run.job].notify, run.finished_at or run.scheduled_for
    if run.status in COMPLETED and "held" in run.counts and not run.idle:
        _lists_changed(db, site, run, at)
    if not _listens(notify):
        return

    def tell(event: Event, **facts: Any) -> bool:
        return event in notify.when and _tell(db, site, run.job, job, event, at, **_about(db, run), **facts)

    if run.status == "success":
        tell("success")
    if not run.is_whole:
        return
    before, now = alerts.of_job(db, run.job), _troubles(run)
    begun = [
        trouble
        for trouble in now
        if trouble not in before and _followed(notify, trouble) and alerts.begin(db, run.job, trouble, at)
    ]
    alerted = bool(begun) and tell(_EVENTS[begun[0]])
    if run.status in COMPLETED:
        still_open = {*now, "events", *(_listed(db, run.job) if before else ())}
        over = [trouble for trouble in before if trouble not in still_open]
        if (since := alerts.end(db, run.job, over)) and not alerted:
            tell("recovery", since=min(since))


def retry_given_up(db: Connection, site: Site, retry: Run) -> None:
    """Report the failure whose retry was skipped or stopped. Its alert had been left to the last retry."""
    if not (retry.retry and retry.job in site.jobs):
        return
    failed, done = history.last_whole(db, retry.job, ["failed"]), history.last_whole(db, retry.job, COMPLETED)
    if failed and failed.work == retry.work and not (done and done.scheduled_for > failed.scheduled_for):
        run_finished(db, site, site.jobs[retry.job].job, failed)


def events_attempted(db: Connection, site: Site, at: datetime) -> None:
    """Tell of the jobs whose change events have become stuck, and of those whose events flow again."""
    stuck = {job: error for channel, job, _, error in outbox.troubled(db, STUCK_AFTER) if channel == "change"}
    for name in (stuck.keys() | alerts.jobs_with(db, "events")) & site.jobs.keys():
        job = site.jobs[name].job
        if name not in stuck:
            if since := alerts.end(db, name, ["events"]):
                _tell(db, site, name, job, "recovery", at, since=since[0], message="its change events flow again")
        elif _followed(site.jobs[name].notify, "events") and alerts.begin(db, name, "events", at):
            _tell(db, site, name, job, "errors", at, message=f"change events cannot be delivered: {stuck[name]}")


async def watch(context: SendContext, jobs: Mapping[str, Job], due: Due) -> None:
    """Tell of the jobs that should have started a run by now, and have not."""
    loaded, now = context.site.jobs, context.clock.now()
    watched = [name for name in jobs if loaded[name].schedules and _followed(loaded[name].notify, "overdue")]

    def late(db: Connection, names: Collection[str]) -> dict[str, datetime]:
        known = alerts.jobs_with(db, "overdue") | alerts.jobs_with(db, "failure")
        instants = {name: due(name, alerts.last_active(db, name) or _LONG_AGO) for name in names if name not in known}
        return {name: at for name, at in instants.items() if at and at + loaded[name].notify.overdue_after < now}

    def tell(db: Connection, names: Collection[str]) -> None:
        for name, instant in late(db, names).items():
            if alerts.begin(db, name, "overdue", instant):
                _tell(db, context.site, name, jobs[name], "overdue", now, due=instant)

    if watched and (found := await context.state.read(late, watched)):
        await context.state.write(tell, found)
