"""What people call the records that were compared, for an import that has a `label`."""

import polars as pl

from importer.databases.stored import BAD
from importer.definition import label_parts
from importer.read.formatter import Formatter
from importer.schema.bound import Level, as_queried, new


def labelled(formatter: Formatter, root: Level, label: str, rows: pl.DataFrame) -> pl.DataFrame:
    """For the source's top rows: each one's `key`, its `label`, and the query's `columns` as a struct of text."""
    rows = rows.filter(~pl.any_horizontal(pl.col(new(position)).str.starts_with(BAD) for position in root.key))
    values = {name: pl.lit(rows[as_queried(name)].str.strip_chars().fill_null("")) for name in root.source}
    parts = [values[text.lower()] if is_column else pl.lit(text) for text, is_column in label_parts(label)]
    return pl.select(
        key=formatter.keys(root, [rows[new(position)] for position in root.key]),
        label=pl.concat_str(parts).str.replace_all(r"\s+", " ").str.strip_chars(),
        columns=pl.struct(value.alias(name) for name, value in values.items()),
    ).unique("key", keep="first")
