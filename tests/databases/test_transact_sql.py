"""SQL Server's dialect. SQLite reads the same brackets, so it can show that a rewritten query means the same."""

import sqlite3
from contextlib import closing
from datetime import datetime

import pytest

from importer.databases.dbapi.transact_sql import SqlServerDialect

DIALECT = SqlServerDialect()


@pytest.fixture
def rows():
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript("create table s (crn, term); insert into s values (1, 'A'), (2, 'B'), (3, 'B')")
        yield lambda sql: sorted(database.execute(sql))


@pytest.mark.parametrize(
    "query",
    [
        "select crn from s order by crn;",
        ";WITH term AS (select term from s) select term from term",
        "with term (term) as (select term from s) select t.term from term t order by 1 -- with",
        "with a as (select * from s), /* , */ [b c] as (select a.crn from a) select x.crn from [B C] as x, a",
        "with crn as (select crn from s) select (select max(crn) from crn) from s left join crn on crn.crn = s.crn",
        "with crn as (select 2) select 1, crn from (select term, crn from s) d where crn in (select * from crn)",
        "with a as (select crn from s) select a.crn from (a join s on s.crn = a.crn) group by term, a.crn",
        "with n (i) as (select 1 union all select i + 1 from n where i < 3) select i from n",
        "select 'with a as (x) order by', row_number() over (order by crn) as [order] from s",
    ],
)
def test_a_nested_query_gives_the_same_rows(rows, query):
    hoisted, table = DIALECT.nest(query, "q")
    assert not table.lower().startswith(("(\nwith", "(\n;"))
    assert rows(f"{'WITH ' * bool(hoisted)}{', '.join(hoisted)} SELECT * FROM {table}") == rows(query.lstrip(";"))


def test_one_query_s_with_item_hides_nothing_from_another(rows):
    hoisted, narrow = DIALECT.nest("with s as (select 1 as crn) select crn from s", "p")
    _, whole = DIALECT.nest("select crn from s", "q")
    assert rows(f"WITH {hoisted[0]} SELECT q.crn, p.crn FROM {whole}, {narrow}") == [(1, 1), (2, 1), (3, 1)]


@pytest.mark.parametrize(
    ("query", "kept"),
    [
        ("select a from s order by a, b desc", "select a from s "),
        ("select a from s order by a option (recompile)", "select a from s "),
        ("select top 5 a from s order by a option (maxdop 1)", "select top 5 a from s order by a "),
        ("select a from s order by a offset 1 rows", "select a from s order by a offset 1 rows"),
        ("select top 1 a from s union select b from t order by 1", "select top 1 a from s union select b from t "),
        (
            "select (select top 1 a from t order by a) x from s order by x",
            "select (select top 1 a from t order by a) x from s ",
        ),
        ("with broken", "with broken"),
    ],
)
def test_order_by_stays_only_where_it_chooses_rows(query, kept):
    assert DIALECT.nest(query, "q") == ([], f"(\n{kept}\n) q")


def test_literals():
    assert [DIALECT.text(text) for text in ("O'Neil", "İ", "a\\\nb")] == ["'O''Neil'", "N'İ'", "'a\\' + '\nb'"]
    assert DIALECT.name("a]b") == "[a]]b]"
    assert DIALECT.timestamp(datetime(2027, 1, 4, 9)) == "CAST('2027-01-04T09:00:00' AS datetime2)"
