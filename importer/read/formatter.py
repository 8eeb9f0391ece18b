"""Formats stored values and keys as people read them, in the source's codes."""

from collections.abc import Mapping, Sequence

import polars as pl

from importer import keys
from importer.databases.columns import has_tags, map_distinct, map_where
from importer.databases.frames import filled
from importer.databases.stored import BAD, CODE, TAG, readable
from importer.read.lookups import Codes
from importer.schema.bound import Field, Level


class Formatter:
    def __init__(self, lookups: Mapping[Field, Codes]) -> None:
        self.lookups = lookups

    def codes(self, level: Level, position: int) -> Codes | None:
        """The lookup that fills a column, if one does."""
        return self.lookups.get(level.fields[position]) if position < len(level.fields) else None

    def value(self, level: Level, position: int, form: str | None) -> str | None:
        codes = self.codes(level, position)
        return form and readable(codes.code(form) if codes else form)

    def looked_up(self, level: Level, forms: Mapping[int, str | None]) -> set[str | None]:
        """The codes of those of a row's values, by position, that lookups fill and have a code for."""
        known = (p for p, form in forms.items() if (codes := self.codes(level, p)) and form in codes.codes)
        return {self.value(level, position, forms[position]) for position in known}

    def values(self, level: Level, position: int, forms: pl.Series) -> pl.Series:
        if self.codes(level, position):
            return map_distinct(forms, lambda form: self.value(level, position, form))
        return map_where(forms, forms.str.starts_with(TAG), readable) if has_tags(forms) else forms

    def keys(self, level: Level, columns: Sequence[pl.Series]) -> pl.Series:
        """Records' keys, or a child's, as people type them."""
        parts = [filled(self._key_part(level, position, forms), "") for position, forms in zip(level.key, columns)]
        return parts[0] if len(parts) == 1 else pl.select(pl.concat_str(parts, separator=","))[:, 0]

    def _key_part(self, level: Level, position: int, forms: pl.Series) -> pl.Series:
        codes = self.codes(level, position)

        def said(form: str) -> str:
            if form.startswith(BAD):
                return ""
            return keys.join(codes.code(form).removeprefix(CODE).split(TAG) if codes else [readable(form)])

        return map_distinct(forms, said) if codes else map_where(forms, forms.str.contains(r"[^0-9A-Za-z]"), said)
