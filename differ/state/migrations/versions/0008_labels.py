"""Records' labels, and the changes that wait for an export."""

import sqlalchemy as sa
from alembic import op

from differ.state.schema import Serial

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "labels",
        sa.Column("import_id", sa.Text, primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("label", sa.Text, nullable=False),
        sa.Column("words", sa.Text, nullable=False),
        sa.Column("columns", sa.Text, nullable=False),
        sa.Column("digest", sa.BigInteger),
        sa.Column("gone_at", sa.DateTime(timezone=True)),
    )
    gone = sa.text("gone_at is not null")
    op.create_index("labels_gone", "labels", ["gone_at"], sqlite_where=gone, postgresql_where=gone)
    op.create_table(
        "delta_exports",
        sa.Column("job", sa.Text, primary_key=True),
        sa.Column("table_id", sa.Text, nullable=False),
        sa.Column("exported_scope", sa.Text),
    )
    op.create_table(
        "unexported",
        sa.Column("id", Serial, primary_key=True),
        sa.Column("job", sa.Text, sa.ForeignKey("delta_exports.job", ondelete="cascade"), nullable=False),
        sa.Column("keys", sa.Text, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    op.create_index("unexported_by_job", "unexported", ["job", "id"])
    # Only versions before revision 0006 stored writes here, so this index costs later runs nothing.
    written = sa.text("outcome in ('inserted', 'updated', 'removed', 'loaded')")
    op.create_index("records_written", "records", ["subject", "id"], sqlite_where=written, postgresql_where=written)
