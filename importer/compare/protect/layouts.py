"""A protected child's row as one text among the baselines, which can be read again after its columns have changed.

The text has the row's values, and then a short name for the list of their columns. The lists are stored too.
"""

import polars as pl

from importer.compare.names import SEPARATOR, joined, split, text_of
from importer.compare.protect.baseline_fields import Baseline, as_updates
from importer.compare.protect.row_merge import Row
from importer.problems import digest
from importer.read.baselines import Baselines
from importer.schema.bound import BoundImport, Level, new

_LAYOUTS = "layouts"
"""The field, among the baselines, that has each list of columns by its short name."""
_NAME_LENGTH = 6


class Layout:
    def __init__(self, level: Level, baselines: Baselines) -> None:
        self._plain = [column.name for column in level.columns(level.natural_key)]
        self._protected = [column.name for column in level.columns(level.protected)]
        self._positions = (*level.natural_key, *level.protected)
        self.columns = text_of(self._plain + self._protected)
        # Where the set of rows is the value, the text is compared with keys, and the field's name has the columns.
        self.name = None if level.is_one_value else digest(self.columns)[:_NAME_LENGTH]
        self._ending = [self.name] if self.name else []
        stored = baselines.fields[_LAYOUTS]["row", "value"].iter_rows() if baselines.has(_LAYOUTS) else ()
        self.stored: dict[str | None, str] = dict(stored)

    def of_source(self) -> pl.Expr:
        """The text for each of the source's rows."""
        return pl.concat_str(joined([*map(new, self._positions)]), *map(pl.lit, self._ending), separator=SEPARATOR)

    def encoded(self, row: Row) -> str:
        return text_of([*row.plain, *row.protected, *self._ending])

    def decoded(self, text: str) -> Row:
        """A column that the import did not have then is NULL. If it is protected, no protected value is given."""
        forms, width = split(text), len(self._plain)
        if forms[-1] == self.name and self.name:
            return Row(-1, forms[:width], forms[width:-1])
        if not (self.name and forms[-1] in self.stored):  # The rows are one value, or were so then.
            return Row(-1, forms[:width], () if self.name else forms[width:])
        values = dict(zip(split(self.stored[forms[-1]]), forms[:-1]))
        protected = self._protected if values.keys() >= {*self._protected} else []
        return Row(-1, tuple(map(values.get, self._plain)), tuple(map(values.get, protected)))


def unstored(bound: BoundImport, baselines: Baselines) -> list[pl.DataFrame]:
    """The updates that add an import's lists of columns to the baselines, if those lack them."""
    layouts = (Layout(level, baselines) for level in bound.levels if level.keeps_rows)
    missing = {each.name: each.columns for each in layouts if each.name and each.name not in each.stored}
    return as_updates(Baseline(0, _LAYOUTS, *each) for each in missing.items())
