"""Reads rows from the target, as their stored forms."""

import re
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import aclosing, asynccontextmanager
from dataclasses import replace

import numpy as np
import polars as pl

from importer.databases.catalog import Column, Table
from importer.databases.columns import dense_range, has_tags, hash_rows, stored_forms
from importer.databases.dialect import Dialect
from importer.databases.frames import complete, extended, renamed, where, without
from importer.databases.integers import Numbers
from importer.databases.placeholders import tokens
from importer.databases.scanner import Batch
from importer.databases.selection import Expression, Selection, is_met
from importer.databases.stored import BAD, CODE
from importer.databases.transaction import TargetTransaction, Watched, WriteMarker
from importer.definition import Scope
from importer.read.lookups import UNMATCHED, Codes
from importer.read.records import Records, skipped, with_skipped
from importer.read.scope_codes import ScopeCodes
from importer.schema.bound import BoundImport, Field, Level, old
from importer.schema.queries import OWNED, TargetQueries

_NOT_ROW_LOCAL = re.compile(r"\bselect\b|\bcurrent_|\blocaltime|\b(?!(?:in|and|or|not|coalesce|lower|upper)\b)\w+\s*\(")
_MOST_TERMS_APART = 30
_MANY_KEYS = 1_000
_FLAG = Column("", "integer")


def storable(names: Iterable[str]) -> pl.Expr:
    """Whether the target could hold these values already: none is NULL, bad, or a code that has no ID."""
    marks = (pl.col(name).str.starts_with(mark) for name in names for mark in (BAD, CODE, UNMATCHED))
    return ~pl.any_horizontal(mark.fill_null(True) for mark in marks)


def _whole_table(level: Level) -> Selection:
    return Selection((), (), (), level.table.sql)


def _frame(batches: Sequence[Batch], columns: Mapping[str, Column]) -> pl.DataFrame:
    if not batches:
        return pl.DataFrame(
            schema={"target_key": pl.Int64, "target_hash": pl.Int64, **dict.fromkeys(columns, pl.String)}
        )
    frames = [
        pl.DataFrame(
            {"target_key": batch.key_hashes, "target_hash": batch.hashes}
            | {name: stored_forms(column, held) for (name, column), held in zip(columns.items(), batch.columns)}
        )
        for batch in batches
    ]
    return pl.concat(frames, rechunk=True)


