"""Files as people save and type them mean what clean ones do."""

import codecs
from datetime import timedelta

import pytest

from differ.config.tree import Bare
from importer.definition import Mark

IMPORT = """\
import:
  source: sis
  target: scheduling
  table: sección
  key: [term, crn]
  trim: true
  query: |
    select '${campus}' as a
    from t where b < 1
  on_missing: {set: {status: X}, restore: {status: A}}
  guard: {removed: 5%, more_than: 3}
  lookups:
    room id: {from: [building, room], table: room, match: [code, number], take: id}
  children:
    meetings: {table: meeting, query: select 1, guard: off, link: {section_id: id}}
"""
XML = """\
<?xml version="1.0"?>
<!-- Sections -->
<d:Import xmlns:d="urn:differ" xmlns="urn:differ" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
          xsi:schemaLocation="urn:differ differ.xsd" Source="sis" target=" scheduling ">
  <Table>
    sección
  </Table>
  <key>term</key>
  <trim>Yes</trim>
  <key>crn</key>
  <query><![CDATA[select '${campus}' as a
from t where b < 1
]]></query>
  <OnMissing><set status="X"/></OnMissing>
  <restore><status>A</status></restore>
  <guard removed="5%"><more-than>3<!-- rows --></more-than></guard>
  <lookups>
    <lookup table="room" name="room id" take="id" match="code, number">
      <from><column>building</column><column>room</column></from>
    </lookup>
  </lookups>
  <children>
    <meetings table="meeting" guard="off"><query>select 1</query><link section_id="id"/></meetings>
  </children>
</d:Import>
"""
SAVED = {
    "plain": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "blank first line": lambda text: f"\n{text}".encode(),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
@pytest.mark.parametrize(("name", "text"), [("other.yml", IMPORT), ("other.xml", XML)], ids=["yaml", "xml"])
def test_an_import_however_it_is_saved(folder, name, text, save):
    folder.write("configs/sections.yaml", IMPORT)
    clean = folder.sync().definition
    assert clean.query == "select '${campus}' as a\nfrom t where b < 1\n"
    folder.write(f"configs/{name}", save(text))
    folder.write("schedules/jobs.yaml", "jobs: {seed: {type: sync, config: other}}")
    assert folder.sync().definition == clean


@pytest.mark.parametrize(
    "compare",
    [
        "<compare><field>status</field><field>room</field></compare>",
        "<compare>status</compare><compare>room</compare>",
        "<compare>status, room</compare>",
    ],
)
def test_a_differencer_file(folder, compare):
    keys = f"<import>sections.yaml</import>{compare}<activityDate>stamp</activityDate><Full-Every>1 hour</Full-Every>"
    folder.write("configs/d.xml", f"<differencer>{keys}</differencer>")
    folder.write("schedules/jobs.yaml", "jobs: {seed: {type: sync, config: d.xml}}")
    definition, detection = folder.sync()
    assert definition.table == "section"
    assert (detection.compare, detection.activity_date) == (("status", "room"), "stamp")
    assert (detection.full_every, detection.overlap) == (timedelta(hours=1), timedelta(minutes=10))


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("Schedules: {x: {Every: 5 Minutes, Between: 6:30 AM - 6 PM, Days: Monday-Friday, Active: NO}}",
         "schedules: {x: {every: 5m, between: 06:30-18:00, days: mon-fri, active: false}}"),
        ("schedules: {x: {every: 1 week, at: 9:00am, days: [Tues, Thursday], from: 4 Jan 2027, until: 2027/5/14}}",
         "schedules: {x: {every: 1w, at: [09:00], days: 'tue,thu', from: 2027-01-04, until: 2027-05-14}}"),
        ("except: {between: [22:00, 06:00]}", "except: [{between: 22:00-06:00}]"),
        ("onCrash :   Rerun\u00a0 # note\nmissed: Run Once", "on_crash: rerun"),
        ("timezone: america/new york", "timezone: America/New_York"),
        ("notify: a@example.edu, b@example.edu", "notify: {to: [a@example.edu, b@example.edu]}"),
        ("notify: {when: Failure}", "notify: {when: [failure]}"),
        ("after: seed", "after: [{job: seed}]"),
        ("retries: 3", "retries: {count: 3}"),
        ("schedules:\ndescription:\nnotify:", ""),
        ("description: ${campus} $${x} ${none:-y}", "description: MAIN $${x} y"),
    ],
)  # fmt: skip
def test_a_job_however_it_is_typed(folder, typed, clean):
    assert folder.job(typed).job == folder.job(clean).job


