"""The templates for APIs, each against a server that answers in its shape."""

import json
import re
from collections import Counter
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from tests.support.api import SECRET
from tests.support.jobs import findings, run
from tests.support.sql import Sql
from tests.sync.college import NO_CHANGES, counts
from tests.sync.real_term import snapshots

PERIOD = "00000000-0000-0000-0000-000000000000"
DAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
MEETINGS = """
    section s join meeting m on m.section_id = s.id left join room r on r.id = m.room_id
    left join meeting_instructor x on x.meeting_id = m.id left join instructor i on i.id = x.instructor_id
"""


@pytest.fixture
def start(site, api, monkeypatch):
    """Makes a site from a template, changing nothing but its addresses and what `edits` names."""

    def init(template, **edits):
        (site.folder / "configs/differ.yaml").unlink()
        monkeypatch.setenv(re.search(r"export (\w+)", site.call("init", ".", "--template", template).stdout)[1], SECRET)
        settings = (site.folder / "configs/differ.yaml").read_text().replace("/oauth/token", "/token")
        settings = re.sub(r"https://(integrate\.elluciancloud\.com|sis\.example\.edu)", api.url, settings)
        for old, new in edits.items():
            settings = settings.replace(old, new)
        site.write("configs/differ.yaml", settings)
        api.token_uses, api.throttle_every = 9, 7
        return Sql(f"sqlite:///{site.folder}/data/scheduling.db")

    return init


def serve_ethos(api, sections):
    def of_the_period(given):
        assert json.loads(given["criteria"]) == {"academicPeriod": {"detail": {"id": PERIOD}}}
        return sections

    api.lists["/api/sections"] = of_the_period


def ethos_section(term, crn, course, title, number, events=(), roster=()):
    subject, course_number = course.split()
    section = {
        "id": f"section-{crn}",
        "code": crn,
        "number": number,
        "academicPeriod": {"code": term, "detail": {"id": PERIOD}},
        "course": {"subject": {"abbreviation": subject}, "number": course_number, "titles": [{"value": title}]},
        "status": {"category": "open"},
        "instructionalEvents": list(events),
        "instructorRosterDetails": list(roster),
    }
    return {key: value for key, value in section.items() if value}


def ethos_event(guid, days, starts, ends, room=None):
    period = {"startOn": starts, "endOn": ends}
    event = {"detail": {"id": guid}, "recurrence": {"timePeriod": period, "repeatRule": {"daysOfWeek": days}}}
    building, *number = (room or "").rsplit(" ", 1)
    location = {"type": "room", "building": {"code": building}} | ({"number": number[0]} if number else {})
    return event | ({"locations": [{"location": location}]} if room else {})


def ethos_instructor(code, name, primary, events=()):
    credentials = [{"type": "bannerUserName", "value": "login"}, {"type": "bannerId", "value": code}]
    entry = {
        "instructor": {"detail": {"id": f"guid-{code}"}, "names": [{"fullName": name}], "credentials": credentials}
    }
    assigned = {"instructionalEvents": [{"id": guid} for guid in events]} if events else {}
    return entry | assigned | ({"instructorRole": "primary"} if primary else {})


def test_ethos(site, api, start):
    target = start("ethos")
    events = [
        ethos_event("lecture", DAYS[0:3:2], "2027-01-11T14:00:00Z", "2027-05-07T08:50:00-05:00", "SCI 110"),
        ethos_event("arranged", [], "2027-01-11T06:00:00Z", "2027-05-07T05:00:00Z"),
    ]
    roster = [
        ethos_instructor("001", "Instructor 1", True),
        ethos_instructor("002", "Instructor 2", False, ["arranged"]),
    ]
    sections = [ethos_section("202710", str(10001 + n), "BIOL 101", "Cells", f"{n:03}") for n in range(25)]
    sections[0] |= {"instructionalEvents": events, "instructorRosterDetails": roster, "maxEnrollment": 120}
    serve_ethos(api, sections)

    assert findings(site, "error") == []
    assert site.json("run", "sections-batch")["counts"] == counts(inserted=25)
    assert "sections-maximum" in api.requests[-1].headers["Accept"]
    columns = "crn, capacity, days, start_time, end_time, start_date, end_date, room_number, i.code, is_primary"
    assert target.rows(f"select {columns} from {MEETINGS} order by days desc, i.code") == [
        ("10001", 120, "MW", "08:00:00", "08:50:00", "2027-01-11", "2027-05-07", "110", "001", 1),
        ("10001", 120, None, None, None, "2027-01-11", "2027-05-07", None, "001", 1),
        ("10001", 120, None, None, None, "2027-01-11", "2027-05-07", None, "002", 0),
    ]

    del sections[3]
    api.total = lambda records: 25
    assert "gave 24 records, but says that it has 25" in site.json("run", "sections-realtime", status=1)["message"]
    assert target.value("select count(*) from section where status = 'open'") == 25
    api.total = len
    assert run(site, "sections-realtime").counts == counts(removed=1, missing=1)

    written = b"".join(file.read_bytes() for file in site.folder.rglob("*") if file.is_file())
    assert b"gave 24 records" in written
    assert b"of-the-api" not in written  # neither the key nor a token


