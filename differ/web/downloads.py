"""Answers that a browser saves as a file."""

import io
from collections.abc import Iterable, Iterator, Sequence
from tempfile import SpooledTemporaryFile
from typing import IO, Any
from urllib.parse import quote

from fastapi import Response
from fastapi.responses import StreamingResponse

from differ.jobs.sheets import write_csv
from differ.operations import exports
from differ.web.request_context import RequestContext

_CHUNK = 2**18
_TYPES = {".csv": "text/csv", ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"}


def saved_as(name: str) -> dict[str, str]:
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}"}


async def exported(context: RequestContext, run_id: str) -> Response:
    """The file that a run of an export wrote. It is opened once, so that the next run cannot change it midway."""
    assert context.user
    path, name = await exports.download(context.runtime, run_id, context.user)
    return StreamingResponse(_chunks(path.open("rb")), headers=saved_as(name), media_type=_TYPES[path.suffix.lower()])


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(_CHUNK):
            yield chunk


class Spreadsheet:
    """Records as CSV. They are spooled, so that a slow download keeps no transaction open."""

    def __init__(self, name: str, columns: Sequence[str]) -> None:
        self._name = name
        self._columns = columns
        self._file = SpooledTemporaryFile(16 * _CHUNK)  # noqa: SIM115 - the download closes it

    def write(self, rows: Iterable[Sequence[Any]]) -> None:
        # The byte order mark is how Excel knows UTF-8.
        text = io.TextIOWrapper(self._file, "utf-8-sig", newline="")
        write_csv(text, self._columns, rows)
        text.detach()

    def response(self) -> Response:
        return StreamingResponse(_chunks(self._file), headers=saved_as(f"{self._name}.csv"), media_type="text/csv")
