"""Finds the records that may need a write, out of all those in scope."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from importer.concurrency import paced, together
from importer.databases.contract import Row
from importer.databases.fingerprints import NONE, Numbers, Survey, among, distinct
from importer.databases.target import WriteMarker
from importer.ledger import SOURCE, TARGET, Ledger, Places
from importer.read.source import Source
from importer.read.target import TargetReader

_NO_PLACES: Places = np.empty(0, np.intp)


@dataclass
class Candidates:
    """The records to compare field by field."""

    sources: Numbers | None = field(default_factory=lambda: NONE)
    """Their locators in the source. None is all."""
    targets: Numbers = field(default_factory=lambda: NONE)
    keys: set[Row] = field(default_factory=set)
    """More of them, by their keys in the target."""
    source_keys: Mapping[int, Row] = field(default_factory=dict)
    conditions: Sequence[str] = ()
    """What all the `sources` are known to meet, which may let the source use an index."""
    surveyed: Mapping[int, int] | None = None
    """The fingerprints by locator, when they come from the differencer's own query."""
    full: bool = False
    """Whether every other record in scope is known to need no write."""
    covered: int = 0
    """How many other source records are known to need none."""
    witness: WriteMarker | None = None


async def everything(source: Source, stored: TargetReader, ledger: Ledger, *, watching: bool) -> Candidates:
    """A full comparison. `watching` says that the ledger will serve later runs too."""
    earlier, ledger.witness = ledger.witness, None
    witness: WriteMarker | None = None

    async def survey_target() -> Survey | None:
        nonlocal witness
        witness = await stored.witness(earlier) if watching else None
        if witness and witness.vouches:
            return None
        expected = ledger.sums[TARGET] if ledger.entries else None
        return await stored.fingerprints.survey(stored.surveyed(), expected, ledger.entries)

    async def survey_source() -> Survey | None:
        expected = ledger.sums[SOURCE] if ledger.entries else None
        return await source.fingerprints.survey(source.surveyed(), expected, ledger.entries)

    if ledger.entries or source.layout.light:
        ours, theirs = await together(survey_source(), survey_target())
    else:
        earlier = None
        theirs = await survey_target()
        if not (theirs and len(theirs.locators) and seedable(source, stored)):
            return Candidates(None, distinct(theirs.locators) if theirs else NONE, full=True, witness=witness)
        # Take each target row to have its twin in the source; the survey of the source then drops those that do not.
        both = (2, len(theirs.locators))
        await paced(both[1], ledger.add, np.broadcast_to(theirs.locators, both), np.broadcast_to(theirs.hashes, both))
        theirs = None
        try:
            ours = await survey_source()
        except BaseException:
            ledger.clear()
            raise
    size = sum(len(survey.locators) for survey in (ours, theirs) if survey) // 50
    candidates = await paced(size, _unsettled, source, ledger, ours, theirs) if ours or theirs else Candidates()
    candidates.keys, candidates.full, candidates.witness = set(ledger.pending.targets), True, witness
    candidates.covered = int(ledger.counts[SOURCE])
    return candidates


def seedable(source: Source, stored: TargetReader) -> bool:
    """Whether a source row and a target row with equal hashes are known to need no write."""
    layout, root = source.layout, source.layout.root
    key = {column.name for column in root.columns(root.key)}
    return (
        layout.verbatim
        and any(unique <= key for unique in root.table.unique)
        and source.fingerprints.alike(source.surveyed()[0], stored.surveyed()[0], stored.fingerprints)
    )


def _unsettled(source: Source, ledger: Ledger, ours: Survey | None, theirs: Survey | None) -> Candidates:
    sources, fingerprints, stale = ledger.compare(SOURCE, ours, complete=True) if ours else (NONE, NONE, _NO_PLACES)
    targets, _, edited = ledger.compare(TARGET, theirs, complete=True) if theirs else (NONE, NONE, _NO_PLACES)
    only_stale, only_edited = stale[~among(stale, edited)], edited[~among(edited, stale)]
    surveyed = None
    if source.layout.light:
        surveyed = ledger.fingerprints(SOURCE, only_edited) | dict(zip(sources.tolist(), fingerprints.tolist()))
    sources = distinct(sources, ledger.locators(SOURCE, only_edited))
    targets = distinct(targets, ledger.locators(TARGET, only_stale))
    ledger.drop(np.concatenate((stale, edited)))
    return Candidates(sources, targets, source_keys=source.fingerprints.keys(sources), surveyed=surveyed)
