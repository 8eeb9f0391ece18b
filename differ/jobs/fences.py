"""Keeps a job's statements from overlapping those that a killed server left running in the same database.

A database goes on with a statement after its client has died, so the table of runs alone cannot prevent that.
"""

from hashlib import blake2b
from typing import NamedTuple

from importer.databases.contract import Database
from importer.databases.postgresql import commits

_CLASS = 0x44494647
"""Sets these advisory locks apart from an import's, and from those of the database's own application."""

_ENGINES = {"postgres": "postgresql", "mysql": "mysql", "mariadb": "mysql", "mssql": "mssql", "sql server": "mssql"}


class Fence(NamedTuple):
    """How a job makes sure that it is alone."""

    statement: str
    """Its first value is 0 while an earlier run is at work. On PostgreSQL the others identify the transaction."""
    mark: str = ""
    """A comment to put before each of the job's statements."""


async def fence(database: Database, job: str, *, one_transaction: bool) -> Fence | None:
    """The fence for a job's session. SQLite needs none, as its statements die with their process."""
    engine = database.url.scheme
    if engine == "odbc":
        engine = (await database.identify()).engine.lower()
    engine = next((ours for name, ours in _ENGINES.items() if name in engine), engine)
    number = int.from_bytes(blake2b(job.encode(), digest_size=4).digest()) >> 2
    if engine == "postgresql":
        return _in_transaction(number) if one_transaction else _by_mark(number)
    statement = {
        "mysql": f"select get_lock(concat('differ job {number} ', md5(coalesce(database(), ''))), 0)",
        "mssql": f"""
            declare @result int;
            exec @result = sp_getapplock 'differ job {number}', 'Exclusive', 'Session', 0;
            select case when @result = -1 then 0 else 1 end
        """,
        # A block gives no rows, so this one waits by itself.
        "oracle": f"declare result integer; begin result := dbms_lock.request({number}, dbms_lock.x_mode); end;",
    }.get(engine)
    return Fence(statement) if statement else None


def _in_transaction(number: int) -> Fence:
    """The lock ends with the transaction, which the server ends if its client stays silent for a minute."""
    return Fence(f"""
        select pg_try_advisory_xact_lock({_CLASS}, {number})::int, {commits.TICKET}
        from set_config('idle_in_transaction_session_timeout', '60s', true)
    """)


def _by_mark(number: int) -> Fence:
    """For a job that commits as it goes: looks for active statements that begin with the job's comment.

    A transaction's lock would end at the first commit, and behind a pooler a session's lock could stay held for good.
    """
    mark = f"/* differ job {number} */ "
    statement = f"""
        select (count(*) = 0)::int from pg_stat_activity
        where datname = current_database() and state = 'active' and strpos(query, '{mark}') = 1
    """
    return Fence(statement, mark)
