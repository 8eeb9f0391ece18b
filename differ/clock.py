"""The one source of time. It is passed in, so that a test can run a week in milliseconds."""

import asyncio
from datetime import UTC, datetime


class Clock:
    """The system's time. A test overrides both methods."""

    def now(self) -> datetime:
        """The present instant, in UTC."""
        return datetime.now(UTC)

    async def sleep(self, seconds: float) -> None:
        """Wait. Zero or less only yields to other tasks."""
        await asyncio.sleep(seconds)
