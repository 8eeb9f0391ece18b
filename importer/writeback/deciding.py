"""Decides what becomes of one record's edits, from how they stood, what both sides show and what people have said."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta

from importer.compare.decisions import RESTORED_WITHIN
from importer.compare.protect.baseline_fields import Cell
from importer.compare.protect.echoes import Sending
from importer.compare.protect.origins import Origin
from importer.durations import format_duration
from importer.writeback.edits import ON_ITS_WAY, REVIEWED, Edit, Status, problems_of
from importer.writeback.finding import Found

_ORIGINS: Mapping[Origin | None, str] = {
    "first sight": "the two sides differed when Differ first saw them",
    "state": "the two sides differed when Differ's state was restored from a backup",
    "target": "the two sides differed after the target's table was restored from a backup or rebuilt",
    "displaced": "Differ put this value back after the source had displaced it",
    "undo": "an undo left this value",
}
_UNMATCHED = "the source has a code here that the lookup lacks"


@dataclass(frozen=True, kw_only=True)
class Rules:
    """What holds for all the records of one run."""

    owner: str
    importer: str
    run: str
    now: float
    workflow: str
    confirm_within: timedelta
    running: Collection[str] = ()
    """The other runs that are under way. Their edits are left to them."""
    approved: Mapping[str, str] = field(default_factory=dict)
    """By key, the digests of the held or declined edits that are to be sent."""
    declining: Mapping[str, str] = field(default_factory=dict)
    again: Collection[str] = ()
    """The keys of the records whose edits on the review list a person has asked to send."""
    excesses: Mapping[str | None, str] = field(default_factory=dict)
    """By term, why the guard holds its new edits."""
    only: Collection[str] | None = None
    """The IDs of the edits that may be sent. Any other has been made since the guard counted them."""


@dataclass
class Record:
    """All that bears on one record's edits."""

    key: str
    found: list[Found] = field(default_factory=list)
    before: list[Edit] = field(default_factory=list)
    """Its edits that this write-back keeps track of."""
    others: list[Edit] = field(default_factory=list)
    """Those of other fields."""
    elsewhere: Collection[str] = ()
    """The IDs of other records' edits that have values among its `sendings`, since a child has come from there."""
    sendings: Sequence[Sending] = ()
    origins: dict[Cell, Origin] = field(default_factory=dict)
    rows: Collection[str] = ()
    """The identities of the rows that could have an edit."""
    is_in_source: bool = False
    """Whether the source has all of those."""


