"""Updates a record's open review when a later run or an undo changes the record."""

from collections.abc import Mapping, Sequence

from importer.changeset import Changeset
from importer.compare.decisions import Note
from importer.compare.names import row_names
from importer.context import SyncContext
from importer.problems import Problem, Update
from importer.report import FieldChange
from importer.schema.bound import new, old

_MOST_EARLIER = 50
"""How many changes a review keeps from earlier runs. The history has them all."""


def with_new_ids(notes: Mapping[str, Sequence[Note]], written: Changeset) -> dict[str, list[Note]]:
    """The notes about rows that have just been inserted, by key. Each now names its row by the ID that it was given."""
    if not (keys := [key for key, some in notes.items() if any(note.inserted for note in some)]):
        return {}
    names: dict[tuple[int, int], str] = {}
    for rows in (each for each in written.rows if each.edit == "insert"):
        if (level := rows.level).primary and not level.mapping.key:
            ids = rows.frame.select(**{old(p): new(p) for p in level.primary})
            found = zip(rows.frame["row"], row_names(written.formatter, level, ids, []))
            names |= {(level.number, row): name for row, name in found}

    def renamed(note: Note) -> Note:
        name = note.inserted and names.get(note.inserted)
        return note._replace(fields=[each._replace(row=name) for each in note.fields]) if name else note

    return {key: [*map(renamed, notes[key])] for key in {*keys}.intersection(written.records["key"].to_list())}


def joined(earlier: Problem, later: Problem) -> Problem:
    """One review with the changes of both. A field that is in both goes from its first value to its last."""
    first = {(each.field, each.row): each for each in earlier.fields}
    fields = []
    for change in later.fields:
        before = first.pop((change.field, change.row), change)
        fields.append(change if before.old == change.new else change._replace(old=before.old))
    return later._replace(fields=[*[*first.values()][-_MOST_EARLIER:], *fields])


async def with_earlier(context: SyncContext, update: Update) -> Update:
    """A new review of changes keeps those of the open one that it replaces, since nobody has ticked those off."""
    if not (keys := {each.key for each in update.opened if each.cause == "changed"}):
        return update
    found = await context.connector.memory.reviews(context.connector.table, keys)
    earlier = {each.id: each for each in found if each.cause == "changed"}
    return update._replace(opened=[joined(earlier[n.id], n) if n.id in earlier else n for n in update.opened])


def after_undo(review: Problem, undone: Sequence[FieldChange]) -> Problem | None:
    """What is left to review once an undo has made these changes to the record."""
    if review.cause == "restored":
        # The history has no ID in the name of a row that was inserted, so these go by their values.
        gone = {(each.field, each.old) for each in undone}
        fields = [each for each in review.fields if (each.field, each.new) not in gone]
    else:
        back = {(each.field, each.row, each.old): each.new for each in undone}
        now = (each._replace(new=back.get((each.field, each.row, each.new), each.new)) for each in review.fields)
        fields = [each for each in now if each.old != each.new]
    return review._replace(fields=fields) if fields else None
