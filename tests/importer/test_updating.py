"""Whole batches and single keys, scope, and what happens to missing rows."""

import pytest

from importer.errors import DatabaseError, DefinitionError

COLUMNS = "id integer primary key, term text, campus text, title text, status text"
ROWS = [
    (1, "202710", "MAIN", "Algebra", "A"),
    (2, "202710", "NORTH", "Botany", "A"),
    (3, "202720", "MAIN", "Civics", "A"),
]
SCOPED = {"term": "term", "campus": "campus"}


@pytest.fixture
def filled(sync):
    sync.tables(COLUMNS)
    sync.source.insert("section", ROWS)
    sync.target.insert("section", ROWS)
    return sync


async def test_a_batch_inserts_and_updates_and_then_writes_nothing(filled):
    filled.define()
    filled.source.run("update section set title = 'Art' where id = 1; insert into section (id) values (0)")
    before = filled.source.rows("select * from section order by id")
    assert await filled.run(dry_run=True) == {"inserted": 1, "updated": 1}
    assert filled.rows() == ROWS and not filled.notes.is_committed
    assert await filled.run() == {"inserted": 1, "updated": 1}
    [update] = [entry for entry in filled.notes.entries if entry.action == "updated"]
    assert (update.key, list(update.fields)) == ("1", [("title", "Algebra", "Art", None)])
    filled.assert_equal()
    assert await filled.run() == {}
    assert filled.source.rows("select * from section order by id") == before


async def test_keys_limit_a_run(filled):
    filled.define(on_missing="delete")
    filled.source.run("update section set title = 'x'; delete from section where id = 3")
    assert await filled.run(keys=["1", " 3"]) == {"updated": 1, "removed": 1, "missing": 1}
    assert filled.rows("id, title") == [(1, "x"), (2, "Botany")]
    assert await filled.run(keys=["99"]) == {}
    assert "99 is in neither" in filled.outcome.messages[0]
    with pytest.raises(DefinitionError, match="does not have the parts id"):
        await filled.run(keys=["1,2"])


async def test_missing_rows_are_kept_and_always_counted(filled):
    filled.define()
    filled.source.run("delete from section where id = 2")
    assert [await filled.tick(), await filled.tick(), await filled.run()] == [{"missing": 1}] * 3
    assert filled.rows() == ROWS
    filled.source.insert("section", ROWS[1:2])
    assert await filled.tick() == {}


async def test_a_marked_row_that_returns_is_live_again_under_its_id(sync):
    sync.tables(
        "crn text, status text", "id serial primary key, crn text unique, status text, active integer default 1"
    )
    sync.source.insert("section", [("a", "A"), ("b", "A")])
    sync.define(key=["crn"], on_missing={"set": {"status": "X", "active": "0"}, "restore": {"active": "1"}})
    await sync.tick()
    live = sync.rows()
    sync.source.run("delete from section where crn = 'a'")
    assert await sync.tick() == {"removed": 1, "missing": 1}
    assert sync.target.rows("select status, active from section where crn = 'a'") == [("X", 0)]
    assert [await sync.tick(), await sync.tick()] == [{"missing": 1}] * 2
    sync.source.insert("section", [("a", "A")])
    assert await sync.tick() == {"updated": 1}
    assert sync.rows() == live


async def test_rows_outside_the_scope_are_never_touched(filled):
    filled.define(on_missing="delete", guard="off", **SCOPED)
    filled.source.run("delete from section")
    assert await filled.run(terms=["202710"], campuses=["MAIN"]) == {"removed": 1, "missing": 1}
    assert filled.rows() == ROWS[1:]


@pytest.mark.parametrize("query", ["select * from section", "select * from section where campus in (:campuses)"])
async def test_a_section_that_changes_campus_is_updated_not_removed(filled, query):
    filled.define(query=query, on_missing="delete", **SCOPED)
    filled.watch(campuses=["MAIN"])
    await filled.tick()
    filled.source.run("update section set campus = case id when 1 then 'NORTH' else 'MAIN' end")
    assert await filled.tick() == {"updated": 2}
    filled.assert_equal()
    filled.source.run("update section set title = 'elsewhere' where id = 1")
    assert [await filled.tick(), await filled.tick()] == [{}, {}]


async def test_a_key_of_another_term_or_owner_is_rejected(filled):
    filled.define(target_where="status = 'A'", on_missing="delete", **SCOPED)
    filled.target.run(
        "update section set status = 'LOCAL' where id = 2; insert into section (id, term) values (9, '202710')"
    )
    filled.source.run(
        "update section set term = '202710', title = 'x' where id > 1; "
        "insert into section values (4, '202710', null, null, 'C')"
    )
    before = filled.rows()
    assert await filled.run(terms=["202710"]) == {"rejected": 3}
    reasons = filled.notes.reasons()
    assert "outside target_where" in reasons["2"] and "another term (202720)" in reasons["3"]
    assert "would be outside target_where" in reasons["4"]
    assert filled.rows() == before


