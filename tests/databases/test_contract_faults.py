"""What every adapter has to do when it is stopped, or its server is slow, gone or unwilling."""

import asyncio
import gc
import sqlite3
import threading
from contextlib import closing

import pytest

from importer.databases import connect
from importer.databases.contract import BATCH
from importer.errors import UnavailableError
from tests.databases.engines import PASSWORD, SERVERS, only, read
from tests.support.proxy import Proxy
from tests.support.servers import free_port


@pytest.fixture
def proxy(sis):
    with Proxy(sis.url) as relay:
        yield relay


@pytest.fixture
def query(sis):
    return f"select code from {sis.create({'code': 'text'}, [('a',)])}"


async def execute(database, sql):
    async with database.session() as session:
        await session.execute(sql)


@only(*SERVERS)
@pytest.mark.parametrize("run", [read, execute])
async def test_cancelling_stops_the_statement_on_the_server(sis, database, query, until, run):
    task = asyncio.create_task(run(database, sis.slow))
    await until(sis.slow_queries)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    await until(lambda: not sis.slow_queries())
    assert await read(database, query) == [("a",)]


async def test_a_slow_query_is_stopped_at_the_timeout(sis, reach, query, until):
    with pytest.raises(UnavailableError, match=r"sis.*0\.5 ?s"):
        await read(reach(sis.with_options("timeout=0.5")), sis.slow)
    if hasattr(sis, "slow_queries"):
        await until(lambda: not sis.slow_queries())


@only(*SERVERS)
async def test_a_server_that_accepts_and_hangs_fails_plainly_and_recovers(sis, reach, proxy, query, until):
    proxy.silent = True
    with pytest.raises(UnavailableError, match=r"sis.*0\.3 ?s"):
        await read(reach(sis.with_options("connect_timeout=0.3", proxy.url)), query)
    proxy.silent = False
    assert await read(reach(proxy.url), query) == [("a",)]


@only(*SERVERS)
async def test_a_server_that_falls_silent_in_a_query_fails_plainly(sis, reach, proxy, query):
    with pytest.raises(UnavailableError, match=r"sis.*1 ?s"):
        async with reach(sis.with_options("timeout=1", proxy.url)).snapshot() as reader:
            proxy.silent = True
            await reader.fetch(query)


@only(*SERVERS)
async def test_a_read_that_is_cut_short_raises(sis, reach, proxy):
    table = sis.create({"code": "text"}, [(f"{n:0100}",) for n in range(100)])
    database = reach(proxy.url)
    with pytest.raises(UnavailableError, match="sis"):
        async with database.snapshot() as reader:
            async for _ in reader.stream(f"select a.code from {table} a, {table} b, {table} c"):
                proxy.cut()
    assert await read(database, f"select count(*) from {table}") == [(100,)]


@only(*SERVERS)
async def test_an_idle_connection_is_used_again_and_a_dead_one_replaced(reach, proxy, query):
    database = reach(proxy.url)
    for _ in range(3):
        assert await read(database, query) == [("a",)]
    assert proxy.connections == 1
    proxy.cut()
    assert await read(database, query) == [("a",)]
    proxy.cut()
    await execute(database, query)


@only("mysql", "odbc")
async def test_a_database_that_is_dropped_lets_go_of_its_thread(sis, until):
    def threads():
        gc.collect()
        return [thread for thread in threading.enumerate() if thread.name == "database dropped"]

    database = connect(sis.url, name="dropped")
    await database.identify()
    assert threads()
    del database
    await until(lambda: not threads())


@pytest.mark.parametrize("scheme", ["postgresql", "mysql", "oracle", "mssql"])
async def test_a_server_that_is_down(reach, scheme):
    with pytest.raises(UnavailableError, match="sis") as failure:
        await reach(f"{scheme}://reader:hunter2@127.0.0.1:{free_port()}/banner?connect_timeout=1").identify()
    assert "hunter2" not in str(failure.value)


@only(*SERVERS)
async def test_a_password_may_hold_anything(sis, reach):
    assert await reach(sis.login(PASSWORD)).identify()


@only(*SERVERS)
async def test_a_refused_password_is_tried_once_and_never_shown(sis, reach):
    with Proxy(sis.login("wrong-password")) as proxy:
        database = reach(proxy.url)
        with pytest.raises(UnavailableError):
            await database.identify()
        tries = proxy.connections
        failures = await asyncio.gather(*(database.identify() for _ in range(3)), return_exceptions=True)
        assert proxy.connections == tries == 1
    assert all("not locked" in str(error) and "wrong-password" not in str(error) for error in failures)


@only("sqlite")
async def test_a_read_that_fails_half_way_leaves_no_lock_on_the_file(sis, database):
    table = sis.create({"code": "text"}, [(str(n),) for n in range(3 * BATCH)])
    sis.run("pragma journal_mode = delete")
    with pytest.raises(ZeroDivisionError):
        async with database.snapshot() as reader:
            await anext(unfinished := reader.stream(f"select code from {table}"))
            raise ZeroDivisionError
    with closing(sqlite3.connect(database.path, timeout=0)) as application:
        assert application.execute(f"delete from {table}").rowcount == 3 * BATCH
        application.commit()
    await unfinished.aclose()
