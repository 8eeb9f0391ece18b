"""A job's terms and campuses, as the target holds them."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import starmap

import polars as pl

from importer.databases.columns import map_distinct
from importer.definition import Scope
from importer.read.convert import convert_column
from importer.read.lookups import Codes
from importer.schema.bound import BoundImport, Field

_MOST_PADDING = 64


class ScopeCodes:
    def __init__(self, bound: BoundImport, scope: Scope, lookups: Mapping[Field, Codes]) -> None:
        self._root, self._lookups = bound.root, lookups
        scoped = ((scope.terms, bound.term), (scope.campuses, bound.campus))
        self.allowed = {
            position: self.forms(position, self._padded(position, codes))
            for codes, position in scoped
            if codes and position is not None
        }
        """By the position of the term or the campus, the stored forms that are in scope."""

    def _padded(self, position: int, codes: Sequence[str]) -> Sequence[str]:
        """Terms or campuses as the source may give them. It matches a `char(n)` column whatever its padding."""
        root = self._root
        field, column = root.fields[position], root.stored[position]
        keeps_padding = field.lookup or (column.kind in ("text", "any") and not column.opaque)
        if root.trim or root.source[field.inputs[0]][1] != "bpchar" or not keeps_padding:
            return codes
        return [code + " " * n for code in codes for n in range(_MOST_PADDING)]

    def forms(self, position: int, codes: Sequence[str]) -> pl.Series:
        """The stored forms of some terms or campuses."""
        root = self._root
        if lookup := self._lookups.get(root.fields[position]):
            return lookup.resolve([codes], trim=root.trim)
        return convert_column(root.stored[position], codes, trim=root.trim)

    def within(self, side: Callable[[int], str]) -> pl.Expr:
        """Whether a top row's term and campus, in its `old` or its `new` values, are in scope."""

        def test(position: int, forms: pl.Series) -> pl.Expr:
            column, held = self._root.stored[position], pl.col(side(position))
            if column.ignores_case or column.ignores_padding:
                fold = partial(map_distinct, function=column.folded)
                held, forms = held.map_batches(fold, pl.String), fold(forms)
            return held.is_in(forms.implode()).fill_null(False)

        return pl.all_horizontal(True, *starmap(test, self.allowed.items()))
