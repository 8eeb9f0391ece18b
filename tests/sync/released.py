"""A site with children, as the version with state revision 0004 left it.

`python -m tests.sync.released CHECKOUT` makes its dumps again, given a checkout of that version.
"""

import sys
import tempfile
from pathlib import Path

from tests.state.dumping import postgresql_dump, sqlite_dump
from tests.support.servers import Postgres
from tests.support.site import Site
from tests.support.sql import Sql

DUMPS = Path(__file__).with_name("dumps")

_SOURCE = """
    create table class (crn text, title text);
    create table meeting (crn text, day text, building text, room text);
    create table exam (crn text, day text, room text);
    create table teacher (crn text, person text, office text);
    insert into class values ('1', 'Art'), ('2', 'Botany'), ('3', 'Civics'), ('4', 'Drama'), ('5', 'Ethics');
    insert into meeting select crn, day, 'Old Hall', '1' from class, (select 'M' as day union select 'W') order by 1, 2;
    insert into exam values ('1', 'F', 'A'), ('1', 'F', 'B'), ('2', 'F', 'A'), ('2', 'F', 'B');
    insert into teacher values ('1', 'Ng, Al', 'A'), ('1', 'Oz', 'A'), ('2', 'Oz', 'A');
"""
_TARGET = """
    create table room (id integer primary key, building text, number text);
    create table section (id integer primary key, crn text unique, title text);
    create table meeting (id integer primary key, section_id integer, day text, room_id integer);
    create table exam (section_id integer, day text, room text);
    create table teacher (section_id integer, person text, office text, primary key (section_id, person));
    insert into room values (11, 'Old Hall', '1'), (12, 'Old Hall', '2'), (13, 'Annex', '3');
"""
_LOCAL_WORK = """
    update meeting set room_id = 13 where day = 'M' and section_id = (select id from section where crn = '1');
    update exam set room = 'Local' where room = 'A' and section_id = (select id from section where crn = '1');
    update teacher set office = 'Local' where person = 'Ng, Al';
"""
_LOSS = "delete from meeting where crn > '2' and day = 'W'"


def furnish(site, state):
    """The site's files, and its source and target with nothing in them."""
    source, target = (Sql(f"sqlite:///{site.folder}/{name}.db") for name in ("sis", "scheduling"))
    site.configure(connections={"source": source.url, "target": target.url}, state=state)

    def child(table, **keys):
        return {"table": table, "query": f"select * from {table}", "link": {"section_id": "id"}, **keys}

    room = {"from": ["building", "room"], "table": "room", "match": ["building", "number"], "take": "id"}
    children = {
        "meetings": child("meeting", protect=["room_id"], lookups={"room_id": room}),
        "exams": child("exam", protect=["room"]),
        "teachers": child("teacher", protect=["office"], key=["person"]),
    }
    top = {"table": "section", "query": "select * from class", "key": ["crn"], "guard": {"more_than": 2}}
    site.write("configs/sections.yaml", {"import": top | {"children": children}})
    site.define(seed={"type": "batch", "config": "sections.yaml"})
    return source, target


def restore(source, target):
    """Both databases as they were when the state was dumped."""
    source.run(f"{_SOURCE} {_LOSS}")
    target.run((DUMPS / "scheduling.sql").read_text())


def _use(folder, state, checkout):
    site = Site(folder / "site")
    site.env["PYTHONPATH"] = checkout
    source, target = furnish(site, state)
    source.run(_SOURCE)
    target.run(_TARGET)
    site.call("run", "seed")
    target.run(_LOCAL_WORK)
    source.run(_LOSS)
    site.call("run", "seed", status=3)
    site.state.run("update runs set server = null; delete from servers")
    statements = sqlite_dump(folder / "site/scheduling.db").splitlines()
    (DUMPS / "scheduling.sql").write_text("\n".join(statements[1:-1]) + "\n")


def main(checkout):
    with tempfile.TemporaryDirectory() as name:
        _use(Path(name), f"sqlite:///{name}/state.db", checkout)
        (DUMPS / "0004.sqlite.sql").write_text(sqlite_dump(f"{name}/state.db") + "\n")
    with tempfile.TemporaryDirectory() as name, Postgres(fsync="off") as postgres:
        _use(Path(name), url := postgres.new_database(), checkout)
        (DUMPS / "0004.postgresql.sql").write_text(postgresql_dump(postgres, url) + "\n")


if __name__ == "__main__":
    main(sys.argv[1])
