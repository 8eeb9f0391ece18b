import gc
import os
import sys
import uuid
from functools import partial
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support import targets
from tests.support.api import api  # noqa: F401
from tests.support.mariadb import MariaDB
from tests.support.needs import installed
from tests.support.reused import ReusingPostgres
from tests.support.site import site  # noqa: F401
from tests.support.sql import Sql
from tests.support.syncing import between, pg_sync, sync  # noqa: F401

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")

ENGINES = ["postgresql", "sqlite"]

# Container images often switch this cache off, and each of the tests' commands would then compile Differ afresh.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False


def pytest_configure(config):
    config.addinivalue_line("markers", "not_on(*targets): the test needs something that these targets do not have")


def pytest_collection_modifyitems(items):
    """One source is enough for the generic target, and only this process can point it at PostgreSQL."""

    def is_wanted(item):
        chosen = item.callspec.params if hasattr(item, "callspec") else {}
        target = chosen.get("target")
        if any(target in mark.args for mark in item.iter_markers("not_on")):
            return False
        if target == "generic" and "site" in item.fixturenames:
            return False
        return target not in targets.GENERIC or chosen.get("source", chosen.get("sis", "sqlite")) == "sqlite"

    items[:] = filter(is_wanted, items)


def pytest_collection_finish():
    """Spare the garbage collector from looking through every loaded module and test, again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def postgres():
    with installed():
        # Autovacuum would visit each of the hundreds of databases that earlier tests have left.
        server = ReusingPostgres(fsync="off", full_page_writes="off", autovacuum="off", max_connections=200)
    with server:
        yield server


@pytest.fixture(scope="session")
def mariadb():
    """It is as lax as a server can be set, so that Differ has to see to its own strictness."""
    with installed():
        server = MariaDB(
            innodb_log_file_size="8M",
            innodb_flush_log_at_trx_commit=0,
            innodb_file_per_table=0,
            debug_no_sync=1,
            default_time_zone="-06:00",
            sql_mode="",
        )
    with server:
        yield server


@pytest.fixture
def new_database(request, tmp_path):
    """Makes an empty database of the given engine."""

    def make(engine):
        if engine in ("postgresql", "generic"):
            server = request.getfixturevalue("postgres")
            request.addfinalizer(partial(server.give_back, url := server.new_database()))
            return Sql(url) if engine == "postgresql" else targets.GenericPostgresSql(url)
        if engine in targets.GENERIC:
            own = engine == "mariadb" and targets.MySql(request.getfixturevalue("mariadb").new_database())
            request.addfinalizer((database := own or targets.given(engine)).drop)
            return database
        database = Sql(f"sqlite:///{tmp_path / uuid.uuid4().hex[:8]}.db")
        database.run("pragma user_version = 0")
        return database

    return make


@pytest.fixture(params=ENGINES)
def source(request, new_database):
    return new_database(request.param)


@pytest.fixture(params=[*ENGINES, *targets.GENERIC])
def target(request, new_database):
    return new_database(request.param)


@pytest.fixture(scope="session")
def test_data():
    """The folder of outside test data."""
    if not os.environ.get("DIFFER_TEST_DATA"):
        pytest.skip("DIFFER_TEST_DATA does not name the folder that holds real-term/ and cron-cases.json")
    return Path(os.environ["DIFFER_TEST_DATA"]).resolve()
