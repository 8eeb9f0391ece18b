"""What is particular to MySQL, ODBC, Oracle and SQL Server."""

import asyncio
import os
import subprocess
import sys
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from uuid import UUID

import pytest

from importer.databases.oracle import OracleDialect
from importer.errors import DatabaseError, DataError, DefinitionError, UnavailableError
from tests.databases.engines import only, read
from tests.support.servers import free_port
from tests.support.tls import certify


@pytest.mark.parametrize(
    ("scheme", "module"), [("mysql", "pymysql"), ("odbc", "pyodbc"), ("oracle", "oracledb"), ("mssql", "mssql_python")]
)
async def test_a_missing_driver_gives_the_install_command(reach, monkeypatch, scheme, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(DefinitionError, match=rf"sis: .* checkout, run: pip install .* '\.\[{scheme}\]'"):
        await reach(f"{scheme}://reader@127.0.0.1:{free_port()}/banner").identify()


@pytest.mark.parametrize(
    ("scheme", "option", "message"),
    [
        ("mysql", "sslca=ca.pem", "unknown option, sslca; .* ssl_ca"),
        ("mysql", "ssl_disabled=maybe", "true or false"),
        ("oracle", "service=x", "unknown option, service"),
        ("oracle", "lib_dir=/nowhere", "thick mode cannot start"),
        ("mssql", "encript=yes", "encript"),
    ],
)
async def test_a_wrong_option_is_named(reach, scheme, option, message):
    with pytest.raises(DefinitionError, match=message):
        await reach(f"{scheme}://reader:hunter2@127.0.0.1:{free_port()}/banner?{option}").identify()


@only("mysql")
async def test_mysql_values(sis, database):
    sis.run(
        "create table odd (flag tinyint(1), zero date, never timestamp, at time(6), span time, back time, bits bit(9))"
    )
    sis.run("insert into odd values (5, '0000-00-00', 0, '09:30:00.5', '26:00', '-01:00', 257)")
    zeros, spans = ("0000-00-00", "0000-00-00 00:00:00"), (timedelta(hours=26), timedelta(hours=-1))
    assert await read(database, "select * from odd") == [(5, *zeros, time(9, 30, 0, 500000), *spans, 257)]


@only("mysql")
@pytest.mark.parametrize("mode", ["", "NO_BACKSLASH_ESCAPES,ANSI_QUOTES"])
async def test_mysql_literals_hold_in_any_mode_and_character_set(sis, database, mode):
    table = sis.create({"code": "varchar(20) character set latin1"}, [("é\\",), ("a\\' or ''='",), ("other",)])
    condition = database.dialect.among("code", ["é\\", "a\\' or ''='", "課"])
    async with database.session() as session:
        await session.execute("set sql_mode = :mode", {"mode": mode})
        result = await session.execute(f"select code from {table} where {condition}")
    assert result.rows == [("é\\",), ("a\\' or ''='",)]


@only("mysql")
async def test_mysql_procedures_run_to_their_end(sis, database):
    sis.run("create table log (n int primary key)")
    sis.run("create procedure note(n int) begin select n as given; insert into log values (n); end")
    async with database.session(transaction=False) as session:
        assert (await session.execute("call note(:n)", {"n": 7})).rows == [(7,)]
        with pytest.raises(DataError, match="Duplicate entry '7'"):
            await session.execute("call note(7)")
        assert "Duplicate entry" in (await session.execute("insert ignore into log values (7)")).notices[0]


@only("mysql")
async def test_mysql_statements_keep_the_server_s_zone(database):
    await database.identify()
    async with database.session() as session:
        assert (await session.execute("select @@session.time_zone")).rows == [("-06:00",)]


@only("odbc")
async def test_odbc_values_that_the_driver_would_misread(database):
    key = UUID(int=0xABC)
    sql = f"select 'infinity'::date, '2027-01-04'::date, '24:00'::time, true, '{key}'::uuid, null::timestamp"
    assert await read(database, sql) == [("infinity", date(2027, 1, 4), "24:00:00", True, key, None)]


@only("odbc")
async def test_odbc_by_data_source_name(sis, reach, postgres, tmp_path):
    name = sis.direct.rpartition("/")[2]
    (tmp_path / "odbc.ini").write_text(
        f"[campus]\nDriver=PostgreSQL Unicode\nServername=127.0.0.1\nPort={postgres.port}\nDatabase={name}\n"
    )
    # The driver manager reads its environment once in a process.
    script = "import asyncio, importer.databases as d; print(asyncio.run(d.connect('odbc://differ@campus').identify()))"
    environment = os.environ | {"ODBCINI": str(tmp_path / "odbc.ini")}
    assert (
        name in subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True).stdout
    )
    with pytest.raises(UnavailableError, match=r"no such data source or driver.*PostgreSQL Unicode"):
        await reach("odbc://differ@campsu").identify()


@only("odbc")
async def test_odbc_runs_a_with_that_writes(sis, database):
    table = sis.create({"stamp": "date"})
    async with database.session() as session:
        result = await session.execute(
            f"with new as (insert into {table} values (now()) returning 1) select * from new"
        )
        with pytest.raises(DatabaseError, match=r'^sis: ERROR: column "nothing" does not exist$'):
            await session.execute('select "nothing"')
    assert result.rows == [(1,)]
    assert sis.run(f"select count(*) from {table}") == [(1,)]


def test_oracle_literals():
    dialect = OracleDialect()
    lists = dialect.among("crn", [str(n) for n in range(2001)]).split(" OR ")
    assert [part.count("'") // 2 for part in lists] == [1000, 1000, 1]
    assert dialect.text("İ'😀") == r"UNISTR('\0130\0027\d83d\de00')"
    assert (
        dialect.timestamp(datetime.fromisoformat("2027-01-04T12:00+05:00")) == "TIMESTAMP '2027-01-04 07:00:00 +00:00'"
    )


async def test_postgresql_says_what_to_do_about_an_untrusted_certificate(reach, tmp_path):
    context, other = certify(tmp_path), tmp_path / "other"
    other.mkdir()
    certify(other)

    async def offer_tls(reader, writer):
        await reader.readexactly(8)
        writer.write(b"S")
        with suppress(OSError):
            await writer.start_tls(context)

    async with await asyncio.start_server(offer_tls, "127.0.0.1", 0) as server:
        port = server.sockets[0].getsockname()[1]
        with pytest.raises(UnavailableError, match=r"certificate is not trusted \(.*\)\. .* sslrootcert"):
            await reach(f"postgresql://a@127.0.0.1:{port}/b?sslmode=verify-ca&sslrootcert={other}/ca.pem").identify()
