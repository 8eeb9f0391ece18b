"""Files as editors save them, and as people paste them together."""

import pytest

from tests.support.jobs import run


@pytest.mark.parametrize("ending", ["", "\n", "\r\n\r\n", "\n  \n\t"])
def test_blank_lines_after_a_secret_are_no_part_of_it(folder, ending):
    folder.write("secret", f" pass word {ending}".encode())
    folder.append(
        "configs/differ.yaml", "endpoints: {e: {url: 'https://example.edu', password: '${file:secret}', user: u}}"
    )
    assert folder.good().settings.endpoints["e"].password.get_secret_value() == " pass word "


def test_a_job_in_xml_takes_its_name_from_an_attribute(folder):
    folder.write("schedules/a.xml", "<jobs><job name='2027 spring' type='plain'/><job name='b' type='plain'/></jobs>")
    assert folder.good().jobs.keys() >= {"2027 spring", "b"}


def test_refused_sql_that_has_a_no_break_space_says_so(site, new_database):
    db = new_database("sqlite")
    db.run("create table room (id integer primary key); create table hall (id integer)")
    site.configure(connections={"db": db.url})
    site.write("configs/pasted.sql", "select id\nfrom\xa0hall where 1")
    keys = {"source": "db", "target": "db", "table": "room", "key": "id", "query_file": "pasted.sql"}
    site.write("configs/rooms.yaml", {"import": keys})
    site.define(
        sync={"type": "batch", "config": "rooms.yaml"},
        sql={"type": "sql", "connection": "db", "sql_file": "pasted.sql"},
    )
    for job in ("sync", "sql"):
        assert "line 2 of the SQL has a no-break space" in run(site, job, "failed").message
