"""The top query's values for each record of an import that has a label, by which people pick records.

They change far more often than labels do, and rewriting rows all over a table would take as long as the import itself.
So runs add batches, in which a record's values replace those in earlier ones, and `cleanup` drops what is replaced.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, compress
from typing import Any, NamedTuple

import orjson
import sqlalchemy as sa
from isal import isal_zlib

from differ.state import labels
from differ.state.bulk import among
from differ.state.records import storable
from differ.state.schema import Json, Serial, metadata

label_values = sa.Table(
    "label_values",
    metadata,
    sa.Column("id", Serial, primary_key=True),
    sa.Column("import_id", sa.Text),
    sa.Column("names", Json),
    sa.Column("digests", sa.LargeBinary),
    sa.Column("data", sa.LargeBinary),
)

DIGEST_SIZE = 16
_RECORDS_A_BATCH = 10_000
_BYTES_AT_ONCE = 1 << 20


class Batch(NamedTuple):
    names: Sequence[str]
    """The query's columns."""
    digests: bytes
    """For each record, `DIGEST_SIZE` bytes by which a run tells that its values are stored already."""
    data: bytes
    """Compressed JSON: a list of the keys, and one of each column's values, which may be padded or null."""

    @classmethod
    def of(cls, names: Sequence[str], digests: bytes, columns: Sequence[object]) -> "Batch":
        return cls(names, digests, isal_zlib.compress(orjson.dumps(columns), 1))

    def columns(self) -> list[list[Any]]:
        keys, *values = orjson.loads(isal_zlib.decompress(self.data))
        return [list(map(storable, keys)), *values]


def add(db: sa.Connection, import_id: str, batch: Batch) -> None:
    db.execute(label_values.insert(), {"import_id": import_id, **batch._asdict()})


def digests(db: sa.Connection, import_id: str, after: int) -> Iterator[tuple[int, bytes]]:
    """The digests of the batches after one, oldest first: some at a time, each time with the last batch's ID."""
    query = sa.select(label_values.c.id, label_values.c.digests).where(label_values.c.import_id == import_id)
    gathered, last = bytearray(), after
    for last, added in db.execute(query.where(label_values.c.id > after).order_by(label_values.c.id)):
        gathered += added
        if len(gathered) >= _BYTES_AT_ONCE:
            yield last, bytes(gathered)
            gathered.clear()
    if gathered:
        yield last, bytes(gathered)


def _newest_first(db: sa.Connection, import_id: str) -> Iterator[tuple[int, Batch]]:
    query = sa.select(label_values.c.id, *label_values.c[Batch._fields]).where(label_values.c.import_id == import_id)
    rows = db.execute(query.order_by(label_values.c.id.desc()))
    return ((id, Batch(*batch)) for id, *batch in rows)


def column_names(db: sa.Connection, import_id: str) -> list[str]:
    """The columns that are stored for some record, beginning with those of the latest run."""
    names = sa.cast(label_values.c.names, sa.Text)
    query = sa.select(names).where(label_values.c.import_id == import_id).group_by(names)
    found = db.scalars(query.order_by(sa.func.max(label_values.c.id).desc()))
    return list(dict.fromkeys(chain.from_iterable(map(orjson.loads, found))))


def with_values(db: sa.Connection, import_id: str, values: Mapping[str, Collection[str]]) -> set[str]:
    """The keys of the records in which each of some columns has one of its folded values."""
    found, seen, fold = set[str](), set[str](), cache(lambda value: labels.folded((value or "").strip()))
    for _, batch in _newest_first(db, import_id):
        keys, *columns = batch.columns()
        if values.keys() <= {*batch.names}:
            tests = ([fold(value) in some for value in columns[batch.names.index(n)]] for n, some in values.items())
            found.update(key for key, *met in zip(keys, *tests) if all(met) and key not in seen)
        seen.update(keys)
    return found


def import_ids(db: sa.Connection) -> Sequence[str]:
    return db.scalars(sa.select(label_values.c.import_id).distinct()).all()


class Merge(NamedTuple):
    """A batch that has all that is still wanted of some others, and takes the place of the newest of them."""

    sizes: dict[int, int]
    """By ID, the length of the digests that each of the others had."""
    batch: Batch | None


def merges(db: sa.Connection, import_id: str) -> list[Merge]:
    """How to drop the values that were replaced and those of records that have no label, and join small batches.

    Values only ever move to a later ID, so a run that has read the digests up to some batch misses none.
    """
    found: list[Merge] = []
    sizes, rows, names, has_dropped = dict[int, int](), list[tuple[Any, ...]](), list[str](), False

    def finish() -> None:
        if has_dropped or len(sizes) > 1:
            hashes, *columns = zip(*rows) if rows else [()]
            found.append(Merge(sizes, Batch.of(names, b"".join(hashes), columns) if rows else None))

    # The batches are read first, since a run stores a new record's label before its values.
    batches, labelled = list(_newest_first(db, import_id)), labels.keys(db, import_id)
    for id, batch in batches:
        columns = batch.columns()
        is_wanted = list(map(labelled.__contains__, columns[0]))
        labelled.difference_update(columns[0])
        if batch.names != names or len(rows) + sum(is_wanted) > _RECORDS_A_BATCH:
            finish()
            sizes, rows, names, has_dropped = {}, [], list(batch.names), False
        hashes = (batch.digests[at : at + DIGEST_SIZE] for at in range(0, len(batch.digests), DIGEST_SIZE))
        sizes[id] = len(batch.digests)
        rows += compress(zip(hashes, *columns), is_wanted)
        has_dropped |= not all(is_wanted)
    finish()
    return found


def merge(db: sa.Connection, merge: Merge) -> None:
    """It does nothing if another cleanup has got to these batches first."""
    ours, newest = among(db, label_values.c.id, merge.sizes), label_values.c.id == max(merge.sizes)
    sizes = sa.select(label_values.c.id, sa.func.length(label_values.c.digests)).where(ours).with_for_update()
    if dict(db.execute(sizes).all()) == merge.sizes:
        db.execute(label_values.delete().where(ours & ~newest if merge.batch else ours))
        if merge.batch:
            db.execute(label_values.update().where(newest).values(merge.batch._asdict()))