async def test_absence_means_nothing_in_a_partial_feed(filled):
    filled.define(partial=True, on_missing="delete")
    filled.source.run("delete from section where id > 1; update section set title = 'x'")
    assert await filled.run() == {"updated": 1}
    assert len(filled.rows()) == 3


async def test_trim_strips_padding_and_still_finds_the_scope(sync):
    sync.tables("id text, term text, title text")
    sync.source.insert("section", [(" 1 ", "202710  ", "  "), ("2", "202710", " Art ")])
    sync.define(trim=True, term="term", on_missing="delete")
    assert await sync.run(terms=["202710"]) == {"inserted": 2}
    assert sync.rows() == [("1", "202710", None), ("2", "202710", "Art")]
    assert await sync.run(terms=["202710"], keys=["1"]) == {} and not sync.outcome.messages


@pytest.mark.parametrize(
    "query",
    [
        'select id, term, "order", "End Date", "a""b" from section;',
        "select * from section -- a comment; with :terms",
        "select * from section where term in (:terms) and ':terms $1 %s' <> '' order by id ; -- end",
        "with s as (select * from section where coalesce(term, '') /* ( */ in (:terms)) select * from s",
    ],
)
async def test_awkward_names_and_queries(sync, query):
    sync.tables('id integer, term text, "order" text, "End Date" text, "a""b" text')
    sync.source.insert("section", [(1, "O'Neil\\", "a", "b", "c"), (2, "other", "d", "e", "f")])
    sync.define(query=query, term="TERM")
    assert await sync.run(terms=["O'Neil\\"]) == {"inserted": 1}
    assert await sync.run() == {"inserted": 1}
    sync.assert_equal()


async def test_columns_that_the_import_does_not_name_are_untouched(sync):
    extra = "serial_id serial primary key, note text default 'n', twice integer generated always as (id * 2) stored"
    sync.tables("id integer, title text", f"{extra}, id integer unique, title text default 'untitled'")
    sync.source.insert("section", [(7, None)])
    sync.define()
    await sync.run()
    assert sync.rows() == [(1, "n", 14, 7, None)]
    sync.target.run("update section set note = 'mine'")
    sync.source.run("update section set title = 'Art'")
    await sync.run()
    assert sync.rows() == [(1, "mine", 14, 7, "Art")]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"query": "select id, title as titel from section"}, "no column 'titel'; did you mean 'title'"),
        ({"key": ["idd"]}, "key: .* writes no column 'idd'"),
        ({"table": "nowhere"}, "scheduling has no table 'nowhere'"),
        ({"query": "select * from section where term = :term"}, "uses :term, but only"),
        ({"query": "select * from section where term = :terms"}, r"write it as: column IN \(:terms\)"),
        ({"query": "select id from section", "on_missing": {"set": {"status": "X"}}}, "add restore"),
        ({"query": "select * from section; delete from section"}, "one statement"),
    ],
)
async def test_an_import_that_does_not_fit_says_why(filled, keys, message):
    filled.define(**keys)
    with pytest.raises(DefinitionError, match=message):
        await filled.run()


async def test_a_quoted_column_that_does_not_exist_is_not_taken_for_text(filled):
    filled.define(query='select id, "Long Title" as title from section')
    with pytest.raises(DatabaseError, match=r"the query for section: .*Long Title"):
        await filled.run()


@pytest.mark.parametrize("spoiled", [False, True])
async def test_a_large_first_load_is_one_entry(sync, spoiled):
    sync.tables("id integer, title text", "id bigint primary key, title varchar(20)")
    sync.source.insert("section", [(n, "x" * 30 if spoiled and n == 11_000 else f"t\t\\N\n{n}") for n in range(12_000)])
    sync.define()
    assert await sync.tick() == ({"inserted": 11_999, "rejected": 1} if spoiled else {"inserted": 12_000})
    assert [entry.action for entry in sync.notes.entries] == ["rejected", "loaded"][not spoiled :]
    sync.source.run("update section set title = 'mended' where id = 11000")
    assert await sync.tick() == {"inserted" if spoiled else "updated": 1}
    sync.assert_equal()


async def test_duplicates_far_apart_in_a_large_source_are_found(sync):
    sync.tables("id text, title text", "id integer, title text")
    rows = [(str(n), "x") for n in range(35_000)]
    sync.source.insert("section", [*rows, ("1", "x"), ("2", "other"), ("003", "x")])
    sync.define()
    assert await sync.tick() == {"inserted": 34_998, "rejected": 2}
    assert sync.target.rows("select id from section where id < 4 order by id") == [(0,), (1,)]
    assert await sync.tick() == {"rejected": 2}
    assert sync.outcome.compared == 2
