"""Scans a SQLite source, except for the tables that are the same as at an earlier scan."""

import re
import sqlite3

from importer.databases.scanner import Listing, LocalScanner, Stream, exact_bytes
from importer.databases.selection import Selection
from importer.databases.sqlite.kept import Versions
from importer.databases.sqlite.link import Link

# SQLite's own functions that take a date can all be given 'now'. An API's `local_time` cannot.
_VARYING = re.compile("random|date|(?<!local_)time|julianday|epoch|changes|rowid")


class SourceScanner(LocalScanner):
    """For a connection that only reads, and whose tables stay the same while it does."""

    def __init__(self, link: Link, stream: Stream) -> None:
        super().__init__(stream, exact_bytes)
        self._link = link

    async def listed(self, selection: Selection) -> Listing:
        sql, kept = selection.sql([expr.sql for expr in self.exprs(selection)]), self._link.scans
        if not await self._depends_only_on_its_tables(sql):
            return await super().listed(selection)
        versions: Versions = dict(await self._link.fetch(kept.versions_query))
        if not (listing := kept.get(selection, versions)):
            kept.add(selection, sql, versions, listing := await super().listed(selection))
        return listing

    async def _depends_only_on_its_tables(self, sql: str) -> bool:
        """SQLite names each function as it compiles a query, those inside views included."""
        functions: list[str] = []

        def note(action: int, _: str | None, name: str | None, *where: str | None) -> int:
            if action == sqlite3.SQLITE_FUNCTION and name:
                functions.append(name.lower())
            return sqlite3.SQLITE_OK

        async with self._link.call() as connection:
            await connection.set_authorizer(note)
            await connection.execute_fetchall(f"EXPLAIN {sql}")
            await connection.set_authorizer(None)
        return not any(map(_VARYING.search, functions))
