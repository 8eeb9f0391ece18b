"""Saved searches of runs. Each is a name for a query string, and belongs to one user."""

from differ.engine.runtime import Runtime
from differ.operations.errors import UsageError
from differ.state import saved_filters

MOST = 50


async def saved(runtime: Runtime, user: str) -> dict[str, str]:
    return await runtime.state.read(saved_filters.of_user, user)


async def save(runtime: Runtime, user: str, name: str, query: str) -> None:
    """It replaces one of the same name."""
    name = " ".join(name.split())
    if not 0 < len(name) <= 60 or len(query) > 2000:
        raise UsageError("a filter needs a name of up to 60 characters, and a query of up to 2,000")
    if len((await saved(runtime, user)).keys() - {name}) >= MOST:
        raise UsageError(f"you have {MOST} saved filters; remove one first")
    await runtime.state.write(saved_filters.put, user, name, query)


async def remove(runtime: Runtime, user: str, name: str) -> None:
    await runtime.state.write(saved_filters.remove, user, name)
