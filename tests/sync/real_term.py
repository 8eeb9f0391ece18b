"""A real term's snapshots, and checks of a target against them that share no code with the product."""

import csv
import random
from collections import Counter, defaultdict
from typing import NamedTuple

SECTION_COLUMNS = "term, crn, course, title, kind, section, instructors"


class Snapshot(NamedTuple):
    folder: object
    term: str
    sections: list
    meetings: list


def read(path):
    with path.open(encoding="utf-8", newline="") as file:
        return [tuple(value.strip() or None for value in row) for row in list(csv.reader(file))[1:]]


def snapshots(test_data):
    """The earlier term, then each snapshot of the later one."""
    folders = sorted(path for path in (test_data / "real-term").iterdir() if path.is_dir())
    return [Snapshot(f, f.name[:6], read(f / "sections.csv"), read(f / "meetings.csv")) for f in folders]


SCHEMA = """
create table term (id serial primary key, code text not null unique);
create table room (id serial primary key, name text not null unique);
create table instructor (id serial primary key, name text not null unique);
create table section (
    id serial primary key, term_id integer not null references term (id), crn integer not null,
    course text, title text, kind text, section text, unique (term_id, crn));
create table meeting (
    id serial primary key, section_id integer not null references section (id),
    day integer, start_slot integer, slots integer, room_id integer references room (id));
create table teaching (
    section_id integer not null references section (id), instructor_id integer not null references instructor (id),
    primary key (section_id, instructor_id));
create index meeting_section on meeting (section_id);
insert into term (id, code) values (7, '202501'), (3, '202502');
"""

_SECTIONS = "section s join term t on t.id = s.term_id"
_MEETINGS = f"{_SECTIONS} join meeting m on m.section_id = s.id left join room r on r.id = m.room_id"


class Meeting(NamedTuple):
    crn: int
    time: tuple
    room: str


class Registrar:
    """Assigns rooms in the target between snapshots, and audits the target after each."""

    def __init__(self, target):
        self.target = target
        self.chance = random.Random(3)
        self.source = Counter()
        self.stored = {}
        self.section_ids = {}
        self.local = {}
        self.sis_rooms = defaultdict(set)  # every room that the SIS has named for a locally roomed meeting
        self.latest_sis_room = {}
        self.tally = Counter()

    def meetings(self, term):
        columns = "m.id, s.crn, m.day, m.start_slot, m.slots, r.name"
        rows = self.target.rows(f"select {columns} from {_MEETINGS} where t.code = ?", term)
        return {row[0]: Meeting(row[1], tuple(row[2:5]), row[5]) for row in rows}

    def assign_rooms(self, count):
        room = f"LOCAL {self.target.value('select count(*) from room')}"
        chosen = self.chance.sample(sorted(self.stored.keys() - self.local.keys()), count)
        self.target.run(
            f"insert into room (name) values ('{room}');"
            f"update meeting set room_id = (select id from room where name = '{room}') where id in {tuple(chosen)}"
        )
        for meeting_id in chosen:
            self.local[meeting_id] = room
            self.latest_sis_room[meeting_id] = {self.stored[meeting_id].room}
            self.sis_rooms[meeting_id].add(self.stored[meeting_id].room)

    def audit(self, snapshot):
        source = Counter(
            Meeting(int(crn), tuple(None if value == "-1" else int(value) for value in time), room)
            for _, crn, *time, room in snapshot.meetings
        )
        stored = self.meetings(snapshot.term)
        self._audit_sections(snapshot)
        self._audit_meeting_ids(source, stored)
        self._audit_lost_rooms(source, stored)
        self._audit_meetings(source, stored)
        self.source, self.stored = source, stored

    def _audit_sections(self, snapshot):
        columns = "s.id, s.crn, s.course, s.title, s.kind, s.section"
        rows = self.target.rows(f"select {columns} from {_SECTIONS} where t.code = ?", snapshot.term)
        assert Counter(tuple(row[1:]) for row in rows) == Counter((int(s[1]), *s[2:6]) for s in snapshot.sections)
        ids = {row[1]: row[0] for row in rows}
        assert all(ids[crn] == self.section_ids[crn] for crn in ids.keys() & self.section_ids.keys())
        self.section_ids = ids
        teaching = self.target.rows(
            f"select s.crn, i.name from {_SECTIONS} join teaching x on x.section_id = s.id "
            "join instructor i on i.id = x.instructor_id where t.code = ?",
            snapshot.term,
        )
        listed = [(int(s[1]), name) for s in snapshot.sections for name in (s[6] or "").split(",")]
        assert set(teaching) == {(crn, name.replace("(P)", "").strip()) for crn, name in listed if name.strip()}

    def _audit_meeting_ids(self, source, stored):
        unchanged = Counter(meeting[:2] for meeting in (source & self.source).elements())
        kept = Counter(new[:2] for key, new in stored.items() if key in self.stored and self.stored[key][:2] == new[:2])
        assert not unchanged - kept, "unchanged meetings lost their IDs"

    def _audit_lost_rooms(self, source, stored):
        """A local room may go only with its meeting, or because the SIS names another room."""
        before, after = (Counter(meeting.crn for meeting in side.elements()) for side in (self.source, source))
        for meeting_id, room in list(self.local.items()):
            now, crn = stored.get(meeting_id), self.stored[meeting_id].crn
            if now is None:
                assert after[crn] < before[crn], f"{crn} lost a roomed meeting although it has no fewer"
            elif now.room != room:
                assert now.room is not None, f"a blank erased the local room of {crn}"
                assert {now.room} != self.latest_sis_room[meeting_id], f"an unchanged room erased that of {crn}"
                self.tally["overruled"] += 1
            else:
                self.tally["kept through a new time" if now.time != self.stored[meeting_id].time else "kept"] += 1
                continue
            del self.local[meeting_id]

    def _audit_meetings(self, source, stored):
        followers = Counter(meeting for meeting_id, meeting in stored.items() if meeting_id not in self.local)
        assert not followers - source, "meetings that the source does not have"
        rest = list((source - followers).elements())
        assert Counter(meeting[:2] for meeting in rest) == Counter(stored[key][:2] for key in self.local)
        for meeting_id in self.local:
            rooms = {meeting.room for meeting in rest if meeting[:2] == stored[meeting_id][:2]}
            assert rooms & {None, *self.sis_rooms[meeting_id]}, f"{stored[meeting_id]} ignored a new room in the SIS"
            self.latest_sis_room[meeting_id] = rooms
            self.sis_rooms[meeting_id] |= rooms
