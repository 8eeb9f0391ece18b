"""Asks PostgreSQL what became of a transaction whose client did not hear the end of it."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, Literal, NamedTuple

from importer.errors import DataError

STATISTICS_RESET = "(SELECT extract(epoch FROM stats_reset)::text FROM pg_stat_bgwriter)"
"""Changes when the server recovers from a crash or a backup, after which it may give out a transaction ID again."""

TICKET = f"CASE WHEN NOT pg_is_in_recovery() THEN txid_current() END, {STATISTICS_RESET}"
"""The two columns of the current transaction's `Ticket`. A standby gives it no ID."""

Fetch = Callable[[str], Awaitable[Sequence[Sequence[Any]]]]
Fate = Literal["committed", "rolled back", "open", "unknown"]


class Ticket(NamedTuple):
    """What a transaction is known by, even after its ID has been given to another."""

    transaction: int
    statistics_reset: str | None


async def fate(fetch: Fetch, ticket: Ticket) -> Fate:
    """What became of a transaction, asked on another connection to the same server."""
    try:
        [(status, reset)] = await fetch(f"SELECT txid_status({ticket.transaction:d}), {STATISTICS_RESET}")
    except DataError:  # The server has yet to give out that ID, so it has no such commit.
        return "rolled back"
    if status == "aborted":
        return "rolled back"
    if status is None or str(reset) != str(ticket.statistics_reset):
        return "unknown"
    return "committed" if status == "committed" else "open"


async def abandon(fetch: Fetch, ticket: Ticket) -> None:
    """End an open transaction whose client is gone, which frees its locks. One that is committing is let finish."""
    await fetch(f"""
        SELECT pg_terminate_backend(pid) FROM pg_stat_activity
        WHERE backend_xid::text = '{ticket.transaction % 2**32:d}' AND query !~* '^commit'
    """)
