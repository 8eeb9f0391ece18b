"""The geometry of the charts. Widths are percentages and heights are pixels, so their text never scales."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import tzinfo
from typing import NamedTuple

from differ.operations.browsing import RECENT
from differ.operations.wording import spell_seconds
from differ.state.run import Run, Status
from differ.state.tallies import Tally, changes_in
from differ.web.wording import STATUSES
from importer.wording import plural

TOP, BOTTOM, HEIGHT = 10, 130, 152
LEFT = 11.0
_THINNEST = 3
"""One failure among thousands of runs still shows."""


class Column(NamedTuple):
    label: str
    title: str
    parts: Mapping[str, float]
    """From the bottom up, by the class that draws each."""


class Bar(NamedTuple):
    x: float
    width: float
    label: str
    title: str
    parts: list[tuple[str, float, float]]
    """Each is a class, a top and a height."""


class Chart(NamedTuple):
    summary: str
    lines: list[tuple[float, str]]
    bars: list[Bar]


def _short(number: float) -> str:
    size, unit = next(each for each in ((1e6, "M"), (1e3, "k"), (1, "")) if number >= each[0] or not each[1])
    return f"{number / size:g}{unit}"


def _short_time(milliseconds: float) -> str:
    return f"{milliseconds:g}ms" if milliseconds < 1000 else f"{_short(milliseconds / 1000)}s"


def _chart(summary: str, columns: Sequence[Column], slots: int, spell: Callable[[float], str] = _short) -> Chart:
    highest = max([2, *(sum(column.parts.values()) for column in columns)])
    power = 10 ** math.floor(math.log10(highest))
    ceiling = next(step * power for step in (1, 2, 4, 6, 8, 10) if step * power >= highest)
    slot, bars = (100 - LEFT) / slots, []
    for index, column in enumerate(columns, slots - len(columns)):
        top, parts = float(BOTTOM), []
        for kind, value in column.parts.items():
            if value:
                height = max(_THINNEST, value / ceiling * (BOTTOM - TOP))
                top -= height
                parts.append((kind, round(top, 1), round(height, 1)))
        bars.append(Bar(round(LEFT + (index + 0.15) * slot, 2), round(0.7 * slot, 2), *column[:2], parts))
    lines = [(BOTTOM - share * (BOTTOM - TOP), spell(share * ceiling) if share else "0") for share in (0, 0.5, 1)]
    return Chart(summary, lines, bars)


def _total(columns: Sequence[Column]) -> str:
    return f"{sum(sum(column.parts.values()) for column in columns):,.0f} in all"


def activity(tallies: Sequence[Tally], by_day: bool) -> tuple[Chart, Chart]:
    """Runs, and changes."""
    runs, changes = [], []
    for index, tally in enumerate(tallies):
        when = f"{tally.start:%a} {tally.start.day}" if by_day else f"{tally.start:%H:%M}"
        label = when if by_day or index % 4 == 2 else ""
        parts = dict(zip(("success", "completed_with_errors", "failed"), tally[1:4]))
        runs.append(Column(label, f"{when}: {_in_words(parts) or 'no runs'}", parts))
        changes.append(Column(label, f"{when}: {plural(tally.changes, 'record')} changed", {"changes": tally.changes}))
    return _chart(_total(runs), runs, len(runs)), _chart(_total(changes), changes, len(runs))


def performance(runs: Iterable[Run], zone: tzinfo) -> tuple[Chart, Chart] | None:
    """How long each of some runs took, and what each changed. They come newest first."""
    ended = [(run, run.started_at, run.finished_at) for run in runs if run.started_at and run.finished_at][::-1]
    if not ended:
        return None
    times, changes, lengths = [], [], []
    for index, (run, start, end) in enumerate(ended):
        seconds, changed, local = (
            max((end - start).total_seconds(), 0.001),
            changes_in(run.counts),
            start.astimezone(zone),
        )
        brief = f"{local:%H:%M}" if (ended[-1][1] - ended[0][1]).days < 1 else f"{local.day} {local:%b}"
        label, when = brief if (len(ended) - index) % 10 == min(3, len(ended)) else "", f"{local:%a %H:%M:%S}"
        title = f"{when}: {STATUSES[run.status][1].lower()} in {spell_seconds(seconds)}"
        times.append(Column(label, title, {run.status: seconds * 1000}))
        changes.append(Column(label, f"{when}: {plural(changed, 'record')} changed", {"changes": changed}))
        lengths.append(seconds)
    typical = f"typically {spell_seconds(sorted(lengths)[len(lengths) // 2])}"
    slots = max(len(ended), 20)
    return _chart(typical, times, slots, _short_time), _chart(_total(changes), changes, slots)


def share(waited: float, worked: float) -> float:
    """How much of a run's timeline is its wait, in percent. Neither part vanishes."""
    return round(min(max(100 * waited / max(waited + worked, 0.001), 1), 99), 1)


def _in_words(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {STATUSES[status][1].lower()}" for status, count in counts.items() if count)


class Strip(NamedTuple):
    summary: str
    paths: dict[str, str]
    """By status."""


STRIP_WIDTH = 5 * RECENT
_TALL, _DASH = "v-18h3.5v18z", "v-3h3.5v3z"
_MARKS = {
    "success": "v-9h3.5v9z",
    "completed_with_errors": "l1.75-16l1.75 16z",
    "failed": _TALL,
    "processing": "v-5h3.5v5zm0-8v-5h3.5v5z",
}


def strip(statuses: Sequence[Status]) -> Strip:
    """A job's last runs, with the newest on the right. Each status has a shape of its own."""
    paths: dict[str, str] = {}
    for index, status in enumerate([*["none"] * (RECENT - len(statuses)), *statuses]):
        mark = "v-1.5h3.5v1.5z" if status == "none" else _MARKS.get(status, _DASH)
        paths[status] = f"{paths.get(status, '')}M{5 * index} 18{mark}"
    summary = f"Last {plural(len(statuses), 'run')}: {_in_words(Counter(map(str, statuses)))}"
    return Strip(summary if statuses else "No runs yet", paths)
