"""A target that is restored from a backup gets again what Differ wrote since, and keeps the backup's local work."""

from contextlib import closing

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
    office.move("B", 1, 2, 3)
    office.tick()
    restore()
    office.tick(options={"keys": ["202710,1"]})
    assert (office.rooms(1), office.rooms(2)) == ("B", "A")
    assert (office.tick().message, office.rooms(2)) == (None, "B")


def test_records_with_local_work_are_repaired_too(site, new_database, tmp_path):
    office = Office(site, new_database("sqlite"), new_database("sqlite"), "column")
    office.tick()
    office.assign("X", 1)
    office.tick()
    restore = by_sqlite(office.target, tmp_path / "backup")
    office.sis.run("insert into class_meeting values (100, '202710', 1, 'W', 'SCI', 'D')")
    office.tick()
    office.sis.run("update class_meeting set day = 'T' where crn in (2, 3, 4)")
    office.tick()
    office.sis.run("update class_meeting set day = 'F', room = 'B' where crn in (2, 3, 4)")
    office.sis.run("update class set title = 'New' where crn = 1")
    office.tick()
    office.assign("X", 2, 3, 4)
    office.tick()
    for _ in range(2):
        restore()
        office.tick()
        assert [*map(office.rooms, (1, 2, 3, 4))] == ["XD", "B", "B", "B"]


@pytest.fixture
def moved(site, new_database):
    """The SIS has moved sections 1 to 4 from room A to B."""
    office = Office(site, new_database("sqlite"), new_database("sqlite"), "column")
    office.tick()
    office.move("B", 1, 2, 3, 4)
    office.tick()
    return office


def after_a_rebuild(office):
    with closing(office.target.connect()) as connection:
        connection.execute("vacuum")
    office.tick()
    return "".join(map(office.rooms, (1, 2, 3, 4)))


def test_a_rebuild_keeps_the_rooms_that_a_tick_has_seen_moved_back(moved):
    moved.assign("A", 1, 2, 3, 4)
    moved.tick()
    assert after_a_rebuild(moved) == "AAAA"


def test_a_rebuild_keeps_a_few_rooms_that_have_just_been_moved_back(moved):
    moved.assign("A", 1, 2)
    moved.assign("X", 3, 4)
    assert after_a_rebuild(moved) == "AAXX"


def test_a_rebuild_keeps_a_room_beside_others_that_both_sides_have_moved_back(moved):
    moved.assign("A", 1, 2, 3)
    moved.move("A", 1, 2, 3)
    moved.assign("X", 4)
    moved.tick()
    assert after_a_rebuild(moved) == "AAAX"


def test_a_rebuild_keeps_the_few_rooms_of_a_large_run_that_have_just_been_moved_back(moved):
    moved.move("C", *range(1, 41))
    moved.tick()
    moved.assign("B", 1, 2, 3, 4)
    assert after_a_rebuild(moved) == "BBBB"


def test_a_rebuild_is_looked_into_once(moved):
    moved.move("C", 3)
    moved.tick()
    moved.assign("B", 3)
    with closing(moved.target.connect()) as connection:
        connection.execute("vacuum")
    assert "rebuilt or restored" in moved.tick(options={"keys": ["202710,9"]}).message
    assert "rebuilt" not in (moved.tick().message or "")


@pytest.mark.parametrize("kind", ["uuid using md5(id::text)::uuid", "inet using '10.0.0.0'::inet + id"])
def test_a_table_whose_ids_have_another_type_now(site, new_database, kind):
    office = Office(site, new_database("sqlite"), new_database("postgresql"), "column")
    office.tick()
    office.target.run(f"drop table meeting_room; alter table meeting alter id drop default, alter id type {kind}")
    office.sis.run("update class set title = 'New' where crn = 1")
    assert office.tick().counts == counts(updated=1)


def test_rows_that_were_purged_before_a_rebuild_are_no_sign_of_a_restore(moved):
    moved.assign("X", 1, 2, 3, 4)
    moved.sis.run("delete from class_meeting where crn > 4; delete from class where crn > 4")
    moved.target.run("delete from meeting where section_id > 4; delete from section where id > 4")
    assert after_a_rebuild(moved) == "XXXX"


def test_a_meeting_that_was_deleted_before_the_backup_stays_deleted(moved, tmp_path):
    moved.sis.run("insert into class_meeting values (100, '202710', 5, 'W', 'SCI', 'D')")
    moved.tick()
    moved.target.run("delete from meeting where day = 'W'")
    moved.tick()
    restore = by_sqlite(moved.target, tmp_path / "backup")
    moved.move("C", 1, 2, 3)
    moved.tick()
    restore()
    moved.tick()
    assert [moved.rooms(1), moved.rooms(5)] == ["C", "A"]


def test_what_one_restore_lost_is_not_counted_again_at_a_rebuild(moved, tmp_path):
    restore = by_sqlite(moved.target, tmp_path / "backup")
    moved.move("C", 1, 2, 3, 4)
    moved.tick()
    moved.move("B", 1, 2, 3)
    restore()
    moved.tick()
    moved.assign("X", 4)
    assert after_a_rebuild(moved) == "BBBX"


