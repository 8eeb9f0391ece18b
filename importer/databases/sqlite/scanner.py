"""Scans a SQLite source, except for the tables and the rows that are the same as at an earlier scan."""

import re
import sqlite3
from contextlib import aclosing

from importer.databases.local_scanner import Listing, LocalScanner, Stream, exact_bytes
from importer.databases.selection import Selection
from importer.databases.sqlite import lines
from importer.databases.sqlite.dialect import DIALECT
from importer.databases.sqlite.kept import Versions
from importer.databases.sqlite.link import Link

# SQLite's own functions that take a date can all be given 'now'. An API's `local_time` cannot.
_VARYING = re.compile("random|date|(?<!local_)time|julianday|epoch|changes|rowid")
_GIVES_JSON = re.compile("json|->", re.IGNORECASE)
_DEFINITIONS = "SELECT sql FROM sqlite_master UNION ALL SELECT sql FROM sqlite_temp_master"
_COMPOUND = re.compile("COMPOUND|MERGE|RECURSIVE")
_PROBE = '"differ: types"'
_TYPES = {"TEXT": "text", "INT": "int8"}


class SourceScanner(LocalScanner):
    """For a connection that only reads, and whose tables stay the same while it does."""

    def __init__(self, link: Link, stream: Stream) -> None:
        super().__init__(stream, DIALECT, exact_bytes)
        self._link = link

    async def listed(self, selection: Selection) -> Listing:
        sql, kept = selection.sql([expr.sql for expr in self.exprs(selection)]), self._link.scans
        if not await self._depends_only_on_its_tables(sql):
            return await self._listed_anew(selection, sql)
        versions: Versions = dict(await self._link.fetch(kept.versions_query))
        if not (listing := kept.get(selection, versions)):
            kept.add(selection, sql, versions, listing := await self._listed_anew(selection, sql))
        return listing

    async def _listed_anew(self, selection: Selection, sql: str) -> Listing:
        earlier, exprs = self._link.lines.get(selection, lines.NO_LINES), self.exprs(selection)
        # In a line, the result of a JSON function would lose its quotes, and so read as another value.
        texts = [sql, *(text or "" for (text,) in await self._link.fetch(_DEFINITIONS))]
        if earlier and len(exprs) <= lines.MOST_COLUMNS and not any(map(_GIVES_JSON.search, texts)):
            async with aclosing(self._rows(lines.query(selection, exprs))) as stream:
                now = await lines.read(stream, earlier, lambda rows: Listing.of(selection, self.batch(selection, rows)))
            self._link.lines.put(selection, now)
            if now:
                return now.listing
        return await super().listed(selection)

    async def _depends_only_on_its_tables(self, sql: str) -> bool:
        """SQLite names each function as it compiles a query, those inside views included."""
        functions: list[str] = []

        def note(action: int, _: str | None, name: str | None, *where: str | None) -> int:
            if action == sqlite3.SQLITE_FUNCTION and name:
                functions.append(name.lower())
            return sqlite3.SQLITE_OK

        async with self._turn, self._link.call() as connection:
            await connection.set_authorizer(note)
            await connection.execute_fetchall(f"EXPLAIN {sql}")
            await connection.set_authorizer(None)
        return not any(map(_VARYING.search, functions))

    async def _types(self, selection: Selection) -> list[str | None]:
        """The columns' affinities, which decide whether a join takes '01' for 1. Only a table shows those."""
        columns = [f"{expr.sql} c{n}" for n, expr in enumerate(selection.columns)]
        plan = await self._link.fetch(f"EXPLAIN QUERY PLAN {selection.sql(columns)}")
        if any(_COMPOUND.match(step[-1]) for step in plan):  # A union may take the affinity of any of its parts.
            return [None] * len(columns)
        await self._link.fetch(f"CREATE TEMP TABLE {_PROBE} AS {selection.sql(columns)} LIMIT 0")
        described = await self._link.fetch(f"PRAGMA temp.table_info({_PROBE})")
        await self._link.fetch(f"DROP TABLE temp.{_PROBE}")
        return [_TYPES.get(column[2]) for column in described]
