"""Spares a source a slow query for as long as nobody has written to the tables that it reads.

Every version of a row has the ID of the transaction that wrote it. So a sum of those IDs' hashes changes with any
write, and it takes a fraction of the time of a query with joins or subqueries. That is enough only if the answer
follows from the rows alone, and not from the clock, a setting, one of the site's own functions or another server.
"""

import re
import time
from collections.abc import Collection, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import orjson

from importer.databases.postgresql.dialect import DIALECT
from importer.databases.postgresql.link import Link
from importer.databases.postgresql.plans import called_in, nodes
from importer.errors import DatabaseError, UnavailableError

_SECONDS_KEPT = 60
"""No answer is given for longer, so a dependency that no plan shows can delay a change but cannot hide it."""
_MOST_KEPT = 1_000
_PAGES_A_SECOND = 100_000
"""About how quickly a server sums the IDs."""
_SECONDS_TO_PLAN = 0.003
_ROUND_TRIPS = 7
_MOST_OF_THE_TIME = 0.5
"""The share of a query's time that it may be expected to take to find its grounds."""

# Only as an age is an ID a number. The rows that a cluster begins with have the greatest age for ever.
_WRITERS = "sum(hashint4extended(1, coalesce(nullif(age(xmin), 2147483647)::int8 - (SELECT age('3'::xid)), 1)))"
_VARYING = re.compile(
    r"\b(?:current_(?:date|time|timestamp|user|role|schema|catalog)|localtime|localtimestamp|(?:session_|system_)?user)\b"
    r"|'\s*(?:now|today|tomorrow|yesterday)\b",
    re.IGNORECASE,
)
_OPAQUE_STEPS = ("Custom Scan", "Foreign Scan", "Sample Scan", "Values Scan")
_VIEWS = """
    SELECT pg_get_viewdef(oid) FROM pg_class
    WHERE relkind = 'v' AND oid >= 16384
      AND oid = ANY(ARRAY(SELECT relation FROM pg_locks WHERE pid = pg_backend_pid())) ORDER BY oid"""
_FORMATTING = ("array_to_string", "concat", "concat_ws", "format", "to_char", "to_date", "to_number")
"""These are not immutable only because they follow the time zone or the locale."""
# Sites do declare functions immutable that read tables, so only PostgreSQL and its extensions are believed.
_IS_THE_SITES = """
    p.oid >= 16384
    AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = p.oid AND deptype = 'e')"""
# No text says which of the functions with one name is called, nor what stands behind an operator or a cast.
_MAY_VARY = f"""
    bool_or(provolatile = 'v' OR proname = 'age' OR (p.oid >= 16384 AND provolatile <> 'i') OR {_IS_THE_SITES})
    OR bool_and(provolatile <> 'i' AND NOT {DIALECT.among("proname", _FORMATTING)})"""
_DOUBTFUL_OPERATORS = f"""
    SELECT FROM pg_proc p WHERE {_IS_THE_SITES} AND p.oid = ANY(ARRAY(
        SELECT oprcode::oid FROM pg_operator WHERE oid >= 16384
        UNION SELECT castfunc FROM pg_cast WHERE oid >= 16384))"""
# Row security could hide rows from us that a view's owner sees.
_SHOWS_ITS_WRITERS = """
    c.oid >= 16384 AND relkind IN ('r', 'm') AND relam = 2 AND NOT relrowsecurity
    AND has_table_privilege(c.oid, 'SELECT')"""


class _Answer(NamedTuple):
    values: Sequence[bytes]
    grounds: Hashable | None
    """All that it follows from, where that is known."""
    asked_at: float
    seconds: float
    """How long the query took."""


