"""What earlier runs learnt about a table's rows: above all, the source's last known values of protected fields.

The memory stores it as a list of Parquet files, to which each commit adds. A later file replaces all that the earlier
ones say about the rows that it names.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from io import BytesIO
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from importer.concurrency import paced
from importer.databases.frames import extended, unlike, where
from importer.databases.integers import NO_NUMBERS, Numbers, among, distinct, places_among, runs_among, sort_order
from importer.memory import RESTORED, Memory

SCHEMA = pl.Schema(
    {
        "field": pl.String,
        "row": pl.String,
        "value": pl.String,
        "code": pl.String,
        "withdrawn": pl.Boolean,
        "known": pl.Boolean,
    }
)
"""The columns of a file of baselines.

`field` is a name such as `meeting.room_id by id`, `row` is the row's identity and `value` a stored form. A looked-up
value also has the form of its `code`. A baseline is `withdrawn` if the source has gone blank since, and a local value
stayed. An entry that is not `known` deletes its row's baselines.

The same files keep some other facts, under the special values of `field` that follow.
"""

ALTERED = "altered"
"""The `field` that has, by record, a digest of what still differed after the record was last written."""
NOTICES = "notices "
"""With a level's path after it, the `field` that has, by record, a hash of the notices that were last reported."""
REPORTED = "as reported "
"""With a field's name in reports after it: the baselines from state revision 0004, which knew rows only by name."""
ROWS = "rows of "
"""With a protected child after it: the child's rows, by parent. The `code` of each says which sides have the row."""

_EMPTY = pl.DataFrame(schema={**SCHEMA, "doubtful": pl.Boolean})
_MOST_COMMITS = 100
_REPEATING = ("value", "code")
"""In memory, each different text in these columns is held once."""


class Correction(NamedTuple):
    """Updates that a run makes to the stored baselines before it compares, and what it tells people of them."""

    updates: pl.DataFrame
    messages: tuple[str, ...] = ()


def encode(rows: pl.DataFrame) -> bytes:
    file = BytesIO()
    rows.select(SCHEMA.names()).cast(SCHEMA).write_parquet(file, compression_level=1, statistics=False)
    return file.getvalue()


def _as_text(rows: pl.DataFrame) -> pl.DataFrame:
    return extended(rows, **{column: rows[column].cast(pl.String) for column in _REPEATING})


