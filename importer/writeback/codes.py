"""Translates local values into the source's columns and codes."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

from importer.databases.stored import CODE, TAG, readable, value_of
from importer.problems import plain_code
from importer.read.formatter import Formatter
from importer.schema.bound import Level


class NoCodeError(ValueError):
    """The source has no code for a value."""


class SourceCodes:
    def __init__(self, formatter: Formatter, level: Level) -> None:
        self._formatter, self._level = formatter, level
        self._codes: dict[int, dict[str | None, list[str]]] = {}

    def of(self, forms: Mapping[int, str | None], source: Mapping[str, Any]) -> dict[str, Any]:
        """The source's columns for some fields' values.

        Columns that also tie the row to its parent, or fill another field, are left out, since they must not change.
        """
        level = self._level
        shared = {*level.join, *level.inputs(p for p in level.imported if p not in forms)}
        fixed = {name: source[name] for name in shared if source.get(name) is not None}
        found: dict[str, Any] = {}
        for position, form in forms.items():
            inputs = level.fields[position].inputs
            # A code's other parts have to agree with such a column, but a field that has no other is what is edited.
            found |= self._columns(position, form, fixed if {*inputs} - fixed.keys() else {})
        return found

    def _columns(self, position: int, form: str | None, fixed: Mapping[str, Any]) -> dict[str, Any]:
        field, codes = self._level.fields[position], self._formatter.codes(self._level, position)
        if form is None or not codes:
            return {name: value_of(field.column, form) for name in field.inputs if name not in fixed}
        for code in self._giving(position, form):
            parts = dict(zip(field.inputs, zip(codes.match, code.removeprefix(CODE).split(TAG))))
            if all(plain_code(str(fixed[name])) == plain_code(parts[name][1]) for name in parts.keys() & fixed.keys()):
                return {name: value_of(*part) for name, part in parts.items() if name not in fixed}
        within = "".join(f" for {name} {fixed[name]}" for name in field.inputs if name in fixed)
        raise NoCodeError(f"The lookup of {field.name} has no code{within} that gives {readable(form)}.")

    def _giving(self, position: int, form: str) -> Collection[str]:
        """The codes that give an ID."""
        if position not in self._codes and (codes := self._formatter.codes(self._level, position)):
            self._codes[position] = defaultdict(list)
            for code, value in codes.ids.items():
                if code.count(TAG) == len(codes.match):
                    self._codes[position][value].append(code)
        return self._codes[position].get(form, ())