def test_oneroster(site, api, start):
    def record(sourced_id, **keys):
        return {"sourcedId": sourced_id, "status": "active", "dateLastModified": "2026-11-01T09:00:00Z", **keys}

    def link(sourced_id):
        return {"sourcedId": sourced_id, "href": "https://sis.example.edu/", "type": "any"}

    def enrolled(user, **keys):
        return record(f"in-{user}", user=link(user), role="teacher", **{"class": link("class-0")}) | keys

    target = start("oneroster")
    shared = {"title": "Cells", "course": link("course"), "school": link("school"), "terms": [link("202710")]}
    classes = [record(f"class-{n}", classCode=f"{n:03}", **shared) for n in range(25)]
    classes[0] |= {"periods": ["1", "3"], "location": "Room 110", "subjectCodes": ["BIOL"]}
    classes[1]["terms"] = [link("202610")]
    lists = {
        "classes": classes,
        "courses": [record("course", title="Cells", courseCode="101")],
        "schools": [record("school", name="North campus", identifier="N")],
        "teachers": [record(f"t{n}", givenName="Instructor", familyName=str(n)) for n in (1, 2, 3)],
        "enrollments": [enrolled("t1", primary="true"), enrolled("t2"), enrolled("t3", status="tobedeleted")],
    }
    api.lists = {f"/ims/oneroster/rostering/v1p2/{name}": records for name, records in lists.items()}
    names = {"schools": "orgs", "teachers": "users"}
    api.wrap = lambda path, records, cursor: {names.get(name := path.rpartition("/")[2], name): records}

    assert findings(site, "error") == []
    assert run(site, "sections-batch").counts == counts(inserted=24)
    columns = "campus, course_number, section_number, title, meeting_code, facility, i.name, is_primary"
    assert sorted(target.rows(f"select {columns} from {MEETINGS} where crn = 'class-0'")) == [
        ("N", "101", "000", "Cells", period, "Room 110", f"{n}, Instructor", n == 1) for period in "13" for n in (1, 2)
    ]
    assert run(site, "sections-realtime").counts == NO_CHANGES
    classes[2]["status"] = "tobedeleted"
    lists["enrollments"][1]["primary"] = True
    assert run(site, "sections-realtime").counts == counts(updated=1, removed=1, missing=1)


def teachers(listed):
    """Each name in a section's list, and whether it is marked as the primary instructor."""
    names = [name for name in (listed or "").split(",") if name.strip()]
    return {name.replace("(P)", "").strip(): "(P)" in name for name in sorted(names, key=lambda name: "(P)" in name)}


def hours(slot, slots):
    """Slots are hours from 08:40, and -1 is no time."""
    return (None, None) if slot == "-1" else (f"{8 + int(slot):02}:40:00", f"{8 + int(slot) + int(slots):02}:30:00")


def as_ethos(snapshot):
    def utc(day, clock):
        local = datetime.fromisoformat(f"{day} {clock or '00:00'}").replace(tzinfo=ZoneInfo("Europe/Istanbul"))
        return local.astimezone(UTC).isoformat()

    events = {section[1]: [] for section in snapshot.sections}
    for _, crn, day, slot, slots, room in snapshot.meetings:
        starts, ends = map(utc, ("2026-02-16", "2026-05-22"), hours(slot, slots))
        events[crn].append(ethos_event(f"event-{crn}-{len(events[crn])}", [DAYS[int(day)]], starts, ends, room))
    return [
        ethos_section(term, crn, course, title, number, events[crn], roster)
        for term, crn, course, title, _, number, listed in snapshot.sections
        for roster in [[ethos_instructor(name, name, primary) for name, primary in teachers(listed).items()]]
    ]


def audit(target, snapshot):
    """Compare the target with the snapshot's own files, in which a building alone is no room."""
    live = "status <> 'REMOVED'"
    columns = "crn, code || ' ' || course_number, title, section_number"
    found = target.rows(f"select {columns} from section join subject on subject.id = subject_id where {live}")
    assert Counter(found) == Counter((*section[1:4], section[5]) for section in snapshot.sections)
    taught = {section[1]: teachers(section[6]) or {None: None} for section in snapshot.sections}
    columns = "crn, days, start_time::text, end_time::text, building || ' ' || room_number, i.name, is_primary"
    assert Counter(target.rows(f"select {columns} from {MEETINGS} where {live}")) == Counter(
        (crn, "MTWRFSU"[int(day)], *hours(slot, slots), room if " " in (room or "") else None, *teacher)
        for _, crn, day, slot, slots, room in snapshot.meetings
        for teacher in taught[crn].items()
    )


def test_a_real_term_is_replayed_through_a_paged_and_throttling_api(site, api, start, new_database, test_data):
    target = new_database("postgresql")
    edits = {"202710": "202502", "America/Chicago": "Europe/Istanbul", "sqlite:///data/scheduling.db": target.url}
    start("ethos", **edits)
    target.run((site.folder / "schema/postgresql.sql").read_text())
    # With nothing protected or held, the target has to equal each snapshot exactly.
    rules = (site.folder / "configs/sections.yaml").read_text()
    site.write("configs/sections.yaml", re.sub(r" +protect: .*\n", "", rules) + "  guard: off\n")
    api.cap, api.etags = 100, True

    term = snapshots(test_data)[1:]
    for snapshot in term:
        serve_ethos(api, as_ethos(snapshot))
        run(site, "sections-realtime")
        audit(target, snapshot)
    dropped = {section[1] for each in term for section in each.sections} - {section[1] for section in term[-1].sections}
    assert run(site, "sections-batch").counts == counts(missing=len(dropped))
    assert api.statuses[429] > 10 < api.statuses[401]
