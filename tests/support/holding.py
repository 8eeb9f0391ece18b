"""Holds a run at a chosen moment, with locks in the test's own databases, so that no test depends on timing."""

import subprocess
import sys
from contextlib import closing, contextmanager

import psycopg

from tests.support.site import wait_until

_PAUSE = """
-- Waits for as long as the test holds lock 1, whatever limit the caller has set on waiting for locks.
create or replace function pause() returns boolean language plpgsql set lock_timeout = 0 as $$
begin
    perform pg_advisory_lock_shared(1);
    return pg_advisory_unlock_shared(1);
end $$
"""

_PAUSE_IN_COMMIT = """
create table touched (at timestamptz default now());
create function touch() returns trigger language plpgsql as $$
begin
    set constraints in_commit deferred;
    insert into touched default values;
    return null;
end $$;
create function pause_in_commit() returns trigger language plpgsql as $$
begin
    -- A writer may ask for all constraints to be checked early. This one waits for the commit all the same.
    if current_query() ~* 'set constraints' then
        set constraints in_commit deferred;
        insert into touched default values;
        return null;
    end if;
    loop
        begin
            perform pause();
            return null;
        exception when query_canceled then
            null;  -- A commit that is being written to disk cannot be cancelled either.
        end;
    end loop;
end $$;
create constraint trigger in_commit after insert on touched initially deferred
    for each row execute function pause_in_commit();
create trigger touch after insert or update or delete on section execute function touch();
"""

_READ_WITHOUT_WAITING = "import sqlite3, sys; sqlite3.connect(sys.argv[1], timeout=0).execute('select 1 from section')"


def waiters(database, longer_than="0s"):
    """The server processes that are waiting for a lock in a PostgreSQL database."""
    return database.rows(
        "select pid from pg_locks join pg_stat_activity using (pid)"
        " where datname = current_database() and not granted and waitstart < now() - cast(? as interval)",
        longer_than,
    )


@contextmanager
def transaction(database, statements):
    """Somebody else's transaction, which stays open after these statements and commits at the end of the block."""
    with database.connect() as connection:
        connection.execute(statements)
        yield connection


class Gate:
    """While it is shut, a query that calls `pause()` in this PostgreSQL database waits."""

    def __init__(self, database):
        self._database = database
        database.run(_PAUSE)

    @contextmanager
    def shut(self):
        with psycopg.connect(self._database.url, autocommit=True) as self._keeper:
            self._keeper.execute("select pg_advisory_lock(1)")
            yield self

    def reached(self):
        return waiters(self._database)

    def let_one_through(self):
        self._keeper.execute("select pg_advisory_unlock(1), pg_advisory_lock(1)")


class PostgresCommitGate(Gate):
    """While it is shut, the COMMIT of a write to `section` begins and cannot end."""

    def __init__(self, database):
        super().__init__(database)
        database.run(_PAUSE_IN_COMMIT)

    def abort(self):
        """End the server's side of the commit that is waiting, so that it never happens."""
        [(pid,)] = self.reached()
        self._database.rows("select pg_terminate_backend(?)", pid)
        wait_until(lambda: not self.reached(), "the commit to be aborted")


class SqliteCommitGate:
    """The same for SQLite, where a commit waits for the readers to finish and keeps new ones out meanwhile."""

    def __init__(self, database):
        self._database = database

    @contextmanager
    def shut(self):
        with closing(self._database.connect()) as reader:
            reader.execute("begin")
            reader.execute("select 1 from section").fetchall()
            yield self

    def reached(self):
        # Another reader in this process would be let in on the first one's lock.
        path = self._database.url.removeprefix("sqlite:///")
        return (
            b"locked" in subprocess.run([sys.executable, "-c", _READ_WITHOUT_WAITING, path], capture_output=True).stderr
        )


def commit_gate(database):
    return PostgresCommitGate(database) if database.engine == "postgresql" else SqliteCommitGate(database)
