"""What a run has decided to do, and has yet to do."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from importer.compare.diff import Edit, Loss
from importer.databases.contract import Row
from importer.databases.fingerprints import Numbers
from importer.ledger import Pending
from importer.records import Node
from importer.report import Action, Entry, FieldChange
from importer.spool import Spool

_MOST_PENDING = 50_000


def digest(value: object) -> str:
    """A short name for a value, the same in every process."""
    return hashlib.blake2b(repr(value).encode(errors="replace"), digest_size=10).hexdigest()


@dataclass(slots=True)
class Change:
    """One record to write."""

    key: Row
    name: str
    """The key as people type it."""
    action: Action
    edits: Sequence[Edit]
    fields: Sequence[FieldChange]
    source: Node | None
    """None for a record that is missing."""
    term: object = None
    campus: object = None
    losses: Sequence[Loss] = ()
    notes: Sequence[Entry] = ()
    """What to report if it is written."""
    remembered: str | None = None
    surveyed: bool = True
    """Whether surveys of the source see this record, so that it can be settled."""


@dataclass
class Plan:
    """The updater takes `safe` and `notes` out as they grow. The rest waits until the whole source has been read."""

    safe: list[Change] = field(default_factory=list)
    risky: Spool[list[Change]] = field(default_factory=Spool)
    """The changes with losses, which the guard may hold."""
    notes: list[Entry] = field(default_factory=list)
    """Entries that need no write, such as rejections."""
    remember: Spool[dict[str, str]] = field(default_factory=Spool)
    pending: Pending = field(default_factory=Pending)
    settled: list[Numbers] = field(default_factory=list)
    """Arrays with a row for each record: its locator and fingerprint in the source, and then in the target."""
    examined: set[str] = field(default_factory=set)
    """The held keys that were compared."""
    present: set[tuple[object, int]] = field(default_factory=set)
    """The terms and levels for which the source has candidate rows."""
    total: int | None = None
    compared: int = 0
    gone: int = 0
    """The records that were found in the target only."""
    missing: int = 0
    """Those of them that call for a write."""

    def settle(self, records: Sequence[tuple[int, int, int, int]]) -> None:
        if records:
            self.settled.append(np.array(records, np.int64))

    def postpone(self, key: Row | None, source: Node | None) -> None:
        """Make a record a candidate in the next run."""
        pending = self.pending
        if len(pending.sources) + len(pending.targets) > _MOST_PENDING:
            pending.overflowed = True
            return
        if key is not None:
            pending.targets.add(key)
        if source:
            pending.sources[source.locator] = source.tag
