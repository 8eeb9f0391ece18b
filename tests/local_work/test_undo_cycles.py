"""An undo brings back rows whose tables refer to each other, through whichever key can wait."""

import pytest

pytestmark = pytest.mark.not_on("mssql")  # It lets no delete come back to the same table.

OWNED = "meeting_id integer, foreign key (meeting_id) references meeting (id) on delete cascade"


async def assert_a_delete_is_undone(term):
    before = term.everything("booking")
    term.source.run("delete from section where crn = 0")
    assert (await term.tick())["removed"] == 1
    assert await term.undo(term.notes) == {"inserted": 1} and term.everything("booking") == before


@pytest.mark.parametrize(
    "booking",
    [f"code integer unique, {OWNED}", f"code integer primary key, {OWNED}, check (meeting_id is not null)"],
    ids=["no primary key", "checked"],
)
async def test_a_key_that_may_be_null_but_cannot_be_emptied(term, booking):
    term.target.run(f"create table booking ({booking})")
    key = "references booking (code) on delete set null"
    rest = key if term.target.engine == "sqlite" else f"; alter table meeting add foreign key (booking_code) {key}"
    term.target.run(f"alter table meeting add column booking_code integer {rest}")
    await term.load(3, local=False, on_missing="delete", guard="off")
    term.target.run(
        "insert into booking values (71, 1), (72, 2); update meeting set booking_code = 70 + id where id < 3"
    )
    await assert_a_delete_is_undone(term)


@pytest.mark.not_on("generic", "mariadb", "mysql", "oracle", "sqlite")
@pytest.mark.parametrize(("up", "down"), [("", "deferrable"), ("deferrable", "")])
async def test_required_keys_of_which_one_is_deferrable(term, up, down):
    await term.load(3, local=False, on_missing="delete", guard="off")
    term.target.run(f"""
        create table booking (id integer primary key, up integer not null references section on delete cascade {up});
        insert into booking select id, id from section;
        alter table section add main_id integer not null default 1; update section set main_id = id;
        alter table section add foreign key (main_id) references booking {down}""")
    await assert_a_delete_is_undone(term)


@pytest.mark.not_on("generic", "mariadb", "mysql", "oracle", "sqlite")
@pytest.mark.parametrize(
    "schema",
    [
        """create table booking (id integer primary key, up integer references section on delete cascade);
           insert into booking select id, id from section;
           alter table section add main_id integer not null default 1; update section set main_id = id;
           alter table section add foreign key (main_id) references booking on delete restrict deferrable""",
        """create table booking (id integer unique, up integer not null references meeting on delete cascade, one int);
           create table event (id integer unique, up integer references booking (id) on delete cascade deferrable);
           insert into booking select id, id, id from meeting; insert into event select id, id from booking;
           alter table booking add foreign key (one) references event (id)""",
    ],
    ids=["restrict is never deferred", "a deferrable cascade with no primary key"],
)
async def test_an_undo_through_a_deferrable_key_can_be_undone(term, schema):
    await term.load(3, local=False, on_missing="delete", guard="off")
    term.target.run(schema)
    await assert_a_delete_is_undone(term)
    assert await term.undo(term.notes) == {"removed": 1}
    assert term.target.value("select count(*) from section where crn = 0") == 0
