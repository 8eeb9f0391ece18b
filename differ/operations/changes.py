"""What changed in the tables that are synced. It reads only the state."""

import heapq
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, tzinfo
from itertools import islice
from typing import Any, NamedTuple

import sqlalchemy as sa

from differ.config.errors import suggest
from differ.engine.runtime import Runtime
from differ.operations import imports
from differ.operations.errors import UsageError
from differ.operations.imports import Coverage
from differ.operations.records import as_rows
from differ.state import label_values, labels, writes
from differ.state.changes import Change
from differ.state.keys import key_json
from differ.state.labels import folded
from importer import keys
from importer.wording import quote

COLUMNS = ("at", "run", "job", "key", "label", "action", "field", "row", "old", "new", "reason")
_AT_ONCE = 2000


class ColumnError(UsageError):
    """Records cannot be picked by this column."""


class LabelledChange(NamedTuple):
    key: str
    label: str | None
    change: Change

    def as_json(self) -> dict[str, Any]:
        return {**key_json(self.key), "label": self.label, **self.change.as_json()}

    def as_rows(self, zone: tzinfo) -> Iterator[tuple[Any, ...]]:
        """Rows under `COLUMNS`: one for each field, or one for a change that has none."""
        at, run, job, _, action, reason, fields = self.change
        for key, _, *rest in as_rows([(self.key, action, fields, reason)]):
            yield at.replace(microsecond=0).astimezone(zone), run, job, key, self.label, action, *rest


async def search(
    runtime: Runtime,
    name: str | None,
    take: Callable[[Iterator[LabelledChange]], object],
    *,
    since: datetime | None = None,
    before: datetime | None = None,
    where: Iterable[tuple[str, str]] = (),
    action: str | None = None,
    field: str = "",
    limit: int | None = None,
    offset: int = 0,
) -> None:
    """Hand `take` the writes of any job to the records in one job's terms, or to all, newest first and in a thread.

    `where` has columns of the query with values. A record needs one of the values of each of those columns. `field` is
    part of a field's name, and leaves out the changes to any other.
    """
    coverages, values = await imports.coverages(runtime, name), dict[str, set[str]]()
    for column, value in where:
        values.setdefault(column.strip().lower(), set()).add(folded(value.strip()))

    def of_table(db: sa.Connection, coverage: Coverage) -> Iterator[tuple[Coverage, str, Change]]:
        wanted = _filter(db, coverage, values, since, before, in_scope=name is not None)
        found = ((key, each) for key, each in writes.newest_first(db, wanted) if action in (None, each.action))
        return ((coverage, key, some) for key, each in found if (some := _with_field(each, field)))

    def read(db: sa.Connection) -> None:
        tables, errors = dict[str, Iterator[tuple[Coverage, str, Change]]](), []
        for coverage, *_ in sorted(imports.by_import(coverages).values(), key=lambda some: not some[0].is_labelled):
            try:
                if coverage.listing.table_id not in tables:
                    tables[coverage.listing.table_id] = of_table(db, coverage)
            except ColumnError as error:
                errors.append(error)
        if errors and not tables:
            raise errors[0]
        merged = heapq.merge(*tables.values(), key=lambda each: each[2].at, reverse=True)
        take(
            _labelled(
                db, islice(merged, offset, None if limit is None else offset + limit), of_one_job=name is not None
            )
        )

    await runtime.state.read(read)


def _with_field(change: Change, field: str) -> Change | None:
    if not (wanted := field.strip().lower().replace(" ", "_")):
        return change
    fields = [each for each in change.fields if wanted in each.field.lower().replace(" ", "_")]
    return change._replace(fields=fields) if fields else None


def _labelled(
    db: sa.Connection, found: Iterator[tuple[Coverage, str, Change]], *, of_one_job: bool
) -> Iterator[LabelledChange]:
    while batch := list(islice(found, _AT_ONCE)):
        known = {
            import_id: labels.of_keys(db, import_id, {key for each, key, _ in batch if each.import_id == import_id})
            for import_id in {each.import_id for each, *_ in batch if each.is_labelled}
        }
        for each, key, change in batch:
            shown = each.qualified(key) if of_one_job or change.job == each.name else key
            yield LabelledChange(shown, known.get(each.import_id, {}).get(key), change)


def _filter(
    db: sa.Connection,
    coverage: Coverage,
    values: Mapping[str, Collection[str]],
    since: datetime | None,
    before: datetime | None,
    *,
    in_scope: bool,
) -> writes.Filter:
    job = coverage.job
    definition, names = job.sync.definition, keys.names(job.sync.definition)
    in_key = {column: some for column, some in values.items() if column in names}
    others = {column: some for column, some in values.items() if column not in names}
    if others and not definition.label:
        raise ColumnError(
            f"{quote(next(iter(others)))} is not part of the key ({', '.join(names)}), and other columns are kept "
            f"only for an import with a label; add label: to {job.sync.detection.import_file}"
        )
    unscoped = job.model_copy(update={"terms": None, "campuses": None})
    return writes.Filter(
        table_id=coverage.listing.table_id,
        since=since,
        before=before,
        keys=_with_values(db, coverage.name, coverage.import_id, others) if others else None,
        admits=(job if in_scope else unscoped).key_test(in_key),
        digits=_number_in_key(in_key, definition.term),
    )


def _number_in_key(values: Mapping[str, Collection[str]], term: str | None) -> str:
    """One of the key's parts for which a single number is asked, other than the term, which most keys share."""
    single = (value for name, some in values.items() if len(some) == 1 and name != term for value in some)
    return next((value.lstrip("0") for value in single if value.isdigit()), "")


def _with_values(db: sa.Connection, job: str, import_id: str, values: Mapping[str, Collection[str]]) -> set[str]:
    if not (usual := label_values.column_names(db, import_id)):
        raise ColumnError(f"no run has stored the records' columns yet; run {job} first")
    for name in values:
        if name not in usual:
            raise ColumnError(f"the query has no column {quote(name)}; {suggest(name, usual)}")
    return label_values.with_values(db, import_id, values)


class Choices(NamedTuple):
    jobs: list[str]
    columns: Sequence[str]
    """Those by which records can be picked."""


async def choices(runtime: Runtime) -> Choices:
    coverages = await imports.coverages(runtime)

    def read(db: sa.Connection) -> Iterator[str]:
        for import_id, (coverage, *_) in imports.by_import(coverages).items():
            yield from keys.names(coverage.job.sync.definition)
            yield from label_values.column_names(db, import_id) if coverage.is_labelled else ()

    return Choices(sorted({each.name for each in coverages}), await runtime.state.read(lambda db: sorted({*read(db)})))