class TargetReader:
    def __init__(
        self,
        transaction: TargetTransaction,
        dialect: Dialect,
        bound: BoundImport,
        scope: Scope,
        lookups: Mapping[Field, Codes],
    ) -> None:
        self.transaction = transaction
        self.scanner = transaction.scanner()
        self.queries = TargetQueries(bound, dialect)
        self.dialect = dialect
        self._bound = bound
        self._scope = scope
        self._lookups = lookups
        self._has_tops = False
        self.codes = ScopeCodes(bound, scope, lookups)
        self._filters = {position: self._among(position, forms) for position, forms in self.codes.allowed.items()}
        root = bound.root
        nullable = [position for position in root.key if root.stored[position].nullable]
        keyed = [f"{expr.sql} IS NOT NULL" for expr in self.queries.exprs(root, nullable)]
        self._in_scope = [*self._filters.values(), *keyed, *([f"{OWNED.sql} = 1"] if root.mapping.target_where else [])]

    @asynccontextmanager
    async def beside(self) -> AsyncIterator["TargetReader | None"]:
        """The same on a second connection, which sees none of this run's writes, if there is one to be had."""
        async with self.transaction.beside() as second:
            yield TargetReader(second, self.dialect, self._bound, self._scope, self._lookups) if second else None

    def _among(self, position: int, forms: pl.Series) -> str:
        rows = forms.unique(maintain_order=True).to_frame("form").filter(storable(["form"]))
        return self.matching(self._bound.root, [position], rows)

    def matching(self, level: Level, positions: Sequence[int], rows: pl.DataFrame) -> str:
        """A condition: a level's columns hold one of these rows."""
        return self.transaction.matching(self.queries.exprs(level, positions), level.columns(positions), rows)

    def scanned(self) -> list[Selection]:
        """What a scan hashes, for each watched level."""
        return [self.queries.hashes(level).where(*self._in_scope) for level in self._bound.watched]

    async def write_marker(self, earlier: WriteMarker | None) -> WriteMarker | None:
        """A marker for the watched tables, unless a row can enter or leave the scope without being written."""
        levels, term = self._bound.watched, self._bound.term
        if self._bound.root.derived:
            return None
        for level in levels:
            code = (t.text for t in tokens(level.mapping.target_where or "", self.dialect) if t.kind != "string")
            if _NOT_ROW_LOCAL.search("".join(code).lower()) or "'now'" in (level.mapping.target_where or ""):
                return None
        # Our writes never bring a record in from another term. One that they move out only causes a scan.
        terms = self._filters.get(term, "true") if term is not None else "true"
        async with self.transaction.reading():
            watched = [Watched(level.table, "true" if level.parent else terms) for level in levels]
            return await self.transaction.write_marker(watched, earlier)

    async def knows(self, position: int, code: str) -> bool:
        """Whether the target has a term or a campus, in a lookup table or in any row."""
        root, forms = self._bound.root, self.codes.forms(position, [code])
        if root.fields[position].lookup:
            return bool(forms.to_frame("form").select(storable(["form"])).item())
        return await self._has_any(self.queries.rows(root, ()).where(self._among(position, forms)))

    async def is_empty(self) -> bool:
        return not await self._has_any(self.scanned()[0])

    async def has_no_rows(self) -> bool:
        """Whether all the tables are empty, in every term."""
        return not await self._has_any(*map(_whole_table, self._bound.levels))

    async def has_rows_in(self, levels: Sequence[Level]) -> bool:
        """Whether none of these levels' tables is empty."""
        return all(await self._counts([*map(_whole_table, levels)], [1] * len(levels)))

    async def has_children(self, child: Level, links: pl.DataFrame) -> bool:
        """Whether any of a child's rows belong to the parents that have these linking values."""
        assert child.parent
        rows = Selection((), (), (), self.queries.with_parents(child, child.parent))
        return await self._has_any(rows.where(self.matching(child.parent, child.parent_link, links)))

    async def _has_any(self, *selections: Selection) -> bool:
        return any(await self._counts(selections, [1] * len(selections)))

    async def _counts(self, selections: Sequence[Selection], most: Iterable[int]) -> list[int]:
        """How many rows each selection has, counting no further than its `most`."""
        queries = (
            f"(SELECT count(*) FROM ({rows.sql(['1 AS one'])} {self.dialect.limit(limit)}) c)"
            for rows, limit in zip(selections, most)
        )
        async with self.transaction.reading(*selections):
            [counts] = await self.transaction.fetch(f"SELECT {', '.join(queries)}{self.dialect.no_table}")
        return list(map(int, counts))

    async def read(
        self, selection: Selection, columns: Mapping[str, Column], key_hashes: Numbers | None = None
    ) -> pl.DataFrame:
        async with self.transaction.reading(selection), aclosing(self.scanner.read(selection, key_hashes)) as stream:
            batches = [batch async for batch in stream]
        return _frame(batches, columns)

    async def keys(self, key_hashes: Numbers | None) -> pl.DataFrame:
        """The keys of the records in scope, or of those of them with these key hashes."""
        root = self._bound.root
        columns = dict(zip(self._bound.key_names, root.columns(root.key)))
        if key_hashes is not None and not len(key_hashes):
            return pl.DataFrame(schema=dict.fromkeys(columns, pl.String))
        top = self.scanned()[0]
        selection = replace(top, key=() if key_hashes is None else top.key, hashed=(), columns=top.key)
        return (await self.read(selection, columns, key_hashes)).select(list(columns))

    async def _may_have(self, keys: pl.DataFrame) -> bool:
        """Whether to look for some keys. To name many takes far longer than to find that the table is empty."""
        if len(keys) > _MANY_KEYS and not self._has_tops:
            self._has_tops = await self._has_any(_whole_table(self._bound.root))
            return self._has_tops
        return bool(len(keys))

    async def respell(self, keys: pl.DataFrame) -> pl.DataFrame:
        """Keys as the target spells them.

        One that differs from a row's key only in ignored letter case becomes that key.
        """
        root, names = self._bound.root, keys.columns
        columns, asked = dict(zip(names, root.columns(root.key))), keys.filter(storable(names))
        if not await self._may_have(asked):
            return keys
        held = await self.read(self.queries.rows(root, root.key).where(self.matching(root, root.key, asked)), columns)
        if held.is_empty() or asked.join(held, on=names, how="anti").is_empty():
            return keys

        def folded(key: tuple[str | None, ...]) -> tuple[str | None, ...]:
            return tuple(part and column.folded(part) for column, part in zip(columns.values(), key))

        exact = dict.fromkeys(held[names].sort(names).iter_rows())
        alike = {folded(key): key for key in exact}
        spelt = [key if key in exact else alike.get(folded(key), key) for key in keys.iter_rows()]
        return pl.DataFrame(spelt, schema=keys.schema, orient="row")

    async def tops(self, keys: pl.DataFrame, *, hashed: bool = False) -> pl.DataFrame:
        """The top rows with these keys, in scope or not, with the keys' other columns and whether each is `owned`."""
        root, names = self._bound.root, self._bound.key_names
        keys = keys.filter(storable(names)) if any(has_tags(keys[name]) for name in names) else complete(keys, *names)
        conditions = [self.matching(root, root.key, keys[names])] if await self._may_have(keys) else None
        found = await self._tops(conditions, hashed)
        keys = keys if hash_rows(keys[names]).n_unique() == len(keys) else keys.unique(names)
        # The target may match loosely, as 'ABC' for 'abc', and that is another record.
        return found.join(keys, left_on=[*map(old, root.key)], right_on=names, maintain_order="left")

    async def _tops(
        self, conditions: Sequence[str] | None, hashed: bool, key_hashes: Numbers | None = None
    ) -> pl.DataFrame:
        """The top rows that meet some conditions. None stands for no rows."""
        root = self._bound.root
        selection, columns = self._whole_rows(root, hashed)
        selection = replace(selection, key=self.queries.exprs(root, root.key) if hashed else ())
        if root.mapping.target_where:
            selection, columns = replace(selection, columns=(*selection.columns, OWNED)), columns | {"owned": _FLAG}
        if conditions is None:
            found = _frame([], columns)
        else:
            found = await self.read(selection.where(*conditions), columns, key_hashes)
        return extended(found, owned=found["owned"] == "1" if root.mapping.target_where else True)

    def _whole_rows(self, level: Level, hashed: bool) -> tuple[Selection, dict[str, Column]]:
        selection = self.queries.rows(level, range(len(level.stored)))
        columns = {old(position): column for position, column in enumerate(level.stored)}
        return replace(selection, hashed=self.queries.exprs(level, level.hashed if hashed else ())), columns

    async def records(self, keys: pl.DataFrame, *, hashed: bool = False) -> Records:
        """The records with these keys. Each child's row has its `target_parent`'s position in the frame above."""
        return await self._with_children(await self.tops(keys, hashed=hashed), hashed)

    async def records_by_hash(self, key_hashes: Numbers, unchanged: Mapping[int, Numbers]) -> Records:
        """The records in scope with these key hashes. `unchanged` has, for a child, those for which to skip it."""
        tops = await self._tops(self._in_scope, True, key_hashes)
        return await self._with_children(with_skipped(self._bound, tops, "target_key", unchanged), True)

    async def _with_children(self, tops: pl.DataFrame, hashed: bool) -> Records:
        records = [tops]
        for level in self._bound.levels[1:]:
            assert level.parent
            parents = without(records[level.parent.number], "target_parent").with_row_index("target_parent")
            parents = where(parents, ~parents[skipped(level)])
            records.append(await self._children(level, level.parent, parents, hashed))
        return records

    async def _children(self, level: Level, parent: Level, parents: pl.DataFrame, hashed: bool) -> pl.DataFrame:
        selection, columns = self._whole_rows(level, hashed)
        ties = [f"tie{n}" for n in range(len(level.link))]
        passed = {name: name for name in ("target_parent", "target_key", *map(skipped, [*level.walk()][1:]))}
        parents = complete(renamed(parents, **passed, **dict(zip(ties, map(old, level.parent_link)))))
        if parents.is_empty():
            return _frame([], columns).hstack(without(parents, "target_key", *ties).get_columns())
        if all(c.kind == "integer" for c in (*level.columns(level.link), *parent.columns(level.parent_link))):
            selection, on = selection.where(self._linked_to(level, parents[ties])), [*map(old, level.link)]
        else:
            # Only the target knows which values its columns take for equal, so it is left to do the join.
            theirs = self.queries.exprs(parent, level.parent_link)
            selection = replace(
                selection, columns=selection.columns + theirs, tables=self.queries.with_parents(level, parent)
            )
            selection, on = selection.where(self.matching(parent, level.parent_link, parents[ties])), ties
            columns |= dict(zip(ties, parent.columns(level.parent_link)))
        rows = await self.read(selection, columns)
        if on is ties and not parent.table.is_unique_by(parent.columns(level.parent_link)):
            rows = await self._each_once(level, parent, rows, parents[ties])
        return without(rows, "target_key").join(parents, left_on=on, right_on=ties, maintain_order="left")

    async def _each_once(self, level: Level, parent: Level, rows: pl.DataFrame, links: pl.DataFrame) -> pl.DataFrame:
        """Drop the repeats from a child's rows, which the join gave once for each parent that has their link."""
        identity, ties = [*map(old, level.identity)], links.columns
        if not level.by_values:
            return rows.unique(identity, maintain_order=True)
        above = self.queries.rows(parent, level.parent_link)
        above = above.where(self.matching(parent, level.parent_link, links))
        times = (await self.read(above, dict(zip(ties, parent.columns(level.parent_link))))).group_by(ties).len()
        rows = rows.join(times, on=ties, maintain_order="left")
        return rows.filter(pl.int_range(pl.len()).over(*identity, *ties) % pl.col("len") == 0).drop("len")

    def _linked_to(self, level: Level, links: pl.DataFrame) -> str:
        """A condition that lets through at least the rows with these integer links."""
        if links.width == 1 and (ends := dense_range(links.to_series())):
            return f"{self.queries.exprs(level, level.link)[0].sql} BETWEEN {ends[0]} AND {ends[1]}"
        return self.matching(level, level.link, links)

    async def rows(
        self,
        level: Level,
        identities: pl.DataFrame,
        positions: Sequence[int],
        *,
        lock: bool = False,
        hashed: bool = False,
    ) -> pl.DataFrame:
        """Some columns of the rows with these identities. With `lock`, of those that no other program holds."""
        selection = self.queries.rows(level, positions).where(self.matching(level, level.identity, identities))
        selection = replace(selection, hashed=self.queries.exprs(level, level.hashed if hashed else ()))
        columns = dict(zip(map(old, positions), level.columns(positions)))
        if not lock:
            return await self.read(selection, columns)
        return await self._locked(level.table, selection, columns)

    async def _locked(self, table: Table, selection: Selection, columns: Mapping[str, Column]) -> pl.DataFrame:
        batch = await self.transaction.lock(table, selection)
        zeros = np.zeros(len(batch.columns[0]), np.int64)
        return _frame([Batch(zeros, batch.hashes if len(batch.hashes) else zeros, batch.columns)], columns)

    def _in_table(self, table: Table, columns: Iterable[Column], by: Sequence[Column], rows: pl.DataFrame) -> Selection:
        wanted, given = (
            tuple(Expression(f"t.{self.dialect.name(c.name)}", c.type) for c in some) for some in (columns, by)
        )
        selection = Selection((), (), wanted, f"{table.sql} t")
        return selection.where(self.transaction.matching(given, by, rows)) if by else selection

    async def of_table(
        self,
        table: Table,
        columns: Mapping[str, Column],
        by: Sequence[Column],
        rows: pl.DataFrame,
        *,
        lock: bool = False,
    ) -> pl.DataFrame:
        """From any table, the rows that have these values in some columns. With `lock`, those that nobody holds."""
        selection = self._in_table(table, columns.values(), by, rows)
        return await (self._locked(table, selection, columns) if lock else self.read(selection, columns))

    async def hold_for_delete(self, table: Table, by: Sequence[Column], rows: pl.DataFrame) -> None:
        await self.transaction.hold_for_delete(table, self._in_table(table, (), by, rows))

    async def of_term(self, level: Level, positions: Iterable[int], term: str | None) -> pl.DataFrame:
        """Some columns of a level's rows in scope, in one term."""
        root, at, wanted = self._bound.root, self._bound.term, list(dict.fromkeys(positions))
        rows = self.queries.hashes(level).where(*self._in_scope)
        if at is not None:
            rows = rows.where(holding(self.transaction, self.queries.exprs(root, [at]), [root.stored[at]], [term]))
        selection = replace(rows, key=(), hashed=(), columns=self.queries.exprs(level, wanted))
        return await self.read(selection, dict(zip(map(old, wanted), level.columns(wanted))))

    async def live(self, level: Level, most: Mapping[str | None, int]) -> dict[str | None, int]:
        """For each term, how many of a level's rows in scope are not marked, counting at least as far as `most`."""
        if level.reached_by:
            [count] = await self._counts([_whole_table(level)], [max(most.values())])
            return dict.fromkeys(most, count)
        conditions = list(self._in_scope)
        for above in self._bound.levels:
            if above.mark and level in above.walk():
                exprs = self.queries.exprs(above, above.mark)
                conditions.append(
                    is_met(holding(self.transaction, exprs, above.columns(above.mark), above.mark.values())) + " = 0"
                )
        selection, root, position = self.queries.hashes(level).where(*conditions), self._bound.root, self._bound.term
        if position is None:
            return dict(zip(most, await self._counts([selection], [most[None]])))
        [expr] = self.queries.exprs(root, [position])
        if len(most) <= _MOST_TERMS_APART:
            each = (holding(self.transaction, [expr], [root.stored[position]], [form]) for form in most)
            return dict(zip(most, await self._counts(list(map(selection.where, each)), most.values())))
        rows = await self.read(replace(selection, key=(), hashed=(), columns=(expr,)), {"term": root.stored[position]})
        return dict(rows["term"].value_counts().iter_rows())


def holding(
    transaction: TargetTransaction, exprs: Sequence[Expression], columns: Sequence[Column], forms: Iterable[str | None]
) -> str:
    """A condition: each expression, which stands for a column, holds its value. That may be NULL."""
    return " AND ".join(
        f"{expr.sql} IS NULL"
        if form is None
        else transaction.matching([expr], [column], pl.DataFrame({"form": [form]}))
        for expr, column, form in zip(exprs, columns, forms)
    )
