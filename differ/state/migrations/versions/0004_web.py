"""The dashboard's users, their sessions and tokens, their saved filters, and the totals behind its charts."""

import sqlalchemy as sa
from alembic import op

from differ.state.schema import Instant, Serial

revision = "0004"
down_revision = "0003"


def _owner(*, primary_key: bool = False) -> sa.Column[str]:
    reference = sa.ForeignKey("users.name", ondelete="CASCADE")
    return sa.Column("owner", sa.Text, reference, nullable=False, primary_key=primary_key)


def upgrade() -> None:
    op.create_table(
        "users",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("email", sa.Text),
        sa.Column("created_at", Instant, nullable=False),
        sa.Column("password_hash", sa.Text, nullable=False),
    )
    op.create_table(
        "credentials",
        sa.Column("id", sa.Text, primary_key=True),
        _owner(),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("role", sa.Text),
        sa.Column("label", sa.Text),
        sa.Column("created_at", Instant, nullable=False),
        sa.Column("expires_at", Instant),
        sa.Column("digest", sa.Text, nullable=False, unique=True),
    )
    op.create_table(
        "login_attempts",
        sa.Column("id", Serial, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("address", sa.Text, nullable=False),
        sa.Column("at", Instant, nullable=False),
    )
    op.create_table(
        "saved_filters",
        _owner(primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("query", sa.Text, nullable=False),
    )
    op.create_table(
        "tallies",
        sa.Column("start", Instant, primary_key=True),
        *(sa.Column(name, sa.BigInteger, nullable=False) for name in ("succeeded", "troubled", "failed", "changes")),
    )
