"""A target that is restored from a backup has old rooms again, which must not go to the SIS unasked."""

import shutil
import subprocess

import pytest

from tests.support.backups import by_mariadb_dump, by_moving_a_file, by_pg_dump, by_sqlite
from tests.support.needs import installed
from tests.support.servers import Postgres, unprivileged
from tests.support.sql import Sql
from tests.sync.college import counts
from tests.writeback.office import LOG, Office

ERRORS = "completed_with_errors"
REASON = "the two sides differed after the target's table was restored from a backup or rebuilt"


def go_on_and_restore(office, restore):
    office.assign("B", 1, 51)
    office.send()
    office.move("C", 2)
    office.tick()
    restore()


@pytest.mark.parametrize(
    ("engine", "shape", "back_up"),
    [
        ("sqlite", "link", by_sqlite),
        ("sqlite", "column", by_moving_a_file),
        ("postgresql", "column", by_pg_dump),
        ("mariadb", "column", by_mariadb_dump),
    ],
)
def test_what_a_restore_leaves_is_held_and_later_edits_are_sent(site, new_database, tmp_path, engine, shape, back_up):
    office = Office(site, new_database("sqlite"), new_database(engine), shape)
    office.tick()
    go_on_and_restore(office, back_up(office.target, tmp_path / "backup"))
    assert office.diff().outcome.counts.held == 3
    office.move("D", 3)
    office.tick()
    assert office.send(ERRORS).counts == counts(held=3)
    assert office.listed("held") == dict.fromkeys((1, 2, 51), REASON)

    office.assign("D", 1, 4)
    assert office.send(ERRORS).counts == counts(updated=2, held=2)
    office.decide("approve", 2, status=None)
    assert [office.sis_rooms(crn) for crn in (1, 2, 4, 51)] == ["D", "A", "D", "B"]


def test_a_cluster_that_is_put_back_from_a_copy_of_its_files(site, new_database):
    with installed():
        server = Postgres(fsync="off")
    with server:
        office = Office(site, new_database("sqlite"), Sql(server.url()), "column")
        office.tick()
        server.stop()
        subprocess.run(["cp", "-a", "data", "backup"], cwd=server.folder, check=True, **unprivileged())
        server.start()
        go_on_and_restore(office, server.stop)
        shutil.rmtree(server.folder / "data")
        (server.folder / "backup").rename(server.folder / "data")
        server.start()
        assert office.send(ERRORS).counts == counts(held=3)


def test_a_restore_takes_back_an_edit_that_the_sis_shows_only_later(plain, tmp_path):
    restore = by_sqlite(plain.target, tmp_path / "backup")
    plain.send_by(LOG)
    plain.assign("B", 1)
    plain.send()
    restore()
    plain.send()
    plain.move("B", 1)
    assert (plain.send(ERRORS).counts, plain.calls()) == (counts(held=1), [(1, "A", "B")])


def test_a_job_for_another_term_does_not_settle_a_restore(plain, tmp_path):
    go_on_and_restore(plain, by_sqlite(plain.target, tmp_path / "backup"))
    plain.define(terms=["202720"])
    plain.send()
    plain.define(terms=["202710"])
    assert plain.send(ERRORS).counts == counts(held=3)
