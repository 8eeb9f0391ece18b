"""Turns what scans show into candidates for the importer, and the importer's result into what is known next time."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from differ.detection.cache import AT_ONCE, SOURCE, TARGET, FingerprintCache, Places
from importer.candidates import Candidates, Counterparts, Result, fingerprint
from importer.databases.frames import filled, where
from importer.databases.integers import NO_NUMBERS, Mask, Numbers, among, distinct, positions
from importer.databases.scanner import MOST_LISTED, Scan, Scanner, bucket_sums
from importer.databases.selection import COUNT_BITS
from importer.databases.transaction import WriteMarker
from importer.read.target import storable
from importer.schema.bound import BoundImport, Level

Changes = Sequence[tuple[Numbers, Numbers]]
"""For each watched table on one side: the key hashes whose fingerprints changed, and what those are now."""

_UNCHANGED = (NO_NUMBERS, NO_NUMBERS)
_DENSE = 25
"""From one record in this many, a pass over a table's keys is as quick as its index."""
_FEW = 100


@dataclass(frozen=True)
class Narrowed:
    """The candidates of one tick."""

    candidates: Candidates
    stale: Places = field(default_factory=lambda: np.empty(0, np.intp))
    """The cache's entries that are no longer valid."""
    source_changes: Changes = ()
    """What the scan of the source found."""
    orphans: Numbers = field(default_factory=lambda: NO_NUMBERS)
    """The changed key hashes that have rows of children but no top row, as those of other campuses do."""
    covered: int = 0
    """How many other source records are known to need no write."""
    marker: WriteMarker | None = None


class ComparedTargets(NamedTuple):
    """The target's records that a run compared, and the cache's entries for them."""

    key_hashes: Numbers
    places: Places


class _Stale(NamedTuple):
    """Entries that are no longer valid, with their source key hashes."""

    keys: Numbers
    places: Places

    def of(self, keys: Numbers, chosen: Mask) -> tuple[Places, Places]:
        """Those of the chosen source key hashes that have such an entry, and where each entry is."""
        found = positions(keys, self.keys)
        return (at := np.flatnonzero(chosen & (found >= 0))), self.places[found[at]]


