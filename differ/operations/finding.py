"""Finding records by what people call them. It reads only the state."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from differ.engine.runtime import Runtime
from differ.operations import imports
from differ.operations.errors import UsageError
from differ.operations.imports import Coverage
from differ.state import labels, writes
from differ.state.keys import key_json, parts_of
from differ.state.labels import Found, folded

_JOINED = re.compile(r"(?<=[^\W\d])(?=\d)")


class Match(NamedTuple):
    key: str
    label: str | None
    gone_at: datetime | None
    job: str
    """One that covers it."""
    import_id: str

    def as_json(self) -> dict[str, Any]:
        return {**key_json(self.key), "label": self.label, "gone_at": self.gone_at, "job": self.job}


class Matches(NamedTuple):
    records: list[Match]
    has_labels: bool
    """If not, then of some import only the keys that the history names were searched."""
    is_complete: bool


async def find(runtime: Runtime, job: str | None, text: str, *, most: int | None = None) -> Matches:
    """The records, of one job or of any, whose label or key has all the words. Whole words come first.

    No more than `most` of each import are looked at.
    """
    by_import = imports.by_import(await imports.coverages(runtime, job))
    if not (words := folded(text).split()):
        raise UsageError("give a word of the record's label or key")

    def read(db: sa.Connection, words: Sequence[str]) -> Matches:
        parts = [_of_import(db, some, words, most, in_scope=job is not None) for some in by_import.values()]

        def rank(record: Match) -> tuple[int, str, str]:
            whole = (
                folded(f"{record.label or ''} {parts_of(record.key)[1]}").replace(",", " ").replace("-", " ").split()
            )
            return len(set(words).difference(whole)), record.label or "", record.key

        found = sorted((record for part in parts for record in part.records), key=rank)
        return Matches(found, all(part.has_labels for part in parts), all(part.is_complete for part in parts))

    found = await runtime.state.read(read, words)
    # People type CHEM101 for CHEM 101.
    apart = _JOINED.sub(" ", " ".join(words)).split()
    return found if found.records or apart == words else await runtime.state.read(read, apart)


def _of_import(
    db: sa.Connection, coverages: Sequence[Coverage], words: Sequence[str], most: int | None, *, in_scope: bool
) -> Matches:
    first = coverages[0]
    words = first.own_words(words)
    if has_labels := first.is_labelled and labels.has_any(db, first.import_id):
        found = labels.with_words(db, first.import_id, words, most)
    else:
        known = ((key, folded(key)) for key in writes.known_keys(db, first.listing.table_id))
        found = [Found(key, None, None) for key, plain in known if all(word in plain for word in words)][:most]
    tests, matches = [(each, each.job.key_test()) for each in coverages], []
    for record in found:
        covering = next((each for each, admits in tests if not admits or admits(record.key)), None)
        if job := covering or (None if in_scope else first):
            matches.append(Match(job.qualified(record.key), record.label, record.gone_at, job.name, first.import_id))
    return Matches(matches, has_labels, len(found) != most)