class Answers:
    """Keeps one database's latest answers to queries that give one row."""

    def __init__(self) -> None:
        self._kept: dict[str, _Answer] = {}
        self._hopeless_until: dict[str, float] = {}

    async def to(self, link: Link, sql: str) -> Sequence[bytes]:
        """The query's values in their binary forms, as of the link's snapshot."""
        earlier, grounds, now = self._kept.get(sql), None, time.monotonic()
        if earlier and now >= self._hopeless_until.get(sql, now):
            grounds = await _grounds(link, sql, allowed := earlier.seconds * _MOST_OF_THE_TIME)
            if grounds is None or time.monotonic() - now > 2 * allowed:
                self._hopeless_until[sql] = now + _SECONDS_KEPT
            if grounds and grounds == earlier.grounds and now < earlier.asked_at + _SECONDS_KEPT:
                return earlier.values
        began = time.monotonic()
        [row] = await link.fetch_binary(sql)
        if len(self._kept) >= _MOST_KEPT:
            self._kept, self._hopeless_until = {}, {}
        self._kept[sql] = answer = _Answer([*map(bytes, row)], grounds, now, time.monotonic() - began)
        return answer.values


async def _grounds(link: Link, sql: str, seconds: float) -> Hashable | None:
    """All that a query's answer follows from. None if that cannot be told, or not within about so many seconds."""
    if (most_pages := (seconds - _SECONDS_TO_PLAN - _ROUND_TRIPS * link.round_trip) * _PAGES_A_SECOND) <= 0:
        return None
    await link.run("SAVEPOINT grounds")
    try:
        grounds = await _from_the_plan(link, sql, most_pages)
    except UnavailableError:
        raise
    except DatabaseError:  # The account may be denied a catalogue, or the schema behind a view.
        await link.run("ROLLBACK TO grounds; RELEASE grounds")
        return None
    await link.run("RELEASE grounds")
    return grounds


async def _from_the_plan(link: Link, sql: str, most_pages: float) -> Hashable | None:
    """The plan has the tables and the partitions that the query reads now, and making it locks the query's views.

    It leaves out some expressions, such as a limit and what stands before `IN`, so the definitions are searched too.
    """
    [(explained,)] = await link.fetch(f"EXPLAIN (VERBOSE, COSTS OFF, FORMAT JSON) {sql}")
    plan = orjson.loads(explained)[0]["Plan"]
    views = " ".join(str(view, "utf-8") for [view] in await link.fetch_binary(_VIEWS))
    text, scans = " ".join([sql, views, *_texts(plan)]), [node for node in nodes(plan) if "Relation Name" in node]
    tables = sorted({f"{DIALECT.name(node['Schema'])}.{DIALECT.name(node['Relation Name'])}" for node in scans})
    if not tables or _VARYING.search(text) or any(node["Node Type"] in _OPAQUE_STEPS for node in nodes(plan)):
        return None
    if not (origin := await _origin(link, tables, called_in(text), most_pages)):
        return None
    sums = ", ".join(f"(SELECT {_WRITERS} FROM ONLY {table})" for table in ("pg_enum", *tables))
    [writers] = await link.fetch_binary(f"SELECT {sums}")
    return explained, views, origin, *map(bytes, writers)


def _texts(part: Any) -> Iterator[str]:
    """Every text in a plan."""
    if isinstance(part, str):
        yield part
    elif isinstance(part, dict | list):
        for each in part.values() if isinstance(part, dict) else part:
            yield from _texts(each)


async def _origin(link: Link, tables: Sequence[str], functions: Collection[str], most_pages: float) -> bytes | None:
    """What tells these tables and their columns from any others.

    None if a table does not show its writers, the tables are too large, or a function's value may vary.
    """
    called = DIALECT.among("proname", ["", *functions])
    found = await link.fetch_binary(f"""
        SELECT concat_ws(' ', pg_postmaster_start_time(), current_setting('TimeZone'),
                         (SELECT oid FROM pg_database WHERE datname = current_database()),
                         array_agg(pg_relation_filenode(c.oid) ORDER BY c.oid),
                         sum((SELECT {_WRITERS} FROM pg_attribute WHERE attrelid = c.oid)))
        FROM pg_class c
        WHERE c.oid = ANY(ARRAY[{", ".join(map(DIALECT.text, tables))}]::regclass[]) AND {_SHOWS_ITS_WRITERS}
        HAVING count(*) = {len(tables)} AND sum(pg_relation_size(c.oid)) / 8192 <= {most_pages}
           AND NOT EXISTS (SELECT FROM pg_proc p WHERE {called} GROUP BY proname HAVING {_MAY_VARY})
           AND NOT EXISTS ({_DOUBTFUL_OPERATORS})
    """)
    return bytes(found[0][0]) if found else None
