"""The generic target's statements for SQL Server and Oracle, compiled by SQLAlchemy's dialects and not run."""

import re
from types import SimpleNamespace

import polars as pl
import pytest
import sqlalchemy as sa
from sqlalchemy.dialects import mssql, oracle
from sqlalchemy.dialects.mssql import mssqlpython
from sqlalchemy.dialects.oracle import oracledb

from importer.databases.catalog import Table
from importer.databases.conversion import convert
from importer.databases.dbapi.transact_sql import SqlServerDialect
from importer.databases.generic import catalog, forms
from importer.databases.generic.backend import Detail
from importer.databases.generic.mssql import SqlServerBackend
from importer.databases.generic.oracle import OracleBackend
from importer.databases.generic.statements import Statements
from importer.databases.oracle import OracleDialect
from importer.databases.selection import Selection
from importer.databases.stored import form_of
from importer.errors import BusyError, DataError


class Compiler:
    """In place of a connection, it keeps the text of each statement."""

    def __init__(self, dialect):
        self.dialect, self.statements = dialect, []
        dialect.default_schema_name = "app"

    def execute(self, statement, values=None):
        self.statements.append(" ".join(str(statement.compile(dialect=self.dialect)).split()))
        return SimpleNamespace(rowcount=1, all=lambda: [(1,)])


def unconnected(engine):
    kind, ours, theirs = {
        "mssql": (SqlServerBackend, SqlServerDialect(), mssqlpython.dialect(paramstyle="qmark")),
        "oracle": (OracleBackend, OracleDialect(), oracledb.dialect()),
    }[engine]
    backend = kind.__new__(kind)
    backend.dialect, backend.core = ours, Compiler(theirs)
    return backend


def column(backend, type, name="c", detail=Detail(scale=6), **more):  # noqa: B008
    return catalog._column(backend, name, {"type": type, "nullable": True, **more}, {name: detail})


EXPECTED = {
    "mssql": [
        "INSERT INTO [T] ([CODE], [AT], [SEQ]) OUTPUT inserted.[ID] VALUES (?, TRY_CAST (? AS datetime2), (next))",
        "UPDATE [T] SET [SEQ]=(next), [CODE]=?, [AT]=TRY_CAST (? AS datetime2) WHERE [T].[ID] = ?",
        "DELETE FROM [T] WHERE ([ID] IN (7))",
        "DELETE TOP (1) FROM [T] WHERE ([AT] IS NULL AND [CODE] IN (N'é:x%')) AND "
        "CAST(CAST([CODE] AS nvarchar(max)) AS varbinary(max)) = "
        "CAST(CAST(N'é:x%' AS nvarchar(max)) AS varbinary(max))",
        "SELECT 1 FROM [T] t WITH (UPDLOCK, READPAST, READCOMMITTEDLOCK) "
        "WHERE EXISTS (SELECT 1 FROM (VALUES (1, 2), (3, 4)) "
        "AS differ_listed (differ_0, differ_1) WHERE a = differ_0 AND b = differ_1)",
        "ORDER BY (SELECT NULL) OFFSET 0 ROWS FETCH FIRST 5 ROWS ONLY",
    ],
    "oracle": [
        'INSERT INTO "T" ("CODE", "AT", "SEQ") VALUES (:differ_v0, TO_TIMESTAMP(:differ_v1, '
        """'YYYY-MM-DD HH24:MI:SS.FF'), (next)) RETURNING "T"."ID" INTO :ret_0""",
        'UPDATE "T" SET "SEQ"=(next), "CODE"=:differ_v0, "AT"=TO_TIMESTAMP(:differ_v1, '
        """'YYYY-MM-DD HH24:MI:SS.FF') WHERE "T"."ID" = :differ_k0""",
        'DELETE FROM "T" WHERE (("ID" IN (7)))',
        r"""DELETE FROM "T" WHERE ("AT" IS NULL AND ("CODE" IN (UNISTR('\00e9\003a\0078\0025')))) AND """
        r""""CODE" = UNISTR('\00e9\003a\0078\0025') AND ROWNUM = 1""",
        'SELECT 1 FROM "T" t WHERE ((a, b) IN ((1, 2), (3, 4))) FOR UPDATE SKIP LOCKED',
        "FETCH FIRST 5 ROWS ONLY",
    ],
}


