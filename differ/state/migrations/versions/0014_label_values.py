"""The values of labelled records move out of their labels' rows, into batches."""

import zlib
from collections import defaultdict

import orjson
import sqlalchemy as sa
from alembic import op

from differ.state.schema import Json, Serial

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    label_values = op.create_table(
        "label_values",
        sa.Column("id", Serial, primary_key=True),
        sa.Column("import_id", sa.Text, nullable=False),
        sa.Column("names", Json, nullable=False),
        sa.Column("digests", sa.LargeBinary, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
        sqlite_autoincrement=True,  # Runs go by the last ID that they have read, so none may be used twice.
    )
    op.create_index("label_values_by_import", "label_values", ["import_id", "id"])
    db = op.get_bind()
    for some in db.execute(sa.text('select import_id, "key", "columns" from labels')).partitions(10_000):
        alike = defaultdict(list)
        for import_id, key, columns in some:
            values = orjson.loads(columns)
            alike[import_id, tuple(values)].append((key, *values.values()))
        for (import_id, names), rows in alike.items():
            data = zlib.compress(orjson.dumps(list(zip(*rows))), 1)
            batch = {"import_id": import_id, "names": list(names), "digests": bytes(16 * len(rows)), "data": data}
            db.execute(label_values.insert(), batch)
    op.drop_column("labels", "columns")
