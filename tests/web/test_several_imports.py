"""The dashboard's pages for a job with several imports, two of which have a record with the same key."""

import re
from html import unescape

from tests.sync.test_several_imports import JOB, ROOMS, SECTIONS, SIS, TARGET
from tests.web.dashboard import fields_of, words


def test_records_are_shown_and_approved_under_their_own_imports(new_dashboard, new_database):
    sis, db = new_database("sqlite"), new_database("sqlite")
    sis.run(f"{SIS}; delete from sections where term = 'SP'")
    db.run(TARGET)
    site = new_dashboard(connections={"sis": sis.url, "db": db.url})
    site.write("configs/rooms.yaml", {"import": ROOMS | {"guard": {"more_than": 0}}})
    site.write("configs/sections.yaml", {"import": SECTIONS | {"key": "crn"}})
    site.define(all=JOB | {"terms": "FA"})
    site.add_users().up()
    api, otto = site.script(), site.person("operator")
    assert "sections:2" in words(otto.open("/jobs/all/preview"))
    loaded = api.run("all")
    assert "Hall 1" in words(otto.open(f"/runs/{loaded['id']}"))
    assert all(name in words(otto.open("/jobs/all")) for name in ("room in db", "section in db"))

    sis.run("delete from rooms where code = '1'; delete from sections")
    assert api.run("all")["counts"]["held"] == 3
    assert [each["records"] for each in api.read("/overview")["attention"] if each["job"] == "all"] == [3]
    assert "rooms:1 has the same key" in words(otto.open("/record?job=all&key=1"))
    assert "Hall 1" in words(otto.open("/search?q=hall 1"))
    inbox = otto.open("/inbox")
    link = unescape(re.search(r'href="(/record\?[^"]*rooms%3A1)"', inbox.text)[1])
    assert "Hall 1" in (shown := words(otto.open(link))) and "Art in A" not in shown

    line = re.findall(r'name="line" value="(\w+)"', inbox.text.partition("rooms%3A1")[0])[-1]
    asking = otto.submit("/inbox", **fields_of(inbox) | {"line": [line], "do": "approve"})
    otto.submit(str(asking.url), **fields_of(asking))
    assert [each["key"] for each in api.read("/jobs/all/holds")["records"]] == ["1", "2"]
    assert (db.value("select count(*) from room"), db.value("select count(*) from section")) == (2, 2)
    assert "rooms:1" in words(otto.open("/changes?job=all"))
    assert "sections:1" in words(otto.open(f"/runs/{loaded['id']}/undo"))

    api.call("POST", "/jobs", {"name": "made", "definition": JOB})
    ada = site.person("admin")
    form = ada.open("/jobs/made/edit")
    assert "It runs rooms.yaml, then sections.yaml" in words(form)
    ada.submit("/jobs/made/edit", **fields_of(form) | {"description": "Both"}, action="save")
    saved = api.read("/jobs/made/definition")["definition"]
    assert (saved["description"], saved["config"]) == ("Both", JOB["config"])

    # A CRN without its term is a section's, although it has as many parts as a room's key.
    sis.run("insert into sections values ('FA', 7, 'Dance', 'A')")
    db.run("delete from section")
    site.write("configs/by-term.yaml", {"import": SECTIONS})
    api.call(
        "POST", "/jobs", {"name": "fall", "definition": JOB | {"config": ["rooms.yaml", "by-term.yaml"], "terms": "FA"}}
    )
    api.run("fall")
    for is_down in (False, True):
        sis.run("alter table sections rename to away" if is_down else "select 1")
        assert "Dance in A by-term:FA,7" in (shown := words(otto.open("/record?job=fall&key=7")))
        assert ("lacks a table" in shown) == is_down
        assert "Hall A rooms:A" in words(otto.open("/record?job=fall&key=A"))
