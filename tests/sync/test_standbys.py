"""A real standby that is behind never undoes what was imported from its primary."""

from contextlib import ExitStack

import pytest

from importer import Journal, Updater, connect
from importer.candidates import EVERY_RECORD
from importer.errors import BusyError
from importer.run import read
from importer.standbys import Positions
from tests.support.jobs import findings, run
from tests.support.needs import installed
from tests.support.servers import Postgres
from tests.support.site import wait_until
from tests.support.sql import Sql
from tests.support.syncing import Sync
from tests.sync.college import College


@pytest.fixture
def start():
    with ExitStack() as servers, installed():
        yield lambda **options: servers.enter_context(Postgres(fsync="off", shared_buffers="16MB", **options))


def catch_up(standby, primary):
    written = Sql(primary.url()).value("select pg_current_wal_lsn()")
    wait_until(lambda: Sql(standby.url()).value("select pg_last_wal_replay_lsn() >= ?", written))


def test_a_paused_standby_is_refused_but_a_failover_to_it_is_followed(site, new_database, start):
    primary = start()
    college = College(site, Sql(primary.url()), new_database("sqlite"))
    standby = start(standby_of=primary)
    replica = Sql(standby.url())
    site.configure(connections=site.settings["connections"] | {"replica": replica.url})
    college.describe(source="replica")
    (site.folder / "configs/sections.yaml").rename(site.folder / "configs/nightly.yaml")
    college.describe()
    college.schedule(seed={"config": "nightly.yaml"})
    site.write(
        "schedules/summer.yaml", {"jobs": {"summer": {"type": "batch", "config": "nightly.yaml", "terms": 202720}}}
    )
    assert run(site, "seed").counts["inserted"] == 100

    def cancel_behind_its_back(crn):
        replica.run("select pg_wal_replay_pause()")
        wait_until(lambda: replica.value("select pg_get_wal_replay_pause_state()") == "paused")
        college.source.run(f"delete from class where crn = '{crn}'")
        assert run(site, "live").counts["removed"] == 1

    cancel_behind_its_back(10002)
    refused = run(site, "seed", "failed")
    assert "replica is a paused standby, and section has already been imported from newer data" in refused.message
    assert "paused standby" in run(site, "seed", "failed", options={"keys": ["202710,10002"]}).message
    [error] = findings(site, "error")
    assert "paused standby" in error
    assert "paused standby" in site.call("diff", "seed", status=1).stderr
    assert "outage" not in site.call("show", refused.id, status=None).stdout
    assert college.equal()
    assert run(site, "summer").counts["inserted"] == 1

    replica.run("select pg_wal_replay_resume()")
    catch_up(standby, primary)
    assert not any(run(site, "seed").counts.values())

    # The failover loses the last cancellation, and the promoted server is the truth all the same.
    standby.stop()
    college.schedule(seed={"config": "nightly.yaml", "active": False})
    college.source.run("delete from class where crn = '10003'")
    assert run(site, "live").counts["removed"] == 1
    primary.stop()
    standby.start()
    replica.run("select pg_promote()")
    assert run(site, "seed").counts["inserted"] == 1


async def test_a_lagging_standby_is_waited_for_and_one_of_a_restored_primary_is_accepted(new_database, start):
    primary = start()
    sync = Sync(Sql(primary.url()), new_database("sqlite"))
    sync.tables("id int primary key")
    sync.define(on_missing="delete")
    backup = start(standby_of=primary)
    behind, positions = connect(backup.url(), name="replica"), Positions()

    def updater(source):
        return Updater(sync.definition, source, sync.databases[1], positions=positions)

    backup.stop()
    for _ in range(5):
        sync.source.run("delete from section; insert into section values (1); select pg_switch_wal()")
    await updater(sync.databases[0]).run()
    primary.stop("immediate")
    backup.start()
    with pytest.raises(BusyError, match="replica is a lagging standby"):
        await updater(behind).with_databases(lambda context: read(context, EVERY_RECORD, Journal()), patience=0)

    Sql(backup.url()).run("select pg_promote()")
    standby = start(standby_of=backup)
    Sql(backup.url()).run("insert into section values (2)")
    catch_up(standby, backup)
    [imported] = (await positions.of(await updater(behind).table_id(), cluster_of(standby))).values()
    assert Sql(standby.url()).value("select pg_last_wal_replay_lsn() - '0/0'") < imported.log
    await updater(restored := connect(standby.url())).run()
    assert sync.rows() == [(2,)]
    for each in (behind, restored, sync):
        await each.close()


def cluster_of(server):
    return Sql(server.url()).value("select system_identifier::text from pg_control_system()")


async def test_an_account_that_may_not_ask_for_the_position_still_imports(postgres, new_database):
    source = Sql(postgres.new_database())
    role = f"reader_{source.url[-12:]}"
    sync = Sync(source, new_database("sqlite"))
    sync.tables("id int primary key")
    source.run(f"""
        insert into section values (1); create role {role} login password 'x'; grant select on section to {role};
        revoke execute on function pg_control_system from public
    """)
    sync.databases[0] = connect(source.url.replace("differ@", f"{role}:x@"))
    sync.define()
    assert await sync.run() == {"inserted": 1}
    await sync.close()
