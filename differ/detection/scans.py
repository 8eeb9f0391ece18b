"""A full comparison's scan: finds the records that may need a write, out of all those in scope."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from differ.detection.cache import SOURCE, TARGET
from differ.detection.narrowing import Changes, DetectionState, Narrowed
from importer.candidates import EVERY_RECORD
from importer.concurrency import paced, together
from importer.context import SyncContext
from importer.databases.scanner import Scan
from importer.databases.transaction import WriteMarker
from importer.schema.bound import Level

Scans = Sequence[Scan | None]

_HASHES_A_ROW = 50
"""Looking through so many hashes takes about as long as comparing one row."""


async def everything(context: SyncContext, known: DetectionState, *, remembering: bool) -> Narrowed:
    """Scan both sides for candidates. `remembering` says that what the run finds will serve later runs too."""
    cache, bound, source, target = known.cache, context.bound, context.source, context.target
    earlier, known.marker = known.marker if cache.entries else None, None
    selections = [query.selection for query in source.detection_queries().build()]

    async def scan_source() -> Scans:
        before, known.rows_written = known.rows_written, await source.scanner.rows_written(selections, cache.entries)
        # The differencer's own query has no fingerprints for pending records, so they show as changes.
        written = np.full(
            len(selections), len(known.pending) if known.pending is not None and bound.detection_query else 0
        )
        if before is not None and known.rows_written is not None:
            written += np.maximum(known.rows_written - before, 0)
        with source.else_joined():
            return await source.scanner.scan(selections, known.expected(SOURCE), cache.entries, written)

    async def take_marker() -> WriteMarker | None:
        return await target.write_marker(earlier) if remembering else None

    async def scan_target() -> tuple[WriteMarker | None, Scans]:
        marker = await take_marker()
        return marker, await _scan_written(context, known, marker)

    if cache.entries or bound.detection_query:
        of_source, (marker, of_target) = await together(scan_source(), scan_target())
    else:
        marker, of_target = await take_marker(), [None]
        if not (known.pending is None and _hashes_agree(context) and await _cache_from_target(context, known)):
            return Narrowed(replace(EVERY_RECORD, refused=known.refused, hashed=remembering), marker=marker)
        of_source = await scan_source()

    rows = sum(len(scan.hashes) for scan in (*of_source, *of_target) if scan) // _HASHES_A_ROW
    changes = [await paced(rows, known.changes, *side) for side in ((SOURCE, of_source), (TARGET, of_target))]
    del of_source, of_target  # They are large.
    changes[TARGET] = _with_moved_rows(bound.watched, changes[TARGET], marker) if marker else changes[TARGET]
    narrowed = await paced(rows, partial(known.narrow, *changes, full=True))
    candidates = replace(narrowed.candidates, target_is_untouched=bool(marker and all(marker.unchanged)))
    return known.with_keys(replace(narrowed, candidates=candidates, marker=marker), source.scanner, changes[SOURCE])


async def _scan_written(context: SyncContext, known: DetectionState, marker: WriteMarker | None) -> Scans:
    """Scan the target's tables that others may have written to."""
    levels, cache, target = context.bound.watched, known.cache, context.target
    tables = [n for n in range(len(levels)) if not (marker and marker.unchanged[n])]
    if not tables:
        return [None] * len(levels)
    selections = [rows for n, rows in enumerate(target.scanned()) if n in tables]
    expected = None if (sums := known.expected(TARGET)) is None else sums[tables]
    a_few = np.ones(len(tables), np.int64) if marker else None
    async with target.transaction.reading(*selections):
        found = await target.scanner.scan(selections, expected, cache.entries, a_few)
    scans = dict(zip(tables, found))
    return [scans.get(n) for n in range(len(levels))]


def _with_moved_rows(levels: Sequence[Level], scanned: Changes, marker: WriteMarker) -> Changes:
    """Rows that nobody wrote to are not scanned. They can have changed records only where the rows above them did."""
    changes = list(scanned)
    for n, level in enumerate(levels):
        if level.parent and marker.unchanged[n]:
            changes[n] = changes[levels.index(level.parent)]
    return changes


def _hashes_agree(context: SyncContext) -> bool:
    """Whether a source row and a target row with equal hashes are known to need no write."""
    root, source = context.bound.root, context.source
    return (
        context.bound.verbatim
        and root.table.is_unique_by(root.columns(root.key))
        and source.scanner.alike(
            source.queries.build()[0].selection, context.target.scanned()[0], context.target.scanner
        )
    )


async def _cache_from_target(context: SyncContext, known: DetectionState) -> bool:
    """Cache each target row as if the source had an identical one. A scan of the source then drops the others."""
    [scan] = await _scan_written(context, known, None)
    assert scan
    count = len(scan.hashes)
    await paced(
        count,
        known.cache.add,
        np.broadcast_to(scan.key_hashes, (2, count)),
        np.broadcast_to(scan.hashes, (2, 1, count)),
    )
    return count > 0
