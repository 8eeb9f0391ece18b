"""Brings the state database to this version's schema. Revisions are `versions/NNNN_name.py`, in one chain."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from differ.state.errors import SchemaError

FOLDER = Path(__file__).parent
SCHEMA = "differ_state"
"""Where the tables are on PostgreSQL, so that they can share a database with any others."""
VERSION_TABLE = "differ_version"
_LOCK = 0x6469666665720001


def revisions() -> list[str]:
    """Read from the files' names, since importing Alembic would double the time that a command takes."""
    return sorted(path.name[:4] for path in (FOLDER / "versions").glob("[0-9]*.py"))


def is_current(db: sa.Connection) -> bool:
    """Whether the schema is this version's. A newer one is refused."""
    if not db.dialect.has_table(db, VERSION_TABLE):
        return False
    found, known = db.exec_driver_sql(f"select version_num from {VERSION_TABLE}").scalar(), revisions()
    if found and found not in known:
        raise SchemaError(
            f"the state database has schema {found}, written by a newer version of Differ; "
            f"this one knows schemas up to {known[-1]}. Upgrade Differ here, or restore a backup of the state"
        )
    return found == known[-1]


@contextmanager
def _alone(db: sa.Connection, path: Path | None) -> Iterator[None]:
    """One transaction, while no other process migrates."""
    if path is None:
        db.exec_driver_sql(f"select pg_advisory_xact_lock({_LOCK})")
        # Another process waits for this one, however slow it is.
        db.exec_driver_sql("set local idle_in_transaction_session_timeout = '2min'")
        db.exec_driver_sql(f"create schema if not exists {SCHEMA}")
        yield
        return
    # A change of journal mode does not wait for SQLite's own locks, so it needs one of ours.
    from filelock import FileLock

    with FileLock(path.with_name(f"{path.name}.lock"), mode=0o600):
        db.exec_driver_sql("pragma journal_mode = wal")
        db.exec_driver_sql("begin immediate")
        yield


def upgrade(engine: sa.Engine, path: Path | None) -> None:
    """Apply the revisions that are missing, all or none. `path` is the file, on SQLite."""
    with engine.connect() as db:
        if is_current(db):
            return
        from alembic import command
        from alembic.config import Config

        config = Config(attributes={"connection": db})
        config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
        with _alone(db, path):
            if not is_current(db):
                command.upgrade(config, "head")
            db.commit()
