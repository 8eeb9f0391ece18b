"""Reads rows from the source, within one snapshot, and converts them."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator, Mapping, Sequence, Set
from contextlib import aclosing, contextmanager
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple
from weakref import WeakKeyDictionary

import polars as pl

from importer.concurrency import paced
from importer.databases.columns import Values, as_text, hash_rows
from importer.databases.contract import Reader
from importer.databases.dialect import Dialect
from importer.databases.frames import repeated
from importer.databases.integers import NO_NUMBERS, Numbers
from importer.databases.local_scanner import listable_type
from importer.databases.scanner import MOST_LISTED, Batch, Scanner
from importer.databases.selection import Expression
from importer.databases.stored import BAD, CODE, TAG
from importer.databases.transaction import TargetTransaction
from importer.definition import Scope
from importer.errors import DatabaseError, MustJoinError, UnavailableError
from importer.read.convert import as_meant, convert_column, normalised
from importer.read.lookups import UNMATCHED, Codes
from importer.read.own_codes import left_open
from importer.schema.bound import BoundImport, Field, Level, as_queried, new
from importer.schema.queries import Query, SourceQueries

# For a key column's type in the source, the kind of target column that spells it the same.
_KINDS = {**dict.fromkeys(("text", "varchar"), "text"), **dict.fromkeys(("int2", "int4", "int8"), "integer")}
_LISTABLE = {None, "bpchar", *_KINDS}
_NO_ROWS: WeakKeyDictionary[Level, pl.DataFrame] = WeakKeyDictionary()


class Wanted(NamedTuple):
    """Which of the source's records to read."""

    scope: Scope
    key_hashes: Numbers | None = None
    """None is all."""
    keys: pl.DataFrame | None = None
    """The wanted records' keys as the source has them, if they are known and can be named in a query."""
    conditions: Sequence[str] = ()
    """SQL conditions that all the wanted records are known to meet, which may let the source use an index."""
    is_scanned: bool = False
    """Whether they come from a scan of all the source's rows in scope."""
    joining: Set[int] = frozenset()
    """As in `Candidates`."""


