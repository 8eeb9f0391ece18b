"""Makes the text that people read from a changeset in its plain form, which is also how the history keeps it.

This needs no dataframe library, so commands that only read the history start quickly.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import compress, count, repeat
from typing import Any, Literal, NotRequired, TypedDict

from importer.databases.stored import readable
from importer.report import Action, Entry, FieldChange

Edit = Literal[
    "insert",
    "update",
    "mark",  # an update that marks a row as gone from the source
    "delete",
    # What a foreign key does to other rows when one is deleted.
    "cascade",
    "unlink",
    # The rest are not written. Each is reported under the action of the same name.
    "protected",
    "review",
    "altered",
]
WRITTEN: tuple[Edit, ...] = ("insert", "update", "mark", "delete")
CHANGED: tuple[Edit, ...] = (*WRITTEN, "cascade", "unlink")

_NOTES: dict[Action, str | None] = {
    "protected": None,
    "review": "changed while it held a value that was set locally",
    "altered": "the target stored other values than were written",
}


class PlainColumn(TypedDict):
    column: str
    kind: str
    field: str | None
    """What reports call it, or None if they leave it out."""
    old: list[str | None] | None
    new: list[str | None] | None
    """Stored forms, one for each row. Where the two are the same, that row's value did not change."""
    codes: dict[str, str] | None
    """For a looked-up column, the code behind each of those IDs."""


class PlainRows(TypedDict):
    table: str
    path: str
    edit: Edit
    records: list[int]
    names: list[str | None] | None
    """What reports call each row of a child."""
    twins: list[int] | None
    """For each deleted row that has no key, how many identical rows stayed in the target."""
    identity: dict[str, list[str | None]]
    derived: NotRequired[dict[str, list[str | None]]]
    """The parts of a record's key that an expression gives."""
    columns: list[PlainColumn]


class PlainMemory(TypedDict):
    """What a changeset replaced in the memory, for an undo to put back."""

    before: dict[str, list[Any]]
    after: dict[str, list[Any]]
    """The changed baselines before and after the commit, each as a mapping from a column's name to its values."""
    displaced: list[Any] | None
    """Only for an undo: the reviews that it ended or narrowed."""


class Plain(TypedDict):
    """A changeset as lists that JSON can hold."""

    records: list[int]
    keys: list[str]
    actions: list[Action | None]
    reasons: list[str | None]
    rows: list[PlainRows]
    unmatched: list[tuple[int, str]]
    memory: NotRequired[PlainMemory | None]


def entries(plain: Plain, keys: Collection[str] | None = None) -> list[Entry]:
    """The entries of every record, or of those with these keys. Each record's own comes first, and then its notes."""
    every = range(len(plain["keys"]))
    return entries_at(plain, every if keys is None else list(compress(every, map(keys.__contains__, plain["keys"]))))


def entries_at(plain: Plain, places: Sequence[int]) -> list[Entry]:
    """The entries of the records at these places in the changeset."""
    columns = plain["records"], plain["keys"], plain["actions"], plain["reasons"]
    chosen: list[tuple[Any, ...]] = list(zip(*(map(column.__getitem__, places) for column in columns)))
    numbers = {row[0] for row in chosen}
    fields: dict[str, dict[int, list[FieldChange]]] = defaultdict(lambda: defaultdict(list))
    for rows in plain["rows"]:
        of_record = fields["written" if rows["edit"] in CHANGED else rows["edit"]]
        for record, change in _changes(rows, numbers):
            of_record[record].append(change)
    unmatched = defaultdict(list)
    for record, why in plain["unmatched"]:
        unmatched[record].append(why)
    written, notes = fields["written"], [(note, fields[note], why) for note, why in _NOTES.items() if note in fields]
    found = []
    for record, key, action, reason in chosen:
        if action:
            found.append(Entry(key, action, written.get(record, ()), reason))
        if record in unmatched:
            found += [Entry(key, "unmatched", (), why) for why in unmatched[record]]
        if notes:
            found += [Entry(key, note, changes[record], why) for note, changes, why in notes if record in changes]
    return found


def _changes(rows: PlainRows, wanted: Collection[int]) -> Iterator[tuple[int, FieldChange]]:
    places = list(compress(count(), map(wanted.__contains__, rows["records"])))

    def said(column: PlainColumn, forms: list[str | None] | None) -> Iterator[tuple[str | None, str | None]]:
        if forms is None:
            return repeat((None, None))
        say = column["codes"].__getitem__ if column["codes"] else readable
        return ((form, form and say(form)) for form in map(forms.__getitem__, places))

    shown = [(c["field"], said(c, c["old"]), said(c, c["new"])) for c in rows["columns"] if c["field"]]
    records, names = rows["records"], rows["names"]
    for place in places:
        for field, olds, news in shown:
            (before, old), (after, new) = next(olds), next(news)
            if before != after:
                yield records[place], FieldChange(field, old, new, names[place] if names else None)
