"""Turns the source's codes into the target's IDs, and back again."""

from collections.abc import Hashable, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace
from dataclasses import field as with_default
from typing import Any, NamedTuple, Self

import polars as pl

from importer.concurrency import paced
from importer.databases.catalog import Column, Table
from importer.databases.columns import Values, as_series, has_tags, map_distinct, map_where, stored_forms
from importer.databases.conversion import shown
from importer.databases.dialect import Dialect
from importer.databases.placeholders import named_in
from importer.databases.selection import Expression, Selection
from importer.databases.stored import BAD, CODE, TAG, code_form, readable
from importer.databases.transaction import TargetTransaction
from importer.definition import Lookup
from importer.read.code_tables import AMBIGUOUS, SHARED, CodeTable
from importer.read.convert import convert_column
from importer.schema.bound import Field
from importer.schema.columns import column_of, unknown
from importer.schema.fills import Filled, bind_fills
from importer.schema.scope import EVERYTHING, scoped

UNMATCHED = TAG + "?"
"""Starts what `resolve` gives for a code that is to be left blank. The reason follows."""
NO_MATCH = " matches no row of "
"""Stands between a code and its table, in the reason for a code that is unknown."""


def _joined(parts: Sequence[pl.Series]) -> pl.Series:
    """The form of each code, or NULL where one of its parts is."""
    return pl.select(pl.concat_str([pl.lit(CODE) + parts[0], *parts[1:]], separator=TAG))[:, 0]


class Expected(NamedTuple):
    """Codes that have no rows yet, and whose rows an earlier import of the job, the `supplier`, is going to write."""

    supplier: str
    forms: frozenset[str] | None
    """None where it cannot be told which, so that any code is expected."""


