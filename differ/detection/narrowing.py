"""Turns what scans show into candidates for the importer, and the importer's result into what is known next time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from differ.detection.cache import SOURCE, TARGET, FingerprintCache, Places
from importer.candidates import Candidates, Result, fingerprint
from importer.databases.columns import NO_NUMBERS, Mask, Numbers, among, distinct
from importer.databases.scanner import Scan
from importer.databases.transaction import WriteMarker
from importer.read.target import storable
from importer.schema.bound import BoundImport, Level

Changes = Sequence[tuple[Numbers, Numbers]]
"""For each watched table on one side: the key hashes whose fingerprints changed, and what those are now."""

_UNCHANGED = (NO_NUMBERS, NO_NUMBERS)


@dataclass(frozen=True)
class Narrowed:
    """The candidates of one tick."""

    candidates: Candidates
    stale: Places = field(default_factory=lambda: np.empty(0, np.intp))
    """The entries that no longer stand."""
    source_changes: Changes = ()
    covered: int = 0
    """How many other source records are known to need no write."""
    marker: WriteMarker | None = None


class Knowledge:
    """All that a differencer knows of one import's records."""

    def __init__(self, bound: BoundImport) -> None:
        self._bound = bound
        self.cache = FingerprintCache(len(bound.watched))
        self.marker: WriteMarker | None = None
        """Taken by the last run after which every target record in scope was cached or pending."""
        self.pending: pl.DataFrame | None = None
        """The records that the last run left to be compared again, as it leaves a held or a rejected one."""
        self.pending_targets = NO_NUMBERS
        self.absent: pl.DataFrame | None = None
        """The keys of cached missing records, where one could return in a campus that no scan covers."""
        self.refused: Mapping[int, str] = {}

    def changes(self, side: int, scans: Sequence[Scan | None], *, only: Numbers | None = None) -> Changes:
        return [self.cache.changed(side, n, scan, only) if scan else _UNCHANGED for n, scan in enumerate(scans)]

    def narrow(self, ours: Changes, theirs: Changes, *, full: bool) -> Narrowed:
        """The candidates, given what has changed in the source and in the target."""
        cache, bound = self.cache, self._bound
        sources, targets = (distinct(NO_NUMBERS, *(keys for keys, _ in side)) for side in (ours, theirs))
        stale = distinct(cache.find(SOURCE, sources), cache.find(TARGET, targets))
        sources = distinct(sources, cache.key_hashes[SOURCE, cache.on_side(SOURCE, stale)])
        # A record that the source still has leads to its own target row, which need not be looked for.
        top_keys, top_now = ours[0]
        paired = stale[cache.has_top(SOURCE, stale) & cache.has_top(TARGET, stale)]
        paired = paired[~among(cache.key_hashes[SOURCE, paired], top_keys[top_now == 0]) & (not bound.detection_query)]
        targets = distinct(targets, self.pending_targets, cache.key_hashes[TARGET, cache.on_side(TARGET, stale)])
        targets = targets[~among(targets, cache.key_hashes[TARGET, paired])]
        keys = None
        if self.pending is not None:
            sources = distinct(sources, self.pending.filter("scanned")["source_key"].to_numpy())
            keys = self.pending.filter(storable(bound.key_names))[bound.key_names]
        candidates = Candidates(
            sources=sources,
            targets=targets,
            keys=keys,
            absent=self.absent[bound.key_names] if full and self.absent is not None else None,
            unchanged=self._unchanged(paired, ours, theirs),
            refused=self.refused,
            full=full,
            hashed=True,
        )
        return Narrowed(candidates, stale, ours, cache.sources - int(cache.has_top(SOURCE, stale).sum()))

    def _unchanged(self, paired: Places, ours: Changes, theirs: Changes) -> dict[int, Numbers]:
        """For each child of the top table, the records whose rows there have not changed on either side."""
        bound, (sources, targets) = self._bound, self.cache.key_hashes[:, paired]
        if bound.alters or not len(paired):
            return {}
        present = ~among(targets, theirs[0][0][theirs[0][1] == 0])
        unchanged = {}
        for branch in filter(_is_compared_whole, bound.root.children):
            same = present.copy()
            for n in (bound.watched.index(level) for level in branch.walk()):
                same &= ~among(sources, ours[n][0]) & ~among(targets, theirs[n][0])
            unchanged[branch.number] = sources[same]
        return unchanged

    def drop_rivals(self, narrowed: Narrowed, met: Numbers) -> bool:
        """Whether a target record that was compared is cached with another source record, which then has its key too.

        Both are made candidates, so that the next try can reject them.
        """
        cache = self.cache
        places = cache.find(TARGET, met)
        rivals = places[cache.has_top(SOURCE, places) & ~among(places, narrowed.stale)]
        if len(rivals):
            found = pl.DataFrame({"source_key": cache.key_hashes[SOURCE, rivals], "scanned": True, "listable": False})
            keys = pl.DataFrame(schema=dict.fromkeys([*self._bound.given_names, *self._bound.key_names], pl.String))
            self.pending = pl.concat([keys if self.pending is None else self.pending, found], how="diagonal")
            cache.drop(rivals)
        return bool(len(rivals))

    def learn(self, narrowed: Narrowed, met: Numbers, result: Result, *, some_campuses: bool) -> None:
        """Take in a finished run, which compared the target records with the key hashes `met`."""
        cache, stale = self.cache, narrowed.stale
        entries = [self._entries(narrowed, frame) for frame in result.in_sync if len(frame)]
        expected = cache.key_hashes[TARGET, cache.on_side(TARGET, stale)]
        asked = NO_NUMBERS if narrowed.candidates.targets is None else narrowed.candidates.targets
        self.pending_targets = expected[~among(expected, np.concatenate([met, asked]))]
        cache.drop(np.concatenate([stale, cache.find(TARGET, met)]))
        if not self._bound.root.mapping.partial:
            result.outcome.counts.missing += cache.missing
        result.outcome.queried += narrowed.covered
        cache.reserve(sum(keys.shape[1] for keys, _ in entries))
        for keys, fingerprints in entries:
            cache.add(keys, fingerprints)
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

    def _entries(self, narrowed: Narrowed, records: pl.DataFrame) -> tuple[Numbers, Numbers]:
        """The cache's entries for records that are in sync."""
        levels = self._bound.watched
        names = [fingerprint(side, level.number) for side in ("source", "target") for level in levels]
        columns = [
            pl.col(name).fill_null(0) if name in records.columns else pl.lit(0, pl.Int64).alias(name)
            for name in ("source_key", "target_key", *names)
        ]
        table = records.select(columns).to_numpy(order="fortran", writable=True).T
        keys, fingerprints = table[:2], table[2:].reshape(2, len(levels), -1)
        if self._bound.detection_query:
            self._as_scanned(narrowed, keys[SOURCE], fingerprints)
        for branch in self._bound.root.children:
            unread = among(keys[SOURCE], narrowed.candidates.unchanged.get(branch.number, NO_NUMBERS))
            at, places = self._cached(narrowed, keys[SOURCE], unread & (fingerprints[SOURCE, 0] != 0))
            for n in (levels.index(level) for level in branch.walk() if len(at)):
                fingerprints[:, n, at] = self.cache.fingerprints[:, n, places]
        return keys, fingerprints

    def _cached(self, narrowed: Narrowed, keys: Numbers, chosen: Mask) -> tuple[Places, Places]:
        """Those of the chosen source key hashes that have a stale entry, and where each entry is."""
        if not chosen.any():
            return np.empty(0, np.intp), np.empty(0, np.intp)
        places = self.cache.on_side(SOURCE, narrowed.stale)
        at, found = _lookup(keys, self.cache.key_hashes[SOURCE, places])
        return at[chosen[at]], places[found[chosen[at]]]

    def _as_scanned(self, narrowed: Narrowed, keys: Numbers, fingerprints: Numbers) -> None:
        """The next scan will be of the differencer's own query, so that is the one whose fingerprints are kept."""
        in_source = fingerprints[SOURCE, 0] != 0
        fingerprints[SOURCE] = 0
        at, places = self._cached(narrowed, keys, in_source)
        fingerprints[SOURCE][:, at] = self.cache.fingerprints[SOURCE][:, places]
        for n, (changed, now) in enumerate(narrowed.source_changes):
            at, found = _lookup(keys, changed)
            fingerprints[SOURCE, n, at[in_source[at]]] = now[found[in_source[at]]]


def _lookup(keys: Numbers, others: Numbers) -> tuple[Places, Places]:
    """The positions of the keys that are among the others, and their positions there."""
    pairs = pl.DataFrame({"key": keys}).with_row_index().join(pl.DataFrame({"key": others}).with_row_index(), on="key")
    return pairs["index"].to_numpy().astype(np.intp), pairs["index_right"].to_numpy().astype(np.intp)


def _is_compared_whole(branch: Level) -> bool:
    """Other fields are written along with a change, so a child that has any is always read."""
    return all(level.watched and level.compared >= set(level.imported) for level in branch.walk())


def with_keys(narrowed: Narrowed, keys: pl.DataFrame | None, conditions: Sequence[str] = ()) -> Narrowed:
    """The same candidates, with what lets the source find them by an index."""
    return replace(narrowed, candidates=replace(narrowed.candidates, source_keys=keys, conditions=conditions))
