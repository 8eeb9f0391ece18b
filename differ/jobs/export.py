"""The `export` job: a query's rows as a CSV or xlsx file."""

import asyncio
import re
import shutil
from collections.abc import Callable
from contextlib import ExitStack
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from differ.jobs.contract import Context, JobError, Resources, Result
from differ.jobs.folders import folder_finding
from differ.jobs.query.selection import SelectingJob
from differ.jobs.sheets import FORMATS, SheetError, replacing, sheet
from differ.jobs.stopping import to_the_end
from importer.definition import Model
from importer.report import Finding


def _known_format(path: Path) -> Path:
    if path.suffix.lower() not in FORMATS:
        raise ValueError(f"end this with {' or '.join(FORMATS)}, which chooses the format")
    return path


class Archive(Model):
    """Keeps a copy of each export, with the time in its name."""

    folder: Path | None = None
    """Where the copies go. Default: archive, beside the file."""
    keep: int | None = Field(default=None, ge=1)
    """How many copies to keep. Default: all."""


class ExportJob(SelectingJob):
    """Writes a query's rows to a file, which changes only once the new one is whole."""

    summary = "Writes a query's rows to a CSV or xlsx file."

    file: Annotated[Path, AfterValidator(_known_format)]
    """The file to write. Its ending, .csv or .xlsx, chooses the format."""
    delimiter: Literal[",", ";", "|", "tab"] = ","
    """For CSV: what separates the fields."""
    byte_order_mark: bool = False
    """For CSV: start with the mark by which Excel recognises UTF-8."""
    archive: bool | Archive = False
    """Whether to keep a copy of each export: true, or folder and keep."""

    async def run(self, context: Context) -> Result:
        path, reckoning = context.site.home / self.file, self.reckoning(context)
        try:
            rows = await self._write(context, path)
            copy = await asyncio.to_thread(self._archive, context.site.home, reckoning.now.astimezone(reckoning.zone))
        except SheetError as error:
            raise JobError(f"{self.file} was left as it was: {error}") from None
        except OSError as error:
            raise JobError(f"cannot write {self.file}: {error.strerror} ({error.filename or path})") from None
        return Result(
            counts={"rows": rows}, result={"file": str(self.file)} | ({"archived": str(copy)} if copy else {})
        )

    async def _write(self, context: Context, path: Path) -> int:
        reckoning, rows = self.reckoning(context), 0
        delimiter = "\t" if self.delimiter == "tab" else self.delimiter
        encoding = "utf-8-sig" if self.byte_order_mark else "utf-8"
        with ExitStack() as file:
            async with self.read(context.databases[self.connection], self.values(context), reckoning) as reading:
                write = file.enter_context(
                    sheet(path, reading.columns, zone=reckoning.zone, delimiter=delimiter, encoding=encoding)
                )
                async for batch in reading.batches:
                    for _, reason in batch.unclear:
                        raise SheetError(reason)
                    await _in_thread(write, batch.matching)
                    rows += len(batch.matching)
                    context.progress("writing", rows, None)
            await _in_thread(file.pop_all().close)
        return rows

    def _archive(self, home: Path, now: datetime) -> Path | None:
        if not self.archive:
            return None
        archive = self.archive if isinstance(self.archive, Archive) else Archive()
        folder, stem, suffix = archive.folder or self.file.parent / "archive", self.file.stem, self.file.suffix
        names = (f"{stem}-{now:%Y%m%d-%H%M%S}{f'-{n}' if n > 1 else ''}{suffix}" for n in count(1))
        copy = next(folder / name for name in names if not (home / folder / name).exists())
        with replacing(home / copy) as draft:
            shutil.copy(home / self.file, draft)
        if archive.keep:
            ours = re.compile(rf"{re.escape(stem)}-\d{{8}}-\d{{6}}(-\d+)?{re.escape(suffix)}")
            copies = [each for each in (home / folder).iterdir() if ours.fullmatch(each.name)]
            for old in sorted(copies, key=lambda each: each.stat().st_mtime_ns)[: -archive.keep]:
                old.unlink()
        return copy

    async def check(self, resources: Resources) -> list[Finding]:
        return [*await super().check(resources), folder_finding("file", (resources.site.home / self.file).parent)]


async def _in_thread(work: Callable[..., object], *arguments: object) -> None:
    """A thread cannot be cancelled, so a stop waits for it before the file is taken away from under it."""
    await to_the_end(asyncio.to_thread(work, *arguments))
