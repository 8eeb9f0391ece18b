"""The first load of a large, plain table: straight from the source into the target, with nothing to compare."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from importer.concurrency import paced
from importer.context import SyncContext
from importer.errors import DataError
from importer.read.convert import Converter
from importer.report import Journal

LARGE = 5_000
"""A first load of this many records is reported as one entry."""


async def load(visit: SyncContext, journal: Journal) -> int | None:
    """Fill an empty scope and give the count, or write nothing and give None if any record needs a closer look."""
    root, source, workspace = visit.layout.root, visit.source, visit.stored.workspace
    key = root.columns(root.key)
    # The table's own unique index is what finds duplicates, and rows of other terms with the same key.
    indexed = any(unique <= {column.name for column in key} for unique in root.table.unique)
    plain = not (root.children or root.protected or root.mapping.lookups or root.mapping.target_where)
    if not indexed or not plain or root.table.alters:
        return None
    [query] = source.queries.build()
    async with aclosing(source.reader.stream(query.selection.sql(["1 c0"]))) as stream:
        if len(await anext(stream, [])) < LARGE:
            return None
    positions = range(len(root.fields))
    columns = root.stored[: len(root.fields)]

    async def batches() -> AsyncGenerator[list[Sequence[Any]], None]:
        done = 0
        async with aclosing(source.fingerprints.columns(query.selection)) as stream:
            async for given in stream:
                converter, rows = Converter(visit.codes), range(len(given[0]))
                named = {name: given[place] for name, place in query.places.items()}
                values = await paced(len(rows), converter.fields, root, positions, named, rows)
                if converter.troubled:
                    raise DataError("a value cannot be converted")
                yield values
                journal.progress("loading", done := done + len(rows), None)

    journal.progress("loading", 0, None)
    terms = tuple(query.selection.terms[query.places[field.inputs[0]]] for field in root.fields)
    try:
        async with workspace.attempt():
            count = None
            if visit.layout.verbatim and not any(column.nullable for column in key):
                count = await workspace.pipe(root.table, columns, source.reader, replace(query.selection, terms=terms))
            if count is None:
                async with aclosing(batches()) as converted:
                    count = await workspace.load(root.table, columns, converted)
            return count
    except DataError:
        return None
