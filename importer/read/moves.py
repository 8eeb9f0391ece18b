"""Looks in the source's other terms for records that have left a job's, so that they are moved and not removed."""

from contextlib import aclosing

import polars as pl

from importer.definition import Scope
from importer.read.source import SourceReader, Wanted
from importer.read.target import TargetReader
from importer.schema.bound import old
from importer.schema.queries import SourceQueries
from importer.schema.scope import EVERYTHING


async def in_other_terms(source: SourceReader, target: TargetReader, scope: Scope, gone: pl.DataFrame) -> Wanted | None:
    """Those of the records with these keys that the job would remove, and that the source has in another term."""
    bound, root = source.bound, source.bound.root
    if gone.is_empty() or not (scope.terms and root.removes) or bound.term in root.key:
        return None
    ours = (await target.tops(gone)).filter(pl.col("owned") & target.codes.within(old))
    if ours.is_empty():
        return None
    keys = ours.select(pl.col(old(position)).alias(name) for position, name in zip(root.key, bound.key_names))
    wanted = await source.find(keys, EVERYTHING)
    return (
        wanted if wanted.key_hashes is not None and len(wanted.key_hashes) and not await _reuses_keys(source) else None
    )


async def _reuses_keys(source: SourceReader) -> bool:
    """Where each term numbers its sections afresh, the same key in another term is another section."""
    root, queries = source.bound.root, SourceQueries(source.bound, source.dialect, EVERYTHING)
    assert source.bound.term is not None
    key = ", ".join(queries.expr(name).sql for name in root.inputs(root.key))
    term = queries.expr(root.fields[source.bound.term].inputs[0]).sql
    sql = f"{queries.build()[0].selection.sql(['1 c0'])} GROUP BY {key} HAVING COUNT(DISTINCT {term}) > 1"
    async with aclosing(source.reader.stream(sql)) as batches:
        return bool(await anext(batches, None))
