"""Random imports under random edits on both sides, with every run checked against a plain model.

A failure is shrunk to the fewest steps that show it, and printed as a program. To search further than `make test`
does, set DIFFER_MODEL_EXAMPLES to a few hundred.
"""

import asyncio
import os
from collections import Counter, defaultdict
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule, run_state_machine_as_test

from importer import Memory
from tests.detection import model
from tests.detection.model import Meeting, Section, Shape
from tests.detection.model_tables import ON_MISSING, Source, Target
from tests.support.sql import Sql
from tests.support.syncing import Sync

SEARCH = settings(
    max_examples=int(os.environ.get("DIFFER_MODEL_EXAMPLES", "16")),
    stateful_step_count=25,
    phases=[Phase.generate, Phase.shrink],
    report_multiple_bugs=False,
)
MOST_MEETINGS = 3
NOTHING_ON_RECORD = frozenset({()})

# There are few values, so that steps often meet on one row and meetings are often alike.
KEYS = st.sampled_from([("A", 1), ("A", 2), ("B", 1)])
CAMPUSES = st.sampled_from("MN")
TITLES = st.sampled_from(["a", "b", None])
CATEGORIES = st.sampled_from("xy")
TIMES = st.sampled_from("89")
ROOMS = st.sampled_from(["R1", None, "R2", None, "R3"])
TEACHERS = st.dictionaries(st.sampled_from("pq"), st.sampled_from([50, 100])).map(lambda by: model.in_order(by.items()))
MEETINGS = st.tuples(CATEGORIES, TIMES, ROOMS, TEACHERS).map(lambda values: Meeting(0, *values))
SECTIONS = st.tuples(CAMPUSES, TITLES, st.lists(MEETINGS, min_size=1, max_size=MOST_MEETINGS)).map(
    lambda values: Section(*values)
)
SCOPES = st.fixed_dictionaries(
    {"terms": st.sampled_from([None, ["A"]]), "campuses": st.sampled_from([None, None, ["M"]])}
)
ROOM_TURNS = st.tuples(st.sampled_from(["sis", "scheduler"]), ROOMS, st.sampled_from([True, True, False]))
"""Who sets a room, to what, and whether a tick follows."""
PLACES = st.integers(0, 5)
"""Picks one of the rows that exist, by counting round them."""
DETECTION = st.fixed_dictionaries(
    {
        "activity_date": st.sampled_from([None, None, "stamp"]),
        "query": st.sampled_from([None, None, "select term, crn, campus, title, status, stamp from section"]),
    }
)


@st.composite
def shapes(draw):
    on_missing = draw(st.sampled_from(list(ON_MISSING)))
    keyed, ids = draw(st.sampled_from([(False, True), (False, True), (False, False), (True, True), (True, False)]))
    return Shape(
        on_missing=on_missing,
        marks_meetings=on_missing != "delete" and draw(st.booleans()),
        keyed_meetings=keyed,
        meeting_ids=ids,
        teachers=draw(st.sampled_from([None, "keyed", "keyless"])) if keyed or ids else None,
        protects_rooms=draw(st.sampled_from([True, True, True, False])),
        looks_up=draw(st.booleans()),
        target_where=draw(st.booleans()),
    )


def pick(rows, place):
    return rows[place % len(rows)]


def covers(scope, key, section):
    owned = section and section.origin == "SIS"
    return owned and key[0] in (scope["terms"] or "AB") and section.campus in (scope["campuses"] or "MN")


class LongAfter(Memory):
    """Days pass between runs, so that no displaced room comes back. test_protection.py covers those that do."""

    days = 0

    def now(self):
        self.days += 4
        return super().now() + timedelta(days=self.days)


