"""The pool of connections to a state on PostgreSQL."""

import psycopg

from differ.state import database, runs
from tests.support.jobs import within
from tests.support.site import wait_until

OURS = "from pg_stat_activity where datname = current_database() and application_name = 'differ'"


def test_a_connection_that_was_closed_while_idle_is_replaced_unnoticed(site, new_database, monkeypatch):
    store = new_database("postgresql")
    site.configure(state=store.url)
    monkeypatch.setattr(database, "_JUST_USED", 0)

    async def work(runtime):
        assert store.value(f"select count(pg_terminate_backend(pid)) {OURS}")
        wait_until(lambda: not store.value(f"select count(*) {OURS}"))
        return await runtime.state.read(runs.queued)

    assert within(site, work) == []


def test_a_state_can_be_in_the_encoding_that_initdb_chooses_with_no_locale(site, postgres):
    with psycopg.connect(postgres.url(), autocommit=True) as server:
        server.execute("create database ascii_state encoding 'SQL_ASCII' locale 'C' template template0")
    site.configure(state=postgres.url("ascii_state"))

    async def work(runtime):
        return await runtime.state.read(lambda db: db.exec_driver_sql("select 'Économie'").scalar())

    assert within(site, work) == "Économie"
