"""Drafts an import file from one of a target's tables."""

from differ.config.errors import suggest
from differ.engine.runtime import Runtime
from differ.operations.errors import UsageError
from importer import draft as drafting
from importer.databases.target import Target


async def draft(runtime: Runtime, connection: str, table: str, *, depth: int | None = None) -> str:
    """Its source is the first of the site's other connections."""
    names = list(runtime.settings.connections)
    if connection not in names:
        raise UsageError(f"there is no connection {connection!r}; {suggest(connection, names)}")
    target = runtime.resources().databases[connection]
    if not isinstance(target, Target):
        raise UsageError(f"{connection} is a {target.url.scheme}:// connection, which is only read; name the target")
    source = next((name for name in names if name != connection), connection)
    return await drafting.draft(target, table, source=runtime.databases[source], depth=depth)
