"""What a run replaced in the memory, which an undo puts back together with the rows.

Otherwise the undo's own writes would pass for a person's edits, and the source's repair for a new value.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import polars as pl
from pydantic import TypeAdapter

from importer.changeset import Changeset
from importer.compare.names import text_of
from importer.compare.protect.baseline_fields import field_name, field_of
from importer.compare.protect.replaced import BY_RECORD, NAMED_BY, as_held, memory_of
from importer.databases.columns import hash_rows
from importer.entries import Plain
from importer.problems import Problem
from importer.read.baselines import ROWS, Baselines
from importer.undo.stored import Step


@cache
def _reviews() -> TypeAdapter[list[Problem]]:
    return TypeAdapter(list[Problem])


def with_reviews(changes: Changeset, reviews: Sequence[Problem]) -> Changeset:
    memory = memory_of(changes).copy()
    memory["displaced"] = _reviews().dump_python(list(reviews), mode="json")
    return replace(changes, memory=memory)


def earlier_reviews(plain: Plain) -> list[Problem]:
    return _reviews().validate_python(memory["displaced"] or []) if (memory := plain.get("memory")) else []


def earlier_baselines(plain: Plain, now: Baselines, taken: Sequence[Step], left: Sequence[Step]) -> pl.DataFrame:
    """The baselines from before a run, for the steps `taken` to undo it, unless they have changed since."""
    if not (memory := plain.get("memory")) or not memory["after"]:
        return BY_RECORD.to_frame()
    before, after = (pl.DataFrame(side, schema=BY_RECORD) for side in (memory["before"], memory["after"]))
    whole = {step.record for step in left if step.is_whole and step.level.protected}
    edited = [_text(step, step.level.known_by) for step in left if {*step.changed} & {*step.level.protected}]
    after = after.filter(
        pl.col("record").is_in(list({step.record for step in taken} - whole)),
        pl.col("field").str.starts_with(ROWS) | ~pl.col("row").is_in(edited),
    )
    unmoved = _digests(after).join(_digests(as_held(now, after)), on=[*NAMED_BY, "digest"])
    before = before.join(unmoved, on=NAMED_BY, how="semi")
    was_an_undo = memory["displaced"] is not None
    return before if was_an_undo else before.join(_preferred(before, after, taken), on=NAMED_BY, how="anti")


def _preferred(before: pl.DataFrame, after: pl.DataFrame, taken: Sequence[Step]) -> pl.DataFrame:
    """The baselines that an undo leaves as they are, where it writes the source's older value over its newer one.

    Preferring that value is a person's choice, so it has to count as a local one.
    """
    cells, comes, goes = (list[tuple[object, ...]]() for _ in range(3))
    for step in taken:
        level = step.level
        if level.is_one_value and step.edit != "update":
            row = (step.record, field_of(level), _text(step, (*level.natural_key, *level.protected)))
            (comes if step.edit == "insert" else goes).append(row)
        elif step.edit == "update":
            changed = {*level.protected} & {*step.changed}
            cells += [(step.record, field_name(level, p), _text(step, level.known_by), step.after[p]) for p in changed]

    def frame(rows: Sequence[tuple[object, ...]], *names: str) -> pl.DataFrame:
        return pl.DataFrame(rows, schema={name: BY_RECORD[name] for name in names}, orient="row")

    values = before.filter("known").join(frame(cells, *NAMED_BY, "value"), on=[*NAMED_BY, "value"], nulls_equal=True)
    names = ["record", "field", "value"]
    local = [
        frame(comes, *names).join(before, on=names, how="anti"),
        frame(goes, *names).join(before, on=names, how="semi"),
        before.filter(pl.col("code") != "present")[names],
    ]
    sets = frame(comes + goes, *names).join(pl.concat(local), on=names[:2], how="anti")
    return pl.concat([values[NAMED_BY], after.filter("known").join(sets, on=names[:2], how="semi")[NAMED_BY]])


def _text(step: Step, positions: Sequence[int]) -> str:
    return text_of([*map((step.before or step.after).get, positions)])


def _digests(rows: pl.DataFrame) -> pl.DataFrame:
    hashed = rows.with_columns(digest=hash_rows(rows["value", "code", "withdrawn"]))
    return hashed.group_by(NAMED_BY).agg(pl.col("digest").filter("known").sum())
