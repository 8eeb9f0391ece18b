"""Finds all the rows of a statement that the server refuses, by having it try each one.

Splitting the rows to find them takes several round trips for each.
"""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

import orjson

from importer.databases.postgresql.dialect import DIALECT
from importer.databases.postgresql.link import BAD_DATA, Link, RefusedRowError
from importer.errors import DatabaseError

_EACH_ROW = """
    DECLARE
        given record; differ_found json[] = '{{}}'; differ_detail text; differ_constraint text;
    BEGIN
        FOR given IN SELECT * FROM {given} LOOP
            BEGIN
                {statement};
            EXCEPTION WHEN OTHERS THEN
                IF SQLSTATE !~ '^({states})' THEN RAISE; END IF;
                GET STACKED DIAGNOSTICS differ_detail = PG_EXCEPTION_DETAIL, differ_constraint = CONSTRAINT_NAME;
                differ_found = array_append(
                    differ_found, json_build_array(given.place - 1, SQLERRM, differ_detail, differ_constraint));
            END;
        END LOOP;
        PERFORM set_config('differ.refusals', array_to_json(differ_found)::text, true);
    END
"""


@asynccontextmanager
async def after_a_refusal(link: Link, statement: str, given: str, places: Sequence[int]) -> AsyncIterator[None]:
    """Surrounds a statement that writes the rows of `given`, and gives its error the `refusals` of each by its place.

    The trials are left for the caller to roll back, as it has to after any refusal.
    """
    await link.run("SAVEPOINT whole")
    try:
        yield
    except RefusedRowError as error:
        single = statement.replace(given, "(SELECT) differ_one")  # Its columns are then those of the loop's row.
        block = _EACH_ROW.format(given=given, statement=single, states="|".join(BAD_DATA))
        with suppress(DatabaseError):  # Such as where the account may not use PL/pgSQL.
            await link.run(f"ROLLBACK TO whole; DO {DIALECT.text(block)}")
            [(found,)] = await link.fetch("SELECT current_setting('differ.refusals')")
            error.refusals = {places[n]: link.refusal(*told) for n, *told in orjson.loads(found)}
        raise
    await link.run("RELEASE whole")