@dataclass(frozen=True, eq=False)
class Codes:
    """One lookup's rows at one moment. A code that has no row yet is given as its own form, in place of an ID."""

    field: Field
    lookup: Lookup
    selection: Selection
    """The columns to match, and then the one to take."""
    table: Table | None
    rows: CodeTable
    fills: Sequence[Filled]
    """The further columns of a created row."""
    version: Hashable = with_default(default_factory=object)
    used: set[str] = with_default(default_factory=set)
    """The codes that have been looked up, in this reading or in any earlier one."""
    expected: Expected | None = None
    """Only in a preview or a check."""

    @classmethod
    async def describe(cls, field: Field, lookup: Lookup, transaction: TargetTransaction, dialect: Dialect) -> Self:
        """A lookup with no rows yet."""
        why = f"lookups.{field.name}"
        zones = field.column.source_zone, field.column.zone
        table = (await transaction.table(lookup.table)).between(*zones) if lookup.table else None
        query = scoped(lookup.query, dialect, EVERYTHING) if lookup.query else f"SELECT * FROM {table and table.sql}"
        columns = {
            name.lower(): Expression(f"q.{dialect.name(name)}", type)
            for name, type in await transaction.describe(query)
        }
        for name in (*lookup.match, lookup.take):
            if name.lower() not in columns:
                raise unknown(f"{why}: {lookup.table or 'its query'} has no column", name, columns)
        exprs = tuple(columns[name.lower()] for name in (*lookup.match, lookup.take))
        table = table if not lookup.query or lookup.unknown == "create" else None
        match = [column_of(table, name, why) for name in lookup.match] if table else []
        fills = bind_fills(table, lookup.fills, why) if table else []
        with_items, rows = dialect.nest(query, "q")
        return cls(
            field, lookup, Selection((), (), exprs, rows, (), tuple(with_items)), table, CodeTable(match, {}), fills
        )

    async def read(self, transaction: TargetTransaction, version: Hashable) -> Self:
        """The lookup with the rows that it has now."""
        async with aclosing(transaction.scanner().read(self.selection)) as stream:
            batches = [batch.columns async for batch in stream]
        match = (
            self.match
            if self.table
            else [_guessed(expr, [b[n] for b in batches]) for n, expr in enumerate(self.selection.columns[:-1])]
        )
        if not self.table:
            match = [
                await transaction.as_compared(self.selection, expr) if column.kind == "text" else column
                for expr, column in zip(self.selection.columns, match)
            ]

        def forms(batch: Sequence[Values]) -> tuple[pl.Series, pl.Series]:
            *parts, taken = map(_forms, [*match, self.field.column], batch)
            return _joined(parts), taken

        rows = await paced(sum(len(batch[0]) for batch in batches), CodeTable.of, match, map(forms, batches))
        return replace(self, version=version, rows=rows)

    async def at(self, version: Hashable, transaction: TargetTransaction, database: str) -> Self:
        """The lookup with the rows that have this version. They are read unless some job has them already."""
        if version == self.version:
            return self
        name = (database, self.selection, self.table and tuple(self.match), self.field.column, version)
        rows = SHARED[name] = SHARED.get(name) or (await self.read(transaction, version)).rows
        return replace(self, version=version, rows=rows)

    def agrees_with(self, earlier: "Codes") -> bool:
        """Whether comparisons that used an earlier reading still hold, as each code in them gives the same ID.

        A code that had no row left its record to be compared again anyway, unless it was left blank.
        """

        def given(rows: CodeTable, code: str) -> object:
            return rows.ids.get(rows.spelt(code), UNMATCHED)

        if self.used and self.match != earlier.match:
            return False
        changed = (code for code in self.used.copy() if given(earlier.rows, code) != given(self.rows, code))
        return not any(self.lookup.unknown == "blank" or earlier.rows.spelt(code) in earlier.ids for code in changed)

    @property
    def match(self) -> Sequence[Column]:
        return self.rows.match

    @property
    def ids(self) -> Mapping[str, str | None]:
        return self.rows.ids

    @property
    def codes(self) -> Mapping[str | None, str]:
        return self.rows.codes

    def code(self, value: str) -> str:
        """The form of the code behind an ID. If it has none, the form of a few words that say which ID it is."""
        return (
            value
            if value.startswith((CODE, BAD))
            else self.codes.get(value) or code_form([f"{self.lookup.take} {readable(value)}"])
        )

    def current(self, value: str | None, code: str) -> str | None:
        """What a code that once gave a value gives now, though its row may have been renamed or made anew."""
        found = self.ids.get(code, AMBIGUOUS)
        return found if found != AMBIGUOUS else value if value in self.codes else code

    def looks_in(self, table: Table, dialect: Dialect) -> bool:
        """Whether a table's rows are among those that it reads, judging by the names in its query."""
        if not self.lookup.query:
            return self.table is not None and self.table.sql == table.sql
        return bool(named_in(self.lookup.query, [table.name], dialect))

    def finds(self, code: str) -> bool:
        """Whether a code matches just one row."""
        return self.ids.get(code, AMBIGUOUS) != AMBIGUOUS

    @property
    def place(self) -> str:
        return self.lookup.table or "the lookup's query"

    def forms(self, inputs: Sequence[Values], *, trim: bool = False) -> pl.Series:
        """For each row of the inputs, the form of its code."""
        return _joined([convert_column(column, given, trim=trim) for column, given in zip(self.match, inputs)])

    def resolve(self, inputs: Sequence[Values], *, trim: bool = False) -> pl.Series:
        """For each row of the inputs: an ID, NULL, a code's form, or a form that starts with `BAD` or `UNMATCHED`."""
        codes = self.forms(inputs, trim=trim)
        ids, note = self.ids, self.used.add
        found = map_distinct(codes, lambda code: note(code) or ids.get(code, code))
        if not has_tags(found):
            return found
        missed = found.str.starts_with(TAG)
        first = {codes[n]: n for n in (missed & codes.is_first_distinct()).arg_true()}
        reasons = {code: self._miss(code, [given[n] for given in inputs], trim) for code, n in first.items()}
        return map_where(codes.zip_with(missed, found), missed, reasons.get)

    def with_ids(self, forms: pl.Series) -> pl.Series:
        """A looked-up column, with IDs in place of the codes that have one by now."""
        return map_where(forms, forms.str.starts_with(CODE), lambda code: self.ids.get(code, code))

    def folded(self, forms: pl.Series) -> pl.Series:
        """For each code, a form that is the same for all the spellings that the table takes for one."""
        if not self.rows.is_loose:
            return forms
        return map_distinct(forms, lambda form: CODE + self.rows.folded(form) if form.startswith(CODE) else form)

    def _miss(self, code: str, given: Sequence[Any], trim: bool) -> str | None:
        if self.finds(code := self.rows.spelt(code)):
            return self.ids[code]
        described = ", ".join(shown(value.strip() if trim and type(value) is str else value) for value in given)
        if code in self.ids:
            return f"{BAD}{described} matches more than one row of {self.place}"
        is_expected = self.expected and (self.expected.forms is None or code in self.expected.forms)
        if self.lookup.unknown != "create" and not is_expected:
            return f"{BAD if self.lookup.unknown == 'reject' else UNMATCHED}{described}{NO_MATCH}{self.place}"
        _, bad, reason = code.removeprefix(CODE).partition(BAD)
        return bad + reason.partition(TAG)[0] if bad and not self.rows.is_whole(code) else code


def _forms(column: Column, held: Values) -> pl.Series:
    return stored_forms(column, held) if column.kind == "bytes" else convert_column(column, held)


def _guessed(expr: Expression, batches: Sequence[Values]) -> Column:
    """A stand-in for a column of a lookup's query, which has no declared type: it is an integer or else text."""
    types = {None if (series := as_series(values)) is None else series.dtype for values in batches}
    return Column("", "integer" if expr.type in ("int2", "int4", "int8") or types == {pl.Int64} else "text")


async def refreshed(
    transaction: TargetTransaction, database: str, lookups: Mapping[Field, Codes]
) -> dict[Field, Codes]:
    """The lookups as they are now. Only those whose rows have changed are read again."""
    versions = await transaction.versions([codes.selection for codes in lookups.values()]) if lookups else ()
    return {
        field: await codes.at(version, transaction, database)
        for (field, codes), version in zip(lookups.items(), versions)
    }
