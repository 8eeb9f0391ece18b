"""One list of all that is held, rejected or to be reviewed, with each problem once, however many jobs met it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import cache
from hashlib import blake2b
from typing import Any, Literal, NamedTuple, get_args

import sqlalchemy as sa

from differ.engine.runtime import Runtime
from differ.operations import causes, imports, records
from differ.operations.causes import Cause
from differ.operations.imports import Coverage
from differ.state import labels, problem_outlines
from differ.state.keys import parts_of
from differ.state.labels import folded
from differ.state.problem_outlines import Outline
from differ.state.problems import Listed
from importer.problems import Kind, Problem
from importer.writeback import edits

Status = Literal["held", "rejected", "review", "declined", "done"]
"""A problem's kind, or `done` for a review that is ticked off."""
STATUSES: tuple[Status, ...] = get_args(Status)
OPEN: tuple[Status, ...] = ("held", "rejected", "review")
COLUMNS = (
    *("key", "label", "status", "cause", "why", "next_step", "since"),
    *("field", "row", "old", "new", "details", "done_at", "done_by"),
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Filter:
    """What is left out matches all."""

    statuses: Collection[Status] = OPEN
    job: str | None = None
    term: str | None = None
    campus: str | None = None
    words: str = ""
    """Of the record's label or key."""
    cause: str | None = None
    """A cause's title."""
    keys: Collection[str] | None = None
    ids: Collection[str] | None = None


class Line(NamedTuple):
    """As much of a problem as it takes to filter, group and select it."""

    id: str
    """Names the problem as it is now. If the record's change becomes a different one, so does the ID."""
    status: Status
    title: str
    outline: Outline
    jobs: Sequence[Coverage]
    """The jobs whose terms and campuses it is in."""


class Item(NamedTuple):
    """A problem in full."""

    id: str
    status: Status
    job: str
    """The job by which to act on it."""
    label: str | None
    cause: Cause
    listed: Listed

    @property
    def problem(self) -> Problem:
        return self.listed.problem

    @property
    def keeps_local(self) -> bool:
        """Whether its fields give a local value that stays and the source's, and not a change from one to the other."""
        staying = (*causes.STAYING, *map(edits.cause_of, edits.REVIEWED))
        return self.problem.kind == "review" and self.problem.cause in staying

    def as_json(self) -> dict[str, Any]:
        problem, since, done_at, done_by = self.listed
        return {
            **records.as_json((problem.key, problem.kind, problem.fields, problem.reason), self.label),
            "job": self.job,
            "term": problem.term,
            "campus": problem.campus,
            "cause": self.cause._asdict(),
            "since": since,
            "done_at": done_at,
            "done_by": done_by,
        }

    def as_rows(self, zone: tzinfo) -> Iterator[tuple[Any, ...]]:
        """Rows under `COLUMNS`: one for each field, or one for a problem that has none."""
        title, why, next_step, details = self.cause
        since, done_at = (at and at.replace(microsecond=0).astimezone(zone) for at in self.listed[1:3])
        for key, _, *change, _ in records.as_rows([(self.problem.key, self.status, self.problem.fields, None)]):
            yield (
                key,
                self.label,
                self.status,
                title,
                why,
                next_step,
                since,
                *change,
                details,
                done_at,
                self.listed.done_by,
            )


class Inbox(NamedTuple):
    as_of: datetime
    lines: list[Line]
    """Those that match, by status, cause and key. Reviews that are ticked off come latest first."""
    statuses: Counter[Status]
    """How many of each would match, whatever their cause."""
    causes: Counter[tuple[Status, str]]
    """How many of each cause would match."""
    terms: list[str]
    campuses: list[str]
    jobs: list[str]
    unfiltered: list[Line]
    """All of the job and the keys that were asked for, whatever the rest of the filter."""


async def find(runtime: Runtime, wanted: Filter) -> Inbox:
    as_of, coverages = runtime.clock.now(), await imports.coverages(runtime, wanted.job, write_backs=True)

    def read(db: sa.Connection) -> Inbox:
        lines = unfiltered = list(_lines(db, coverages, wanted.keys))
        terms, campuses = ({getattr(line.outline, name) for line in lines} - {None} for name in ("term", "campus"))
        lines = _narrowed(db, lines, wanted)
        statuses = Counter(line.status for line in lines)
        lines = sorted((line for line in lines if line.status in wanted.statuses), key=_order)
        by_cause = Counter((line.status, line.title) for line in lines)
        lines = [line for line in lines if wanted.cause in (None, line.title)]
        jobs = sorted({each.name for each in coverages})
        return Inbox(as_of, lines, statuses, by_cause, sorted(terms), sorted(campuses), jobs, unfiltered)

    return await runtime.state.read(read)


async def of_record(runtime: Runtime, job: str, key: str) -> list[Line]:
    """All the problems of one of a job's records, with those that are a write-back's or another job's to act on."""
    own = {each.import_id for each in await imports.coverages(runtime, job)}
    found = await find(runtime, Filter(statuses=STATUSES, keys=[key]))
    return [line for line in found.lines if any(each.import_id in own for each in line.jobs)]


async def count_reviews(runtime: Runtime) -> int:
    coverages = await imports.coverages(runtime, write_backs=True)
    return await runtime.state.read(
        lambda db: sum(line.status == "review" for line in _lines(db, coverages, only="review"))
    )


def _order(line: Line) -> tuple[int, int, str, str]:
    return STATUSES.index(line.status), -(line.outline.done_at or 0), line.title, line.outline.key


def _lines(
    db: sa.Connection, coverages: Sequence[Coverage], keys: Collection[str] | None = None, only: Kind | None = None
) -> Iterator[Line]:
    tables: dict[str, list[Coverage]] = defaultdict(list)
    for each in (each for some in imports.by_import(coverages).values() for each in some):
        tables[each.listing.table_id].append(each)

    @cache
    def covering(table_id: str, owner: str | None, term: str | None, campus: str | None) -> list[Coverage]:
        return [each for each in tables[table_id] if owner not in each.listing.others and each.has_place(term, campus)]

    title_of = cache(causes.title_of)
    asked = {parts_of(key) for key in keys or ()}
    for outline in problem_outlines.of_tables(db, tables, keys and [own for _, own in asked], only):
        table_id, kind, key, cause, term, campus, owner, reason, since, done_at, groups = outline
        jobs = covering(table_id, owner, term, campus)
        if asked and (None, key) not in asked:
            jobs = [each for each in jobs if (each.job.import_name, key) in asked]
        # A write-back's holds are its own.
        if jobs := jobs if kind == "review" else [each for each in jobs if each.listing.cause == cause]:
            named = blake2b(f"{table_id}\0{kind}\0{key}\0{cause}\0{since}".encode(), digest_size=8).hexdigest()
            yield Line(named, "done" if done_at else kind, title_of(kind, cause, reason, groups), outline, jobs)


def _narrowed(db: sa.Connection, lines: list[Line], wanted: Filter) -> list[Line]:
    if wanted.ids is not None:
        ids = set(wanted.ids)
        lines = [line for line in lines if line.id in ids]
    for name, code in (("term", wanted.term), ("campus", wanted.campus)):
        # An undo does not note the term of what it declines, and hiding such a problem would be worse than showing it.
        lines = [line for line in lines if getattr(line.outline, name) in (code, None)] if code else lines
    if words := folded(wanted.words).split():
        named, imported = _labels(db, lines), {line.jobs[0].import_id: line.jobs[0] for line in lines}
        own = {import_id: each.own_words(words) for import_id, each in imported.items()}
        texts = (folded(f"{named.get(line.id, '')} {line.outline.key}") for line in lines)
        lines = [line for line, text in zip(lines, texts) if all(word in text for word in own[line.jobs[0].import_id])]
    return lines


def _labels(db: sa.Connection, lines: Sequence[Line]) -> dict[str, str]:
    """By the ID of each line that has one."""
    by_import, found = defaultdict(list), dict[str, str]()
    for line in lines:
        by_import[line.jobs[0].import_id].append(line)
    for import_id, some in by_import.items():
        known = labels.of_keys(db, import_id, {line.outline.key for line in some})
        found |= {line.id: known[line.outline.key] for line in some if line.outline.key in known}
    return found


async def items(runtime: Runtime, lines: Sequence[Line]) -> list[Item]:
    """Some lines in full, less any whose problem has ended or changed since they were read."""

    def read(db: sa.Connection) -> list[Item]:
        named, whole = _labels(db, lines), problem_outlines.in_full(db, [line.outline for line in lines])
        return [_item(line, each, named.get(line.id)) for line, each in zip(lines, whole) if each]

    return await runtime.state.read(read) if lines else []


def _item(line: Line, listed: Listed, label: str | None) -> Item:
    job = _job(line, problem := listed.problem)
    listed = listed._replace(problem=problem._replace(key=job.qualified(problem.key)))
    return Item(line.id, line.status, job.name, label, causes.of_problem(problem), listed)


def _job(line: Line, problem: Problem) -> Coverage:
    """The job by which to act on a problem: one that has the record in its terms, and compares its fields."""
    if len(line.jobs) == 1:
        return line.jobs[0]
    subjects = [*problem.subjects, *(change.subject for change in problem.changes)]
    is_placed = problem.term is not None

    def unfit(each: Coverage) -> tuple[bool, bool]:
        return not (is_placed or each.has_key(problem.key)), not each.compares(subjects)

    return min(line.jobs, key=unfit)