class Plan:
    """What is to become of a record's edits. Making it changes nothing."""

    def __init__(self, record: Record, rules: Rules) -> None:
        self.record, self._rules = record, rules
        self.changes: list[tuple[Edit | None, Edit | None]] = []
        self.edits: list[Edit] = []
        """All of them, as they then stand."""
        self.confirmed: list[Edit] = []
        self.to_send: list[Found] = []
        self.unasked: list[Found] = []
        """The new edits that the guard counts, whether it holds them or not."""
        digests = {each.kind: each.digest for each in problems_of(record.before) if each.kind != "review"}
        self._approved = {kind for kind, digest in digests.items() if rules.approved.get(record.key) == digest}
        self._is_declining = "held" in digests and rules.declining.get(record.key) == digests["held"]
        self._is_asked_for = record.key in rules.again and not self._approved
        self._busy = {edit.row for edit in record.others if edit.status in ("sending", "sent")}
        pairs, fresh = _matched(record, [each for each in record.found if self._is_local(each)])
        waiting = [(before, found) for before, found in pairs if not self._follow(before, found, fresh)]
        for before, found in (*waiting, *((None, each) for each in fresh)):
            self._become(before, self._judge(before, found) if found else None)

    def _is_local(self, found: Found) -> bool:
        """A value that nobody edited counts only if an undo has left it."""
        cells = {*found.edit.cells}
        is_known = any(cells == {*each.cells} for each in self.record.before)
        return found.is_edited or is_known or self._origin(found.edit) == "undo"

    def _become(self, before: Edit | None, after: Edit | None) -> None:
        after = after and replace(after, owner=self._rules.owner, importer=self._rules.importer)
        self.edits += [after] if after else []
        self.changes += [(before, after)] if before != after else []

    def _follow(self, before: Edit, found: Found | None, fresh: list[Found]) -> bool:
        """Update an edit that an earlier run began to send. False means that it is to be judged afresh."""
        rules, sendings = self._rules, [each for each in self.record.sendings if each.edit == before.id]
        age = timedelta(seconds=rules.now - before.at)
        if before.run in rules.running and before.status in ("waiting", "sending"):
            self._busy.add(before.row)
            self.edits.append(before)
        elif sendings and all(each.shown for each in sendings):
            self.confirmed.append(before)
            self._become(before, None)
            fresh += [found] if found else []
        elif before.status not in ON_ITS_WAY or all(each.shown for each in sendings):
            return False
        elif before.status == "unshown":
            if self._is_asked_for if found else age > rules.confirm_within + RESTORED_WITHIN:
                return False
            self._become(before, before)
        elif age > rules.confirm_within:
            waited = f"It was given {format_duration(rules.confirm_within)}. {before.reason}".strip()
            self._become(before, replace(before, status="unshown", reason=waited))
        else:
            self._busy.add(before.row)
            self._become(before, before)
        return True

    def _judge(self, before: Edit | None, found: Found) -> Edit | None:
        rules, edit = self._rules, found.edit
        if self._origin(edit) == "both sides":
            found = found._replace(obstacle=found.obstacle or "conflict")
        is_same = before is not None and list(before.source) == list(edit.source)
        is_approved = before is not None and is_same and before.status in self._approved
        is_asked_for = before is not None and is_same and before.status in REVIEWED and self._is_asked_for
        if before and before.status == "declined" and not is_approved:
            return before
        if before and before.status == "denied" and is_same and before.workflow == rules.workflow and not is_asked_for:
            return before
        overrides = found.obstacle == "conflict" and (is_approved or is_asked_for or self._overrides(before, found))
        hold = "" if is_approved or is_asked_for else self._hold(before, found)
        edit = replace(edit, hold=hold, is_counted=bool(before and before.is_counted and hold), overrides=overrides)
        if found.obstacle and not overrides:
            return replace(edit, status=found.obstacle, reason=found.reason)
        if hold:
            status: Status = "declined" if self._is_declining and is_same else "held"
            return replace(edit, status=status)
        if edit.row in self._busy:
            # It waits for the earlier edit of its row, so that the source gets the two in order.
            return replace(edit, status="waiting") if is_approved or (before and before.status == "waiting") else None
        if rules.only is not None and edit.id not in rules.only:
            return before if before and before.status not in ON_ITS_WAY else None
        if not (is_approved or is_asked_for or (before and is_same and before.status in ("waiting", "denied"))):
            self.unasked.append(found)
            if excess := rules.excesses.get(edit.term):
                return replace(edit, status="held", hold=excess, is_counted=True)
        progress = before.progress if before and is_same and before.status in ("waiting", "denied") else {}
        edit = replace(edit, status="waiting", run=rules.run, at=rules.now, workflow=rules.workflow, progress=progress)
        edit = replace(edit, owner=rules.owner, importer=rules.importer)
        self.to_send.append(found._replace(edit=edit))
        return edit

    def _overrides(self, before: Edit | None, found: Found) -> bool:
        """Whether an edit is to be sent although the source has changed too.

        That is so if it was made after imports had left the source's change out, as they do with a blank or with a
        change that was undone.
        """
        if found.is_declined and "undo" in self.record.origins.values():
            return True
        alike = [e for e in self.record.before if e.row == found.edit.row and list(e.source) == list(found.edit.source)]
        if before in alike:
            return before is not None and before.overrides
        is_left = found.is_under_a_blank or found.is_declined
        return is_left and any(each.status == "conflict" or each.overrides for each in alike)

    def _origin(self, edit: Edit) -> Origin | None:
        """Why an edit may not be a person's, if it may not.

        In a set, the added row decides, and else the removed one.
        """
        cells = [Cell(*cell) for cell in edit.cells]
        origins = (self.record.origins.get(cell) for cell in [cell for cell in cells if not cell.removed] or cells)
        return next(filter(None, origins), None)

    def _hold(self, before: Edit | None, found: Found) -> str:
        if (origin := self._origin(found.edit)) in _ORIGINS:
            return _ORIGINS[origin]
        if before and before.status in ("waiting", "denied"):
            return ""
        return before.hold if before and before.hold else _UNMATCHED if found.is_unmatched else ""

    def sendings(self) -> list[Sending]:
        """What imports have to know of the values that are on their way, or are about to be."""
        new = {each.edit.id: each.edit for each in self.to_send}
        going = {edit.id for edit in self.edits if edit.status in (*ON_ITS_WAY, "waiting") or edit.progress}
        going |= {edit.id for edit in self.record.others} | {*self.record.elsewhere}
        kept = [each for each in self.record.sendings if each.edit in going and each.edit not in new]
        return kept + [
            Sending(name, edit.row, Cell(*cell), tuple(edit.source) if edit.overrides else ())
            for name, edit in new.items()
            for cell in edit.cells
        ]

    def settled_origins(self) -> list[Cell]:
        """The uncertain values that are no longer a difference, or that a person has approved."""
        sent = {Cell(*cell) for edit in self.edits if edit.status == "waiting" for cell in edit.cells}
        standing = {Cell(*cell) for each in self.record.found for cell in each.edit.cells}
        return [
            cell for cell in self.record.origins if cell in sent or (self.record.is_in_source and cell not in standing)
        ]


def _matched(record: Record, found: Sequence[Found]) -> tuple[list[tuple[Edit, Found | None]], list[Found]]:
    """Pair each known edit with the same edit as found now, if any, and give the new edits too.

    A row may have been given another identity, so the tests go from strict to loose.
    """
    before, left, pairs = record.before, list(found), dict[int, Found]()
    tests: Sequence[Callable[[Edit, Edit], bool]] = (
        lambda old, new: old.id == new.id,
        lambda old, new: old.row == new.row and old.status in ON_ITS_WAY and {*new.cells} <= {*old.cells},
        lambda old, new: {*old.cells} == {*new.cells} and (old.row == new.row or old.row not in record.rows),
    )
    for test in tests:
        for n, edit in enumerate(before):
            if n not in pairs and (match := next((each for each in left if test(edit, each.edit)), None)):
                pairs[n] = match
                left.remove(match)
    return [(edit, pairs.get(n)) for n, edit in enumerate(before)], left