@pytest.mark.parametrize("engine", EXPECTED)
def test_each_kind_of_statement(engine):
    backend = unconnected(engine)
    id, seq = column(backend, sa.INTEGER(), "ID", identity={}), column(backend, sa.INTEGER(), "SEQ")
    stamp = mssql.DATETIME2() if engine == "mssql" else oracle.TIMESTAMP()
    columns = (id, column(backend, sa.VARCHAR(9), "CODE"), column(backend, stamp, "AT"), seq)
    table = Table(backend.dialect.name("T"), backend.default_schema, "T", columns, ("ID",), (), (), alters=False)
    statements, key = Statements(backend, table), pl.DataFrame({"ID": ["7"]})
    rows = pl.DataFrame({"CODE": ["é:x%"], "AT": pl.Series([None], dtype=pl.String)})
    statements.insert_returning_keys(rows, [(seq, "(next)")])
    statements.update(key, rows, [(seq, "(next)")])
    statements.delete(key)
    statements.delete_each(rows, twins=True)
    pairs = Selection((), (), (), f"{table.sql} t").where(backend.among(["a", "b"], [["1", "2"], ["3", "4"]]))
    assert [*backend.core.statements, backend.locking(pairs, ["1"]), backend.dialect.limit(5)] == EXPECTED[engine]


@pytest.mark.parametrize("engine", EXPECTED)
def test_no_list_has_more_than_a_thousand_items(engine):
    condition = unconnected(engine).among(["a"], [[str(n)] for n in range(2500)])
    assert all(items.count(",") < 1000 for items in re.findall(r"IN \((.*?)\)", condition))
    assert len(re.findall(r"\b\d+\b", condition.replace("SELECT 1", ""))) == 2500


@pytest.mark.parametrize(
    ("engine", "type", "given", "literal"),
    [
        ("mssql", mssql.BIT(), "Y", "1"),
        ("mssql", mssql.MONEY(), "1.23456", "1.2346"),
        ("mssql", sa.DATE(), "31 Jan 2027", "TRY_CAST ('2027-01-31' AS date)"),
        ("mssql", sa.DATETIME(), "2027-01-31", "TRY_CAST (TRY_CAST ('2027-01-31 00:00:00' AS datetime2) AS DATETIME)"),
        (
            "mssql",
            mssql.DATETIMEOFFSET(),
            "2027-01-31 12:00+05:00",
            "TRY_CAST ('2027-01-31 07:00:00+00:00' AS datetimeoffset)",
        ),
        ("mssql", mssql.UNIQUEIDENTIFIER(), "a", "TRY_CAST ('a' AS UNIQUEIDENTIFIER)"),
        ("mssql", mssql.VARBINARY(4), "a", "0x61"),
        ("oracle", oracle.NUMBER(1, 0), "Y", "1"),
        ("oracle", oracle.NUMBER(20, 0), "12345678901234567890", "12345678901234567890"),
        ("oracle", oracle.NUMBER(4, 2), "3.1", "3.10"),
        ("oracle", sa.VARCHAR(5), "", None),
        ("oracle", sa.CHAR(5), "a ", "CAST('a' AS CHAR(5))"),
        ("oracle", oracle.DATE(), "2027-01-31", "TO_DATE('2027-01-31 00:00:00', 'YYYY-MM-DD HH24:MI:SS')"),
        (
            "oracle",
            oracle.TIMESTAMP(timezone=True),
            "2027-01-31 12:00+05:00",
            "FROM_TZ(TO_TIMESTAMP(replace('2027-01-31 07:00:00+00:00', '+00:00'), "
            "'YYYY-MM-DD HH24:MI:SS.FF'), '+00:00')",
        ),
        ("oracle", oracle.RAW(4), "a", "HEXTORAW('61')"),
    ],
)
def test_a_value_as_each_type_takes_it(engine, type, given, literal):
    backend = unconnected(engine)
    typed = column(backend, type)
    form = pl.Series([form_of(typed, convert(typed, given))], dtype=pl.String)
    assert forms.literals(backend, typed, form).item() == literal


def test_a_number_with_no_scale_loses_its_last_zeros_as_in_oracle():
    typed = column(unconnected("oracle"), oracle.NUMBER())
    assert typed.opaque and [*map(forms.form_function(typed.type), ["3.10", "100", "-0.0"])] == ["3.1", "100", "0"]


def numbered(number):
    error = Exception("refused")
    error.native_error = number
    return error


@pytest.mark.parametrize(
    ("backend", "error", "meaning"),
    [
        (SqlServerBackend, numbered(1222), BusyError),
        (SqlServerBackend, numbered(1205), BusyError),
        (SqlServerBackend, numbered(50000), DataError),
        (SqlServerBackend, numbered(208), type(None)),
        (OracleBackend, Exception("ORA-00054: resource busy and acquire with NOWAIT specified"), BusyError),
        (OracleBackend, Exception("ORA-12899: value too large for column"), DataError),
        (OracleBackend, Exception("ORA-20001: no\nORA-06512: at line 2"), DataError),
        (OracleBackend, Exception("ORA-00942: table or view does not exist"), type(None)),
    ],
)
def test_an_error_is_about_a_lock_or_a_row_or_neither(backend, error, meaning):
    assert type(backend.diagnose(error)) is meaning
