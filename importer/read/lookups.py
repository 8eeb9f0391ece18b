"""Turns the source's codes into the target's IDs, and back again for reports."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from importer.databases import values
from importer.databases.contract import Row
from importer.databases.conversion import Bad, convert_all, shown
from importer.databases.dialect import Dialect
from importer.databases.target import Column, Table, TargetTransaction
from importer.definition import Lookup
from importer.errors import DataError
from importer.schema.bind import column_of, unknown
from importer.schema.bound import Field
from importer.schema.scope import EVERYTHING, scoped

_AMBIGUOUS = object()


@dataclass(frozen=True, slots=True)
class NewCode:
    """Stands in for the ID of a lookup row that is yet to be created."""

    code: Row
    extras: Row = field(compare=False)


@dataclass(frozen=True, slots=True)
class Unmatched:
    """Stands in for the NULL that an unknown code gives."""

    reason: str


class Codes:
    """One lookup's rows."""

    def __init__(self, field: Field, lookup: Lookup, sql: str, table: Table | None) -> None:
        self._field = field
        self._lookup = lookup
        self._sql = sql
        self._table = table
        self._why = f"lookups.{field.name}"
        self._match = [column_of(table, name, self._why) for name in lookup.match] if table else []
        self._extras = [column_of(table, name, self._why) for name in lookup.extras] if table else []
        self.creates = lookup.unknown == "create"
        self._created = False
        self._version: object = None
        self._ids: dict[Row, Any] = {}
        self._codes: dict[Any, Row] = {}

    @classmethod
    async def of(cls, field: Field, lookup: Lookup, workspace: TargetTransaction, dialect: Dialect) -> "Codes":
        """Describe a lookup. It has no rows until `refresh`."""
        table = await workspace.table(lookup.table) if lookup.table else None
        query = scoped(lookup.query, dialect, EVERYTHING) if lookup.query else f"SELECT * FROM {table and table.sql}"
        columns = {name.lower(): (name, type) for name, type in await workspace.describe(query)}
        picks = []
        for name in (*lookup.match, lookup.take):
            if name.lower() not in columns:
                raise unknown(f"lookups.{field.name}: {lookup.table or 'its query'} has no column", name, columns)
            exact, type = columns[name.lower()]
            picks.append(workspace.fingerprints().readable(f"q.{dialect.name(exact)}", type))
        listed = ", ".join(f"{pick} AS c{n}" for n, pick in enumerate(picks))
        typed = table if not lookup.query or lookup.unknown == "create" else None
        return cls(field, lookup, f"SELECT {listed} FROM {dialect.nest(query, 'q')[1]}", typed)

    async def refresh(self, workspace: TargetTransaction) -> bool:
        """Read the rows again. True if a code that was looked up before would now give something else."""
        version = await workspace.version(self._sql)
        if version == self._version:
            return False
        *codes, taken = list(zip(*await workspace.fetch(self._sql))) or [()] * (len(self._lookup.match) + 1)
        if not self._table:
            self._match = [
                Column("", "integer" if {*map(type, filter(None, column))} == {int} else "text") for column in codes
            ]
        codes = [convert_all(column, found)[0] for column, found in zip(self._match, codes)]  # type: ignore[misc]
        before, self._ids, self._codes = self._ids, {}, {}
        for code, value in zip(zip(*codes), convert_all(self._field.column, taken)[0]):
            if None not in code:
                self._ids[code] = value if self._ids.get(code, value) == value else _AMBIGUOUS
                self._codes.setdefault(value, code)
        self._version = version
        return before != self._ids if self._lookup.unknown == "blank" else not before.items() <= self._ids.items()

    def resolve(self, inputs: Sequence[Sequence[Any]], extras: Sequence[Sequence[Any]] = ()) -> list[Any]:
        """For each row of the inputs: an ID, None, a `Bad`, an `Unmatched` or a `NewCode`."""
        codes = list(zip(*(convert_all(column, given)[0] for column, given in zip(self._match, inputs))))
        found = list(map(self._ids.get, codes))
        for n, value in enumerate(found):
            if (value is None and None not in codes[n] and codes[n] not in self._ids) or value is _AMBIGUOUS:
                found[n] = self._miss(codes[n], [column[n] for column in inputs], [column[n] for column in extras])
        return found

    def _miss(self, code: Row, given: Sequence[Any], extras: Sequence[Any]) -> Bad | Unmatched | NewCode:
        described = f"{', '.join(map(shown, given))} matches"
        place = self._lookup.table or "the lookup's query"
        if code in self._ids:
            return Bad(f"{described} more than one row of {place}")
        if self._lookup.unknown != "create":
            return (Bad if self._lookup.unknown == "reject" else Unmatched)(f"{described} no row of {place}")
        filled = tuple(convert_all(column, [value])[0][0] for column, value in zip(self._extras, extras))
        return next((value for value in (*code, *filled) if isinstance(value, Bad)), NewCode(code, filled))

    def code(self, value: object) -> list[str]:
        """The source's code for an ID."""
        code = value.code if isinstance(value, NewCode) else self._codes.get(value)
        return [values.text(part) for part in code] if code else [f"{self._lookup.take} {value}"]

    def reaches(self, value: object) -> bool:
        """Whether some code gives this ID, and no other."""
        return value in self._codes and self._ids[self._codes[value]] is not _AMBIGUOUS

    async def create(self, workspace: TargetTransaction, wanted: Iterable[NewCode]) -> None:
        """Insert rows for those of the codes that still have none."""
        assert self._table
        rows = list({new.code: new.code + new.extras for new in wanted if new.code not in self._ids}.values())
        if rows:
            self._created = True
            await workspace.insert(self._table, [*self._match, *self._extras], rows, (), "")
            await self.refresh(workspace)

    async def undo(self, workspace: TargetTransaction) -> None:
        """Forget rows that were created in an attempt that failed."""
        if self._created:
            await self.refresh(workspace)

    def known(self, new: NewCode) -> Any:
        """The code's ID if it has one by now, or else the code."""
        return self._ids.get(new.code, new)

    def created(self, new: NewCode) -> Any:
        """The ID that `create` gave a code."""
        if self._ids.get(new.code, _AMBIGUOUS) is _AMBIGUOUS:
            raise DataError(f"{self._why} does not find the row that it created for {', '.join(self.code(new))}")
        return self._ids[new.code]
