"""What changed in a sync job's table, and finding its records by what people call them. Both read only the state."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

import sqlalchemy as sa

from differ.config.errors import suggest
from differ.engine.runtime import Runtime
from differ.operations.errors import UsageError
from differ.operations.records import as_rows, sync_job
from differ.state import labels, writes
from differ.state.changes import Change
from differ.state.labels import Found, folded
from importer import keys
from importer.wording import quote

COLUMNS = ("at", "run", "job", "key", "label", "action", "field", "row", "old", "new", "reason")
_AT_ONCE = 2000


class LabelledChange(NamedTuple):
    key: str
    label: str | None
    change: Change

    def as_json(self) -> dict[str, Any]:
        return {"key": self.key, "label": self.label, **self.change.as_json()}

    def as_rows(self) -> Iterator[tuple[Any, ...]]:
        """Rows under `COLUMNS`: one for each field, or one for a change that has none."""
        at, run, job, _, action, reason, fields = self.change
        for key, _, *rest in as_rows([(self.key, action, fields, reason)]):
            yield at.replace(microsecond=0), run, job, key, self.label, action, *rest


async def search(
    runtime: Runtime,
    name: str,
    take: Callable[[Sequence[LabelledChange]], None],
    *,
    since: datetime | None = None,
    before: datetime | None = None,
    where: Iterable[tuple[str, str]] = (),
    limit: int | None = None,
) -> None:
    """Hand `take` the writes of any job to the records in a job's terms, newest first, in batches and in a thread.

    `where` has columns of the query with values. A record needs one of the values of each of those columns.
    """
    job, resources = await sync_job(runtime, name), runtime.resources()
    definition, import_id = job.sync.definition, job.import_id(resources)
    in_key, others = dict[str, set[str]](), dict[str, set[str]]()
    for column, value in where:
        values = in_key if column.lower() in keys.names(definition) else others
        values.setdefault(column.lower(), set()).add(folded(value.strip()))
    if others and not definition.label:
        raise UsageError(
            f"--where: {quote(next(iter(others)))} is not part of the key ({', '.join(keys.names(definition))}), and "
            f"other columns are kept only for an import with a label; add label: to {job.sync.detection.import_file}"
        )

    def read(db: sa.Connection) -> None:
        chosen = _with_values(db, name, import_id, others) if others else None
        wanted = writes.Filter(
            table_id=job.table_id(resources),
            since=since,
            before=before,
            keys=chosen,
            admits=job.key_test(in_key),
            digits=_number_in_key(in_key, definition.term),
        )
        found = islice(writes.newest_first(db, wanted), limit)
        while batch := list(islice(found, _AT_ONCE)):
            known = labels.of_keys(db, import_id, {key for key, _ in batch}) if definition.label else {}
            take([LabelledChange(key, known.get(key), change) for key, change in batch])

    await runtime.state.read(read)


def _number_in_key(values: Mapping[str, Collection[str]], term: str | None) -> str:
    """One of the key's parts for which a single number is asked, other than the term, which most keys share."""
    single = (value for name, some in values.items() if len(some) == 1 and name != term for value in some)
    return next((value.lstrip("0") for value in single if value.isdigit()), "")


def _with_values(db: sa.Connection, job: str, import_id: str, values: Mapping[str, Collection[str]]) -> set[str]:
    if not (usual := labels.column_names(db, import_id)):
        raise UsageError(f"--where: no run has stored the records' columns yet; `differ run {job}` does")
    for name in values:
        if not labels.column_names(db, import_id, having=name):
            raise UsageError(f"--where: the query has no column {quote(name)}; {suggest(name, usual)}")
    return labels.with_values(db, import_id, values)


class Matches(NamedTuple):
    records: list[Found]
    has_labels: bool
    """If not, only the keys that the history names were searched."""


async def find(runtime: Runtime, name: str, text: str) -> Matches:
    """The records in a job's terms whose label or key has all the words. Those with them as whole words come first."""
    job, resources = await sync_job(runtime, name), runtime.resources()
    if not (words := folded(text).split()):
        raise UsageError("give a word of the record's label or key")

    def read(db: sa.Connection) -> Matches:
        if job.sync.definition.label and labels.column_names(db, import_id := job.import_id(resources)):
            return Matches(labels.with_words(db, import_id, words), has_labels=True)
        known = ((key, folded(key)) for key in writes.known_keys(db, job.table_id(resources)))
        return Matches([Found(key, None, None) for key, plain in known if all(w in plain for w in words)], False)

    def rank(record: Found) -> tuple[int, str, str]:
        whole = folded(f"{record.label or ''} {record.key}").replace(",", " ").replace("-", " ").split()
        return len(set(words).difference(whole)), record.label or "", record.key

    found, covers = await runtime.state.read(read), job.key_test()
    return found._replace(records=sorted((each for each in found.records if not covers or covers(each.key)), key=rank))
