"""One updater of a table at a time, and never a frozen one for good.

The lock belongs to the transaction that writes, so an updater that has lost it can no longer write.
"""

import asyncio
import contextlib
import time
from collections.abc import Sequence

from importer.databases.postgresql.catalog import oid_of
from importer.databases.postgresql.link import Link
from importer.errors import ImporterError

_CLASS = 0x44494646  # "DIFF", which sets our advisory locks apart from those of the target's own application
_IDLE_SECONDS = 20
_STALLED_SECONDS = 45

SETTINGS = f"SET LOCAL idle_in_transaction_session_timeout = '{_IDLE_SECONDS}s'"

# The idle timeout does not see a holder that froze in mid-statement. It shows as a wait on its client with no progress.
_STALLED = f"""
    SELECT a.pid, a.state_change::text, c.bytes_processed
    FROM pg_locks l JOIN pg_stat_activity a USING (pid) LEFT JOIN pg_stat_progress_copy c USING (pid)
    WHERE l.locktype = 'advisory' AND l.classid = {_CLASS} AND l.objid = {{table}} AND l.granted
      AND a.datname = current_database() AND a.usename = session_user AND a.wait_event_type = 'Client'
"""


async def acquire(link: Link, tables: Sequence[str]) -> None:
    """Wait for each table's lock, in an order that all updaters share."""
    for name in sorted(tables, key=lambda name: name.rpartition(".")[2].strip('"').lower()):
        table, pause = oid_of(name), 0.005
        seen, since = [], time.monotonic()  # type: ignore[var-annotated]
        while (await link.fetch(f"SELECT pg_try_advisory_xact_lock({_CLASS}, {table}::int4)"))[0][0] is False:
            await asyncio.sleep(pause := min(pause * 1.5, 0.25))
            await link.run("SELECT pg_stat_clear_snapshot()")
            holder = await link.fetch(_STALLED.format(table=table))
            if not holder or holder != seen:
                seen, since = holder, time.monotonic()
            elif time.monotonic() - since > _STALLED_SECONDS:
                await link.fetch("SELECT pg_terminate_backend($1)", holder[0]["pid"])


async def keep_alive(link: Link) -> None:
    """Show the server that this process still runs while it waits for a slow source."""
    while True:
        await asyncio.sleep(_IDLE_SECONDS / 5)
        if not link.turn.locked():
            with contextlib.suppress(ImporterError):  # the run meets the same fault at its next statement
                await link.run("SELECT 1")