class DetectionState:
    """All that a differencer knows of one import's records."""

    def __init__(self, bound: BoundImport) -> None:
        self._bound = bound
        self.cache = FingerprintCache(len(bound.watched))
        self.marker: WriteMarker | None = None
        """The write marker of the last run after which every target record in scope was cached or pending."""
        self.pending: pl.DataFrame | None = None
        """The records that the last run left to be compared again, as it leaves a held or a rejected one."""
        self.pending_targets = NO_NUMBERS
        self.absent: pl.DataFrame | None = None
        """The keys of cached missing records, where one could return in a campus that no scan covers."""
        self.refused: Mapping[int, str] = {}
        self.held: Set[str] = frozenset()
        """The keys of the holds that the last run met or made."""
        self.may_skip = True
        """Whether unchanged children may be left unread. Once that has proved wrong, it is off until a run finishes."""
        self.rows_written: Numbers | None = None
        """The source's own count of the rows written to the tables of each query, as of the last scan."""

    def expected(self, side: int) -> Numbers | None:
        """Each table's bucket sums on a side, if nothing has changed there.

        They include the pending records that are read on that side whatever a scan shows.
        """
        if not self.cache.entries:
            return None
        sums: Numbers = self.cache.sums[side]
        name, pending = ("source", "target")[side], self.pending
        columns = [f"{name}_key", *(fingerprint(name, level.number) for level in self._bound.watched)]
        if pending is None or not {*columns} <= {*pending.columns} or (side == SOURCE and self._bound.detection_query):
            return sums
        # Only a scan leads to the source's rows of the others.
        pending = where(pending, pending["scanned"]) if side == SOURCE else pending
        keys, *tables = (filled(pending[column], 0).to_numpy() for column in columns)
        return sums + np.stack([bucket_sums(keys, hashes) for hashes in tables])

    def with_keys(
        self, narrowed: Narrowed, scanner: Scanner, changes: Changes, conditions: Sequence[str] = ()
    ) -> Narrowed:
        """The same candidates, with what lets the source find them by an index.

        All but the pending ones come from the scanner's last scan, which found these `changes`, and meet `conditions`.
        """
        sources, pending = narrowed.candidates.sources, self.pending
        if sources is None or not len(sources):
            return narrowed
        keys = scanner.keys(sources)
        if pending is not None and len(pending := where(pending, pending["scanned"])):
            own, conditions = pending[["source_key", *self._bound.given_names]], ()
            is_quiet = not any(len(changed) for changed, _ in changes) and len(sources) == len(own)
            if keys is None and is_quiet and len(own) <= max(self.cache.entries // _DENSE, _FEW):
                keys = own.clear()
            keys = pl.concat([keys, own]) if keys is not None and self.can_list_pending else None
        return replace(narrowed, candidates=replace(narrowed.candidates, source_keys=keys, conditions=conditions))

    @property
    def can_list_pending(self) -> bool:
        """Whether naming the pending records' keys finds all their rows, as it does not if one has two spellings."""
        return self.pending is None or self.pending["listable"].filter(self.pending["scanned"]).all()

    def changes(self, side: int, scans: Sequence[Scan | None], *, only: Numbers | None = None) -> Changes:
        return [self.cache.changed(side, n, scan, only) if scan else _UNCHANGED for n, scan in enumerate(scans)]

    def narrow(self, ours: Changes, theirs: Changes, *, full: bool) -> Narrowed:
        """The candidates, given what has changed in the source and in the target."""
        cache, bound = self.cache, self._bound
        sources, targets = (distinct(NO_NUMBERS, *(keys for keys, _ in side)) for side in (ours, theirs))
        stale = distinct(cache.find(SOURCE, sources), cache.find(TARGET, targets))
        if not bound.root.inserts and len(cache.find(TARGET, targets)) < len(targets):
            # A row has appeared in the target, and may be that of any record which was skipped.
            stale = distinct(stale, cache.source_only())
        of_stale = cache.key_hashes[SOURCE, cache.on_side(SOURCE, stale)]
        sources = distinct(sources, of_stale[~among(of_stale, sources)])
        had_tops = cache.key_hashes[SOURCE, stale[cache.has_top(SOURCE, stale)]]
        orphans = self._without_tops(sources, had_tops, *ours[0]) if bound.root.children else NO_NUMBERS
        sources = sources[~among(sources, orphans[~among(orphans, had_tops)])]
        # A record that the source still has leads to its own target row, which need not be looked for.
        top_keys, top_now = ours[0]
        paired = stale[cache.has_top(SOURCE, stale) & cache.has_top(TARGET, stale)]
        paired = paired[~among(cache.key_hashes[SOURCE, paired], top_keys[top_now == 0]) & (not bound.detection_query)]
        unpaired = cache.on_side(TARGET, np.setdiff1d(stale, paired, assume_unique=True))
        targets = distinct(targets, self.pending_targets, cache.key_hashes[TARGET, unpaired])
        targets = targets[~among(targets, cache.key_hashes[TARGET, paired])]
        keys = None
        if self.pending is not None:
            sources = distinct(sources, self.pending.filter("scanned")["source_key"].to_numpy())
            keys = self.pending.filter(storable(bound.key_names))[bound.key_names]
        skipped = self._skipped(paired, ours, theirs)
        in_source, in_target = cache.key_hashes[:, paired]
        counterparts = None
        if cache.entries // _DENSE < len(paired) <= MOST_LISTED:
            counterparts = Counterparts(in_target, {number: in_target[chosen] for number, chosen in skipped.items()})
        # Any other candidate may have rows in the target of which the cache knows nothing.
        are_known = full or (len(sources) == len(paired) and self.pending is None)
        candidates = Candidates(
            sources=sources,
            targets=targets,
            keys=keys,
            absent=self.absent[bound.key_names] if full and self.absent is not None else None,
            unchanged={number: in_source[chosen] for number, chosen in skipped.items()},
            joining=self._joining(stale, full=full)
            if are_known and len(sources) and not bound.detection_query
            else set(),
            counterparts=counterparts,
            refused=self.refused,
            full=full,
            hashed=True,
        )
        covered = cache.sources - int(cache.has_top(SOURCE, stale).sum())
        return Narrowed(candidates, stale, ours, orphans, covered)

    def _without_tops(self, sources: Numbers, had: Numbers, changed: Numbers, now: Numbers) -> Numbers:
        """The `sources` that have no top row, given those that `had` one and the changes to the top table."""
        pending = NO_NUMBERS if self.pending is None else self.pending.filter("scanned")["source_key"].to_numpy()
        kept = had[~among(had, changed[now == 0])]
        return sources[~among(sources, np.concatenate([kept, changed[now != 0], pending]))]

    def _joining(self, stale: Places, *, full: bool) -> set[int]:
        """A join that had stopped working would have changed every record that has rows of that child.

        Only a full scan would show that. After any other, it is enough that no candidate has such rows to lose.
        """
        found = set()
        for n, level in list(enumerate(self._bound.watched))[1:]:
            has_rows = self.cache.with_rows(n)
            changed = np.count_nonzero(has_rows[stale])
            if 2 * changed < np.count_nonzero(has_rows) and (full or not changed):
                found.add(level.number)
        return found

    def _skipped(self, paired: Places, ours: Changes, theirs: Changes) -> dict[int, Mask]:
        """By a child's number, which of the records have rows there that need not be read."""
        bound = self._bound
        if bound.alters or not self.may_skip or not len(paired) or not bound.root.children:
            return {}
        (sources, targets), levels = self.cache.key_hashes[:, paired], bound.watched
        in_target = {level: ~among(targets, theirs[n][0]) for n, level in enumerate(levels)}
        on_both = {level: ~among(sources, ours[n][0]) & in_target[level] for n, level in enumerate(levels) if n}
        skipped = {bound.root: np.zeros(len(paired), np.bool_)}
        for level in bound.levels[1:]:
            assert level.parent
            skipped[level] = skipped[level.parent]
            if not _is_compared_whole(level):
                continue
            if level.parent is bound.root:
                keeps_parents = ~among(targets, theirs[0][0][theirs[0][1] == 0])
            elif level.parent.parent is bound.root and _follows_a_field(level):
                # The importer makes sure that the parents pair up as before. This only tells where that is likely.
                n = levels.index(level.parent)
                keeps_parents = in_target[level.parent] & ~among(sources, self._recounted(n, paired, *ours[n]))
            else:
                continue
            skipped[level] = skipped[level] | np.logical_and.reduce(
                [keeps_parents, *(on_both[at] for at in level.walk())]
            )
        return {level.number: chosen for level, chosen in skipped.items() if chosen.any()}

    def _recounted(self, table: int, paired: Places, keys: Numbers, now: Numbers) -> Numbers:
        """Those of the changed source key hashes that have another number of rows in a table than they had."""
        at, found = _lookup(keys, self.cache.key_hashes[SOURCE, paired])
        before = self.cache.fingerprints[SOURCE, table, paired[found]]
        return keys.take(at.compress((now[at] - before) % (1 << COUNT_BITS) != 0))

    def compared(self, key_hashes: Numbers) -> ComparedTargets:
        return ComparedTargets(key_hashes, self.cache.find(TARGET, key_hashes))

    def drop_duplicate_keys(self, narrowed: Narrowed, met: ComparedTargets) -> bool:
        """Whether a target record that was compared is cached with a different source record.

        Two source records then have the same key. Both are made candidates, so that the next try can reject them.
        """
        cache, places = self.cache, met.places
        duplicates = places[cache.has_top(SOURCE, places) & ~among(places, narrowed.stale)]
        if len(duplicates):
            found = pl.DataFrame(
                {"source_key": cache.key_hashes[SOURCE, duplicates], "scanned": True, "listable": False}
            )
            keys = pl.DataFrame(schema=dict.fromkeys([*self._bound.given_names, *self._bound.key_names], pl.String))
            self.pending = pl.concat([keys if self.pending is None else self.pending, found], how="diagonal")
            cache.drop(duplicates)
        return bool(len(duplicates))

    def learn(self, narrowed: Narrowed, compared: ComparedTargets, result: Result, *, some_campuses: bool) -> None:
        """Take in a finished run."""
        cache, stale, met, self.may_skip = self.cache, narrowed.stale, compared.key_hashes, True
        keeps_some = self._bound.detection_query or narrowed.candidates.unchanged or len(narrowed.orphans)
        before = self._by_source_key(stale if keeps_some else stale[:0])
        entries = [self._entries(narrowed, before, frame) for frame in _taken(result.in_sync) if len(frame)]
        entries += [self._orphan_entries(narrowed, before)] if len(narrowed.orphans) else []
        expected = cache.key_hashes[TARGET, cache.on_side(TARGET, stale)]
        asked = NO_NUMBERS if narrowed.candidates.targets is None else narrowed.candidates.targets
        self.pending_targets = expected[~among(expected, np.concatenate([met, asked]))]
        cache.drop(np.concatenate([stale, compared.places]))
        if not self._bound.root.mapping.partial:
            result.outcome.counts.missing += cache.missing
        result.outcome.queried += narrowed.covered
        cache.reserve(sum(keys.shape[1] for keys, _ in entries))
        while entries:
            cache.add(*entries.pop())
        pending = [frame for frame in result.pending if len(frame)]
        self.pending, self.refused, self.marker = (
            pl.concat(pending) if pending else None,
            result.refused,
            narrowed.marker,
        )
        if some_campuses:
            still = (
                []
                if self.absent is None
                else [self.absent.filter(~among(self.absent["target_key"].to_numpy(), np.concatenate([met, expected])))]
            )
            absent = [frame for frame in (*still, *result.missing) if len(frame)]
            self.absent = pl.concat(absent) if absent else None

    def _entries(self, narrowed: Narrowed, before: _Stale, records: pl.DataFrame) -> tuple[Numbers, Numbers]:
        """The cache's entries for records that are in sync."""
        levels = self._bound.watched
        names = [fingerprint(side, level.number) for side in ("source", "target") for level in levels]
        table = np.zeros((2 + len(names), len(records)), np.int64)
        for n, name in enumerate(("source_key", "target_key", *names)):
            if name in records.columns:
                table[n] = filled(records[name], 0).to_numpy()
        keys, fingerprints = table[:2], table[2:].reshape(2, len(levels), -1)
        if self._bound.detection_query:
            # Its fingerprints take the place of the import's, since it is the query that the next scan reads.
            fingerprints[SOURCE] = self._as_scanned(narrowed, before, keys[SOURCE]) * (fingerprints[SOURCE, 0] != 0)
        if unchanged := narrowed.candidates.unchanged:
            at, places = before.of(keys[SOURCE], fingerprints[SOURCE, 0] != 0)
            for n, level in enumerate(levels):
                unread = among(keys[SOURCE, at], unchanged.get(level.number, NO_NUMBERS))
                fingerprints[:, n, at[unread]] = self.cache.fingerprints[:, n, places[unread]]
        return keys, fingerprints

    def _orphan_entries(self, narrowed: Narrowed, before: _Stale) -> tuple[Numbers, Numbers]:
        """Such rows are never compared, so they need not be read: what the scan showed of them will do."""
        scanned = self._as_scanned(narrowed, before, narrowed.orphans)
        keys, scanned = narrowed.orphans[scanned.any(axis=0)], scanned[:, scanned.any(axis=0)]
        return np.stack([keys, np.zeros_like(keys)]), np.stack([scanned, np.zeros_like(scanned)])

    def _by_source_key(self, places: Places) -> _Stale:
        places = self.cache.on_side(SOURCE, places)
        return _Stale(self.cache.key_hashes[SOURCE].take(places), places)

    def _as_scanned(self, narrowed: Narrowed, before: _Stale, keys: Numbers) -> Numbers:
        """For each table, the fingerprints that the scan of the source showed for some of its key hashes."""
        fingerprints = np.zeros((len(self._bound.watched), len(keys)), np.int64)
        at, places = before.of(keys, np.ones(len(keys), np.bool_))
        fingerprints[:, at] = self.cache.fingerprints[SOURCE][:, places]
        for n, (changed, now) in enumerate(narrowed.source_changes):
            at, found = _lookup(keys, changed)
            fingerprints[n, at] = now[found]
        return fingerprints


def _taken(frames: list[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Empty a list, a batch of rows at a time, so that the memory of each is freed before the next is used."""
    while frames:
        batch = [frames.pop()]
        while frames and sum(map(len, batch)) < AT_ONCE:
            batch.append(frames.pop())
        yield pl.concat(batch, how="diagonal")


def _lookup(keys: Numbers, others: Numbers) -> tuple[Places, Places]:
    """The positions of the keys that are among the others, and their positions there."""
    places = positions(keys, others)
    return (found := np.flatnonzero(places >= 0)), places[found]


def _is_compared_whole(child: Level) -> bool:
    """Whether all of a child's fields are compared. If not, it is always read, since the others are written too.

    So is a protected set of rows, which shows whether a change to its parent has to be reviewed.
    """
    return all(at.watched and at.compared >= set(at.imported) and not at.is_one_value for at in child.walk())


def _follows_a_field(child: Level) -> bool:
    """Whether a child's rows stay with a parent row in the target for as long as its text fields stay the same."""
    parent = child.parent
    assert parent
    fields = [field for p, field in enumerate(parent.fields) if not field.lookup and p not in parent.protected]
    texts = {field.inputs[0] for field in fields if field.column.kind == "text" and not field.column.opaque}
    return (
        parent.mapping.on_missing == "delete" and not parent.mapping.partial and {*child.join} <= {*parent.join, *texts}
    )
