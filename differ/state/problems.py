"""Each target table's current list: what is held, declined, rejected or to be reviewed. All its jobs share it."""

import secrets
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime
from itertools import groupby
from typing import Any, NamedTuple

import sqlalchemy as sa

from differ.state import problem_rows
from differ.state.bulk import among
from differ.state.records import storable
from differ.state.schema import Json, bulk_insert, metadata, microseconds, upsert
from importer.problems import DISPLACED, REVIEWS, Kind, Problem, ProblemId, Problems, Update, covers

problems = sa.Table(
    "problems",
    metadata,
    *(sa.Column(name, sa.Text, primary_key=True) for name in ("table_id", "kind", "key", "cause")),
    *(sa.Column(name, sa.Text) for name in ("term", "campus", "owner", "reason", "digest", "fields", "details")),
    # Both in microseconds.
    sa.Column("since", sa.BigInteger),
    sa.Column("done_at", sa.BigInteger),
    sa.Column("done_by", sa.Text),
)
versions = sa.Table(
    "problem_versions", metadata, sa.Column("table_id", sa.Text, primary_key=True), sa.Column("version", sa.Text)
)
listings = sa.Table("listings", metadata, sa.Column("job", sa.Text, primary_key=True), sa.Column("listings", Json))
_VERSION = sa.select(versions.c.version).where(versions.c.table_id == sa.bindparam("table"))
_IS_OPEN = problems.c.done_at.is_(None)
_STORED = [problems.c[name] for name in problem_rows.COLUMNS]
WHOLE = (problems.c.since, problems.c.done_at, problems.c.done_by, *_STORED)
"""The columns that `as_listed` takes."""


class Listing(NamedTuple):
    """The part of a table's list that concerns one job."""

    table_id: str
    terms: Sequence[str] | None = None
    campuses: Sequence[str] | None = None
    others: Sequence[str] = ()
    """The other imports into the table, whose problems are theirs to list."""
    cause: str = ""
    """For a write-back, the `cause` of its holds, which are listed apart from the import's. Both list the reviews."""
    address: str = ""
    """What the table's ID was made from."""

    def includes(self, other: "Listing") -> bool:
        """Whether it has all of another's problems."""
        pairs = ((self.terms, other.terms), (self.campuses, other.campuses))
        wider = all(not ours or (theirs and all(covers(ours, code) for code in theirs)) for ours, theirs in pairs)
        alike = (self.table_id, self.cause) == (other.table_id, other.cause)
        return alike and {*self.others} <= {*other.others} and wider


class Listed(NamedTuple):
    problem: Problem
    since: datetime
    done_at: datetime | None
    """When a review was ticked off."""
    done_by: str | None


def _moment(stamp: int) -> datetime:
    return datetime.fromtimestamp(stamp / 1_000_000, UTC)


def as_listed(row: Sequence[Any]) -> Listed:
    since, done_at, done_by, *stored = row
    return Listed(problem_rows.decode(stored), _moment(since), done_at and _moment(done_at), done_by)


def _bears_on_runs(kind: str, cause: str) -> bool:
    """Whether a run takes such a problem into account, so that a change to one has to raise the list's version."""
    return cause == (DISPLACED if kind == "review" else "")


def version(db: sa.Connection, table_id: str) -> str | None:
    """A value that changes whenever `of_table` does, which saves reading that on every tick."""
    found: str | None = db.scalar(_VERSION, {"table": table_id})
    return found


def _touch(db: sa.Connection, table_id: str) -> None:
    upsert(db, versions, [{"table_id": table_id, "version": secrets.token_hex(8)}])


def of_table(db: sa.Connection, table_id: str) -> Problems:
    wanted = problems.c.cause.in_(["", DISPLACED])
    rows = db.execute(sa.select(*_STORED).where(problems.c.table_id == table_id, _IS_OPEN, wanted))
    return Problems.among(map(problem_rows.decode, rows))


def update(db: sa.Connection, table_id: str, change: Update, now: datetime) -> None:
    """Open and end problems. A hold or a rejection keeps its age for as long as it is about the same change."""
    ids = sorted((kind, cause, key) for kind, key, cause in (*change.ended, *(each.id for each in change.opened)))
    ages: dict[tuple[str, str, str], int] = {}
    for (kind, cause), some in groupby(ids, lambda each: each[:2]):
        keys = among(db, problems.c.key, (storable(key) for *_, key in some))
        named = problems.delete().where(problems.c.table_id == table_id, keys).filter_by(kind=kind, cause=cause)
        for key, digest, since in db.execute(named.returning(problems.c.key, problems.c.digest, problems.c.since)):
            ages |= {} if kind == "review" else {(kind, key, digest): since}
    stamp, opened = microseconds(now), {each.id: each for each in change.opened}.values()
    rows = [
        (table_id, ages.get((each.kind, storable(each.key), each.digest), stamp), *problem_rows.encode(each))
        for each in opened
    ]
    bulk_insert(db, problems, ("table_id", "since", *problem_rows.COLUMNS), rows)
    if any(_bears_on_runs(kind, cause) for kind, cause, _ in ids):
        _touch(db, table_id)


def replace_queried(db: sa.Connection, listing: Listing, found: Sequence[Problem], now: datetime) -> None:
    """Store what an import's review queries give now. One that is ticked off stays so until its reason changes."""
    queried = (problems.c.kind == "review", problems.c.cause.not_in(list(REVIEWS)))
    query = sa.select(problems.c.key, problems.c.cause, problems.c.reason).where(*_of_import(listing), *queried)
    before = {ProblemId("review", key, cause): reason for key, cause, reason in db.execute(query)}
    opened = [each for each in found if before.get(each.id) != storable(each.reason)]
    update(db, listing.table_id, Update(opened, list(before.keys() - {each.id for each in found})), now)


