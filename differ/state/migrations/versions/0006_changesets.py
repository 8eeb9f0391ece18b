"""Commits, their changesets, and baselines as files of typed values in place of a row of text for each record."""

import re
import uuid
from collections.abc import Iterator
from io import BytesIO
from itertools import groupby

import orjson
import sqlalchemy as sa
from alembic import op

from differ.state.schema import Serial

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "commits",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("table_id", sa.Text, nullable=False),
        sa.Column("run_id", sa.Text),
        sa.Column("receipt", sa.Text),
        sa.Column("counts", sa.Text),
        sa.Column("confirmed", sa.Boolean, nullable=False),
    )
    waiting = sa.text("not confirmed")
    op.create_index("commits_unconfirmed", "commits", ["table_id"], sqlite_where=waiting, postgresql_where=waiting)
    op.create_index("commits_by_run", "commits", ["run_id"])
    op.create_table(
        "changesets",
        sa.Column("id", Serial, primary_key=True),
        sa.Column("commit_id", sa.Text, nullable=False),
        sa.Column("run_id", sa.Text, nullable=False),
        sa.Column("table_id", sa.Text),
        sa.Column("outcomes", sa.Text, nullable=False),
        sa.Column("keys", sa.Text, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    op.create_index("changesets_by_run", "changesets", ["run_id", "id"])
    op.create_index("changesets_by_table", "changesets", ["table_id", "id"])
    baselines = op.create_table(
        "baselines",
        sa.Column("id", Serial, primary_key=True),
        sa.Column("table_id", sa.Text, nullable=False),
        sa.Column("commit_id", sa.Text, nullable=False),
        sa.Column("replaces", sa.Boolean, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    op.create_index("baselines_by_table", "baselines", ["table_id", "id", "commit_id"])
    commit_id = uuid.uuid4().hex

    db = op.get_bind()
    earlier = db.execute(sa.text("select subject, key, value from earlier_values order by subject")).all()
    for table_id, records in groupby(earlier, lambda row: row[0]):
        file = _file([row for _, key, value in records for row in _rows(key, value)])
        db.execute(baselines.insert(), {"table_id": table_id, "commit_id": commit_id, "replaces": False, "data": file})
    op.drop_table("earlier_values")
    # No commit stands behind these events, so nobody could ever settle them. One too many is the lesser harm.
    db.execute(sa.text("update outbox set status = 'waiting' where status = 'staged'"))
    db.execute(sa.text("delete from outbox where status = 'void'"))


def _rows(key: str, value: str) -> Iterator[tuple[str, str, str | None]]:
    """Only the target knows a row's identity, so these stay under their names in reports until a run meets the row."""
    remembered = orjson.loads(value)
    rows = remembered.get("protected", {})
    for name, fields in rows.items():
        first_twin = re.sub(r" #\d+$", "", name)
        for field, text in fields.items():
            yield f"as reported {field}", f"{key}\t{first_twin if first_twin in rows else name}", text
    if "altered" in remembered:
        yield "altered", key, remembered["altered"]


def _file(rows: list[tuple[str, str, str | None]]) -> bytes:
    import polars as pl

    frame = pl.DataFrame(rows, schema=dict.fromkeys(("field", "row", "value"), pl.String), orient="row")
    frame.with_columns(code=pl.lit(None, pl.String), withdrawn=False, known=True).write_parquet(file := BytesIO())
    return file.getvalue()
