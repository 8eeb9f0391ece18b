"""What a row is called: in reports, and among the baselines."""

from collections.abc import Callable, Sequence

import polars as pl

from importer.databases.frames import repeated
from importer.read.formatter import Formatter
from importer.schema.bound import Level, new, old

SEPARATOR = "\x1f"
_UNWRITTEN = "\0row "


def marked(level: Level) -> pl.Expr:
    """Whether a target row is marked as gone from the source."""
    return pl.all_horizontal(bool(level.mark), *(pl.col(old(p)).eq_missing(form) for p, form in level.mark.items()))


def holding_local(rows: pl.DataFrame, which: pl.Expr) -> pl.DataFrame:
    """Say of some rows that each `holds_local` work that is in no `kept` field, so that a change to it is reviewed."""
    return rows.with_columns(holds_local=(which | pl.col("holds_local")) if "holds_local" in rows.columns else which)


def value(rows: pl.DataFrame, position: int) -> pl.Series:
    """The target's value, or the source's for a row that the target does not have."""
    if new(position) not in rows.columns or "in_target" not in rows.columns or rows["in_target"].all():
        return rows[old(position)]
    return rows[old(position)].zip_with(rows["in_target"], rows[new(position)])


def identities(level: Level, side: Callable[[int], str]) -> pl.Expr:
    """A row's identity as one text, from its `old` or its `new` values."""
    return joined([*map(side, level.known_by)]).alias("identity")


def joined(names: Sequence[str]) -> pl.Expr:
    """Some columns' values as one text."""
    return pl.concat_str([pl.col(name).fill_null("\0") for name in names], separator=SEPARATOR) if names else pl.lit("")


def text_of(forms: Sequence[str | None]) -> str:
    """One row's values as one text, just as `joined` gives it. `split` is its inverse."""
    return SEPARATOR.join(["\0" if form is None else form for form in forms])


def split(text: str) -> tuple[str | None, ...]:
    return tuple(None if form == "\0" else form for form in text.split(SEPARATOR))


def remembered_key(child: Level) -> pl.Expr:
    """From the `value` of a protected child's baseline, the part that is the row's key."""
    return pl.col("value").str.split(SEPARATOR).list.head(len(child.key)).list.join(SEPARATOR)


def unwritten(level: Level) -> pl.Expr:
    """What stands for a new row's identity until it is inserted."""
    return f"{_UNWRITTEN}{level.number} " + pl.col("row").cast(pl.String)


def parent_names(level: Level, rows: pl.DataFrame) -> pl.Series:
    """For each aligned row, the name under which its children's baselines are kept."""
    before = unwritten(level) if level.parent else identities(level, new)
    return rows.select(name=pl.when("in_target").then(identities(level, old)).otherwise(before))["name"]


def places(level: Level, rows: pl.DataFrame, levels: Sequence[pl.DataFrame]) -> pl.Series:
    """A name for each row within its record, made of values that it will have again if it is deleted and returns."""
    if not level.parent:
        return pl.repeat("", len(rows), eager=True)
    parts = {"above": places(level.parent, levels[level.parent.number][rows["parent"]], levels)}
    parts |= {str(p): value(rows, p) for p in level.natural_key}
    return pl.DataFrame(parts).select(joined(list(parts)))[:, 0]


def record_keys(formatter: Formatter, root: Level, rows: pl.DataFrame) -> pl.Series:
    """Records' keys as people type them."""
    return formatter.keys(root, [value(rows, position) for position in root.key])


def distinct_names(formatter: Formatter, level: Level, rows: pl.DataFrame, levels: Sequence[pl.DataFrame]) -> pl.Series:
    """The same as `row_names`, with a number after each twin but the first."""
    names = row_names(formatter, level, rows, levels)
    if not level.has_twins or level.primary:
        return names
    n = pl.col("name").cum_count().over("record", "name")
    numbered = pl.when((n > 1) & pl.col("in_target")).then(pl.format("{} #{}", "name", n)).otherwise("name")
    return rows.select("record", "in_target", name=names).select(name=numbered)["name"]


def row_names(formatter: Formatter, level: Level, rows: pl.DataFrame, levels: Sequence[pl.DataFrame]) -> pl.Series:
    """What reports call a child's rows. Each row has its `parent`'s position among the rows of its own level."""
    if not level.parent:
        return repeated(None, len(rows))

    def below_parent(own: pl.Series | pl.Expr) -> pl.Expr:
        assert level.parent
        if not level.parent.parent:
            return pl.lit(own) if isinstance(own, pl.Series) else own
        above = row_names(formatter, level.parent, levels[level.parent.number][rows["parent"]], levels)
        return pl.concat_str(above, own, separator=" / ")

    if level.mapping.key:
        key = [value(rows, position) for position in level.key]
        name = below_parent(formatter.keys(level, key) if key else pl.lit(""))
    elif level.primary:
        name = pl.concat_str([f"{level.stored[p].name} " + pl.col(old(p)) for p in level.primary], separator=", ")
    else:
        plain = [formatter.values(level, p, rows[old(p)]) for p in level.unprotected]
        shown = [pl.lit(forms).replace("", None).fill_null("-") for forms in plain]
        name = below_parent(pl.concat_str(shown, separator=" ") if shown else pl.lit(""))
    if not level.mapping.key and "in_target" in rows.columns and not rows["in_target"].all():
        name = pl.when("in_target").then(name).otherwise(below_parent(pl.lit("new")))
    return rows.with_columns(name=name)["name"]
