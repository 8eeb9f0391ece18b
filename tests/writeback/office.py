"""A scheduling office that assigns rooms, in a column of each meeting or in a table that links meetings to rooms."""

from datetime import UTC, datetime, timedelta

from differ.operations import previews, problems
from tests.support.jobs import run, within, workflow

SIS = """
create table class (term text, crn integer, title text);
create table class_meeting (meeting_no integer, term text, crn integer, day text, building text, room text);
create table calls (crn integer, day text, was text, room text);
"""
TARGET = """
create table room (id integer primary key, building text, number text);
create table section (id {id}, term text, crn integer, title text, unique (term, crn));
create table meeting (id {id}, section_id integer references section, day text, room_id integer references room);
create table meeting_room (meeting_id integer references meeting, room_id integer references room);
"""
ROOMS = ["A", "B", "C", "D", "X"]
LOG = {"sql": "insert into calls values (:crn, :day, :old_room, :room)"}
UPDATE = {"sql": "update class_meeting set building = :building, room = :room where meeting_no = :meeting_no"}
_LOOKUP = {"room_id": {"from": ["building", "room"], "table": "room", "match": ["building", "number"], "take": "id"}}


class Office:
    """Sections 1 to 60 meet on Mondays. The SIS has put the first 50 in room A."""

    def __init__(self, site, sis, target, shape, **settings):
        self.site, self.sis, self.target, self.shape = site, sis, target, shape
        sis.run(SIS)
        serial = "integer primary key" if target.engine == "sqlite" else "serial primary key"
        target.run(TARGET.format(id=serial))
        target.insert("room", [(n, "SCI", room) for n, room in enumerate(ROOMS, 1)])
        sis.insert("class", [("202710", n, f"Title {n}") for n in range(1, 61)])
        sis.insert(
            "class_meeting", [(n, "202710", n, "M", *(("SCI", "A") if n <= 50 else (None, None))) for n in range(1, 61)]
        )
        site.configure(connections={"sis": sis.url, "sis-writer": sis.url, "scheduling": target.url}, **settings)
        self.describe()
        self.send_by(LOG, UPDATE)
        self.define()

    @property
    def field(self):
        return "meetings.room_id" if self.shape == "column" else "meetings.rooms.room_id"

    def meetings_import(self):
        meetings = {"table": "meeting", "link": {"section_id": "id"}, "ignore": ["meeting_no"]}
        protected = {"protect": ["room_id"], "lookups": _LOOKUP}
        if self.shape == "column":
            meetings |= {"query": "select * from class_meeting", **protected}
        else:
            query = "select term, crn, meeting_no, building, room from class_meeting where room is not null"
            rooms = {"table": "meeting_room", "query": query, "key": ["room_id"], "link": {"meeting_id": "id"}}
            rooms |= {"join": ["term", "crn", "meeting_no"], **protected}
            meetings |= {"query": "select meeting_no, term, crn, day from class_meeting", "children": {"rooms": rooms}}
        return meetings

    def describe(self, **keys):
        meetings = self.meetings_import()
        ends = {"source": "sis", "target": "scheduling", "table": "section", "key": ["term", "crn"], "term": "term"}
        rest = {"query": "select * from class", "label": "{{ title }}", "children": {"meetings": meetings}}
        self.site.write("configs/sections.yaml", {"import": ends | rest | keys})

    def send_by(self, *steps):
        workflow(self.site, *steps, name="push", connection="sis-writer")

    def define(self, others=None, **keys):
        self.sending = {"type": "writeback", "config": "sections.yaml", "fields": [self.field], "workflow": "push"}
        live = {"type": "realtime", "config": "sections.yaml"}
        self.site.define(live=live, send=self.sending | keys, **others or {})

    def tick(self, status="success", **request):
        return run(self.site, "live", status, **request)

    def send(self, status="success", **request):
        return run(self.site, "send", status, **request)

    def decide(self, verb, *crns, status="success", job="send"):
        options = {verb: None, "as_of": datetime.now(UTC).isoformat()}
        keys = {"keys": [f"202710,{crn}" for crn in crns]} if crns else {}
        return run(self.site, job, status, options=options | keys)

    def listed(self, kind, job="send"):
        """By CRN: each review's cause, or else the reason."""
        found = within(self.site, lambda runtime: problems.find(runtime, job, kind), timedelta(days=1)).listed
        return {int(p.key[7:]): p.cause.removeprefix("writeback-") if kind == "review" else p.reason for p, *_ in found}

    def diff(self):
        return within(self.site, lambda runtime: previews.of_job(runtime, "send"))

    def meetings(self, crn):
        query = "select m.id from meeting m join section s on s.id = section_id where crn = ? order by 1"
        return [meeting for (meeting,) in self.target.rows(query, crn)]

    def assign(self, room, *crns, nth=0):
        room_id = room and ROOMS.index(room) + 1
        for meeting in (self.meetings(crn)[nth] for crn in crns):
            if self.shape == "column":
                self.target.rows("update meeting set room_id = ? where id = ?", room_id, meeting)
            else:
                self.target.rows("delete from meeting_room where meeting_id = ?", meeting)
                self.target.insert("meeting_room", [(meeting, room_id)] if room else [])

    def rooms(self, crn):
        """Those of a section's meetings in the target, with a dash for none."""
        rows = self.target.rows(
            "select number from meeting m join section s on s.id = section_id"
            " left join meeting_room x on meeting_id = m.id left join room r on r.id = coalesce(x.room_id, m.room_id)"
            " where crn = ? order by m.id",
            crn,
        )
        return "".join(room or "-" for (room,) in rows)

    def move(self, room, *crns):
        """In the SIS."""
        listed = ", ".join(map(str, crns))
        self.sis.rows(f"update class_meeting set building = ?, room = ? where crn in ({listed})", room and "SCI", room)

    def sis_rooms(self, crn):
        rows = self.sis.rows("select room from class_meeting where crn = ? order by meeting_no", crn)
        return "".join(room or "-" for (room,) in rows)

    def calls(self):
        """What the workflow has been run for: a CRN, the SIS's room and the local one."""
        return sorted(self.sis.rows("select crn, was, room from calls"), key=lambda call: call[0])
