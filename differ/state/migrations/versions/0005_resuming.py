"""A run's kind, the finished steps that a run resumes from, a mail's recipients, and a job's last reconciliation."""

import sqlalchemy as sa
from alembic import op

from differ.state.schema import Instant, Json

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("runs", sa.Column("kind", sa.Text, nullable=False, server_default="whole"))
    op.add_column("runs", sa.Column("resumes", sa.Text))
    resuming = sa.text("resumes is not null")
    op.create_index("runs_that_resume", "runs", ["resumes"], sqlite_where=resuming, postgresql_where=resuming)
    op.create_table(
        "steps",
        sa.Column("work", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("value", sa.Text, nullable=False),
    )
    op.add_column("outbox", sa.Column("recipients", sa.Text))
    op.add_column("jobs", sa.Column("reconciled_at", Instant))
    _fill_kinds(op.get_bind())
    _fill_recipients(op.get_bind())


def _fill_kinds(db: sa.Connection) -> None:
    runs = sa.table("runs", sa.column("id"), sa.column("kind"), sa.column("options", Json))
    for run_id, options in db.execute(sa.select(runs.c.id, runs.c.options).where(runs.c.options != {})).all():
        kind = "approval" if "approve" in options else "records" if "keys" in options else "whole"
        db.execute(runs.update().where(runs.c.id == run_id).values(kind=kind))


def _fill_recipients(db: sa.Connection) -> None:
    outbox = sa.table("outbox", *map(sa.column, ("id", "channel", "destination")), sa.column("recipients", Json))
    for item_id, lines in db.execute(sa.select(outbox.c.id, outbox.c.destination).filter_by(channel="mail")).all():
        db.execute(outbox.update().where(outbox.c.id == item_id).values(recipients=lines.split("\n")))
