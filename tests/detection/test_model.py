"""Random imports under random edits, each tick checked against a plain model of what it should have done."""

import random
from collections import Counter
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import pytest

from tests.support.syncing import Sync

FLAG = {"set": {"gone": "1"}, "restore": {"gone": "0"}}
ON_MISSING = {"keep": "keep", "delete": "delete", "status": {"set": {"status": "X"}}, "flag": FLAG}


class Given(NamedTuple):
    campus: str
    title: str | None
    stamp: datetime
    meetings: list


class Stored(NamedTuple):
    id: int
    campus: str
    title: str | None
    status: str
    gone: int
    meetings: Counter


class Model:
    def __init__(self, sync, dice):
        self.sync, self.dice, self.source = sync, dice, {}
        self.on_missing = dice.choice(list(ON_MISSING))
        self.marks_meetings = self.on_missing != "delete" and self.chance(0.5)
        self.looks_up, self.keyed, self.protects = self.chance(0.5), self.chance(0.4), self.chance(0.6)
        self.watching = {"terms": dice.choice([None, ["A"]]), "campuses": dice.choice([None, None, ["M"]])}
        self.scope = dict(self.watching)
        self.watching["activity_date"] = "stamp" if self.chance(0.3) else None
        self.watching["query"] = (
            "select term, crn, campus, title, status, stamp from section" * self.chance(0.2) or None
        )
        self._define()

    def chance(self, odds):
        return self.dice.random() < odds

    def _define(self):
        term, campus, code = ("term_id", "campus_id", "int") if self.looks_up else ("term", "campus", "text")
        local = "gone int default 0, origin text default 'SIS'"
        self.sync.source.run("""
            create table section (term text, crn int, campus text, title text, status text, stamp timestamp);
            create table meeting (term text, crn int, n int, starts text, room text)""")
        self.sync.target.run(f"""
            create table code (id serial primary key, code text unique);
            create table section (id serial primary key, {term} {code}, crn int, {campus} {code}, title text,
                                  status text, {local}, unique ({term}, crn));
            create table meeting ({"id serial primary key," * self.chance(0.5)} section_id int references section,
                                  n int, starts text, room text, {local})""")
        owned = {"target_where": "origin = 'SIS'"} if self.chance(0.3) else {}
        lookup = {"table": "code", "match": ["code"], "take": "id", "unknown": "create"}
        meetings = {"table": "meeting", "query": "select * from meeting", "link": {"section_id": "id"}, **owned}
        meetings |= {"key": ["n"] * self.keyed, "protect": ["room"] * self.protects}
        self.sync.define(
            key=[term, "crn"],
            term=term,
            campus=campus,
            ignore=["stamp"],
            guard="off",
            on_missing=ON_MISSING[self.on_missing],
            lookups={f"{name}_id": {"from": [name], **lookup} for name in ("term", "campus") if self.looks_up},
            children={"meetings": meetings | {"on_missing": FLAG if self.marks_meetings else "delete"}},
            **owned,
        )
        self.sync.watch(**self.watching)

    def edit_source(self, now):
        dice = self.dice
        for _ in range(dice.randrange(4)):
            key = (dice.choice("AB"), dice.randrange(3))
            slots = [n * self.keyed for n in range(3) if self.chance(0.7)]
            meetings = [(n, dice.choice("89"), dice.choice(["R1", "R2", "R3", None])) for n in slots]
            new = Given(dice.choice("MN"), dice.choice(["a", "b", None]), now, meetings)
            old = self.source.pop(key, new)
            if self.chance(0.8):
                field = dice.choice(["campus", "title", "meetings", "meetings"])
                self.source[key] = old._replace(stamp=now, **{field: getattr(new, field)})
        sections = [(*key, row.campus, row.title, "A", str(row.stamp)) for key, row in self.source.items()]
        meetings = [(*key, *meeting) for key, row in self.source.items() for meeting in row.meetings]
        self.sync.source.insert("section", sections, replace=True)
        self.sync.source.insert("meeting", dice.sample(meetings, len(meetings)), replace=True)

    def edit_target(self):
        edits = ["update section set title = 'e' where crn = 1", "delete from meeting where section_id % 3 = 1"]
        edits += ["update meeting set starts = 'e' where section_id % 2 = 0"] * (not self.protects)
        self.sync.target.run(self.dice.choice(edits))

    def target(self):
        term, campus = (
            f"(select code from code where id = {n}_id)" if self.looks_up else n for n in ("term", "campus")
        )
        meetings = self.sync.target.rows("select section_id, n, starts, room from meeting where gone = 0")
        return {
            row[:2]: Stored(*row[2:], Counter(meeting[1:] for meeting in meetings if meeting[0] == row[2]))
            for row in self.sync.target.rows(f"select {term}, crn, id, {campus}, title, status, gone from section")
        }

    def covers(self, key, row):
        terms, campuses = self.scope.values()
        return bool(row) and key[0] in (terms or "AB") and row.campus in (campuses or "MN")

    def expected(self, key, before, after):
        given = self.source.get(key)
        if not self.covers(key, given) and not self.covers(key, before):
            return before
        if given:
            known = before or after
            return Stored(known and known.id, given.campus, given.title, "A", 0, Counter(given.meetings))
        if self.on_missing == "delete":
            return None
        mark = {"status": {"status": "X"}, "flag": {"gone": 1}}.get(self.on_missing, {})
        return before._replace(meetings=Counter() if self.marks_meetings else before.meetings, **mark)


@pytest.mark.parametrize("seed", range(10))
async def test_ticks_do_what_the_model_says(new_database, seed):
    dice = random.Random(seed)
    sync = Sync(*(new_database(dice.choice(["sqlite", "sqlite", "postgresql"])) for _ in range(2)))
    model = Model(sync, dice)
    for step in range(20):
        now = datetime(2027, 1, 1, 12, 1) + step * timedelta(minutes=7)
        model.edit_source(now)
        if full := model.chance(0.3):
            model.edit_target()
        if model.chance(0.1):
            sync.watch(**model.watching)  # a restart
        before = model.target()
        assert "rejected" not in await sync.tick(now.replace(tzinfo=UTC) + timedelta(seconds=1), full=full)
        after = model.target()
        for key in {*model.source, *before, *after}:
            given = model.source.get(key)
            if sync.outcome.full or (model.covers(key, given) and given.stamp == now):
                assert after.get(key) == model.expected(key, before.get(key), after.get(key)), (step, key)
        if sync.outcome.full and step % 4 == 0:
            assert set(await sync.run(dry_run=True, **model.scope)) <= {"missing"}
    await sync.close()
