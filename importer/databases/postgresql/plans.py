"""What PostgreSQL's planner says of a query. It only guides the choice between ways that give the same result."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson

from importer.databases.postgresql.link import Link

_MOST_KEPT = 1_000


class Plan(NamedTuple):
    rows: float
    cost: float
    tables: frozenset[str]
    """The names of the tables that it reads, those behind views included."""
    is_parallel: bool
    """Whether the server's workers would share it."""


def _nodes(node: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield node
    for below in node.get("Plans", ()):
        yield from _nodes(below)


async def explain(link: Link, sql: str) -> Plan:
    [(explained,)] = await link.fetch(f"EXPLAIN (FORMAT JSON) {sql}")
    top = orjson.loads(explained)[0]["Plan"]
    return Plan(
        top["Plan Rows"],
        top["Total Cost"],
        frozenset(node["Relation Name"] for node in _nodes(top) if "Relation Name" in node),
        top["Node Type"] == "Gather" and len(top["Plans"]) == 1,  # Any other is a subquery that they cannot run.
    )


class Plans:
    """Keeps one database's plans, so that a tick need not ask for them."""

    def __init__(self) -> None:
        self._kept: dict[tuple[str, int], Plan] = {}

    async def of(self, link: Link, sql: str, size: int) -> Plan:
        """The planner is asked again once the number of records has doubled or halved."""
        if not (plan := self._kept.get(key := (sql, size.bit_length()))):
            if len(self._kept) >= _MOST_KEPT:
                self._kept.clear()
            self._kept[key] = plan = await explain(link, sql)
        return plan
