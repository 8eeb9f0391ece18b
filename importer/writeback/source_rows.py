"""Reads the source's rows with every column of their queries, since a workflow may need those that no import writes."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from importer.databases.columns import Values
from importer.databases.scanner import Batch
from importer.databases.selection import Expression
from importer.read.source import SourceReader, Wanted
from importer.schema.bound import Level
from importer.schema.queries import Query

_PLACE = "whole_row"
_BITS = 32


class WholeRows(SourceReader):
    """Keeps each batch's columns aside, and adds to each frame a column by which `values` finds a row among them."""

    def __init__(self, source: SourceReader, level: Level) -> None:
        """It carries on from another reader, and keeps the rows of one level and of those above it."""
        vars(self).update(vars(source))
        self._exprs = {at: {name: self.queries.column(at, name) for name in at.source} for at in level.lineage}
        self._batches: dict[int, dict[str, Values]] = {}

    def queries_for(self, wanted: Wanted) -> list[Query]:
        return [self._whole(query) for query in super().queries_for(wanted)]

    def _whole(self, query: Query) -> Query:
        columns = dict.fromkeys([*query.selection.columns, *self._exprs.get(query.level, {}).values()])
        return query._replace(selection=replace(query.selection, columns=tuple(columns)))

    def _frame(self, query: Query, batch: Batch) -> pl.DataFrame:
        frame, exprs = super()._frame(query, batch), self._exprs.get(query.level)
        read: dict[Expression, Values] = dict(zip(query.selection.columns, batch.columns))
        if not exprs or not len(frame) or not read.keys() >= {*exprs.values()}:
            return frame
        kept = {name: read[expr] for name, expr in exprs.items()}
        number = len(self._batches)
        while self._batches.setdefault(number, kept) is not kept:  # Batches are converted in several threads.
            number += 1
        return frame.with_columns(pl.Series(_PLACE, np.arange(len(frame), dtype=np.int64) + (number << _BITS)))

    def values(self, row: dict[str, Any]) -> dict[str, Any]:
        """An aligned row as the source has it, by the names of its query's columns in lower case."""
        number, place = divmod(row[_PLACE], 1 << _BITS)
        return {name: column[place] for name, column in self._batches[number].items()}
