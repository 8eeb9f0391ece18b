"""Jobs, runs and their records, servers, and the audit."""

import sqlalchemy as sa
from alembic import op

from differ.state.schema import Instant, Serial

revision = "0001"
down_revision = None


def _index(name: str, table: str, *columns: str, where: str | None = None, unique: bool = False) -> None:
    condition = sa.text(where) if where else None
    op.create_index(name, table, list(columns), unique=unique, sqlite_where=condition, postgresql_where=condition)


def upgrade() -> None:
    _jobs()
    _runs()
    op.create_table(
        "servers",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("host", sa.Text, nullable=False),
        sa.Column("pid", sa.Integer, nullable=False),
        sa.Column("version", sa.Text, nullable=False),
        sa.Column("lock_file", sa.Text),
        sa.Column("started_at", Instant, nullable=False),
        sa.Column("heartbeat", Instant, nullable=False),
        sa.Column("timeout", sa.Float, nullable=False),
        sa.Column("definitions", sa.Text),
        sa.Column("problems", sa.Text),
        sa.Column("reloaded", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "audit",
        sa.Column("id", Serial, primary_key=True),
        sa.Column("at", Instant, nullable=False),
        sa.Column("who", sa.Text, nullable=False),
        sa.Column("action", sa.Text, nullable=False),
        sa.Column("job", sa.Text),
        sa.Column("detail", sa.Text),
    )
    _index("audit_by_job", "audit", "job", "id")
    op.create_table(
        "signals", sa.Column("name", sa.Text, primary_key=True), sa.Column("count", sa.BigInteger, nullable=False)
    )


def _jobs() -> None:
    op.create_table(
        "jobs",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("type", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("superseded", sa.Text, nullable=False),
        sa.Column("schedules", sa.Text, nullable=False),
        sa.Column("fired", Instant),
        sa.Column("retired_at", Instant),
    )
    op.create_table(
        "switches",
        sa.Column("job", sa.Text, primary_key=True),
        sa.Column("schedule", sa.Text, primary_key=True),
        sa.Column("active", sa.Boolean, nullable=False),
        sa.Column("declared", sa.Boolean, nullable=False),
        sa.Column("until", Instant),
        sa.Column("at", Instant, nullable=False),
        sa.Column("who", sa.Text, nullable=False),
    )
    op.create_table(
        "stored_jobs",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("kind", sa.Text, primary_key=True),
        sa.Column("definition", sa.Text, nullable=False),
    )


def _runs() -> None:
    op.create_table(
        "runs",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("job", sa.Text, nullable=False),
        sa.Column("type", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("trigger", sa.Text, nullable=False),
        sa.Column("schedules", sa.Text, nullable=False),
        sa.Column("requested_by", sa.Text),
        sa.Column("server", sa.Text),
        sa.Column("scheduled_for", Instant, nullable=False),
        sa.Column("started_at", Instant),
        sa.Column("finished_at", Instant),
        sa.Column("parameters", sa.Text, nullable=False),
        sa.Column("options", sa.Text, nullable=False),
        sa.Column("counts", sa.Text, nullable=False),
        sa.Column("message", sa.Text),
        sa.Column("result", sa.Text),
        sa.Column("progress", sa.Text),
        sa.Column("idle", sa.Boolean, nullable=False),
        sa.Column("parent", sa.Text),
        sa.Column("retry", sa.Integer, nullable=False),
        sa.Column("crashes", sa.Integer, nullable=False),
        sa.Column("deliver_at", Instant),
    )
    # Prevents two runs for one instant of a job's schedules.
    _index("runs_one_an_instant", "runs", "job", "scheduled_for", where="trigger = 'schedule'", unique=True)
    # Prevents a job from overlapping itself.
    _index("runs_one_at_a_time", "runs", "job", where="status in ('processing', 'stopping')", unique=True)
    _index("runs_to_deliver", "runs", "deliver_at", where="deliver_at is not null")
    _index("runs_by_time", "runs", "scheduled_for", "id")
    _index("runs_by_job", "runs", "job", "scheduled_for", "id")
    _index("runs_by_job_and_status", "runs", "job", "status", "scheduled_for", "id")
    _index("runs_by_status", "runs", "status", "scheduled_for", "id")
    _index("runs_by_type", "runs", "type", "status", "scheduled_for", "id", "job")
    asked = "requested_by is not null"
    _index("runs_by_requester", "runs", "status", "scheduled_for", "id", "requested_by", where=asked)
    # No foreign key to runs: checking it would cost more than writing the rows.
    op.create_table(
        "records",
        sa.Column("id", Serial, primary_key=True),
        sa.Column("run_id", sa.Text, nullable=False),
        sa.Column("subject", sa.Text),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("outcome", sa.Text, nullable=False),
        sa.Column("message", sa.Text),
        sa.Column("fields", sa.Text),
    )
    _index("records_by_run", "records", "run_id", "id")
    _index("records_by_key", "records", "key", where="subject is not null")
