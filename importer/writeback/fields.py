"""The fields that a write-back sends, as its import defines them."""

from collections.abc import Sequence
from typing import NamedTuple

from importer.definition import Import, Mapping
from importer.errors import DefinitionError


class Fields(NamedTuple):
    path: str
    """The path of the fields' level, in lower case."""
    columns: frozenset[str]
    """The columns' names in lower case. Empty if they are in a child's key, so that its set of rows is the value."""

    @classmethod
    def named(cls, definition: Import, names: Sequence[str]) -> "Fields":
        """Raises `DefinitionError` unless they are protected fields of one table."""
        protected = dict(_protected(definition, "", partial=False))
        for name in names:
            if name.lower() not in protected:
                known = f"those are {', '.join(protected)}" if protected else "it has none, so add protect to it"
                raise DefinitionError(f"{name} is not a protected field of the import; {known}")
            if protected[name.lower()][1]:
                raise DefinitionError(f"{name} comes from a partial query, which cannot show what the source has now")
        places = [name.lower().rpartition(".") for name in names]
        if len({path for path, _, _ in places}) > 1:
            raise DefinitionError("these are fields of different tables; give each table a write-back job of its own")
        in_key = {protected[name.lower()][0] for name in names}
        if len(in_key) > 1:
            raise DefinitionError("some of these are in the table's key; give those a write-back job of their own")
        return cls(places[0][0], frozenset() if in_key.pop() else frozenset(column for _, _, column in places))

    @property
    def owner(self) -> str:
        """What tells their holds from the import's, and from those of other fields."""
        return " ".join(filter(None, ("writeback", self.path, *sorted(self.columns))))


def _protected(mapping: Mapping, prefix: str, *, partial: bool) -> list[tuple[str, tuple[bool, bool]]]:
    """Each protected field, with whether it is in its table's key and whether its rows come from a partial query."""
    partial, key = partial or mapping.partial, {name.lower() for name in mapping.key}
    found = [(prefix + name.lower(), (name.lower() in key, partial)) for name in mapping.protect]
    for name, child in mapping.children.items():
        found += _protected(child, f"{prefix}{name.lower()}.", partial=partial)
    return found
