"""DuckDB: a full join of each table, with its lookups, finds the changes, and one statement a table applies them."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from benchmarks.peers.attaching import attached
from benchmarks.workloads.tables import LOOKUPS, TABLES, Table


class DuckSync:
    """Each of the target's tables is read once, into `stored_<table>`. What differs goes into `changed_<table>`."""

    def __init__(self, source: str, target: str, queries: Mapping[str, str], scratch: Path) -> None:
        self._source, self._queries = source, queries
        self._to_postgres = target.startswith("postgresql:")
        self._duck = attached(source, target, scratch)
        self._run = self._duck.execute
        if self._to_postgres or source.startswith("postgresql:"):
            self._run("set pg_pages_per_task = 200")  # By default, tables of this size are read by one thread.

    def close(self) -> None:
        self._duck.close()

    def prepare(self) -> None:
        """Make the tables through which updates reach PostgreSQL. DuckDB's own UPDATE would scan the target again."""
        for table in TABLES if self._to_postgres else ():
            columns = ", ".join(table.stored)
            self._on_postgres(f"create unlogged table new_{table.name} as select {columns} from {table.name} limit 0")
            self._run("call pg_clear_cache()")

    def sync(self) -> None:
        self._run("begin")
        self._read_lookups()
        counts = [self._compare(table, inserting=True) for table in TABLES]
        for table, (gone, *changes) in reversed(list(zip(TABLES, counts))):
            if gone:
                self._delete(table)
            if columns := [column for column, count in zip(table.values, changes) if count]:
                self._update(table, columns)
        self._run("commit")

    def diff(self, folder: Path) -> None:
        """Write the rows that differ to a CSV file for each table, with old and new values."""
        self._read_lookups()
        for table in TABLES:
            self._compare(table, inserting=False)
            self._run(f"copy changed_{table.name} to '{folder / table.name}.csv'")

    def _on_postgres(self, sql: str) -> None:
        self._run(f"call postgres_execute('target', $${sql}$$)")

    def _type(self, table: Table, column: str) -> str:
        """SQLite keeps a boolean as a number."""
        kind = table.type(column)
        return "tinyint" if kind == "boolean" and not self._to_postgres else kind

    def _read_lookups(self) -> None:
        for name, columns in LOOKUPS.items():
            rows = f"select id::integer as id, {', '.join(columns)} from target.{name}"
            self._run(f"create or replace temp table stored_{name} as {rows}")

    def _read_target(self, table: Table) -> None:
        columns = ", ".join(f"{name}::{self._type(table, name)} as {name}" for name in table.stored)
        self._run(f"create or replace temp table stored_{table.name} as select {columns} from target.{table.name}")

    def _given(self, table: Table) -> str:
        """A query for the source's rows, with the target's IDs in place of codes."""
        if query := self._queries.get(table.source):
            rows = f"postgres_query('sis', $${query}$$)"
        elif self._source.startswith("csv:"):
            path = f"{self._source.removeprefix('csv:///')}/{table.source}.csv"
            rows = f"read_csv('{path}', header = true, auto_detect = false, columns = {dict(table.given)})"
        else:
            rows = f"sis.{table.source}"
        values = {name: f"given.{name}::{self._type(table, name)}" for name in table.given}
        joins = []
        for name, reference in table.references.items():
            match = " and ".join(f"{name}.{theirs} = {values[ours]}" for theirs, ours in reference.match.items())
            joins.append(f"left join stored_{reference.table} {name} on {match}")
            values[name] = f"{name}.id"
        columns = ", ".join(f"{values[name]} as {name}" for name in table.columns)
        return f"select {columns} from {rows} given {' '.join(joins)}"

    def _compare(self, table: Table, *, inserting: bool) -> Sequence[int]:
        """The number of rows that are gone, and then of those in which each value has changed.

        New rows are inserted at once, because their children need their IDs.
        """
        self._read_target(table)
        last = table.key[-1]
        values = [f"s.{name}, t.{name} as old_{name}" for name in table.values]
        values += [f"t.{name}" for name in table.identity if name not in table.key]
        differs = " or ".join(f"s.{name} is distinct from t.{name}" for name in (last, *table.values))
        ((found,),) = self._run(f"""
            create or replace temp table changed_{table.name} as
            select {", ".join([*table.key, *values])}, t.{last} is null as new, s.{last} is null as gone
            from ({self._given(table)}) s full join stored_{table.name} t using ({", ".join(table.key)})
            where {differs}""").fetchall()
        if not found:
            return [0]
        changes = [f"count_if(not new and not gone and {name} is distinct from old_{name})" for name in table.values]
        ((new, *counts),) = self._run(
            f"select count_if(new), count_if(gone), {', '.join(changes)} from changed_{table.name}"
        ).fetchall()
        if new and inserting:
            self._insert(table)
        return counts

    def _insert(self, table: Table) -> None:
        columns = ", ".join(table.columns)
        rows = f"select {columns} from changed_{table.name} where new order by {', '.join(table.key)}"
        self._run(f"insert into target.{table.name} ({columns}) {rows}")
        if table is not TABLES[-1]:
            self._read_target(table)

    def _update(self, table: Table, columns: Sequence[str]) -> None:
        """Write only the columns in which something has changed."""
        staged, selected = f"new_{table.name}", ", ".join([*table.identity, *columns])
        rows = f"select {selected} from changed_{table.name} where not new and not gone"
        if self._to_postgres:
            self._run(f"insert into target.{staged} ({selected}) {rows}")
            self._on_postgres(f"{table.update(staged, columns)}; truncate {staged}")
        else:
            self._run(f"with {staged} as ({rows}) {table.update(staged, columns, 'target.')}")

    def _delete(self, table: Table) -> None:
        rows = f"(from changed_{table.name} where gone) lost"
        self._run(f"delete from target.{table.name} using {rows} where {table.same_row('lost')}")
