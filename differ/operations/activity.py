"""How many runs and changes there have been, hour by hour and day by day."""

from bisect import bisect_right
from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta
from typing import NamedTuple

from differ.engine.runtime import Runtime
from differ.state import tallies
from differ.state.tallies import Tally


class Activity(NamedTuple):
    """Oldest first, in the site's zone. The last of each is not over yet."""

    hours: list[Tally]
    days: list[Tally]


async def recent(runtime: Runtime) -> Activity:
    """The last 24 hours, and the last 7 days."""
    now, zone = runtime.clock.now(), runtime.settings.timezone
    local = now.astimezone(zone)
    hour = local.replace(minute=0, second=0, microsecond=0).astimezone(UTC)
    hours = [(hour - timedelta(hours=back)).astimezone(zone) for back in reversed(range(24))]
    days = [datetime.combine(local.date() - timedelta(days=back), time(), zone) for back in reversed(range(7))]
    quarters = await runtime.state.read(tallies.since, days[0].astimezone(UTC), now)
    return Activity(_gathered(quarters, hours), _gathered(quarters, days))


def _gathered(quarters: Sequence[Tally], starts: Sequence[datetime]) -> list[Tally]:
    stamps = [start.timestamp() for start in starts]
    groups: list[list[tuple[int, ...]]] = [[] for _ in starts]
    for quarter in quarters:
        if index := bisect_right(stamps, quarter.start.timestamp()):
            groups[index - 1].append(quarter[1:])
    return [Tally(start, *map(sum, zip(*group))) for start, group in zip(starts, groups)]


async def store_tallies(runtime: Runtime) -> None:
    """Add up the quarters that are over, a few at a time."""
    while found := await runtime.state.read(tallies.unstored, runtime.clock.now()):
        await runtime.state.write(tallies.store, found, runtime.clock.now())
