"""All that was written to a target table, newest first, and read no further than the caller wants."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import compress, count, repeat, starmap
from operator import contains
from typing import Any

import orjson
import sqlalchemy as sa

from differ.state.bulk import among
from differ.state.changes import RUN, Change
from differ.state.changesets import CONFIRMED, changesets, unpack
from differ.state.records import records
from differ.state.runs import runs
from importer.entries import entries_at
from importer.report import WRITES, FieldChange

_ACTIONS = (*WRITES, "loaded")
# Spelled out, since a database uses a partial index only for a condition that it can read in the statement.
_IS_WRITTEN = sa.text(f"outcome in {_ACTIONS}")
_FIRST_PAGE = 100
_LARGEST_PAGE = 3200


@dataclass(frozen=True, slots=True, kw_only=True)
class Filter:
    """Which writes to find. A large first load names no record, so only its time can rule it out."""

    table_id: str
    since: datetime | None = None
    before: datetime | None = None
    keys: Collection[str] | None = None
    admits: Callable[[str], bool] | None = None
    """A further test of a record's key."""
    digits: str = ""
    """A number that every wanted key contains. It rules most keys out far more quickly than `admits` does."""

    def places(self, keys: list[str]) -> list[int]:
        """Where the wanted keys are among these."""
        if self.keys is not None:
            likely = map(self.keys.__contains__, keys)
        elif self.digits:
            likely = map(contains, keys, repeat(self.digits))
        else:
            return list(compress(count(), map(self.admits, keys)) if self.admits else range(len(keys)))
        return [place for place in compress(count(), likely) if not self.admits or self.admits(keys[place])]

    def in_time(self) -> list[sa.ColumnElement[bool]]:
        return [*([RUN[0] >= self.since] if self.since else []), *([RUN[0] < self.before] if self.before else [])]


def newest_first(db: sa.Connection, wanted: Filter) -> Iterator[tuple[str, Change]]:
    """Each write with its record's key."""
    yield from _in_changesets(db, wanted)
    yield from _before_changesets(db, wanted)


def known_keys(db: sa.Connection, table_id: str) -> set[str]:
    """The key of every record that the table's history names."""
    found = set(_keys_in_records(db, table_id))
    query = sa.select(changesets.c.id, changesets.c["keys"]).where(changesets.c.table_id == table_id, CONFIRMED)
    for _, keys in _backwards(db, query, changesets.c.id):
        found.update(orjson.loads(keys))
    return found - {""}


def _keys_in_records(db: sa.Connection, table_id: str) -> list[str]:
    return list(db.scalars(sa.select(records.c.key).where(records.c.subject == table_id).distinct()).all())


def _backwards(db: sa.Connection, query: sa.Select[*tuple[Any, ...]], serial: sa.Column[Any]) -> Iterator[Any]:
    """The rows of a query whose first column is `serial`, highest first, fetched in pages that grow."""
    page, size = query, _FIRST_PAGE
    while rows := db.execute(page.order_by(serial.desc()).limit(size)).all():
        yield from rows
        page, size = query.where(serial < rows[-1][0]), min(2 * size, _LARGEST_PAGE)


def _in_changesets(db: sa.Connection, wanted: Filter) -> Iterator[tuple[str, Change]]:
    ours = changesets.join(runs, runs.c.id == changesets.c.run_id)
    listing = sa.select(changesets.c.id, changesets.c["keys"]).where(changesets.c.table_id == wanted.table_id)
    if in_time := wanted.in_time():
        listing = listing.where(sa.exists().where(runs.c.id == changesets.c.run_id, *in_time))
    one = sa.select(changesets.c.data, *RUN).select_from(ours).where(changesets.c.id == sa.bindparam("id"), CONFIRMED)
    for changeset, listed in _backwards(db, listing, changesets.c.id):
        every = orjson.loads(listed)
        places = [0] if every == [""] else wanted.places(every)
        if not places or not (row := db.execute(one, {"id": changeset}).first()):
            continue
        plain, run = unpack(every, row[0]), row[1:]
        # Making the entries is most of the work, and most callers want only the first few.
        for some in filter(None, (places[:_FIRST_PAGE], places[_FIRST_PAGE:])):
            for key, action, fields, reason in entries_at(plain, some):
                if action in _ACTIONS:
                    yield key, Change._make((*run, action, reason, fields))


def _before_changesets(db: sa.Connection, wanted: Filter) -> Iterator[tuple[str, Change]]:
    """The writes that earlier versions of Differ stored, which have a row each in `records`."""
    query = (
        sa.select(records.c.id, records.c.key, records.c.fields, *RUN, records.c.outcome, records.c.message)
        .join_from(records, runs, runs.c.id == records.c.run_id)
        .where(records.c.subject == wanted.table_id, _IS_WRITTEN, *wanted.in_time())
    )
    if wanted.keys is not None or wanted.admits:
        keys = _keys_in_records(db, wanted.table_id) if wanted.keys is None else list(wanted.keys)
        chosen = [keys[place] for place in wanted.places(keys)]
        if wanted.keys is not None or len(chosen) < len(keys):
            query = query.where(among(db, records.c.key, [*chosen, ""]))
    for _, key, fields, *rest in _backwards(db, query, records.c.id):
        yield key, Change._make((*rest, list(starmap(FieldChange, fields or ()))))
