"""Makes sure that records which refer to each other, or pass a child between them, are compared in the same part."""

from collections.abc import AsyncGenerator, Callable, Iterator, Sequence
from contextlib import aclosing

import polars as pl

from importer.concurrency import prefetched
from importer.databases.columns import hash_rows
from importer.databases.stored import CODE
from importer.read.formatter import Formatter
from importer.read.own_codes import offered
from importer.read.records import Records, joined_targets
from importer.read.sides import Part, Sides
from importer.schema.bound import BoundImport, Level, new, old
from importer.spool import Spool


async def regrouped(bound: BoundImport, formatter: Formatter, sides: Sides) -> AsyncGenerator[Part, None]:
    """Each part, with all the records that are related to another taken out into one last part."""
    kept: Spool[Part] = Spool()
    wants, offers = [], []
    async with aclosing(prefetched(sides.parts(), 1)) as parts:
        async for part in parts:
            if not bound.interlinked or sides.part_count < 2:
                yield part
                continue
            kept.add(part, part.rows)
            for n, (wanted, given) in enumerate(_ties(bound, formatter, part)):
                wants += [rows.with_columns(kind=n) for rows in wanted]
                offers += [rows.with_columns(kind=n) for rows in given]
    if not bound.interlinked or sides.part_count < 2:
        return
    pairs = (
        pl.concat(wants)
        .join(pl.concat(offers), on=["kind", "value"])
        .filter(pl.col("record") != pl.col("record_right"))
    )
    related, taken = pl.concat([pairs["record"], pairs["record_right"]]).unique(), []
    for part in kept:
        if len(related) and (some := _only(bound, part, related, True)).rows:
            taken.append(some)
            part = _only(bound, part, related, False)
        yield part
    if taken:
        yield _joined(bound, taken)


def _record_hashes(bound: BoundImport, side: Records, value: Callable[[int], str]) -> list[pl.Series]:
    """For each level's rows, a hash of their record's key that is the same on both sides."""
    hashes = [hash_rows(side[0][[*map(value, bound.root.key)]])]
    tops = side[0].select(r"^source_key$", record=hashes[0])
    for level, rows in zip(bound.levels[1:], side[1:]):
        assert level.parent
        if value is old:
            hashes.append(hashes[level.parent.number].gather(rows["target_parent"]))
        else:
            owners = tops.unique("source_key")
            hashes.append(
                rows.select("source_key").join(owners, on="source_key", how="left", maintain_order="left")["record"]
            )
    return hashes


def _ties(
    bound: BoundImport, formatter: Formatter, part: Part
) -> Iterator[tuple[Sequence[pl.DataFrame], Sequence[pl.DataFrame]]]:
    """For each kind of relation, two lists of frames of `record` and `value`, both as hashes.

    The first has the values that records refer to, and the second those by which they can be referred to.
    """
    sides: dict[Callable[[int], str], Records] = {new: part.source, old: part.target}
    records = {value: _record_hashes(bound, side, value) for value, side in sides.items()}

    def hashed(level: Level, value: Callable[[int], str], columns: pl.DataFrame) -> pl.DataFrame:
        found = pl.DataFrame({"record": records[value][level.number], "value": hash_rows(columns)})
        return found.filter(columns.select(pl.all_horizontal(pl.all().is_not_null())).to_series())

    def of(level: Level, positions: Sequence[int], value: Callable[[int], str]) -> pl.DataFrame:
        return hashed(level, value, sides[value][level.number][[*map(value, positions)]])

    for level in bound.movable:
        yield [of(level, level.key, new)], [of(level, level.key, old)]
    for level, positions, other, referred in bound.references:
        given = (new, old) if set(referred) <= set(other.imported) else (old,)
        yield [of(level, positions, value) for value in sides], [of(other, referred, value) for value in given]
    for lookup in bound.own_lookups:
        level, position, other, _ = lookup
        forms = part.source[level.number].select(
            pl.when(pl.col(new(position)).str.starts_with(CODE)).then(new(position))
        )
        codes = formatter.lookups[level.fields[position]]
        asked, spelt = map(codes.folded, (forms.to_series(), offered(bound, lookup, codes, part.source[other.number])))
        yield [hashed(level, new, asked.to_frame())], [hashed(other, new, spelt.to_frame())]


def _only(bound: BoundImport, part: Part, records: pl.Series, among: bool) -> Part:
    """The part with only the records that are, or are not, among these."""
    ours, theirs = (
        [hashes.is_in(records.implode()) == among for hashes in _record_hashes(bound, side, value)]
        for side, value in ((part.source, new), (part.target, old))
    )
    target = [rows.filter(chosen) for rows, chosen in zip(part.target, theirs)]
    for level in bound.levels[1:]:
        assert level.parent
        places = theirs[level.parent.number].cum_sum().gather(target[level.number]["target_parent"]) - 1
        target[level.number] = target[level.number].with_columns(target_parent=places)
    return part._replace(source=[rows.filter(chosen) for rows, chosen in zip(part.source, ours)], target=target)


def _joined(bound: BoundImport, parts: Sequence[Part]) -> Part:
    source = [pl.concat(frames, how="diagonal_relaxed", rechunk=True) for frames in zip(*(p.source for p in parts))]
    return Part(source, joined_targets(bound, [part.target for part in parts]), all(part.scanned for part in parts))
