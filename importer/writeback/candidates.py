"""Finds the records that may have a local edit from the target and the baselines alone, which spares the source."""

from collections.abc import Sequence

import polars as pl

from importer.compare.diff import blank
from importer.compare.names import identities, joined, remembered_key
from importer.compare.protect.baseline_fields import field_of
from importer.compare.protect.recall import with_baselines
from importer.concurrency import paced
from importer.context import SyncContext
from importer.read.records import Records, records_a_part, skipped
from importer.restores.repair import load_baselines
from importer.schema.bound import Level, earlier_value, old


async def edited_records(context: SyncContext, level: Level, positions: Sequence[int]) -> tuple[pl.DataFrame, int]:
    """The keys of the records that may have an edit, as the target holds them, and how many records are in scope."""
    bound, keys = context.bound, await context.target.keys(None)
    await load_baselines(context)
    skips = {skipped(child): child not in level.lineage for child in bound.levels[1:]}
    found = [keys.clear()]
    for some in keys.iter_slices(records_a_part(bound)):
        records = await context.target.records(some.with_columns(**skips))
        if len(records[0]):
            tops = await paced(sum(map(len, records)), _edited, context, level, positions, records)
            found.append(tops.select(**{name: old(p) for name, p in zip(bound.key_names, bound.root.key)}))
    return pl.concat(found), len(keys)


def _edited(context: SyncContext, level: Level, positions: Sequence[int], records: Records) -> pl.DataFrame:
    if positions:
        rows = with_baselines(context.bound, context.formatter, context.connector.baselines, records)[level.number]
        moved = (pl.col(old(p)).ne_missing(pl.col(earlier_value(p))) for p in positions)
        rows = rows.filter(
            pl.any_horizontal(*moved, *(pl.col(f"was_withdrawn{p}") & ~blank(old(p)) for p in positions))
        )
    else:
        assert level.parent
        rows, level = _with_other_sets(context, level, level.parent, records), level.parent
    for above in level.lineage[-2::-1]:
        rows = records[above.number][rows["target_parent"].unique()]
    return rows


def _with_other_sets(context: SyncContext, level: Level, above: Level, records: Records) -> pl.DataFrame:
    """The parents whose rows are not those that the source had at the last run."""
    parents, rows = records[above.number], records[level.number]
    names = parents.select(identities(above, old))[:, 0]
    ours = rows.select(row=names.gather(rows["target_parent"]), value=joined([*map(old, level.natural_key)]))
    stored = context.connector.baselines.of(field_of(level), names)
    key = remembered_key(level)
    theirs = stored.filter(pl.col("code") != "added").select("row", value=key)
    unlike = [
        one.join(other, on=["row", "value"], how="anti")["row"] for one, other in ((ours, theirs), (theirs, ours))
    ]
    return parents.filter(names.is_in(pl.concat([*unlike, stored.filter(code="added")["row"]]).implode()))
