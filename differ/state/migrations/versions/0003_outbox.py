"""The outbox of notifications and change events, and the alerts that are open."""

import sqlalchemy as sa
from alembic import op

from differ.state.schema import Instant, Serial

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    # No foreign key to runs: what has not been delivered outlives the run that raised it.
    op.create_table(
        "outbox",
        sa.Column("position", Serial, primary_key=True),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("channel", sa.Text, nullable=False),
        sa.Column("job", sa.Text, nullable=False),
        sa.Column("destination", sa.Text, nullable=False),
        sa.Column("lane", sa.Text, nullable=False),
        sa.Column("payload", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("batch", sa.Text),
        sa.Column("created", sa.Float, nullable=False),
        sa.Column("due", sa.Float, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False, server_default="0"),
        sa.Column("error", sa.Text),
    )
    op.create_index("outbox_by_id", "outbox", ["id"], unique=True)
    op.create_index("outbox_by_due", "outbox", ["status", "channel", "due", "position"])
    op.create_index("outbox_by_lane", "outbox", ["lane", "position"])
    # The primary key prevents a second alert for one outage.
    op.create_table(
        "alerts",
        sa.Column("job", sa.Text, primary_key=True),
        sa.Column("trouble", sa.Text, primary_key=True),
        sa.Column("since", Instant, nullable=False),
    )
