"""Merges one parent's rows of a protected child three ways: from the source's, the target's and the earlier ones."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

Forms = tuple[str | None, ...]


class Row(NamedTuple):
    at: int
    """Its position among its side's rows, or -1 for a row from the baselines."""
    plain: Forms
    """Its key or, if it has none, its unprotected values."""
    protected: Forms = ()


@dataclass
class Remembered:
    """One parent's rows as a run leaves them. Each list's name is the `code` of its rows among the baselines."""

    present: list[Row] = field(default_factory=list)
    """The source's rows that are in the target too. Their unprotected values may be older than the source's."""
    cancelled: list[Row] = field(default_factory=list)
    """The source's rows that a person has deleted."""
    gone: list[Row] = field(default_factory=list)
    """Rows that a person deleted, and that the source has dropped too."""
    added: list[Row] = field(default_factory=list)
    """The target's rows that a person has added."""

    @property
    def source(self) -> list[Row]:
        return self.present + self.cancelled


@dataclass
class Family:
    """One parent's rows."""

    source: list[Row] = field(default_factory=list)
    known: list[Row] = field(default_factory=list)
    """The target's rows that are known to have come from the source, each with the source's protected values."""
    dormant: list[Row] = field(default_factory=list)
    """The target's rows that are marked as gone, or only remain because the import keeps them."""
    unknown: list[Row] = field(default_factory=list)
    """The target's other rows, which a person may have added."""
    before: Remembered = field(default_factory=Remembered)
    is_doubtful: bool = False
    was_sent: bool = False
    """Whether the target's set of rows was chosen locally, and the source has taken it over."""

    @property
    def is_new(self) -> bool:
        """Whether no run has seen it."""
        return not any(vars(self.before).values())

    @property
    def was_emptied(self) -> bool:
        """Whether the target has lost all the rows that it had from the source, and the source has not."""
        return bool(self.source and self.before.present) and not (self.known or self.dormant)

    def with_only(self, cancelled: list[Row], added: list[Row], gone: Sequence[Row] = ()) -> Remembered:
        """What there is to remember, if these are the rows that only one side is to have."""
        return Remembered([row for row in self.source if row not in cancelled], cancelled, list(gone), added)


class Merged(NamedTuple):
    after: Remembered
    returned: list[tuple[Row, Row]]
    """The rows that a person deleted and that come back, since a protected value has changed: now, and as they were."""
    changed: list[Row]
    """The rows that stay deleted, although the source has changed something else in them, or has them again."""


def _pair_by(ours: list[Row], theirs: list[Row], values: Callable[[Row], Hashable]) -> list[tuple[Row, Row]]:
    waiting: dict[Hashable, deque[Row]] = defaultdict(deque)
    for row in theirs:
        waiting[values(row)].append(row)
    pairs, left = [], []
    for row in ours:
        if alike := waiting.get(values(row)):
            pairs.append((row, alike.popleft()))
        else:
            left.append(row)
    ours[:], theirs[:] = left, [row for rows in waiting.values() for row in rows]
    return pairs


def _same(ours: list[Row], theirs: list[Row], *, wholly: bool = False) -> list[tuple[Row, Row]]:
    """Take the rows with the same `plain` values out of both lists, in pairs."""
    if not (ours and theirs):
        return []
    pairs = _pair_by(ours, theirs, lambda row: row[1:])
    return pairs if wholly or not (ours and theirs) else pairs + _pair_by(ours, theirs, lambda row: row.plain)


def _closest(ours: list[Row], *others: list[Row]) -> list[tuple[Row, Row, int]]:
    """Take out the most alike pairs until a side is used up. Each comes with the number of its partner's list."""
    if not (ours and any(others)):
        return []
    ranked = sorted(
        (sum(a != b for a, b in zip(row.plain + row.protected, other.plain + other.protected)), n, i, j)
        for n, theirs in enumerate(others)
        for i, row in enumerate(ours)
        for j, other in enumerate(theirs)
    )
    pairs, taken = [], set[tuple[int, int]]()
    for _, n, i, j in ranked:
        if taken.isdisjoint(ends := {(-1, i), (n, j)}):
            taken |= ends
            pairs.append((ours[i], others[n][j], n))
    for n, rows in enumerate((ours, *others), -1):
        rows[:] = [row for place, row in enumerate(rows) if (n, place) not in taken]
    return pairs


def merge_rows(family: Family, *, keyed: bool, has_ids: bool) -> Merged:
    """Merge one parent's rows, so that a row that a person added stays, and one that a person deleted stays deleted.

    Each step pairs rows from two lists and takes them out of both. The source's rows that are left at the end are new,
    and the target's unknown rows that are left are a person's.
    """
    source, known, unknown, before = list(family.source), list(family.known), list(family.unknown), family.before
    vanished, cancelled, gone = list(before.present), list(before.cancelled), list(before.gone)

    def account_for(present: list[Row]) -> None:
        _same(present, vanished)
        if not keyed:
            _closest(present, vanished)

    account_for(list(known))
    _same(list(family.dormant), vanished)
    known += family.dormant
    _same(source, known)
    added = [row for row, _ in _same(unknown, list(before.added))]
    # An application may save a row by replacing it, which gives it a new ID.
    account_for([row for _, row in _same(source, unknown)])
    _same(source, added, wholly=not any(row.plain for row in added))
    known += [row for row, _ in _same(unknown, vanished)]
    if not has_ids:
        # Such a row is known only by its values, so an edit makes it look like another.
        known += [row for row, _, _ in _closest(unknown, vanished)]
    absent = _same(source, cancelled) + _same(source, vanished)
    absent += (back := _same(source, gone, wholly=not any(row.plain for row in gone)))
    changed = [row for row, _ in back]
    for row, then, n in () if keyed else _closest(source, known, unknown if family.is_new else [], vanished, cancelled):
        absent += [(row, then)] if n >= 2 else []
        changed += [row] if n == 3 else []
    returned = [(row, then) for row, then in absent if _overrides(row.protected, then.protected)]
    staying = [row for row, then in absent if (row, then) not in returned]
    after = family.with_only(staying, added + unknown, gone + cancelled + vanished)
    return Merged(after, returned, [row for row in changed if row in staying])


def _overrides(now: Forms, before: Forms) -> bool:
    """Earlier values say nothing if they are from a time when the import had other columns."""
    return len(now) == len(before) and any(value and value.strip() and value != was for value, was in zip(now, before))


def keys(rows: Sequence[Row]) -> frozenset[Forms]:
    return frozenset(row.plain for row in rows)


def follows_source(family: Family) -> bool:
    """Whether the target is to get the source's set of rows, where the set is the protected value.

    The rule is that for a protected field, with an empty set as the blank.
    """
    ours, theirs, earlier = keys(family.source), keys(family.unknown), keys(family.before.source)
    if ours == theirs:
        return True
    if family.is_new or (family.is_doubtful and ours != earlier):
        return not theirs
    return ours != earlier if ours else theirs == earlier
