"""Finds where an import's rows refer to rows that the same import writes, and which children can change parents."""

from collections.abc import Callable, Iterator

from importer.databases.catalog import Table
from importer.schema.bound import BoundImport, Field, Level, OwnLookup, Reference
from importer.schema.columns import find_column


def relate(bound: BoundImport, looks_in: Callable[[Field, Table], bool]) -> None:
    """Set a bound import's `references` and `own_lookups`, and each level's `unique_key`.

    `looks_in` says whether a field's lookup reads a table.
    """
    for level in bound.levels:
        bound.references += [each for other in bound.levels for each in _references(level, other)]
        level.unique_key = _unique_key(level)
        level.compared.update(level.link if level.unique_key and level.watched else ())
        for position, field in enumerate(level.fields):
            if field.lookup and field.lookup.unknown != "create":
                others = (other for other in bound.levels if looks_in(field, other.table))
                bound.own_lookups += [*filter(None, (_own_lookup(level, position, other) for other in others))][:1]


def _references(level: Level, other: Level) -> Iterator[Reference]:
    ours = {level.stored[position].name: position for position in level.writable}
    for key in (key for key in level.table.foreign_keys if key.table == other.table.sql):
        pairs = [
            (ours[name], other.position(column))
            for name, referred in zip(key.columns, key.referred)
            if name in ours and (column := find_column(other.table, referred))
        ]
        if pairs:
            yield Reference(level, tuple(pair[0] for pair in pairs), other, tuple(pair[1] for pair in pairs))


def _own_lookup(level: Level, position: int, other: Level) -> OwnLookup | None:
    """A field's lookup into another level of the import, or None if the run cannot supply its rows.

    It cannot if the source does not show which row a code stands for, or if the field is part of a key and that row is
    not written first.
    """
    lookup = level.fields[position].lookup
    assert lookup
    if position in level.key and other.number >= level.number:
        return None
    plain = {field.column.name.lower(): p for p, field in enumerate(other.fields) if not field.lookup}
    if not lookup.query and all(name.lower() in plain for name in lookup.match):
        return OwnLookup(level, position, other, tuple(plain[name.lower()] for name in lookup.match))
    is_key = not other.parent and len(lookup.inputs) == len(other.inputs(other.key))
    return OwnLookup(level, position, other, ()) if is_key else None


def _unique_key(level: Level) -> tuple[int, ...]:
    """A child's key, if a unique index makes it unique across parents, so that its rows can move. Otherwise empty.

    The index may also cover a part of the link, such as the term, if the parent's value for that is imported.
    """
    if not (level.parent and level.key):
        return ()
    shared = [ours for ours, theirs in zip(level.link, level.parent_link) if theirs in level.parent.imported]
    names = {level.stored[position].name: position for position in (*level.key, *shared)}
    for unique in (unique for unique in level.table.unique if unique <= names.keys()):
        links = tuple(position for position in level.link if level.stored[position].name in unique)
        if len(links) < min(len(level.link), len(unique)):
            return (*level.key, *links)
    return ()