@dataclass(frozen=True)
class Baselines:
    commits: Sequence[str] = ()
    """The IDs of the commits whose files these baselines were read from, in order."""
    fields: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    afresh: bool = False
    """Whether the target's tables are empty, so that the next commit's files replace all the stored ones."""
    _indexes: dict[str, tuple[NDArray[np.uint32], NDArray[np.uint64]]] = field(
        default_factory=dict, init=False, repr=False
    )

    def has(self, name: str) -> bool:
        return name in self.fields and not self.fields[name].is_empty()

    def of(self, name: str, rows: pl.Series) -> pl.DataFrame:
        """A field's baselines for the rows with these identities. Others come too if their identities hash alike."""
        if not self.has(name):
            return _EMPTY.drop("field", "known")
        known = self.fields[name]
        (order, hashes), wanted = self._index(name), distinct(rows.hash().to_numpy())
        first, last = np.searchsorted(hashes, wanted), np.searchsorted(hashes, wanted, "right")
        sizes = last - first
        found = known[pl.Series(order[np.repeat(last - sizes.cumsum(), sizes) + np.arange(sizes.sum())])]
        return _as_text(found)

    def beside(self, name: str, rows: pl.Series) -> pl.DataFrame:
        """For rows that have one baseline of a field at most: that of each, or else NULLs."""
        if not self.has(name):
            return _EMPTY.drop("field", "known").clear(len(rows))
        known, (order, hashes) = self.fields[name], self._index(name)
        places = pl.Series(order[places_among(rows.hash().to_numpy(), hashes)])
        if (is_another := unlike(known["row"][places], rows)).any():
            places = places.set(is_another, None)
        return _as_text(known[places])

    def count(self, name: str, rows: pl.Series) -> Numbers:
        """How many baselines each of the named rows has."""
        if not self.has(name):
            return np.zeros(len(rows), np.int64)
        starts, ends = runs_among(rows.hash().to_numpy(), self._index(name)[1])
        return ends - starts

    def _index(self, name: str) -> tuple[NDArray[np.uint32], NDArray[np.uint64]]:
        if name not in self._indexes:
            hashes = self.fields[name]["row"].hash().to_numpy()
            self._indexes[name] = (order := sort_order(hashes).astype(np.uint32)), hashes[order]
        return self._indexes[name]

    @cached_property
    def has_doubts(self) -> bool:
        """Whether any baseline is `doubtful`: it comes from a backup, and so may be out of date."""
        return any(rows["doubtful"].any() for rows in self.fields.values())

    def with_updates(self, updates: pl.DataFrame) -> Self:
        """These baselines as they will be after a commit."""
        return type(self)(self.commits, self._with([updates.select(SCHEMA.names())]))

    async def current(self, memory: Memory, table: str) -> Self:
        """These baselines with what has been stored since."""
        commits = list(await memory.baseline_commits(table))
        if commits == self.commits:
            return self
        start = self if commits[: len(self.commits)] == self.commits else type(self)()
        files = await memory.baselines(table, commits[len(start.commits) :])
        size = sum(map(len, files)) + sum(map(len, start.fields.values()))
        later = type(self)(commits, await paced(size // 20, start._with_files, files))
        for name, index in list(start._indexes.items()):
            if later.fields[name] is start.fields[name]:
                later._indexes[name] = index
        return later

    def _with_files(self, files: Sequence[bytes]) -> dict[str, pl.DataFrame]:
        return self._with(None if file == RESTORED else pl.read_parquet(file) for file in reversed(files))

    def _with(self, newest_first: Iterable[pl.DataFrame | None]) -> dict[str, pl.DataFrame]:
        """The fields with these updates applied. None among them marks a restore, before which all is `doubtful`.

        What a newer update replaces is dropped as it is read, so memory does not grow with the number of files.
        """
        kept: dict[str, list[pl.DataFrame]] = defaultdict(list)
        named: dict[str, list[Numbers]] = defaultdict(lambda: [NO_NUMBERS])
        coded = next((rows["value"].dtype for rows in self.fields.values()), pl.Categorical(pl.Categories.random()))

        def take(name: str, rows: pl.DataFrame, known: pl.Series | bool) -> None:
            hashes = rows["row"].hash().reinterpret(signed=True).to_numpy()
            is_new = ~among(hashes, np.concatenate(named[name]))
            rows = where(rows["row", "value", "code", "withdrawn", "doubtful"], pl.Series(is_new) & known)
            kept[name].append(rows.cast(dict.fromkeys(_REPEATING, coded)))
            named[name].append(hashes[is_new])

        doubtful = False
        for update in newest_first:
            if update is None:
                doubtful = True
                continue
            for (name,), rows in update.with_columns(doubtful=doubtful).partition_by("field", as_dict=True).items():
                take(name, rows, rows["known"])
        for name in self.fields.keys() if doubtful else kept.keys() & self.fields.keys():
            take(name, self.fields[name].with_columns(doubtful=True) if doubtful else self.fields[name], True)
        return {**self.fields, **{name: pl.concat(frames[::-1], rechunk=True) for name, frames in kept.items()}}

    def to_store(self, files: Sequence[bytes]) -> tuple[Sequence[bytes], bool]:
        """The files to store with a commit, and whether they hold everything, so that those of earlier commits can go.

        Once there are many commits, all their files are compacted into this one's.
        """
        if not files or len(self.commits) < _MOST_COMMITS:
            return files, bool(files) and self.afresh
        fields = [rows.with_columns(field=pl.lit(name), known=True) for name, rows in self._with_files(files).items()]
        doubtful = [encode(rows.filter("doubtful")) for rows in fields if rows["doubtful"].any()]
        return [
            *doubtful,
            *[RESTORED][: len(doubtful)],
            *(encode(rows.filter(doubtful=False)) for rows in fields),
        ], True
