"""The codes of lookups that look in one of the import's own tables, where the run itself may supply the row."""

import polars as pl

from importer.databases.stored import BAD, CODE
from importer.read.lookups import Codes
from importer.schema.bound import BoundImport, OwnLookup, new


def left_open(position: int, columns: dict[str, pl.Series], forms: pl.Series, codes: Codes) -> dict[str, pl.Series]:
    """Put off the decision about codes that have no row yet, since this run may write that row.

    Such a code keeps its own form as the value. The rejection or the blank that it would have given goes into the
    column `unknown`, for `settle_codes` to use if no row comes.
    """
    found = columns[new(position)]
    missed = found.str.starts_with(BAD).fill_null(True) & forms.str.starts_with(CODE).fill_null(False)
    absent = [form for form in forms.filter(missed).unique() if form not in codes.ids]
    is_open = forms.is_in(absent).fill_null(False)
    return columns | {new(position): forms.zip_with(is_open, found), f"unknown{position}": found.set(~is_open, None)}


def offered(bound: BoundImport, lookup: OwnLookup, codes: Codes, rows: pl.DataFrame) -> pl.Series:
    """The form of the code by which the lookup will find each of these source rows of the table that it looks in."""
    names = [*map(new, lookup.match)] or bound.given_names
    return codes.forms(rows[names].get_columns(), trim=lookup.other.trim)
