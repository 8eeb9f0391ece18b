"""Keeps a job from using a target that has moved, since all that is stored of a table goes by its address."""

import re

from differ.jobs.contract import Context, Resources
from differ.jobs.sync.job import SyncJob
from differ.state import problems
from importer.databases.url import Url
from importer.errors import DefinitionError

_ON_A_SERVER = re.compile(r"(\w+)://(.+:\d+)(/[^#]*#.*)")


def _is_at(url: Url, server: str) -> bool:
    host, _, port = server.rpartition(":")
    return url.host in (host, None) and url.port in (int(port), None)


async def before_run(job: SyncJob, context: Context) -> None:
    """`require_same_server`, until it has passed once for this definition of the job."""
    if not (passed := job.parts[0].keep(context, list[bool], "same server")):
        await require_same_server(job, context)
        passed.append(True)


async def require_same_server(job: SyncJob, resources: Resources) -> None:
    """Raise if a table is known only on another server, and no connection leads there any more."""
    addresses = await resources.state.read(problems.addresses)
    stored = [match for each in addresses if (match := _ON_A_SERVER.fullmatch(each))]
    connections = resources.site.settings.connections
    for part in job.parts:
        target, now = part.sync.definition.target, _ON_A_SERVER.fullmatch(part.address(resources))
        stated = (url := connections[target]).options.get("known_as")
        if stated and not now:
            raise DefinitionError(f"known_as={stated} in the URL of {target} has to be a server's host:port")
        servers = sorted(each[2] for each in stored if now and each.group(1, 3) == now.group(1, 3))
        if not now or now[2] in servers or (stated and _is_at(url, stated)):
            continue
        others = [each for name, each in connections.items() if name != target and each.path == url.path]
        for server in (server for server in servers if not any(_is_at(each, server) for each in others)):
            raise DefinitionError(
                f"{target} now goes by {now[2]}, but its history, holds and protected values are kept under "
                f"{server}. If it has the same data, add the option known_as={server} to its URL. "
                "If it is another database, give its own host and port as known_as"
            )
