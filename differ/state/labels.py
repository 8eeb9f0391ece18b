"""What people call each record of an import, as the source last gave it."""

import unicodedata
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

import orjson
import sqlalchemy as sa

from differ.state import signals
from differ.state.bulk import among
from differ.state.keys import parts_of
from differ.state.records import storable
from differ.state.schema import Instant, bulk_insert, holds_text, metadata

labels = sa.Table(
    "labels",
    metadata,
    sa.Column("import_id", sa.Text, primary_key=True),
    sa.Column("key", sa.Text, primary_key=True),
    sa.Column("label", sa.Text),
    sa.Column("words", sa.Text),
    sa.Column("digest", sa.BigInteger),
    sa.Column("gone_at", Instant),
)


class Encoded(NamedTuple):
    key: str
    label: str
    words: str
    """The label and the key, folded."""
    digest: int
    """Changes with the label. It is cleared while the source lacks the record."""


_SIGNAL = "labels "
_IN_PLACE = "on conflict do update set gone_at = null, " + ", ".join(
    f'"{name}" = excluded."{name}"' for name in Encoded._fields[1:]
)


class Found(NamedTuple):
    key: str
    label: str | None
    gone_at: datetime | None
    """When a run first saw that the source no longer has it."""


def folded(text: str) -> str:
    """Text as searches compare it: without letter case or accents."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold().replace("\N{LATIN SMALL LETTER DOTLESS I}", "i"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def encode(key: str, label: str, digest: int) -> Encoded:
    key, label = storable(key), storable(label)
    return Encoded(key, label, folded(f"{label} {key}"), digest)


def _of(db: sa.Connection, import_id: str, keys: Iterable[str]) -> sa.ColumnElement[bool]:
    return (labels.c.import_id == import_id) & among(db, labels.c.key, map(storable, keys))


def digests(db: sa.Connection, import_id: str, keys: Collection[str]) -> dict[str, int | None]:
    as_one = sa.func.json_group_object if db.dialect.name == "sqlite" else sa.func.json_object_agg
    found = sa.select(sa.cast(as_one(labels.c.key, labels.c.digest), sa.Text)).where(_of(db, import_id, keys))
    return dict(orjson.loads(db.scalar(found) or "{}"))


def version(db: sa.Connection, import_id: str) -> int:
    """It rises by one with each `put` and each `mark_gone`."""
    return signals.count(db, _SIGNAL + import_id)


def put(db: sa.Connection, import_id: str, rows: Sequence[Encoded]) -> None:
    """Only a run that holds the target table's lock writes its labels, so no other inserts the same keys meanwhile."""
    if db.dialect.name != "sqlite":
        db.execute(labels.delete().where(_of(db, import_id, (row.key for row in rows))))
    bulk_insert(db, labels, ("import_id", *Encoded._fields), [(import_id, *row) for row in rows], _IN_PLACE)
    signals.send(db, _SIGNAL + import_id)


def mark_gone(db: sa.Connection, import_id: str, keys: Collection[str], now: datetime) -> None:
    db.execute(labels.update().where(_of(db, import_id, keys)).values(gone_at=now, digest=None))
    signals.send(db, _SIGNAL + import_id)


def of_keys(db: sa.Connection, import_id: str, keys: Collection[str]) -> dict[str, str]:
    return dict(db.execute(sa.select(labels.c.key, labels.c.label).where(_of(db, import_id, keys))).all())


def of_imports(db: sa.Connection, import_ids: Iterable[str], keys: Collection[str]) -> dict[str, str]:
    """The labels of some keys, in any of these imports. A qualified key is looked up only in its own import."""
    found, split = dict[str, str](), [(*parts_of(key), key) for key in keys]
    for import_id in import_ids:
        asked = {own: key for name, own, key in split if name in (None, import_id.partition(" ")[2])}
        found |= {asked[own]: label for own, label in of_keys(db, import_id, asked).items() if own in asked}
    return found


def has_any(db: sa.Connection, import_id: str) -> bool:
    return db.scalar(sa.select(labels.c.key).where(labels.c.import_id == import_id).limit(1)) is not None


def keys(db: sa.Connection, import_id: str) -> set[str]:
    return set(db.scalars(sa.select(labels.c.key).where(labels.c.import_id == import_id)).all())


def with_words(db: sa.Connection, import_id: str, words: Iterable[str], limit: int | None = None) -> list[Found]:
    """The records whose label or key has all of some folded words."""
    wanted = (holds_text(db, labels.c.words, word) for word in words)
    query = sa.select(labels.c.key, labels.c.label, labels.c.gone_at).where(labels.c.import_id == import_id, *wanted)
    return list(map(Found._make, db.execute(query.limit(limit)).all()))
