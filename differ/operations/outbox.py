"""Looks at, retries and drops the mail, webhook calls and change events that have not gone out."""

from sqlalchemy import Connection

from differ.engine.runtime import Runtime
from differ.operations.errors import NotFoundError
from differ.state import audit, outbox
from differ.state.outbox import Item


async def waiting(runtime: Runtime, job: str | None = None, *, limit: int = 50) -> list[Item]:
    """Oldest first."""
    return await runtime.state.read(outbox.undelivered, job, limit)


async def retry(runtime: Runtime, job: str | None = None, *, by: str) -> int:
    """Make all that has failed due now, and say how many items that is."""

    def work(db: Connection) -> int:
        audit.add(db, runtime.clock.now(), by, "retry outbox", job)
        return outbox.retry(db, job)

    return await runtime.state.write(work)


async def drop(runtime: Runtime, item_id: str, *, by: str) -> Item:
    """Give up one item for good, which lets those behind it go."""

    def work(db: Connection) -> Item:
        if not (item := outbox.drop(db, item_id)):
            raise NotFoundError(f"the outbox has no item {item_id!r}; `differ outbox list` shows what it has")
        audit.add(db, runtime.clock.now(), by, "drop from outbox", item.job, item.as_json()["about"])
        return item

    return await runtime.state.write(work)
