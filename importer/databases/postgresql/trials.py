"""Finds the rows of a statement that the server refuses, by having it try each one.

Splitting the rows to find them takes several round trips for each. A row is named only if it is surely at fault, and
splitting is left to find the others.
"""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial

import orjson

from importer.databases.catalog import Table
from importer.databases.postgresql.dialect import DIALECT
from importer.databases.postgresql.link import BAD_DATA, Link, RefusedRowError
from importer.errors import DatabaseError

# Inside the loop, the columns of `given` are those of its variable.
_EACH_ROW = """
    DECLARE
        given record; differ_found json[] = '{{}}'; differ_detail text; differ_constraint text;
    BEGIN
        FOR given IN {rows} LOOP
            BEGIN
                {statement};
                IF {alone} THEN RAISE SQLSTATE 'DF000'; END IF;
            EXCEPTION WHEN SQLSTATE 'DF000' THEN NULL;
            WHEN assert_failure OR OTHERS THEN
                IF SQLSTATE !~ '^({states})' THEN RAISE; END IF;
                GET STACKED DIAGNOSTICS differ_detail = PG_EXCEPTION_DETAIL, differ_constraint = CONSTRAINT_NAME;
                differ_found = array_append(
                    differ_found, json_build_array(given.place, SQLSTATE, SQLERRM, differ_detail, differ_constraint));
            END;
        END LOOP;
        PERFORM set_config('differ.refusals', array_to_json(differ_found)::text, true);
    END
"""
# The two lowest bits of `tgtype` are those of BEFORE and FOR EACH ROW.
_JUDGES_TOGETHER = """
    SELECT relkind <> 'r' OR relhassubclass OR relhasrules
           OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal AND tgtype & 3 <> 3)
    FROM pg_class c WHERE oid = $1::text::regclass
"""


@asynccontextmanager
async def after_a_refusal(
    link: Link, table: Table, statement: str, given: str, places: Sequence[int]
) -> AsyncIterator[None]:
    """Surrounds a statement that writes the rows of `given`, and gives its error the `refusals` of each by its place.

    The trials are left for the caller to roll back, as it has to after any refusal.
    """
    await link.run("SAVEPOINT whole")
    try:
        yield
    except RefusedRowError as error:
        with suppress(DatabaseError):  # Such as where the account may not use PL/pgSQL.
            found = await _at_fault(link, table, error, statement.replace(given, "(SELECT) differ_one"), given)
            error.refusals = {places[place - 1]: why for place, why in found.items()}
        raise
    await link.run("RELEASE whole")


async def _at_fault(
    link: Link, table: Table, error: RefusedRowError, statement: str, given: str
) -> dict[int, RefusedRowError]:
    """The rows that are refused both in their turn and alone.

    One that is refused only in its turn clashes with a row that may never be written. One that is refused only alone
    needs an earlier row. And a trigger that runs after the statement may accept two rows that it would refuse singly.
    """
    await link.run("ROLLBACK TO whole")
    [(judges_together,)] = await link.fetch(_JUDGES_TOGETHER, table.sql)
    if judges_together and not error.constraint:
        return {}
    tried = partial(_tried, link, statement, "|".join([*BAD_DATA, error.state]))
    in_turn = await tried(f"SELECT * FROM {given}", alone=False)
    suspects = ",".join(str(place) for place, why in in_turn.items() if why.constraint or not judges_together)
    await link.run("ROLLBACK TO whole")
    alone = await tried(f"SELECT * FROM {given} WHERE place = ANY('{{{suspects}}}')", alone=True)
    return {place: in_turn[place] for place in alone}


async def _tried(link: Link, statement: str, states: str, rows: str, *, alone: bool) -> dict[int, RefusedRowError]:
    block = _EACH_ROW.format(rows=rows, statement=statement, alone=alone, states=states)
    await link.run(f"DO {DIALECT.text(block)}")
    [(found,)] = await link.fetch("SELECT current_setting('differ.refusals')")
    return {place: link.refusal(*told) for place, *told in orjson.loads(found)}
