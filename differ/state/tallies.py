"""Runs and changes by quarter of an hour, the step in which every zone's hours and days begin.

A quarter is added up once it is over. Charts then cost the same however many runs there are, and outlast pruning.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import orjson
import sqlalchemy as sa

from differ.state.run import UNFINISHED
from differ.state.runs import runs
from differ.state.schema import Instant, metadata, upsert
from importer.report import WRITES

QUARTER = timedelta(minutes=15)
KEPT = timedelta(days=8)

_AT_ONCE = timedelta(hours=3)
_GRACE = timedelta(minutes=1)
"""How long after its end a quarter is added up, since a run may be stored a moment after its instant."""
_COLUMNS = {"success": "succeeded", "completed_with_errors": "troubled", "failed": "failed"}

tallies = sa.Table(
    "tallies",
    metadata,
    sa.Column("start", Instant, primary_key=True),
    *(sa.Column(name, sa.BigInteger) for name in (*_COLUMNS.values(), "changes")),
)


class Tally(NamedTuple):
    start: datetime
    succeeded: int = 0
    troubled: int = 0
    """Completed with errors."""
    failed: int = 0
    changes: int = 0


def changes_in(counts: Mapping[str, int]) -> int:
    return sum(counts.get(name, 0) for name in WRITES)


def _floor(moment: datetime) -> datetime:
    return moment - (moment - datetime.fromtimestamp(0, UTC)) % QUARTER


def _add_up(db: sa.Connection, start: datetime, end: datetime) -> list[Tally]:
    quarter = sa.cast(sa.func.floor(sa.extract("epoch", runs.c.scheduled_for)), sa.BigInteger) // QUARTER.seconds
    # Grouping by the text leaves few to parse, since most runs have the same counts.
    counts = sa.case((runs.c.type.in_(("batch", "realtime")), sa.type_coerce(runs.c.counts, sa.Text)), else_="{}")
    within = (runs.c.scheduled_for >= start, runs.c.scheduled_for < end, runs.c.status.in_(_COLUMNS))
    rows = sa.select(quarter.label("quarter"), runs.c.status, counts.label("counts")).where(*within).subquery()
    found: dict[int, Counter[str]] = defaultdict(Counter)
    for number, status, text, times in db.execute(sa.select(rows, sa.func.count()).group_by(*rows.c)).all():
        found[number].update({_COLUMNS[status]: times, "changes": times * changes_in(orjson.loads(text))})
    return [Tally(datetime.fromtimestamp(number * QUARTER.seconds, UTC), **sums) for number, sums in found.items()]


def _stored_until(db: sa.Connection, earliest: datetime) -> datetime:
    last = db.scalar(sa.select(sa.func.max(tallies.c.start)))
    return max(last + QUARTER, _floor(earliest)) if last else _floor(earliest)


def unstored(db: sa.Connection, now: datetime) -> list[Tally]:
    """Some of the quarters that are over and not yet stored, oldest first."""
    start = _stored_until(db, now - KEPT)
    # A run that is queued for good, or runs for days, must not keep the rest from being added up.
    open_since = sa.select(sa.func.min(runs.c.scheduled_for)).where(
        runs.c.status.in_(UNFINISHED), runs.c.scheduled_for > now - _AT_ONCE
    )
    end = _floor(min(start + _AT_ONCE, now - _GRACE, db.scalar(open_since) or now))
    if end <= start:
        return []
    # The last is stored even if it is empty, since it marks how far the adding has got.
    return list({each.start: each for each in (Tally(end - QUARTER), *_add_up(db, start, end))}.values())


def store(db: sa.Connection, found: list[Tally], now: datetime) -> None:
    upsert(db, tallies, [each._asdict() for each in sorted(found)])
    db.execute(tallies.delete().where(tallies.c.start < _floor(now - KEPT)))


def since(db: sa.Connection, start: datetime, now: datetime) -> list[Tally]:
    """The stored quarters, and the rest as they stand."""
    until = _stored_until(db, start)
    stored = db.execute(tallies.select().where(tallies.c.start >= start, tallies.c.start < until)).all()
    return [*(Tally(*row) for row in stored), *_add_up(db, until, now)]