def test_values_stay_what_was_typed(folder):
    job = folder.job(
        "parameters: {a: 0123, b: 18:00, c: NO, d: 1.10, e: null, f: 'null', g: ' ', h: [1e3], Key: x}"
    ).job
    expected = {"a": "0123", "b": "18:00", "c": "NO", "d": "1.10", "e": None, "f": "null", "g": " ", "h": ["1e3"]}
    assert job.parameters == expected | {"Key": "x"}


@pytest.mark.parametrize(
    ("typed", "terms"),
    [
        ("0123", ("0123",)),
        ("[NO, NULL, 2026/FA]", ("NO", "NULL", "2026/FA")),
        ("1, 2", ("1", "2")),
        ("'1, 2'", ("1, 2",)),
        ("${live_terms}", ("202710", "202720")),
        ("['${live_terms}', 202730]", ("202710", "202720", "202730")),
    ],
)
def test_lists(folder, typed, terms):
    folder.write("schedules/jobs.yaml", f"jobs:\n seed:\n  type: sync\n  config: sections\n  terms: {typed}")
    assert folder.good().jobs["seed"].job.terms == terms


@pytest.mark.parametrize("form", ["{}", "\n- {}", "\n- sql: {}"])
def test_sql_is_never_substituted_or_split(folder, form):
    sql = "select '${campus}', '$${x}', '${'"
    assert [step.sql for step in folder.job(f"steps: {form.format(sql)}").job.steps] == [sql]


def test_files_of_sql_at_any_depth(folder):
    folder.write("sql/meetings.sql", "select '${campus}'\r\nfrom é".encode("utf-16"))
    folder.write("configs/rooms.sql", "select 2".encode("utf-8-sig"))
    lookup = "{room: {from: a, match: a, take: b, queryFile: rooms.sql}}"
    folder.append(
        "configs/sections.yaml", f"  children: {{m: {{table: m, query_file: sql/meetings.sql, lookups: {lookup}}}}}"
    )
    child = folder.sync().definition.children["m"]
    assert (child.query, child.lookups["room"].query) == ("select '${campus}'\nfrom é", "select 2")


def test_restore_beside_on_missing(folder):
    folder.append("configs/sections.yaml", "  restore: {gone: null}\n  on_missing: {set: {gone: Y}}")
    assert folder.sync().definition.on_missing == Mark(set={"gone": "Y"}, restore={"gone": None})


def test_anchors_and_merges(folder):
    text = (
        "x-usual: &usual {type: plain, timeout: 5m, missed: skip}\njobs:\n  a: *usual\n  b: {timeout: 6m, <<: *usual}"
    )
    folder.write("schedules/a.yaml", f"---\n{text}\n---\n")
    jobs = folder.good().jobs
    assert [(jobs[name].job.timeout.seconds, jobs[name].job.missed) for name in "ab"] == [(300, "skip"), (360, "skip")]


def test_empty_files_and_those_of_editors_hold_no_jobs(folder):
    for name, text in {"a.yaml": "", "b.yml": "# jobs:", "c.yaml": "jobs:", ".#d.yaml": "{", "e.yaml~": "{"}.items():
        folder.write(f"schedules/{name}", text)
    assert list(folder.good().jobs) == ["seed"]


def test_where_any_value_will_do_quotes_can_be_told(folder):
    parameters = folder.job("parameters: {a: 5, b: '5', c: ['${live_terms}']}").job.parameters
    assert [type(value) for value in (parameters["a"], parameters["b"], parameters["c"][0][0])] == [Bare, str, Bare]


def test_a_comma_does_not_split_the_users_data(folder):
    assert folder.job("values: Smith, Jo").job.values == ("Smith, Jo",)
