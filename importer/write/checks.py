"""Checks that are made within an attempt, and that undo it by raising if a write must not be kept."""

from dataclasses import replace

import polars as pl

from importer.changeset import Changeset, Rows
from importer.compare.names import marked
from importer.context import SyncContext
from importer.databases.columns import hash_rows
from importer.databases.transaction import ConflictError
from importer.errors import DataError
from importer.schema.bound import new, old

_KEPT = "the target did not remove its row of {}; a trigger or a policy there keeps it"
_IGNORED = "the target did not update its row of {}; a trigger or a policy there keeps it as it is"


class RefusedError(DataError):
    """These records cannot be written, whatever the others do."""

    def __init__(self, records: pl.Series, reasons: str | pl.Series) -> None:
        super().__init__("some records cannot be written")
        self.reasons = records.to_frame("record").with_columns(why=pl.lit(reasons)).unique("record", keep="first")


class InUseError(ConflictError):
    """Another program holds rows of these records, or has changed them since they were read."""

    def __init__(self, records: pl.Series) -> None:
        super().__init__("some records are in use")
        self.records = records


async def require_unchanged(context: SyncContext, changes: Changeset, *, hashed: bool) -> pl.Series:
    """Lock the rows that are to be updated or deleted, and see that they still have the values that were read.

    With `hashed`, it gives the records whose rows have changed in some other column, which are then not in sync.
    """
    in_use, edited = [], [changes.records["record"].clear()]
    for rows in (each for each in changes.written() if each.edit != "insert"):
        level, identity = rows.level, [*map(old, rows.level.identity)]
        exposed = level.exposed if rows.edit == "update" else ()
        positions = list(dict.fromkeys([*level.identity, *rows.positions, *exposed]))
        found = await context.target.rows(level, rows.frame[identity], positions, lock=True, hashed=hashed)
        in_use.append(rows.frame.join(found, on=[*map(old, positions)], how="anti", nulls_equal=True)["record"])
        edited.append(rows.frame.join(found, on=[*identity, "target_hash"], how="anti", nulls_equal=True)["record"])
    if any(map(len, in_use)):
        raise InUseError(pl.concat(in_use))
    return pl.concat(edited)


async def require_singled_out(context: SyncContext, changes: Changeset) -> None:
    """In a view, a row is found by its key. See that none outside a child's `target_where` has the same one."""
    for rows in (each for each in changes.written() if each.edit != "insert"):
        level, names = rows.level, [*map(old, rows.level.identity)]
        table, identity = level.table, level.columns(level.identity)
        if level.parent and level.mapping.target_where and not (table.address or table.is_unique_by(identity)):
            found = await context.target.of_table(table, dict(zip(names, identity)), identity, rows.frame[names])
            if len(shared := rows.frame.join(found.filter(pl.struct(names).is_duplicated()), names, "semi")):
                why = f"another row of {level.mapping.table} has the same key, and it has no primary key to go by"
                raise RefusedError(shared["record"], why)


async def require_same_reach(context: SyncContext, changes: Changeset) -> None:
    """See that the deletes take along no row but those that the guard saw, and lock out new references."""

    def reached(found: Changeset) -> pl.DataFrame:
        rows = (each for each in found.rows if each.edit in ("cascade", "unlink"))
        hashes = [each.frame.select("record", row=hash_rows(each.frame.select("name", "^old\\d+$"))) for each in rows]
        return pl.concat([pl.DataFrame(schema={"record": pl.UInt32, "row": pl.Int64}), *hashes])

    deleted_from = (each.level.table for each in changes.rows if each.edit == "delete")
    keys = [key for table in deleted_from for key, _ in await context.cascades.referrers.of(table)]
    if any(key.on_delete for key in keys):
        now = reached(await context.cascades.of(changes, lock=True))
        if len(more := now.join(reached(changes), on=["record", "row"], how="anti")):
            raise InUseError(more["record"].unique())


async def require_removed(context: SyncContext, rows: Rows) -> None:
    """See that rows which were just deleted or marked are so."""
    level = rows.level
    if level.by_values:
        return  # A twin that is to stay would pass for the row.
    identity = [*map(old, level.identity)]
    found = await context.target.rows(level, rows.frame[identity], list(dict.fromkeys([*level.identity, *level.mark])))
    if len(kept := rows.frame.join(found.filter(~marked(level)), on=identity, how="semi")):
        raise RefusedError(kept["record"], _KEPT.format(level.mapping.table))


def _folded(name: str) -> pl.Expr:
    return pl.col(name).str.to_lowercase().str.replace_all(r"\s", "").fill_null("")


async def require_updated(context: SyncContext, rows: Rows) -> None:
    """See that rows which an update has passed over are not just as they were.

    One trigger may respell a value and another skip a write that thus changes nothing, which does no harm.
    """
    level = rows.level
    unlike = (_folded(old(p)).ne_missing(_folded(new(p))) for p in rows.positions)
    rows = replace(rows, frame=rows.frame.filter(pl.any_horizontal(unlike)))
    positions = list(dict.fromkeys([*level.identity, *rows.positions]))
    found = await context.target.rows(level, rows.frame[[*map(old, level.identity)]], positions)
    if len(kept := rows.frame.join(found, on=[*map(old, positions)], how="semi", nulls_equal=True)):
        raise RefusedError(kept["record"], _IGNORED.format(level.mapping.table))


async def have_children(context: SyncContext, inserted: Rows) -> bool:
    """Whether any of the rows that were just inserted have children already, which a deleted parent left behind."""
    for child in (child for child in inserted.level.children if child.may_be_orphaned):
        links = inserted.frame[[*map(new, child.parent_link)]].drop_nulls()
        if len(links) and await context.target.has_children(child, links):
            return True
    return False


async def require_keys(context: SyncContext, changes: Changeset) -> None:
    """See that the target has each written record under its key, and none that was deleted.

    A row that a trigger files under another key would be inserted again by every run.
    """
    root, names = context.bound.root, context.bound.key_names
    found = await context.target.tops(changes.records[names])
    if (term := context.bound.term) in root.derived:
        _require_terms(context, changes, found.with_columns(term=old(term)))
    found = found.select("owned", **{name: old(position) for name, position in zip(names, root.key)})
    moved = changes.records.filter("in_source").join(found, on=names, how="anti")
    deleted = changes.records.filter(~pl.col("in_source") & (root.removes and not root.mark))
    kept = deleted.join(found.filter("owned"), on=names, how="semi")
    if len(moved) or len(kept):
        why = (
            "the target would store it under another key, as a trigger can; have the query give the key as it is stored"
        )
        reasons = pl.Series([why] * len(moved) + [_KEPT.format(root.mapping.table)] * len(kept))
        raise RefusedError(pl.concat([moved["record"], kept["record"]]), reasons)


def _require_terms(context: SyncContext, changes: Changeset, found: pl.DataFrame) -> None:
    """Where the term has no column, it follows from what else was written, and may turn out to be another."""
    ours, theirs = [*context.bound.key_names, "term"], [*map(old, context.bound.root.key), "term"]
    astray = changes.records.filter("in_source").join(
        found, left_on=ours, right_on=theirs, how="anti", nulls_equal=True
    )
    if len(astray):
        why = "term.target would not find its row in its term; have the import fill the columns which that reads"
        raise RefusedError(astray["record"], why)
