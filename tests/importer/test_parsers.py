"""The importer's own parsers give a result or a clear error, whatever they are fed."""

import contextlib
from datetime import datetime
from decimal import Decimal
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from importer import keys
from importer.databases.catalog import Column, Kind
from importer.databases.conversion import Bad, convert
from importer.databases.dialect import Dialect
from importer.databases.mysql import MySqlDialect
from importer.databases.placeholders import bind, names, tokens
from importer.databases.sqlite.dialect import SqliteDialect
from importer.databases.stored import BAD, form_of, value_of
from importer.databases.url import Url
from importer.definition import Scope
from importer.errors import DefinitionError
from importer.read.convert import convert_column
from importer.schema.scope import scoped

PIECES = [
    *"'\"`[]();:\\\n #$x",
    "--",
    "/*",
    "*/",
    "::",
    ":terms",
    ":since",
    " in ",
    ">=",
    " and ",
    "case ",
    " end",
    "q'",
    "E'",
]
SQL = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@given(SQL, st.sampled_from([Dialect(), SqliteDialect(), MySqlDialect()]))
def test_any_sql_splits_into_itself_or_is_refused(sql, dialect):
    with contextlib.suppress(DefinitionError):
        assert "".join(token.text for token in tokens(sql, dialect)) == sql
        assert names(scoped(sql, dialect, Scope(terms=["a"]), datetime(2027, 1, 1)), dialect) == []


@pytest.mark.parametrize(
    "text",
    [
        "':a'",
        "'it''s :a'",
        "E'\\' :a'",
        '":a"',
        "$$ :a $$",
        "$t$ $$ :a $t$",
        "q'[it's :a]'",
        "x::a",
        "r[1:a]",
        "/* /* */ :a */",
        "-- :a\n",
    ],
)
def test_only_real_placeholders_are_bound(text):
    assert bind(f"select {text}, :b", {"b": [1, 2]}, Dialect(), "${}".format) == (f"select {text}, $1, $2", [1, 2])


@pytest.mark.parametrize("rest", ["limit 5", "except select 1", "cross join b"])
def test_a_full_comparison_keeps_null_stamps_whatever_follows_since(rest):
    assert scoped(f"select 1 where stamp >= :since {rest}", Dialect(), Scope()) == f"select 1 where 1 = 1 {rest}"


@given(st.lists(st.text(st.characters(exclude_characters="\0")), min_size=1, max_size=4), st.text())
def test_keys_survive_being_written_and_any_text_is_a_key_or_refused(parts, text):
    assert keys.split(keys.join(parts)) == parts
    with contextlib.suppress(DefinitionError):
        assert keys.split(text)


VALUES = st.one_of(
    st.text("0123456789-+.:/ eETAPMJan,\0", max_size=24),
    st.datetimes().map(str),
    st.sampled_from([None, True, b"\xff", "\ud800", "infinity", Decimal("NaN"), "2027-02-30 00:00:00"]),
    *(
        st.integers(),
        st.floats(),
        st.decimals(allow_nan=False),
        st.datetimes(),
        st.dates(),
        st.times(),
        st.timedeltas(),
    ),
)


@pytest.mark.parametrize("kind", get_args(Kind))
@given(values=st.lists(VALUES, min_size=1, max_size=2), scale=st.sampled_from([None, 0, 2, 6]))
def test_a_column_converts_as_its_values_do_and_converting_again_changes_nothing(kind, values, scale):
    column = Column("c", kind, size=16, scale=scale)
    singly = [convert(column, value) for value in values]
    good = [value for value in singly if not isinstance(value, Bad)]

    def plain(forms):
        return [BAD if form and form.startswith(BAD) else form for form in forms]

    assert plain(convert_column(column, values)) == plain(form_of(column, value) for value in singly)
    assert [repr(convert(column, value)) for value in good] == list(map(repr, good))
    assert [value_of(column, form_of(column, value)) for value in good if value == value] == [v for v in good if v == v]


@pytest.mark.parametrize("password", ["p@ss", "a/b#c", "100%", "Winter%2027", "x?y=z&w", "a:b@c/d"])
def test_a_password_needs_no_escaping_and_is_never_shown(password):
    url = Url.parse(f"postgresql://reader:{password}@sis.example.edu:5432/banner?sslmode=require")
    assert (url.password, url.host, url.path, url.options) == (
        password,
        "sis.example.edu",
        "banner",
        {"sslmode": "require"},
    )
    assert password not in f"{url} {url!r} {url.redact(password)}"


def test_an_at_sign_in_an_option_is_not_a_login():
    url = Url.parse("postgresql://reader:secret@sis:5432/banner?application_name=differ@main")
    assert (url.password, url.host, url.options) == ("secret", "sis", {"application_name": "differ@main"})
    assert Url.parse("postgresql://sis:5432/banner?user=me@campus").user is None
