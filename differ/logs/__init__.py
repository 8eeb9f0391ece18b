"""JSON lines in rotated files, one log a channel, and readable lines on the console. Secrets reach neither."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable, Iterable, Mapping, MutableMapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, cast

import orjson

from differ.logs.console import Console
from differ.logs.files import LogFile

if TYPE_CHECKING:
    from structlog.typing import FilteringBoundLogger

    from differ.config.settings import Settings

Channel = Literal["Service", "Differencer", "Importer"]
CHANNELS: tuple[Channel, ...] = ("Service", "Differencer", "Importer")

_OURS = frozenset({"timestamp", "level", "event", "job", "run", "status"})
"""Keys that never hold a secret, and that a short password must not garble."""
_LINES_A_WRITE = 1000


@dataclass
class _Outputs:
    files: dict[Channel, LogFile] = field(default_factory=dict)
    console: Console | None = None
    secrets: list[str] = field(default_factory=list)


_outputs = _Outputs()


def file_of(folder: Path, name: Channel) -> Path:
    """A channel's current file in the log folder. Rotated files have a time added to this name."""
    return folder / name / f"{name.lower()}.jsonl"


def configure(home: Path, settings: Settings) -> None:
    """Write to a site's files from now on. Until this is called, lines go nowhere."""
    limits = settings.logs
    earlier = _outputs.files
    _outputs.files = {
        name: LogFile(file_of(home / limits.folder, name), limits.max_size, limits.keep, _warn) for name in CHANNELS
    }
    for file in earlier.values():
        file.close()
    # A run that began before a reload may still fail with the old password in its message.
    _outputs.secrets = sorted({*_outputs.secrets, *settings.secrets}, key=len, reverse=True)


def show_on_console(wanted: Callable[[Mapping[str, Any]], bool]) -> None:
    """Also print those lines of the service's log that are `wanted`, and take in the warnings of libraries."""
    _outputs.console = Console(wanted)
    logging.basicConfig(handlers=[LibraryHandler()], level=logging.WARNING, force=True)


def flush() -> None:
    if _outputs.console:
        _outputs.console.flush()


def redact(text: str) -> str:
    """The text with every secret of the site taken out."""
    for secret in _outputs.secrets:
        text = text.replace(secret, "***")
    return text


def redact_all(value: Any) -> Any:
    """A value as JSON would hold it, with every secret taken out of its texts."""
    if isinstance(value, Mapping):
        return {str(key): redact_all(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [redact_all(item) for item in value]
    if value is None or isinstance(value, float) or (isinstance(value, int) and value.bit_length() < 64):
        return value
    text = value.isoformat() if isinstance(value, datetime) else str(value)
    # Neither JSON nor a database can hold the lone surrogates that undecodable file names leave in text.
    return redact(text).encode(errors="backslashreplace").decode()


def _safe(line: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value if key in _OURS else redact_all(value) for key, value in line.items()}


def _head(level: str, event: str) -> dict[str, Any]:
    return {"timestamp": datetime.now(UTC).isoformat(timespec="milliseconds"), "level": level, "event": event}


def _encode(lines: Iterable[Mapping[str, Any]]) -> bytes:
    return b"".join([orjson.dumps(line, default=redact_all, option=orjson.OPT_APPEND_NEWLINE) for line in lines])


def _warn(level: str, event: str, message: str) -> None:
    """Report a fault of the log files themselves, which can only go to the console."""
    if _outputs.console:
        _outputs.console.show(_head(level, event) | {"message": message})


class _Sink:
    """Where structlog's lines end."""

    def __init__(self, name: Channel) -> None:
        self._name = name

    def emit(self, line: dict[str, Any]) -> None:
        if file := _outputs.files.get(self._name):
            file.write(_encode([line]))
        if self._name == "Service" and _outputs.console:
            _outputs.console.show(line)

    debug = info = warning = error = critical = exception = emit


def _finish(_: object, level: str, line: MutableMapping[str, Any]) -> Any:
    return (_safe(_head("error" if level == "exception" else level, "") | dict(line)),), {}


def channel(name: Channel) -> FilteringBoundLogger:
    """A logger on one of the logs."""
    # Imported here, since commands that only read log nothing and have to start quickly.
    import structlog

    logger = structlog.make_filtering_bound_logger(logging.DEBUG)
    return cast(
        "FilteringBoundLogger", cast(Any, logger)(_Sink(name), [structlog.processors.format_exc_info, _finish], {})
    )


def write_now(name: Channel, event: str, lines: Iterable[Mapping[str, Any]], /, **shared: Any) -> None:
    """Write one event for each of many records, to the file alone."""
    if file := _outputs.files.get(name):
        head = _head("info", event) | shared
        data = _encode(whole := [{**head, **line} for line in lines])
        # Searching the bytes is far quicker than cleaning every value, and nearly always finds nothing.
        if any(orjson.dumps(secret)[1:-1] in data for secret in _outputs.secrets):
            data = _encode(map(_safe, whole))
        file.write(data)


def write_encoded(name: Channel, event: str, lines: bytes, /, **shared: Any) -> None:
    """The same as `write_now`, for lines that are JSON objects already."""
    if any(orjson.dumps(secret)[1:-1] in lines for secret in _outputs.secrets):
        write_now(name, event, map(orjson.loads, lines.splitlines()), **shared)
    elif lines and (file := _outputs.files.get(name)):
        head = orjson.dumps(_safe(_head("info", event) | shared))[:-1] + b","
        file.write(memoryview((b"\n" + lines).replace(b"\n{", b"\n" + head))[1:])


async def write_many(name: Channel, event: str, lines: Iterable[Mapping[str, Any]], /, **shared: Any) -> None:
    """The same as `write_now`, letting other tasks run in between."""
    remaining = iter(lines)
    while batch := list(islice(remaining, _LINES_A_WRITE)):
        write_now(name, event, batch, **shared)
        await asyncio.sleep(0)


class LibraryHandler(logging.Handler):
    """Passes what libraries log to the service's log."""

    def __init__(self, level: int = logging.WARNING) -> None:
        super().__init__()
        self._highest = level

    def emit(self, record: logging.LogRecord) -> None:
        channel("Service").log(
            self._highest, "library.warning", library=record.name, message=record.getMessage(), exc_info=record.exc_info
        )
