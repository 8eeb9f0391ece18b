"""Each engine as the contract suite sets it up and watches it, through code that the adapters do not use."""

# ruff: noqa: RUF012
import csv
import os
import sqlite3
import time
import uuid
from contextlib import closing, suppress
from importlib import import_module
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import psycopg
import pytest

PASSWORD = "s3cret;}{ %+/#@é"

SERVERS = ["postgresql", "mysql", "odbc"]
if os.environ.get("DIFFER_TEST_ORACLE_URL"):
    SERVERS.append("oracle")
if os.environ.get("DIFFER_TEST_MSSQL_URL"):
    SERVERS.append("mssql")
WRITABLE = [*SERVERS, "sqlite"]
ALL = [*WRITABLE, "csv"]


def only(*names):
    """Run a test on these engines."""
    return pytest.mark.parametrize("sis", names, indirect=True)


async def read(database, sql, parameters=None):
    """A query's rows, in a snapshot of its own."""
    async with database.snapshot() as reader:
        return await reader.fetch(sql, parameters)


class Engine:
    """A database, with what the suite needs to know of its SQL."""

    marks = '""'
    types = {}
    typed = True
    """Whether values come back as numbers and dates, as opposed to what SQLite or a file can hold."""
    slow = None
    """A query that runs for minutes."""

    def __init__(self, url):
        self.url = url

    def with_options(self, options, url=None):
        url = url or self.url
        return f"{url}{'&' if '?' in url else '?'}{options}"

    def quote(self, name):
        return (
            name
            if name.isidentifier() and name != "order"
            else self.marks[0] + name.replace(self.marks[1], self.marks[1] * 2) + self.marks[1]
        )

    def marker(self, position):
        return "%s"

    def run(self, sql, rows=None):
        """Run a statement, once for each of the rows if there are any, and commit."""
        with closing(self.connect()) as connection:
            cursor = connection.cursor()
            cursor.executemany(sql, rows) if rows else cursor.execute(sql)
            result = [tuple(row) for row in cursor.fetchall()] if not rows and cursor.description else []
            connection.commit()
            return result

    def create(self, columns, rows=()):
        """A new table of these columns, each with a type from `types`. Gives its name."""
        table = f"t_{uuid.uuid4().hex[:12]}"
        definitions = ", ".join(f"{self.quote(name)} {self.types.get(kind, kind)}" for name, kind in columns.items())
        self.run(f"create table {table} ({definitions})")
        self.replace(table, rows)
        return table

    def replace(self, table, rows):
        self.run(f"delete from {table}")
        if rows := list(rows):
            self.run(f"insert into {table} values ({', '.join(map(self.marker, range(len(rows[0]))))})", rows)

    def close(self):
        pass


class PostgresEngine(Engine):
    types = {"decimal": "numeric(30, 4)", "double": "float8", "zoned": "timestamptz", "long": "text", "bytes": "bytea"}
    slow = "select pg_sleep(170)::text as slow"
    noon = "'2027-01-04 12:00:00+05'"

    def __init__(self, url):
        super().__init__(url)
        self.direct = url
        self.run(f"alter database {urlsplit(url).path[1:]} set timezone = 'America/Chicago'")

    def connect(self):
        return psycopg.connect(self.direct)

    def slow_queries(self):
        return self.run(
            "select count(*) from pg_stat_activity where datname = current_database() and wait_event = 'PgSleep'"
        )[0][0]

    def create_user(self, user):
        self.run(f"create role {user} login password '{PASSWORD}'")

    def login(self, password):
        """The URL of a new user, whose real password is PASSWORD."""
        user = f"u_{uuid.uuid4().hex[:12]}"
        self.create_user(user)
        parts = urlsplit(self.url)
        return parts._replace(netloc=f"{user}:{password}@127.0.0.1:{parts.port}").geturl()


class OdbcEngine(PostgresEngine):
    def __init__(self, url):
        super().__init__(url)
        self.url = f"odbc:{url.partition(':')[2]}?driver=PostgreSQL Unicode"


class MySqlEngine(Engine):
    marks = "``"
    types = {
        "text": "varchar(200)",
        "decimal": "decimal(30, 4)",
        "timestamp": "datetime(6)",
        "zoned": "timestamp null",
        "long": "longtext",
        "bytes": "blob",
    }
    slow = "select sleep(170) as slow from information_schema.engines"
    noon = "convert_tz('2027-01-04 12:00:00', '+05:00', @@session.time_zone)"
    login = PostgresEngine.login

    def __init__(self, server):
        super().__init__(server.new_database())
        self.server = server

    def connect(self):
        return self.server.connect(urlsplit(self.url).path[1:])

    def slow_queries(self):
        return self.run(
            "select count(*) from information_schema.processlist where db = database() and state = 'User sleep'"
        )[0][0]

    def create_user(self, user):
        for host in ("localhost", "127.0.0.1"):
            self.run(f"grant select on {urlsplit(self.url).path[1:]}.* to {user}@'{host}' identified by '{PASSWORD}'")


