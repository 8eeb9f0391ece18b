"""A source's position can name the file of a feed."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.add_column("source_positions", sa.Column("file", sa.Text, nullable=False, server_default=""))