def test_a_rebuild_keeps_a_room_in_a_record_whose_other_room_both_sides_have_moved_back(moved):
    moved.sis.run("insert into class_meeting values (100, '202710', 1, 'W', 'SCI', 'B')")
    moved.tick()
    moved.move("C", 1, 2, 3)
    moved.tick()
    moved.assign("B", 1, 2, 3)
    moved.assign("X", 1, nth=1)
    moved.sis.run("update class_meeting set room = 'B' where meeting_no < 4")
    moved.tick()
    assert after_a_rebuild(moved) == "BXBBB"


def test_a_change_that_the_source_took_back_does_not_hide_what_was_lost_before_it(moved, tmp_path):
    restore = by_sqlite(moved.target, tmp_path / "backup")
    moved.move("C", 1, 2, 3, 4)
    moved.tick()
    for title in ("title || '!'", "rtrim(title, '!')"):
        moved.sis.run(f"update class set title = {title} where crn > 40")
        moved.tick()
    restore()
    moved.tick()
    assert "".join(map(moved.rooms, (1, 2, 3, 4))) == "CCCC"


def test_later_changes_that_stand_show_that_many_rooms_which_are_back_come_from_no_backup(moved):
    moved.move("C", *range(1, 11))
    moved.tick()
    for crn in range(20, 25):
        moved.sis.run(f"update class set title = 'New' where crn = {crn}")
        moved.tick()
    moved.assign("B", 1, 2, 3, 4)
    moved.assign("A", *range(5, 11))
    assert after_a_rebuild(moved) == "BBBB"


def test_a_room_that_both_sides_have_come_back_to_is_no_sign_of_a_restore(moved):
    moved.assign("C", 1, 2, 3, 4)
    for room in ("D", "A"):
        moved.tick()
        moved.move(room, 1, 2, 3, 4)
    moved.tick()
    moved.move("C", 1, 2, 3, 4)
    moved.assign("C", 1, 2, 3, 4)
    moved.tick()
    with closing(moved.target.connect()) as connection:
        connection.execute("vacuum")
    assert moved.tick().message is None


def test_an_older_backup_after_a_newer_one(moved, tmp_path):
    restores = []
    for name, room, sections in (("older", "C", (1, 2, 3)), ("newer", "D", (4, 5, 6))):
        restores.insert(0, by_sqlite(moved.target, tmp_path / name))
        moved.move(room, *sections)
        moved.tick()
    for restore in restores:
        restore()
        moved.tick()
        assert "".join(map(moved.rooms, range(1, 7))) == "CCCDDD"


def serve(office, **differencer):
    """Ticks every second, of which the first has ended. No section that the tests change has a recent `touched`."""
    office.sis.run("alter table class add touched text default '2020-01-01 09:00:00'")
    office.sis.run("update class set touched = '2020-02-01 09:00:00' where crn = 60")
    office.describe(ignore=["touched"])
    office.site.write("configs/live.yaml", {"differencer": {"import": "sections.yaml", **differencer}})
    office.site.define(live={"type": "realtime", "config": "live.yaml", "schedules": {"always": {"every": "1s"}}})
    service = office.site.serve()
    office.site.wait_for_fresh_run("live", status="success")
    return service


@pytest.mark.parametrize("differencer", [{}, {"activity_date": "touched"}], ids=["full", "recent"])
def test_an_idle_tick_notes_a_rebuild_so_that_later_edits_are_not_put_down_to_it(moved, differencer):
    service = serve(moved, **differencer)
    with closing(moved.target.connect()) as connection:
        connection.execute("vacuum")
    moved.site.wait_for_fresh_run("live", status="success")
    moved.assign("A", 1, 2, 3, 4)
    moved.site.wait_for_fresh_run("live", status="success")
    service.stop()
    moved.tick()
    assert "".join(map(moved.rooms, (1, 2, 3, 4))) == "AAAA"


def test_a_job_that_goes_by_activity_dates_repairs_a_restore_at_once(moved, tmp_path):
    restore = by_sqlite(moved.target, tmp_path / "backup")
    moved.move("C", 1, 2, 3, 4)
    serve(moved, activity_date="touched")
    restore()
    for _ in range(2):
        moved.site.wait_for_fresh_run("live", status="success")
    assert "".join(map(moved.rooms, (1, 2, 3, 4))) == "CCCC"


def test_deletes_that_were_undone_are_no_sign_of_a_restore(site, new_database):
    office = Office(site, new_database("sqlite"), new_database("sqlite"), "link")
    office.sis.insert("class_meeting", [(100 + n, "202710", n, "W", "SCI", "A") for n in (1, 2, 3)])
    office.tick()
    office.assign("X", 1, 2, 3)
    office.move("B", 4)
    office.tick()
    office.sis.run("delete from class_meeting where meeting_no in (1, 2, 3)")
    site.call("undo", office.tick().id)
    office.assign("C", 1, 2, 3, nth=1)
    office.tick()
    office.assign("A", 4)
    assert after_a_rebuild(office).endswith("A")
