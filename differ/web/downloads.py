"""Answers that a browser saves as a file."""

import io
from collections.abc import Iterable, Iterator, Sequence
from tempfile import SpooledTemporaryFile
from typing import Any
from urllib.parse import quote

from fastapi import Response
from fastapi.responses import StreamingResponse

from differ.jobs.sheets import write_csv
from differ.operations.records import COLUMNS

_CHUNK = 2**18


def saved_as(name: str) -> dict[str, str]:
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}"}


class Spreadsheet:
    """Records as CSV. They are spooled, so that a slow download keeps no transaction open."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._file = SpooledTemporaryFile(16 * _CHUNK)  # noqa: SIM115 - the download closes it

    def write(self, rows: Iterable[Sequence[Any]]) -> None:
        # The byte order mark is how Excel knows UTF-8.
        text = io.TextIOWrapper(self._file, "utf-8-sig", newline="")
        write_csv(text, COLUMNS, rows)
        text.detach()

    def _chunks(self) -> Iterator[bytes]:
        with self._file:
            self._file.seek(0)
            while chunk := self._file.read(_CHUNK):
                yield chunk

    def response(self) -> Response:
        return StreamingResponse(self._chunks(), headers=saved_as(f"{self._name}.csv"), media_type="text/csv")
