"""What PostgreSQL's planner says of a query. It only guides the choice between ways that give the same result."""

import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson

from importer.databases.postgresql.link import Link

_MOST_KEPT = 1_000
_FEW_ROWS = 5
_CALL = re.compile(r"(?<![\w$])[\w$]++(?=\s*+\()")
_QUOTED_CALL = re.compile(r'(?<=")[^"]++(?="\s*+\()')
_OTHER_TABLE = re.compile(r'\b[a-z]\w*\.["a-z_]')
"""A plan names only the columns of other tables with their tables."""


class Plan(NamedTuple):
    rows: float
    cost: float
    tables: frozenset[str]
    """The names of the tables that it reads, those behind views included."""
    is_parallel: bool
    """Whether the server's workers would share it."""
    looped_rows: float
    """Where it would go through one side of a join for each row of the other, the fewest rows that it expects."""
    has_nested_loops: bool
    subquery_cost: float
    """The cost of running each of its subqueries once."""

    @property
    def loops(self) -> bool:
        """Whether it would join in that way, in the belief that there are very few rows."""
        return self.looped_rows <= _FEW_ROWS


def called_in(text: str) -> set[str]:
    """The names that some SQL or a plan may be calling, inside its strings too."""
    return {*map(str.lower, _CALL.findall(text)), *_QUOTED_CALL.findall(text)}


def nodes(node: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield node
    for below in node.get("Plans", ()):
        yield from nodes(below)


def _looped_rows(node: dict[str, Any]) -> float:
    if node["Node Type"] != "Nested Loop":
        return math.inf
    outer, inner = (each for each in node["Plans"] if each["Parent Relationship"] in ("Outer", "Inner"))
    if "Join Filter" not in node:
        is_read_whole = any(each["Node Type"] == "Seq Scan" for each in nodes(inner))
        return float(outer["Plan Rows"]) if is_read_whole else math.inf
    is_looked_up = any(_OTHER_TABLE.search(each.get("Index Cond", "")) for each in nodes(inner))
    return math.inf if is_looked_up and _is_one_table(inner) else float(min(outer["Plan Rows"], inner["Plan Rows"]))


def _is_one_table(node: dict[str, Any]) -> bool:
    return sum("Relation Name" in each for each in nodes(node)) == 1


async def explain(link: Link, sql: str) -> Plan:
    [(explained,)] = await link.fetch(f"EXPLAIN (FORMAT JSON) {sql}")
    top = orjson.loads(explained)[0]["Plan"]
    return Plan(
        top["Plan Rows"],
        top["Total Cost"],
        frozenset(node["Relation Name"] for node in nodes(top) if "Relation Name" in node),
        top["Node Type"] == "Gather" and len(top["Plans"]) == 1,  # Any other is a subquery that they cannot run.
        min(map(_looped_rows, nodes(top))),
        any(node["Node Type"] == "Nested Loop" for node in nodes(top)),
        sum(node["Total Cost"] for node in nodes(top) if node.get("Parent Relationship") == "SubPlan"),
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