class SqliteEngine(Engine):
    typed = False
    slow = "with n(i) as (select 1 union all select i + 1 from n where i < 5e9) select max(i) as slow from n"

    def __init__(self, path):
        super().__init__(f"sqlite:///{path}")
        self.path = path
        self.run("pragma journal_mode = wal")

    def connect(self):
        return sqlite3.connect(self.path, timeout=30)

    def marker(self, position):
        return "?"

    def replace(self, table, rows):
        super().replace(
            table, [[v if v is None or isinstance(v, int | float) else str(v) for v in row] for row in rows]
        )


class CsvEngine(Engine):
    typed = False
    slow = SqliteEngine.slow

    def __init__(self, folder: Path):
        super().__init__(f"csv:///{folder}?settle=0")
        self.folder = folder
        self.headers = {}
        folder.mkdir()

    def create(self, columns, rows=()):
        table = f"t_{uuid.uuid4().hex[:12]}"
        self.headers[table] = list(columns)
        self.replace(table, rows)
        return table

    def replace(self, table, rows):
        with (self.folder / "next").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([self.headers[table], *rows])
        (self.folder / "next").replace(self.folder / f"{table}.csv")


class GivenEngine(Engine):
    """A server named in the environment, in which the suite creates and drops tables of its own."""

    def __init__(self, variable):
        super().__init__(os.environ[variable])
        self.parts = urlsplit(self.url)
        self.tables = []

    def create(self, columns, rows=()):
        self.tables.append(super().create(columns, rows))
        return self.tables[-1]

    def login(self, password):
        pytest.skip("the suite creates no users on a server that it did not start")

    def close(self):
        for table in self.tables:
            with suppress(Exception):
                self.run(f"drop table {table}")


class OracleEngine(GivenEngine):
    types = {
        "text": "nvarchar2(200)",
        "bigint": "number(19)",
        "decimal": "number",
        "double": "binary_double",
        "zoned": "timestamp with time zone",
        "long": "nclob",
        "bytes": "blob",
    }
    slow = "select /* differ_slow */ sum(a.object_id * b.object_id) as slow from all_objects a, all_objects b"
    noon = "timestamp '2027-01-04 12:00:00 +05:00'"

    def connect(self):
        oracledb, url = import_module("oracledb"), self.parts
        if "thick=true" in url.query:
            oracledb.init_oracle_client()
        return oracledb.connect(user=url.username, password=url.password, dsn=f"{url.hostname}:{url.port}{url.path}")

    def marker(self, position):
        return f":{position + 1}"

    def run(self, sql, rows=None):
        if not rows:
            return super().run(sql)
        with closing(self.connect()) as connection:
            cursor, stamp = connection.cursor(), import_module("oracledb").DB_TYPE_TIMESTAMP
            cursor.setinputsizes(*(stamp if hasattr(value, "microsecond") else None for value in rows[0]))
            cursor.executemany(sql, rows)
            return connection.commit()

    def create(self, columns, rows=()):
        table = super().create(columns, rows)
        time.sleep(5)  # A read-only transaction refuses a table created in the last few seconds (ORA-01466).
        return table

    def slow_queries(self):
        return self.run(
            "select count(*) from v$session s join v$sqlarea q on q.sql_id = s.sql_id "
            "where s.status = 'ACTIVE' and q.sql_text like '%differ' || '_slow%'"
        )[0][0]


class SqlServerEngine(GivenEngine):
    marks = "[]"
    types = {
        "text": "nvarchar(200)",
        "decimal": "decimal(30, 4)",
        "double": "float",
        "timestamp": "datetime2",
        "zoned": "datetimeoffset",
        "long": "nvarchar(max)",
        "bytes": "varbinary(max)",
    }
    slow = (
        "select /* differ_slow */ max(checksum(a.name, b.name, c.name)) as slow "
        "from sys.all_columns a, sys.all_columns b, sys.all_columns c"
    )
    noon = "'2027-01-04T12:00:00+05:00'"

    def connect(self):
        url = self.parts
        login = {"uid": url.username, "pwd": url.password, **dict(parse_qsl(url.query))}
        return import_module("mssql_python").connect(
            server=f"{url.hostname},{url.port}", database=url.path[1:], **login
        )

    def marker(self, position):
        return "?"

    def slow_queries(self):
        return self.run(
            "select count(*) from sys.dm_exec_requests cross apply sys.dm_exec_sql_text(sql_handle) "
            "where text like '%differ' + '_slow%'"
        )[0][0]
