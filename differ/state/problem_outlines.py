"""The problems of several tables at once, read without the values that make a problem large."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cache
from typing import NamedTuple

import orjson
import sqlalchemy as sa

from differ.state import labels
from differ.state.bulk import among
from differ.state.keys import parts_of
from differ.state.problems import WHOLE, Listed, as_listed, listings_of, problems
from differ.state.records import storable
from importer.problems import Group, Kind


class Outline(NamedTuple):
    table_id: str
    kind: Kind
    key: str
    cause: str
    term: str | None
    campus: str | None
    owner: str | None
    reason: str
    since: int
    done_at: int | None
    """Both in microseconds."""
    groups: tuple[Group, ...]
    """For a hold, the guard's groups in which it is counted."""


def of_tables(
    db: sa.Connection, table_ids: Collection[str], keys: Collection[str] | None = None, kind: Kind | None = None
) -> list[Outline]:
    """All their problems, or those of some records or of one kind, with the reviews that are ticked off."""

    @cache
    def groups(details: str | None) -> tuple[Group, ...]:
        return tuple(Group(*group) for group, _ in orjson.loads(details or "{}").get("counted", ()))

    columns = (problems.c[name] for name in Outline._fields[:-1])
    query = sa.select(*columns, sa.case((problems.c.kind == "held", problems.c.details)))
    query = query.where(problems.c.table_id.in_(table_ids))
    if kind:
        query = query.where(problems.c.kind == kind)
    if keys is not None:
        query = query.where(among(db, problems.c.key, map(storable, keys)))
    return [Outline._make((*row[:-1], groups(row[-1]))) for row in db.execute(query).all()]


def in_full(db: sa.Connection, outlines: Sequence[Outline]) -> list[Listed | None]:
    """The problem of each outline, or None where it has ended or changed."""
    keys, found = defaultdict(set), {}
    for each in outlines:
        keys[each.table_id, each.kind].add(each.key)
    for (table_id, kind), some in keys.items():
        wanted = (problems.c.table_id == table_id, problems.c.kind == kind, among(db, problems.c.key, some))
        for row in db.execute(sa.select(*WHOLE).where(*wanted)).all():
            found[table_id, kind, row.key, row.cause, row.since] = row
    rows = (found.get((*each[:4], each.since)) for each in outlines)
    return [as_listed(row) if row else None for row in rows]


def labels_of(db: sa.Connection, job: str, keys: Collection[str]) -> dict[str, str]:
    """The labels of some records that have a problem on one of a job's lists."""
    table_ids = [each.table_id for each in listings_of(db, [job]).get(job, ())]
    import_ids = {
        f"{each.table_id} {each.owner}" for each in of_tables(db, table_ids, [parts_of(key)[1] for key in keys])
    }
    return labels.of_imports(db, import_ids, keys)
