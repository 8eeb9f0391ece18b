"""What people have typed into forms that are not saved yet, so that neither Back nor a new login loses it."""

from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa

from differ.state.schema import Instant, Json, metadata, upsert

_KEPT_FOR = timedelta(days=1)
_MOST = 500
"""Forms are kept even for somebody who is not logged in, so their number needs a limit."""

unsaved_forms = sa.Table(
    "unsaved_forms",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column("at", Instant),
    sa.Column("content", Json),
)


def add(db: sa.Connection, digest: str, content: Any, now: datetime) -> None:
    """It replaces what was kept under the same digest."""
    newest = sa.select(unsaved_forms.c.digest).order_by(unsaved_forms.c.at.desc()).limit(_MOST - 1)
    db.execute(
        unsaved_forms.delete().where((unsaved_forms.c.at < now - _KEPT_FOR) | unsaved_forms.c.digest.not_in(newest))
    )
    upsert(db, unsaved_forms, [{"digest": digest, "at": now, "content": content}])


def get(db: sa.Connection, digest: str, now: datetime) -> Any:
    """None if it is no longer kept."""
    kept = (unsaved_forms.c.digest == digest, unsaved_forms.c.at >= now - _KEPT_FOR)
    return db.scalar(sa.select(unsaved_forms.c.content).where(*kept))
