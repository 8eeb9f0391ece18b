"""What people call the records that were compared, for an import that has a `label`."""

from dataclasses import dataclass

import polars as pl

from importer.databases.columns import has_tags
from importer.databases.frames import renamed, where
from importer.databases.integers import Mask
from importer.databases.stored import BAD
from importer.definition import label_parts
from importer.read.formatter import Formatter
from importer.schema.bound import Level, as_queried, new


@dataclass(frozen=True)
class Labels:
    """Some of the source's records. Few labels ever change, so their texts are made only when they are asked for."""

    template: str
    keys: pl.Series
    values: pl.DataFrame
    """The top query's columns as text, just as the source gave them."""

    def __len__(self) -> int:
        return len(self.keys)

    def only(self, chosen: Mask) -> "Labels":
        return Labels(self.template, self.keys.filter(chosen), where(self.values, chosen))

    @property
    def inputs(self) -> pl.DataFrame:
        """The columns that the template names."""
        return self.values[
            [*dict.fromkeys(text.lower() for text, is_column in label_parts(self.template) if is_column)]
        ]

    def texts(self) -> pl.Series:
        parts = [
            pl.lit(self.values[text.lower()].str.strip_chars().fill_null("") if is_column else text)
            for text, is_column in label_parts(self.template)
        ]
        return pl.select(pl.concat_str(parts).str.replace_all(r"\s+", " ").str.strip_chars()).to_series()


def labels_of(formatter: Formatter, root: Level, template: str, rows: pl.DataFrame) -> Labels:
    """From the source's top rows, the first for each key that the target can hold."""
    key = [*map(new, root.key)]
    if any(has_tags(rows[name]) for name in key):
        rows = rows.filter(~pl.any_horizontal(pl.col(key).str.starts_with(BAD)))
    keys = formatter.keys(root, rows[key].get_columns())
    values = renamed(rows, **{name: as_queried(name) for name in root.source})
    return Labels(template, keys, values).only(keys.is_first_distinct().to_numpy())
