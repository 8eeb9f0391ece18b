"""What commands print. Users' text is never read as markup, and never steers the terminal."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import datetime, tzinfo
from typing import TYPE_CHECKING, Any

import orjson

from differ.logs.console import printable

if TYPE_CHECKING:
    from rich.progress import Progress

Report = Callable[[str, int, int | None], None]
Column = Sequence[list[str]]
"""Each cell is a list of lines."""

_STYLES = {
    **dict.fromkeys(("success", "ok", "on"), "green"),
    **dict.fromkeys(("completed_with_errors", "warning", "held", "stopping", "stopped"), "yellow"),
    **dict.fromkeys(("failed", "error", "rejected", "broken"), "red"),
    **dict.fromkeys(("processing", "scheduled"), "cyan"),
    **dict.fromkeys(("skipped", "off", "retired"), "dim"),
}
_SHORT = 24
"""A column this narrow is not wrapped while the terminal has room."""
_BAR_AFTER = 0.5
"""Work that is over in fewer seconds than this draws no bar."""


def _lines(value: object) -> list[str]:
    return [printable(line) for line in ("" if value is None else str(value)).split("\n")]


def say(text: str = "") -> None:
    print("\n".join(_lines(text)))


def complain(text: str) -> None:
    print("\n".join(_lines(text)), file=sys.stderr)


def print_json(value: Any) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(orjson.dumps(value, default=str, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))


def local_time(instant: datetime | None, zone: tzinfo) -> str:
    return f"{instant.astimezone(zone):%Y-%m-%d %H:%M:%S}" if instant else ""


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]], spare: Sequence[str] = ()) -> None:
    """A table that fits the terminal, without its `spare` columns if that is narrow.

    Into a pipe nothing is wrapped or left out, so that each row can be searched for.
    """
    cells = [[_lines(cell) for cell in row] for row in ([headers] if any(headers) else []) + list(rows)]
    if cells and sys.stdout.isatty():
        _print_rich(headers, list(zip(*cells)), spare)
        return
    widths = [_width(column) for column in zip(*cells)]
    for row in cells:
        for number in range(max(map(len, row))):
            parts = (cell[number] if number < len(cell) else "" for cell in row)
            print("  ".join(part.ljust(width) for part, width in zip(parts, widths)).rstrip())


def _width(column: Column) -> int:
    return max(len(line) for cell in column for line in cell)


def _print_rich(headers: Sequence[str], columns: list[Column], spare: Sequence[str]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console, kept, has_header = Console(), dict(enumerate(columns)), any(headers)

    def fits() -> bool:
        return sum(min(_width(column), _SHORT) + 2 for column in kept.values()) - 2 <= console.width

    for name in spare:
        if not fits():
            del kept[headers.index(name)]
    table, roomy = Table(box=None, pad_edge=False, show_header=has_header, header_style="bold"), fits()
    for number, column in kept.items():
        # An ID or a name that is broken across lines cannot be copied.
        is_word = not any(" " in line for cell in column[has_header:] for line in cell)
        whole = _width(column) <= _SHORT and (roomy or is_word)
        table.add_column(Text(headers[number]), overflow="fold", no_wrap=whole)
    for row in list(zip(*kept.values()))[has_header:]:
        table.add_row(*(Text("\n".join(cell), _STYLES.get(cell[0], "")) for cell in row))
    console.print(table)


def _new_bar() -> "Progress":
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TextColumn("{task.fields[count]}"),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
    )


@contextmanager
def progress_bar() -> Iterator[Report]:
    """Gives a function of a stage, how much is done, and the total. It draws on standard error, if a terminal."""
    bar: Progress | None = None
    due = time.monotonic() + _BAR_AFTER if sys.stderr.isatty() else float("inf")
    with ExitStack() as stack:

        def report(stage: str, done: int, total: int | None) -> None:
            nonlocal bar, due
            if (now := time.monotonic()) < due:
                return
            due = now + 0.05
            if bar is None:
                bar = stack.enter_context(_new_bar())
                bar.add_task("", count="")
            count = f"{done:,} of {total:,}" if total else f"{done:,}" if done else ""
            bar.tasks[0].total = total
            bar.update(bar.task_ids[0], description=printable(stage), completed=done, count=count)

        yield report
