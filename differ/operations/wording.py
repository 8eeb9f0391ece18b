"""Fields, and a run's length and progress, in words, as commands and pages both say them."""

from datetime import datetime

from differ.state.run import Run


def spell_seconds(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"
    hours, minutes = divmod(int(seconds) // 60, 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min {int(seconds) % 60} s"


def took(run: Run, now: datetime | None = None) -> str:
    """How long it ran or, given the time, has been running."""
    if not run.started_at or not (end := run.finished_at or now):
        return ""
    return spell_seconds(max((end - run.started_at).total_seconds(), 0))


def progress_of(run: Run) -> str:
    if not (now := run.progress):
        return ""
    return f"{now['stage']} {now['done']:,}" + (f" of {now['total']:,}" if now["total"] else "")


def field_in_words(field: str) -> str:
    """Such as "start time" for meetings.start_time, or "room" for meetings.room_id."""
    name = field.rpartition(".")[2].lower()
    return name.removesuffix("_id").replace("_", " ").strip() or name
