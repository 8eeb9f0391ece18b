"""Sources that are replaced whole while the service runs."""

import shutil
from pathlib import Path

from importer import connect
from importer.context import Connector


async def test_a_link_that_is_pointed_at_another_file_is_followed(between, tmp_path):
    sync = between("sqlite", "sqlite")
    sync.tables("id integer primary key, seats integer")
    sync.source.insert("section", [(1, 10)])
    live, link = Path(sync.source.url.removeprefix("sqlite:///")), tmp_path / "current"
    link.symlink_to(shutil.copy(live, tmp_path / "monday.db"))
    sync.databases[0] = connect(f"sqlite:///{link}")
    sync.define()
    assert await sync.tick() == {"inserted": 1}
    sync.source.run("update section set seats = 99")
    link.unlink()
    link.symlink_to(live)
    assert await sync.tick() == {"updated": 1}


async def test_a_table_that_is_filled_and_renamed_as_a_run_begins_is_read_whole(between, monkeypatch):
    sync = between("mariadb", "sqlite")
    sync.tables("id integer primary key")
    sync.source.run("create table next (id integer primary key)")
    sync.source.run("insert into section values (1), (2); insert into next values (1)")
    sync.define(on_missing="delete")
    await sync.tick()
    describe = Connector._describe

    def after_the_swap(*given):
        sync.source.run("insert into next values (2); rename table section to earlier, next to section")
        return describe(*given)

    monkeypatch.setattr(Connector, "_describe", after_the_swap)
    assert await sync.tick() == {}