class Syncing(RuleBasedStateMachine):
    """An SIS, a scheduler and Differ take turns."""

    def __init__(self, source, target):
        super().__init__()
        self.loop = asyncio.Runner()
        self.sync = Sync(source, target)
        self.sync.memory = LongAfter()
        self.now = datetime(2027, 1, 1, 12, 1)
        self.deleted = Counter()
        """By section ID, the protected meetings that a scheduler has deleted."""
        self.given = {}
        """The source's sections."""
        self.stored = {}
        """The target's sections, as they were last read."""
        self.at_last_tick = {}
        """The source's sections as they were then."""
        self.baselines = defaultdict(lambda: NOTHING_ON_RECORD)
        """For each key, every set of baselines that fits what the runs have done so far."""

    def teardown(self):
        with self.loop:
            self.loop.run(self.sync.close())

    @initialize(shape=shapes(), scope=SCOPES, detection=DETECTION, sections=st.dictionaries(KEYS, SECTIONS, min_size=1))
    def begin(self, shape, scope, detection, sections):
        self.shape, self.scope, self.detection = shape, scope, detection
        self.source, self.target = Source(self.sync.source), Target(self.sync.target, shape)
        self.sync.define(**self.target.definition())
        self.restart()
        for key, section in sections.items():
            self.sis_adds_section(key, section)
        if shape.target_where:
            self.target.add_local_section(("A", 9), "M")
        self.tick(full=False)

    # The SIS

    def give(self, key, section):
        """Put a section in the source, as the shape's tables can hold it."""
        if section:
            teachers = {meeting.category: meeting.teachers for meeting in section.meetings if self.shape.teachers}
            meetings = [meeting._replace(teachers=teachers.get(meeting.category, ())) for meeting in section.meetings]
            section = self.given[key] = section._replace(meetings=tuple(meetings))
        else:
            del self.given[key]
        self.source.write(key, section, self.now)

    def numbered(self, meeting, others):
        free = min(set(range(len(others) + 1)) - {other.number for other in others})
        return meeting._replace(number=free if self.shape.keyed_meetings else 0)

    def change_meeting(self, place, **changes):
        """Change a meeting in the source, or with no changes delete it. It moves to the end of its table."""
        key, meeting = pick(self.meetings(self.given), place)
        meetings = list(self.given[key].meetings)
        meetings.remove(meeting)
        meetings += [meeting._replace(**changes)] if changes else []
        self.give(key, self.given[key]._replace(meetings=tuple(meetings)))

    @staticmethod
    def meetings(sections):
        return [(key, meeting) for key in sorted(sections) for meeting in sections[key].meetings]

    @rule(key=KEYS, section=SECTIONS)
    def sis_adds_section(self, key, section):
        meetings = []
        for meeting in section.meetings:
            meetings.append(self.numbered(meeting, meetings))
        self.give(key, section._replace(meetings=meetings))

    @precondition(lambda self: self.given)
    @rule(place=PLACES, change=st.none() | st.fixed_dictionaries({}, optional={"campus": CAMPUSES, "title": TITLES}))
    def sis_changes_or_drops_section(self, place, change):
        key = pick(sorted(self.given), place)
        self.give(key, None if change is None else self.given[key]._replace(**change))

    @precondition(lambda self: self.given)
    @rule(place=PLACES, meeting=MEETINGS)
    def sis_adds_meeting(self, place, meeting):
        key = pick(sorted(self.given), place)
        others = self.given[key].meetings[1 - MOST_MEETINGS :]
        self.give(key, self.given[key]._replace(meetings=(*others, self.numbered(meeting, others))))

    @precondition(lambda self: self.meetings(self.given))
    @rule(
        place=PLACES,
        change=st.fixed_dictionaries({}, optional={"starts": TIMES, "category": CATEGORIES, "teachers": TEACHERS}),
    )
    def sis_changes_or_drops_meeting(self, place, change):
        self.change_meeting(place, **change)

    @precondition(lambda self: self.meetings(self.given))
    @rule(place=PLACES, room=ROOMS)
    def sis_sets_room(self, place, room):
        self.change_meeting(place, room=room)

    # The scheduler

    def stored_meeting(self, place):
        key, meeting = pick(self.meetings(self.stored), place)
        return self.stored[key], meeting

    def owned_sections(self):
        return [self.stored[key] for key in sorted(self.stored) if self.stored[key].origin == "SIS"]

    @precondition(lambda self: self.meetings(self.stored))
    @rule(place=PLACES, room=ROOMS)
    def scheduler_sets_room(self, place, room):
        self.target.set_room(*self.stored_meeting(place), room)
        self.stored = self.target.read()

    @precondition(lambda self: self.meetings(self.stored))
    @rule(place=PLACES, edit=st.sampled_from(["time", "delete", "teachers"]))
    def scheduler_edits_meeting(self, place, edit):
        section, meeting = self.stored_meeting(place)
        has_identity = self.shape.keyed_meetings or self.shape.meeting_ids
        if self.shape.protects_rooms and (edit == "delete" or (edit == "time" and not has_identity)):
            self.deleted[section.id] += 1
        if edit == "time":
            self.target.set_time(section, meeting, "7")
        elif edit == "delete":
            self.target.delete_meeting(section, meeting)
        else:
            self.target.delete_teachers(section, meeting)
        self.stored = self.target.read()

    @precondition(lambda self: self.owned_sections())
    @rule(place=PLACES, edit=st.sampled_from(["title", "delete"]) | MEETINGS)
    def scheduler_edits_section(self, place, edit):
        section = pick(self.owned_sections(), place)
        if edit == "title":
            self.target.set_title(section, "local")
        elif edit == "delete":
            self.target.delete_section(section)
        elif len(section.meetings) <= MOST_MEETINGS:
            self.target.add_meeting(section, self.numbered(edit, section.meetings))
        self.stored = self.target.read()

    # Both

    @precondition(lambda self: self.meetings(self.given))
    @rule(place=PLACES, turns=st.lists(ROOM_TURNS, min_size=1, max_size=8))
    def both_set_rooms(self, place, turns):
        """Single steps seldom come back to one meeting often enough to go through the table of protected fields."""
        key, meeting = pick(self.meetings(self.given), place)
        for who, room, then_tick in turns:
            if who == "sis":
                self.sis_sets_room(self.meetings(self.given).index((key, meeting)), room)
                meeting = self.given[key].meetings[-1]
            elif alike := [
                n for n, (at, row) in enumerate(self.meetings(self.stored)) if (at, row[:3]) == (key, meeting[:3])
            ]:
                self.scheduler_sets_room(alike[0], room)
            if then_tick:
                self.tick(full=False)

    # Differ

    @rule(forget=st.sampled_from([False, False, True]))
    def restart(self, forget=False):
        """With `forget`, the baselines are lost too, as they are when a site starts on a target that is in use."""
        if forget:
            self.sync.memory = LongAfter()
            self.deleted.clear()
            self.baselines.clear()
        self.sync.watch(**self.scope, **self.detection)

    @rule(full=st.booleans())
    def tick(self, full):
        before = self.target.read()
        self.loop.run(self.sync.tick(self.now.replace(tzinfo=UTC) + timedelta(seconds=1), full=full))
        assert self.sync.outcome.full or (self.detection["activity_date"] and not full)
        given = {key: row._replace(meetings=model.in_order(row.meetings)) for key, row in self.given.items()}
        recent = {
            key for key, row in given.items() if row != self.at_last_tick.get(key) and covers(self.scope, key, row)
        }
        self.check(before, self.scope, certain=None if self.sync.outcome.full else recent)
        self.at_last_tick = given
        self.now += timedelta(minutes=4)

    @rule(scope=SCOPES)
    def batch(self, scope):
        """A preview, the batch, and then a second one, which must find nothing to write."""
        before = self.target.read()
        foreseen = self.loop.run(self.sync.run(dry_run=True, **scope))
        assert self.target.read() == before
        assert self.loop.run(self.sync.run(**scope)) == foreseen
        self.check(before, scope)
        assert set(self.loop.run(self.sync.run(**scope))) <= {"missing"}

    @rule(key=KEYS)
    def refresh(self, key):
        before = self.target.read()
        self.loop.run(self.sync.run(keys=["{},{}".format(*key)], **self.scope))
        self.check(before, self.scope, only=key)

    def check(self, before, scope, certain=None, only=None):
        """Judge a run. One that is narrowed by date must sync the `certain` keys, and may sync or leave the others."""
        after = self.stored = self.target.read()
        for key in sorted({*self.given, *before, *after}):
            given, old, new = self.given.get(key), before.get(key), after.get(key)
            if only not in (None, key) or not (covers(scope, key, given) or covers(scope, key, old)):
                assert new == old, f"{key} is outside the run's scope"
                continue
            known = self.baselines[key]
            deleted = self.deleted[old and old.id]
            fitting = {
                each for was in known for each in model.baselines_after(self.shape, given, old, new, was, deleted)
            }
            if certain is not None and key not in certain and new == old:
                fitting |= known
            assert fitting, self.explain(key, old, new)
            self.baselines[key] = fitting
        self.check_report(before, after)

    def check_report(self, before, after):
        """The counts and the journal name exactly the records that changed."""
        notes, counts = self.sync.notes, self.sync.outcome.counts
        changed = ["{},{}".format(*key) for key in sorted({*before, *after}) if before.get(key) != after.get(key)]
        assert sorted(notes.keys("inserted") + notes.keys("updated") + notes.keys("removed")) == changed
        assert counts.inserted == len(after.keys() - before.keys())
        assert counts.inserted + counts.updated + counts.removed == len(changed)
        assert (counts.rejected, counts.held) == (0, 0), notes.reasons()

    def explain(self, key, before, after):
        given, known = self.given.get(key), self.baselines[key]
        deleted = self.deleted[before and before.id]
        allowed = {section for was in known for section, _ in model.allowed(self.shape, given, before, was, deleted)}
        lines = [f"section {key}", f"source:    {given}", f"baselines: {set(known)}", f"before:    {before}"]
        return "\n".join([*lines, f"after:     {after}", *(f"allowed:   {section}" for section in allowed)])


@pytest.mark.not_on("mssql", "oracle")  # The model edits one of two twins in a way that they do not have.
@pytest.mark.timeout(900)  # Hypothesis shrinks a failure for up to five minutes.
def test_runs_do_what_the_model_says(source, target):
    with closing(source.connected()) as sis, closing(target.connected()) as scheduling:

        @seed(
            f"{source.engine} to {target.engine}{type(target).__name__.removesuffix('Sql')}"
        )  # so that each pairing tries other examples
        def machine():
            return Syncing(sis, scheduling)

        examples = SEARCH.max_examples if type(target) is Sql else max(1, SEARCH.max_examples // 8)
        run_state_machine_as_test(machine, settings=settings(SEARCH, max_examples=examples))
