"""A target that is restored from a backup gets again what Differ wrote since, and keeps the backup's local work."""

import pytest

from differ.operations import previews
from tests.support.backups import by_mariadb_dump, by_pg_dump, by_sqlite
from tests.support.jobs import within
from tests.sync.college import counts
from tests.writeback.office import Office


def everything(office):
    return {crn: "".join(sorted(office.rooms(crn))) for crn in range(1, 8)}


@pytest.mark.parametrize(
    ("engine", "shape", "back_up"),
    [("sqlite", "link", by_sqlite), ("postgresql", "column", by_pg_dump), ("mariadb", "column", by_mariadb_dump)],
)
def test_the_lost_changes_are_made_again(site, new_database, tmp_path, engine, shape, back_up):
    office = Office(site, new_database("sqlite"), new_database(engine), shape)
    office.tick()
    office.move("B", 1)
    office.tick()
    office.assign("X", 1, 2, 3)
    office.tick()
    restore = back_up(office.target, tmp_path / "backup")
    for change in (
        "update class_meeting set room = 'B' where crn in (3, 4); delete from class_meeting where crn = 5",
        "update class_meeting set room = 'C' where crn = 4; update class set title = 'New' where crn = 2",
        "insert into class_meeting values (100, '202710', 6, 'W', 'SCI', 'D')",
        "update class set title = 'Title 2' where crn = 2",
    ):
        office.sis.run(change)
        office.tick()
    assert (before := everything(office)) == {1: "X", 2: "X", 3: "B", 4: "C", 5: "", 6: "AD", 7: "A"}

    restore()
    office.assign("D", 7)
    assert within(site, lambda runtime: previews.of_job(runtime, "live")).outcome.counts.updated == 4
    done = office.tick()
    assert "restored from a backup" in done.message
    assert (done.counts, everything(office)) == (counts(updated=4), before | {7: "D"})
    assert office.listed("review", "live") == {3: "displaced"}

    office.assign("A", 4)
    assert (office.tick().counts, office.rooms(4)) == (counts(), "A")


def test_a_run_of_one_record_does_not_keep_the_others_from_being_repaired(site, new_database, tmp_path):
    office = Office(site, new_database("sqlite"), new_database("sqlite"), "column")
    office.tick()
    restore = by_sqlite(office.target, tmp_path / "backup")
    office.move("B", 1, 2)
    office.tick()
    restore()
    office.tick(options={"keys": ["202710,1"]})
    assert (office.rooms(1), office.rooms(2)) == ("B", "A")
    assert (office.tick().message, office.rooms(2)) == (None, "B")


@pytest.mark.parametrize("seen", [True, False])
def test_a_rebuilt_table_keeps_the_rooms_that_a_scheduler_has_moved_back(site, new_database, seen):
    office = Office(site, new_database("sqlite"), new_database("postgresql"), "column")
    office.tick()
    office.move("B", 1)
    office.sis.run("" if seen else "update class set title = 'New' where crn = 2")
    office.tick()
    office.assign("A", 1)
    if seen:
        office.tick()
    office.target.run("cluster meeting using meeting_pkey")
    assert (office.tick().counts, office.rooms(1)) == (counts(), "A")
