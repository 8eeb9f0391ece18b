"""What a write-back knows of an edit stays with its row, when a section joins another cross-list."""

import pytest

from tests.sync.college import counts
from tests.writeback.office import LOG, Office

ERRORS = "completed_with_errors"


class CrossListing(Office):
    """Each record is an offering, which begins with the section that has its number."""

    def describe(self):
        self.sis.run("alter table class add offering integer; update class set offering = crn")
        self.target.run("""
            create table offering (id integer primary key, term text, offering integer);
            alter table section add offering_id integer references offering;
            create unique index one_crn on section (crn)""")
        sections = {"table": "section", "key": ["crn"], "query": "select * from class", "link": {"offering_id": "id"}}
        sections["children"] = {"meetings": self.meetings_import() | {"join": ["term", "crn"]}}
        query = "select distinct term, offering from class"
        offerings = {"table": "offering", "key": ["term", "offering"], "query": query, "on_missing": "delete"}
        super().describe(**offerings, label="{{ offering }}", children={"sections": sections})

    @property
    def field(self):
        return f"sections.{super().field}"

    def cross_list(self, offering, *crns):
        self.sis.run(f"update class set offering = {offering} where crn in ({', '.join(map(str, crns))})")


@pytest.fixture(params=["column", "link"])
def unseen(request, site, new_database):
    return CrossListing(site, new_database("sqlite"), new_database("sqlite"), request.param)


def test_an_edit_on_its_way_is_not_sent_again_and_does_not_echo(office):
    office.send_by(LOG)
    office.assign("B", 1, 2)
    office.send()
    office.cross_list(10, 1)
    office.cross_list(99, 2)
    assert office.send().counts == counts()
    office.tick()
    assert office.send().result == {"sent": 0, "confirmed": 0, "awaited": 2, "review": 0}

    office.assign("C", 1)
    office.move("B", 1, 2)
    assert office.tick().counts == counts()
    assert office.send().result == {"sent": 1, "confirmed": 2, "awaited": 1, "review": 0}
    assert office.calls() == [(1, "A", "B"), (1, "B", "C"), (2, "A", "B")]


def test_what_is_held_declined_or_refused_stays_so(unseen):
    unseen.target.insert("offering", [(n, "202710", n) for n in (1, 2, 3)])
    unseen.target.insert("section", [(n, "202710", n, f"Title {n}", n) for n in (1, 2, 3)])
    unseen.target.insert("meeting (section_id, day)", [(n, "M") for n in (1, 2, 3)])
    unseen.assign("B", 1, 2, 3)
    unseen.tick()
    unseen.cross_list(11, 1)
    unseen.tick()
    unseen.send_by({"sql": "insert into nowhere values (1)"})
    unseen.assign("B", 4)
    assert unseen.send(ERRORS).counts == counts(held=3)
    unseen.decide("decline", 2)

    for crn in (2, 3, 4):
        unseen.cross_list(crn + 10, crn)
    unseen.tick()
    assert unseen.send(ERRORS).result["sent"] == 0
    assert [sorted(unseen.listed(kind)) for kind in ("held", "declined", "review")] == [[11, 13], [12], [14]]