def _of_import(listing: Listing) -> list[sa.ColumnElement[bool]]:
    ours = problems.c.owner.is_(None) | problems.c.owner.not_in(listing.others)
    alike = (problems.c.kind == "review") | (problems.c.cause == listing.cause)
    return [problems.c.table_id == listing.table_id, alike, *([ours] if listing.others else [])]


def _covers(listing: Listing, term: str | None, campus: str | None) -> bool:
    return covers(listing.terms, term) and covers(listing.campuses, campus)


def within(db: sa.Connection, listing: Listing) -> list[sa.ColumnElement[bool]]:
    """The conditions for the problems in a listing."""
    conditions = _of_import(listing)
    if listing.terms or listing.campuses:
        places = db.execute(sa.select(problems.c.term, problems.c.campus).where(*conditions).distinct()).all()
        ours = [each for each in places if _covers(listing, *each)]
        if len(ours) < len(places):
            each = ((problems.c.term == term) & (problems.c.campus == campus) for term, campus in ours)
            conditions.append(sa.or_(sa.false(), *each))
    return conditions


def count(db: sa.Connection, listing: Listing) -> Counter[str]:
    """How many records have an open problem of each kind."""
    place, counts = (problems.c.term, problems.c.campus), Counter[str]()
    query = sa.select(problems.c.kind, sa.func.count(problems.c.key.distinct()), *place)
    for kind, n, *where in db.execute(query.where(*_of_import(listing), _IS_OPEN).group_by(problems.c.kind, *place)):
        counts[kind] += n if _covers(listing, *where) else 0
    return +counts


def _chosen(
    db: sa.Connection, listing: Listing, kind: Kind, keys: Iterable[str] | None, as_of: datetime | None
) -> list[sa.ColumnElement[bool]]:
    wanted = [*within(db, listing), problems.c.kind == kind]
    wanted += [] if keys is None else [among(db, problems.c.key, map(storable, keys))]
    return wanted + ([] if as_of is None else [problems.c.since <= microseconds(as_of)])


def digests(
    db: sa.Connection, listing: Listing, kind: Kind, *, keys: Collection[str] | None, as_of: datetime | None
) -> dict[str, str]:
    """By key, the digests of the open problems that `listed` would give."""
    query = sa.select(problems.c.key, problems.c.digest, problems.c.details).order_by(problems.c.key)
    rows = db.execute(query.where(*_chosen(db, listing, kind, keys, as_of), _IS_OPEN)).all()
    return {problem_rows.exact_key(key, details): digest for key, digest, details in rows}


def listed(
    db: sa.Connection,
    listing: Listing,
    kind: Kind,
    *,
    keys: Collection[str] | None = None,
    as_of: datetime | None = None,
    done: bool = False,
    limit: int | None = None,
    offset: int = 0,
) -> tuple[int, list[Listed]]:
    """How many problems there are, and some in the order of their keys. With `as_of`, only those opened by then."""
    wanted = [*_chosen(db, listing, kind, keys, as_of), ~_IS_OPEN if done else _IS_OPEN]
    query = sa.select(*WHOLE).where(*wanted).order_by(problems.c.key, problems.c.cause)
    found = list(map(as_listed, db.execute(query.limit(limit).offset(offset))))
    if limit is None and not offset:
        return len(found), found
    return db.execute(sa.select(sa.func.count()).where(*wanted)).scalar_one(), found


def tick_off(
    db: sa.Connection,
    listing: Listing,
    keys: Iterable[str],
    by: str,
    now: datetime,
    *,
    cause: str | None = None,
    as_of: datetime | None = None,
) -> set[str]:
    """End some records' reviews, and give the keys that had any. Their displaced work is no longer put back.

    `cause` and `as_of` leave open those of other causes, and those that came later.
    """
    wanted = [*_chosen(db, listing, "review", keys, as_of), _IS_OPEN]
    wanted += [] if cause is None else [problems.c.cause == cause]
    ticking = problems.update().where(*wanted).values(done_at=microseconds(now), done_by=by)
    if found := set(db.scalars(ticking.returning(problems.c.key))):
        _touch(db, listing.table_id)
    return found


def note_listings(db: sa.Connection, job: str, found: Sequence[Listing]) -> None:
    """Keep what a job covers, so that its alerts can follow the lists when other jobs' runs change them."""
    upsert(db, listings, [{"job": job, "listings": [list(each) for each in found]}])


def listings_of(db: sa.Connection, jobs: Collection[str]) -> dict[str, list[Listing]]:
    rows: Iterable[Any] = db.execute(listings.select().where(listings.c.job.in_(jobs)))
    return {job: [Listing(*each) for each in found] for job, found in rows}


def addresses(db: sa.Connection) -> set[str]:
    """Those of the tables that jobs have run on."""
    return {Listing(*each).address for found in db.scalars(sa.select(listings.c.listings)) for each in found}


def remove_done(db: sa.Connection, before: datetime) -> None:
    """Remove reviews that were ticked off long ago. A query's review stays, or the query would open it again."""
    db.execute(problems.delete().where(problems.c.done_at < microseconds(before), problems.c.cause.in_(list(REVIEWS))))
