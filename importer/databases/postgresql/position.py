"""Reads how far a snapshot has got in its cluster's history, which shows whether a standby is behind."""

from importer.databases.contract import Position

# A standby has all that was committed up to the last commit that it has replayed.
_ASK = """concat_ws(' ', (SELECT system_identifier FROM pg_control_system()), CASE WHEN pg_is_in_recovery()
    THEN concat_ws(' ', pg_last_wal_replay_lsn() - '0/0',
                   coalesce(date_part('epoch', pg_last_xact_replay_timestamp()), 0),
                   CASE WHEN pg_is_wal_replay_paused() THEN 'paused' ELSE 'standby' END)
    ELSE concat_ws(' ', pg_current_wal_lsn() - '0/0', date_part('epoch', clock_timestamp()), 'primary') END)"""
NOTE = f"SELECT set_config('differ.position', {_ASK}, true)"
"""As a transaction's first query, this takes its snapshot.

The answer is kept in a setting and read later through `NOTED`, which saves a round trip.
"""
NOTED = "current_setting('differ.position', true)"


def parse(noted: str | None) -> Position | None:
    if not noted:
        return None
    cluster, log, seconds, role = noted.split()
    return Position(cluster, int(log), float(seconds), is_standby=role != "primary", is_paused=role == "paused")
