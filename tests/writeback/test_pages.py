"""A registrar approves held edits in the dashboard, while the service's imports tick."""

import re
from contextlib import closing

from tests.sync.college import EVERY_SECOND, counts
from tests.web.dashboard import Dashboard, fields_of, words
from tests.writeback.office import Office
from tests.writeback.test_sending import REFUSE


def test_held_edits_are_approved_in_the_inbox(tmp_path, new_database):
    with closing(Dashboard(tmp_path / "site")) as site:
        office = Office(site, new_database("sqlite"), new_database("sqlite"), "column")
        office.tick()
        office.assign("B", *range(1, 26))
        office.define(others={"ticks": {"type": "realtime", "config": "sections.yaml", "schedules": EVERY_SECOND}})
        otto, api = site.add_users(["operator"]).up().person("operator"), site.script("operator")
        held = api.run("send")
        assert [(each["job"], each["records"]) for each in api.read("/overview")["attention"]] == [("send", 25)]
        assert 'held_records{name="send"} 25.0' in api.get("/metrics").text

        assert "Title 1" in words(otto.open(f"/runs/{held['id']}"))
        assert "SCI B" in words(otto.open("/record?job=send&key=202710,1"))
        explained = site.json("explain", "send", "202710,1")
        assert explained["status"] == "held" and "waits for approval" in explained["reasons"][-1]
        assert "Waits to be sent to the SIS" in words(otto.open("/record?job=ticks&key=202710,1"))
        page = otto.open("/inbox")
        lines = re.findall(r'name="line" value="(\w+)"', page.text)
        page = otto.submit("/inbox", **fields_of(page) | {"line": lines, "do": "approve"})
        assert "25 local edits will be sent to the SIS now" in words(page)
        otto.submit(str(page.url), **fields_of(page))
        assert site.wait_for_runs("send", trigger="approve")[0]["counts"] == counts(updated=25)
        assert site.wait_for_fresh_run("ticks")["counts"] == counts()
        assert [(office.rooms(crn), office.sis_rooms(crn)) for crn in (1, 25)] == [("B", "B")] * 2
        assert (len(office.calls()), office.listed("held")) == (25, {})

        assert "25 sent" in site.call("show", api.read("/runs", job="send")[0]["id"]).stdout
        assert "25 edits sent to the SIS" in words(otto.open(f"/runs/{api.read('/runs', job='send')[0]['id']}"))

        office.assign("C", 1)
        refreshed = api.wait(api.call("POST", "/jobs/send/refresh", {"key": "202710,1"}))
        assert (refreshed["type"], office.sis_rooms(1)) == ("realtime", "B")

        office.sis.run(REFUSE)
        api.run("send")
        assert "SCI C stays (the SIS has SCI B)" in words(otto.open("/inbox?status=review"))