class SourceReader:
    """Gives frames of a level's rows. Each has its record's `source_key` hash, its `source_hash`, and values."""

    def __init__(
        self,
        reader: Reader,
        dialect: Dialect,
        bound: BoundImport,
        scope: Scope,
        lookups: Mapping[Field, Codes],
        transaction: TargetTransaction,
        respell: Callable[[pl.DataFrame], Awaitable[pl.DataFrame]],
    ) -> None:
        """`respell` gives keys as the target's rows have them, where it ignores their letter case."""
        self.reader = reader
        self.dialect = dialect
        self.bound = bound
        self.scanner = reader.scanner()
        self.queries = SourceQueries(bound, dialect, scope)
        self.leave_to_others: Callable[[pl.DataFrame], Awaitable[tuple[pl.DataFrame, list[str]]]] | None = None
        """Given the keys that this source lacks, gives those that no other import has, and messages about the rest."""
        self._scope = scope
        self._lookups = lookups
        self._transaction = transaction
        self._respell = respell

    @contextmanager
    def else_joined(self) -> Iterator[None]:
        """Around reads of children. One that is read alone may fail on a row that a join would have left out."""
        try:
            yield
        except DatabaseError as error:
            if isinstance(error, UnavailableError) or not any(level.direct for level in self.bound.levels):
                raise
            raise MustJoinError(str(error)) from error

    def detection_queries(self, since: datetime | None = None) -> SourceQueries:
        """The queries that scans use: of the watched levels, and the differencer's own if it has one."""
        return SourceQueries(self.bound, self.dialect, self._scope, since, detecting=True)

    def queries_for(self, wanted: Wanted) -> list[Query]:
        """A query for each level that lets at least the wanted records through."""
        root, listed = self.bound.root, {}
        if wanted.keys is not None and 0 < len(wanted.keys) <= MOST_LISTED:
            for name, given in zip(root.inputs(root.key), self.bound.given_names):
                if self.queries.expr(name).type in _LISTABLE:
                    listed[name] = wanted.keys[given].unique(maintain_order=True).to_list()
        return SourceQueries(self.bound, self.dialect, wanted.scope).build(
            *wanted.conditions, listed=listed, is_checked=wanted.is_scanned
        )

    async def rows(
        self, query: Query, key_hashes: Numbers | None, *, hashed: bool, scanner: Scanner | None = None
    ) -> AsyncGenerator[pl.DataFrame, None]:
        """A query's rows, or those of the records with these key hashes, a batch at a time."""
        if key_hashes is not None and not len(key_hashes):
            return
        self.reader.has_given_rows = True
        selection = query.selection if hashed else replace(query.selection, hashed=())
        async with aclosing((scanner or self.scanner).read(selection, key_hashes)) as batches:
            async for batch in batches:
                yield await self._converted(query, batch)

    def no_rows(self, level: Level) -> pl.DataFrame:
        """A frame with the columns that `rows` gives."""
        if level not in _NO_ROWS:
            query = self.queries.build()[level.number]
            _NO_ROWS[level] = self._frame(query, Batch(NO_NUMBERS, NO_NUMBERS, [()] * len(query.selection.columns)))
        return _NO_ROWS[level]

    async def keys(self, query: Query) -> AsyncGenerator[pl.DataFrame, None]:
        """The keys alone of a top query, as the source has them and converted."""
        root = self.bound.root
        named = {name: query.named[name] for name in root.inputs(root.key)}
        selection = replace(query.selection, columns=tuple(named.values()))
        async with aclosing(self.rows(Query(root, selection, named, (), {}), None, hashed=False)) as frames:
            async for frame in frames:
                yield frame

    async def typed_keys(self, given: Mapping[str, Values]) -> pl.DataFrame:
        """Keys that a person typed, by the source's columns, as the target would hold them."""
        root = self.bound.root
        frame = await self._normalised(root, self._fields(root, root.key, given))
        return frame.select(pl.col(new(position)).alias(name) for position, name in zip(root.key, self.bound.key_names))

    async def find(self, keys: pl.DataFrame, scope: Scope) -> Wanted:
        """The records whose converted keys are these.

        The source may spell a key otherwise than the target, as '007' for 7, so a column narrows the search only
        where that cannot be.
        """
        root, listed = self.bound.root, {}
        for position, name in zip(root.key, self.bound.key_names if len(keys) <= MOST_LISTED else ()):
            field = root.fields[position]
            expr = self.queries.expr(field.inputs[0])
            held = _KINDS.get(expr.type or self.scanner.key_types.get(expr.sql) or "")
            respelt = field.lookup or field.column.opaque or field.column.ignores_case or (root.trim and held == "text")
            if held == field.column.kind and not respelt and not keys[name].str.contains(TAG, literal=True).any():
                listed[field.inputs[0]] = keys[name].unique(maintain_order=True).to_list()
        top = SourceQueries(self.bound, self.dialect, scope).build(listed=listed)[0]
        found = [self.no_rows(root).select("source_key", "listable", *self.bound.given_names)]
        async with aclosing(self.keys(top)) as frames:
            async for frame in frames:
                matched = frame.join(keys, left_on=[*map(new, root.key)], right_on=self.bound.key_names, how="semi")
                found.append(matched.select(found[0].columns))
        every = pl.concat(found)
        return Wanted(scope, every["source_key"].unique().to_numpy(), every if every["listable"].all() else None)

    async def _converted(self, query: Query, batch: Batch) -> pl.DataFrame:
        return await self._normalised(query.level, await paced(len(batch.hashes), self._frame, query, batch))

    async def _normalised(self, level: Level, frame: pl.DataFrame) -> pl.DataFrame:
        for position, field in enumerate(level.fields):
            if field.column.opaque and new(position) in frame.columns:
                forms = await normalised(self._transaction, field.column, frame[new(position)])
                frame = frame.with_columns(forms.alias(new(position)))
        if not level.parent and any(column.ignores_case for column in level.columns(level.key)):
            return frame.with_columns(await self._respell(frame[[*map(new, level.key)]]))
        return frame

    def _frame(self, query: Query, batch: Batch) -> pl.DataFrame:
        level, read = query.level, dict(zip(query.selection.columns, batch.columns))
        given = {name: read[expr] for name, expr in query.named.items()}
        columns: dict[str, pl.Series | Numbers] = {"source_key": batch.key_hashes, "source_hash": batch.hashes}

        def tie(exprs: Sequence[Expression]) -> pl.Series:
            frame = pl.DataFrame({str(n): as_text(read[expr]) for n, expr in enumerate(exprs)})
            hashes = hash_rows(frame)
            for column in (column for column in frame.get_columns() if column.has_nulls()):
                hashes = hashes.set(column.is_null(), None)
            return hashes

        columns |= {"up": tie(query.up)} if query.up else {}
        columns |= {f"down{number}": tie(exprs) for number, exprs in query.down.items() if exprs}
        if not level.parent:
            key = [given[name] for name in level.inputs(level.key)]
            columns |= dict(zip(self.bound.given_names, map(as_text, key)))
            columns["listable"] = repeated(all(map(listable_type, key)), len(batch.hashes))
            if self.bound.label:
                columns |= {as_queried(name): as_text(values) for name, values in given.items()}
        positions = [position for position, field in enumerate(level.fields) if given.keys() >= {*field.inputs}]
        for each, name in level.copied.items():
            if name in given:
                values, type = as_meant(given[name], query.named[name].type, each.column), level.source[name][1]
                columns[each.place] = convert_column(each.column, values, trim=level.trim, type=type)
        for field in (level.fields[position] for position in positions):
            if not field.lookup:
                [name] = field.inputs
                given[name] = as_meant(given[name], query.named[name].type, field.column)
        return pl.DataFrame(columns).hstack(self._fields(level, positions, given).get_columns())

    def _fields(self, level: Level, positions: Sequence[int], given: Mapping[str, Values]) -> pl.DataFrame:
        columns: dict[str, pl.Series] = {}
        for position in positions:
            field = level.fields[position]
            if field.lookup:
                columns |= self._looked_up(level, position, given)
            else:
                columns[new(position)] = convert_column(
                    field.column, given[field.inputs[0]], trim=level.trim, type=level.source[field.inputs[0]][1]
                )
            # A trigger may fill the column, and a blank never replaces a protected value.
            if position in level.key or not (
                field.column.nullable or level.table.alters or position in level.protected
            ):
                why = "is part of the key" if position in level.key else "is required"
                if columns[new(position)].has_nulls():
                    columns[new(position)] = columns[new(position)].fill_null(f"{BAD}is NULL, but {why}")
        return pl.DataFrame(columns)

    def _looked_up(self, level: Level, position: int, given: Mapping[str, Values]) -> dict[str, pl.Series]:
        """A lookup's IDs. Beside them: why a code was left blank, or the further columns of a row to be created."""
        field = level.fields[position]
        codes, columns = self._lookups[field], {}
        inputs = [as_meant(given[name], None, column) for name, column in zip(field.inputs, codes.match)]
        found = codes.resolve(inputs, trim=level.trim)
        if codes.lookup.unknown == "blank":
            unmatched = found.str.starts_with(UNMATCHED).fill_null(False)
            columns[f"unmatched{position}"] = found.set(~unmatched, None).str.strip_prefix(UNMATCHED)
            found = found.set(unmatched, None)
        for n, (column, name) in enumerate((each.column, each.source) for each in codes.fills if each.source):
            extra = pl.repeat(None, len(found), dtype=pl.String, eager=True)
            if name in given and (is_new := found.str.starts_with(CODE).fill_null(False)).any():
                extra = convert_column(column, as_meant(given[name], None, column), trim=level.trim).set(~is_new, None)
                found = extra.zip_with(extra.str.starts_with(BAD).fill_null(False), found)
            columns[f"extra{position}_{n}"] = extra
        columns[new(position)] = found
        if any((each.level, each.position) == (level, position) for each in self.bound.own_lookups):
            return left_open(
                position, columns, codes.forms([given[name] for name in field.inputs], trim=level.trim), codes
            )
        return columns
