"""Terms and campuses that one side matches although they are not spelt as the job has them."""

import pytest


def campuses(sync, given, stored="varchar(9)", **keys):
    sync.tables(f"id integer, campus {given}", f"id integer primary key, campus {stored}")
    sync.define(campus="campus", on_missing="delete", guard=None, **keys)
    sync.watch(campuses=["MAIN"])


@pytest.mark.parametrize(
    ("width", "stored"), [(6, "varchar(9)"), (6, "varchar(6)"), (30, "text"), (6, "char(8)"), (4, "campus")]
)
async def test_a_padded_campus_is_in_scope(between, width, stored):
    (sync := between("postgresql", "postgresql")).target.run("create type campus as enum ('MAIN', 'WEST')")
    campuses(sync, f"char({width})", stored)
    sync.source.insert("section", [(1, "MAIN"), (2, "MAIN"), (3, "WEST")])
    assert await sync.tick() == {"inserted": 2}
    sync.source.run("delete from section where id = 1")
    assert await sync.tick() == {"removed": 1, "missing": 1}
    assert sync.rows("id") == [(2,)]


async def test_a_spelling_that_only_the_source_matches_is_rejected(between):
    campuses(sync := between("mariadb", "postgresql"), "varchar(9) collate utf8mb4_general_ci")
    sync.source.insert("section", [(1, "MAIN"), (2, "Main")])
    assert await sync.tick() == {"inserted": 1, "rejected": 1}
    assert "outside the job's scope, with campus 'Main'" in sync.notes.reasons()["2"]


async def test_a_spelling_that_both_sides_match_is_in_scope(between):
    loose = "varchar(9) collate utf8mb4_general_ci"
    campuses(sync := between("mariadb", "mariadb"), loose, loose)
    sync.source.insert("section", [(1, "MAIN"), (2, "Main"), (3, "MAIN ")])
    assert await sync.tick() == {"inserted": 3}
    sync.source.run("delete from section where id > 1")
    assert await sync.tick() == {"removed": 2, "missing": 2}


async def test_a_campus_that_its_lookup_would_leave_blank_is_rejected(between):
    (sync := between("postgresql", "postgresql")).tables("id integer, campus char(6)", "id integer, campus_id integer")
    sync.target.run("create table campus (id integer, code text); insert into campus values (7, 'MAIN')")
    sync.source.insert("section", [(1, "MAIN")])
    lookup = {"from": ["campus"], "table": "campus", "match": ["code"], "take": "id", "unknown": "blank"}
    sync.define(campus="campus_id", lookups={"campus_id": lookup})
    assert await sync.run(campuses=["MAIN"]) == {"rejected": 1}
    assert "outside the job's scope, with no campus ('MAIN  ' matches no row of campus)" in sync.notes.reasons()["1"]
    assert await sync.run() == {"inserted": 1}
