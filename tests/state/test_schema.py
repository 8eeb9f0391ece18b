"""Creating, upgrading, refusing and moving the state."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from importlib import import_module
from pkgutil import iter_modules

import pytest
import sqlalchemy as sa

import differ.state
from differ.operations import backups
from differ.operations.errors import UsageError
from differ.state import label_values, migrations
from differ.state.database import State
from differ.state.schema import metadata
from importer.databases.url import Url
from tests.state.dumping import DUMPS, furnish
from tests.support.jobs import within

ENGINES = ["sqlite", "postgresql"]


def load(site, new_database, dump):
    """Give a site the state in a dump."""
    engine = dump.suffixes[0][1:]
    furnish(site, new_database(engine).url)
    if engine == "postgresql":
        site.state.run(dump.read_text())
    else:
        with closing(site.state.connect()) as db:
            db.executescript(dump.read_text())


def columns_of(state):
    if state.engine == "sqlite":
        query = "select t.name, c.name from sqlite_master t, pragma_table_info(t.name) c where t.type = 'table'"
    else:
        query = "select table_name, column_name from information_schema.columns where table_schema = 'differ_state'"
    found = {}
    for table, column in sorted(state.rows(query)):
        if table not in (migrations.VERSION_TABLE, "sqlite_sequence"):
            found.setdefault(table, []).append(column)
    return found


def _comparable(value):
    """The same form from either database."""
    if isinstance(value, datetime):
        return f"{value.astimezone(UTC):%Y-%m-%d %H:%M:%S.%f}"
    return int(value) if isinstance(value, bool) else bytes(value) if isinstance(value, memoryview) else value


def contents(state, columns):
    def rows(table, names):
        found = state.rows(f"""select "{'", "'.join(names)}" from "{table}" """)
        return sorted(([_comparable(value) for value in row] for row in found), key=repr)

    return {table: rows(table, names) for table, names in columns.items()}


@pytest.mark.parametrize("dump", sorted(DUMPS.glob("*.sql")), ids=lambda dump: dump.stem)
def test_the_state_of_an_earlier_version_opens_whole(site, new_database, dump):
    load(site, new_database, dump)
    columns = columns_of(site.state)
    columns.pop("earlier_values", None)  # They have become baselines, which tests/sync/test_upgrade.py puts to use.
    columns.pop("hold_versions", None)
    holds = contents(site.state, {"holds": ["key", "reason", "fields"]}) if columns.pop("holds", None) else None
    if has_values := "columns" in columns.get("labels", ()):
        columns["labels"].remove("columns")
    before = contents(site.state, columns)
    assert [table for table, rows in before.items() if not rows] == []

    history = site.json("history", "seed")
    assert contents(site.state, columns) == before
    if has_values:
        [(import_id,)] = site.state.rows("select distinct import_id from labels")
        asked = {"title": ["theatre 演劇"], "room": ["b2"]}
        found = within(site, lambda runtime: runtime.state.read(label_values.with_values, import_id, asked))
        assert found == {"202710,10001"}
    if holds:
        listed = site.state.rows("select key, reason, fields from problems where kind = 'held'")
        assert sorted(map(list, listed), key=repr) == holds["holds"]
    assert site.state.rows("select key from problems where kind = 'rejected'") == [("202710,10002",)]
    assert [run["status"] for run in history] == ["scheduled", "completed_with_errors", "success"]
    shown = site.json("show", history[1]["id"])
    assert shown["outcomes"].items() >= {"held": 22, "rejected": 1, "updated": 1}.items()
    assert "Théâtre 演劇" in json.dumps(shown, ensure_ascii=False)
    jobs = {job["name"]: job for job in site.json("jobs")}
    assert jobs["made"]["source"] == "dashboard"
    assert jobs["live"]["schedules"][0]["off_until"] == "2099-01-01T00:00:00+00:00"
    assert site.json("run", "seed")["counts"]["inserted"] == 100


@pytest.mark.parametrize("engine", ENGINES)
def test_this_version_has_a_dump(site, new_database, engine):
    dump, remedy = DUMPS / f"{migrations.revisions()[-1]}.{engine}.sql", "make it with: python -m tests.state.dumping"
    assert dump.exists(), remedy
    load(site, new_database, dump)
    dumped = columns_of(site.state)
    site.configure(state=new_database(engine).url)
    with closing(State(Url.parse(site.settings["state"]), site.folder)) as state, state.transaction():
        pass
    assert dumped == columns_of(site.state), remedy


@pytest.mark.parametrize("engine", ENGINES)
def test_processes_that_start_together_migrate_once_and_a_newer_schema_is_refused(site, new_database, engine):
    if engine == "postgresql":
        site.configure(state=new_database(engine).url)
    commands = [site.start("submit", "cleanup") for _ in range(3)]
    assert [command.wait() for command in commands] == [0, 0, 0]
    assert site.state.value("select count(*) from runs") == 3

    site.state.run(f"update {migrations.VERSION_TABLE} set version_num = '9999'")
    for command in ("serve", "history"):
        assert "written by a newer version of Differ" in site.call(command, status=2).stderr
    assert site.state.value("select count(*) from servers") == 0


def test_the_migrations_make_the_tables_that_the_code_declares(tmp_path):
    for module in iter_modules(differ.state.__path__):
        import_module(f"differ.state.{module.name}")
    with closing(State(Url("sqlite", path="state.db"), tmp_path)) as state, state.transaction() as db:
        made = sa.MetaData()
        made.reflect(db)
    assert {name: set(table.columns.keys()) for name, table in metadata.tables.items()} == {
        name: set(table.columns.keys()) for name, table in made.tables.items() if name != migrations.VERSION_TABLE
    }


def test_a_state_moves_to_postgresql_and_is_backed_up_from_there(site, new_database, tmp_path):
    load(site, new_database, max(DUMPS.glob("*.sqlite.sql")))
    old, file = site.state, site.state.url.removeprefix("sqlite:///")
    columns = {table: names for table, names in columns_of(old).items() if table not in ("servers", "signals", "audit")}
    assert "first change `state`" in site.call("state", "restore", file, status=2).stderr

    site.configure(state=new_database("postgresql").url)
    site.call("state", "restore", file)
    site.state.run("delete from baselines where data = ''")  # which marks them as coming from a backup
    assert contents(site.state, columns) == contents(old, columns)
    assert "not empty" in site.call("state", "restore", file, status=1).stderr
    assert "is not a backup" in site.call("state", "restore", site.folder / "sis.db", "--replace", status=2).stderr
    # Generated IDs go on from the old ones.
    site.call("run", "seed")

    site.call("state", "backup", backup := tmp_path / "backup.db")
    saved = type(old)(f"sqlite:///{backup}")
    assert contents(saved, columns) == contents(site.state, columns)
    assert backup.stat().st_mode & 0o077 == 0
    with closing(sqlite3.connect(backup)) as db:
        assert db.execute("pragma integrity_check").fetchall() == [("ok",)]


def test_a_damaged_backup_is_named_and_a_restore_leaves_nothing_beside_a_backup(site, new_database, tmp_path):
    load(site, new_database, max(DUMPS.glob("*.sqlite.sql")))
    (folder := tmp_path / "backups").mkdir()
    within(site, lambda runtime: backups.back_up(runtime, folder / "whole.db", lambda *_: None))
    whole = (folder / "whole.db").read_bytes()

    def restore(name):
        return within(
            site, lambda runtime: backups.restore(runtime, folder / name, lambda *_: None, by="ann", replace=True)
        )

    site.state.run("delete from servers")
    for damaged in (whole[: len(whole) // 2], whole[:-40_960] + bytes(40_960)):
        (folder / "damaged.db").write_bytes(damaged)
        with pytest.raises(UsageError, match=r"damaged\.db is damaged or cut short"):
            restore("damaged.db")
    assert restore("whole.db")["runs"] > 0
    assert sorted(file.name for file in folder.iterdir()) == ["damaged.db", "whole.db"]
