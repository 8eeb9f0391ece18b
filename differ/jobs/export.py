"""The `export` job: a query's rows as a CSV or xlsx file."""

import asyncio
import re
import shutil
from collections.abc import Callable
from contextlib import ExitStack
from datetime import datetime
from itertools import count, takewhile
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from differ.config.errors import suggest
from differ.config.references import References
from differ.jobs.contract import Context, JobError, Resources, Result
from differ.jobs.folders import folder_finding
from differ.jobs.parameters import by_name
from differ.jobs.query.selection import SelectingJob
from differ.jobs.sheets import FORMATS, SheetError, replacing, sheet
from differ.jobs.workflow.definition import ALWAYS
from differ.jobs.workflow.templates import names, render
from importer.concurrency import to_the_end
from importer.definition import Model
from importer.report import Finding

_VALUE = re.compile(r"[-_ ]?\{\{.*?\}\}")


def _usable_name(path: Path) -> Path:
    if path.suffix.lower() not in FORMATS:
        raise ValueError(f"end this with {' or '.join(FORMATS)}, which chooses the format")
    names(str(path))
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
    imports = ("differ.jobs.workflow.runner",)

    file: Annotated[Path, AfterValidator(_usable_name)]
    """The file to write. Its ending, .csv or .xlsx, chooses the format. It may have values such as {{ today }}."""
    delimiter: Literal[",", ";", "|", "tab"] = ","
    """For CSV: what separates the fields."""
    byte_order_mark: bool = False
    """For CSV: start with the mark by which Excel recognises UTF-8."""
    escape_formulas: bool = True
    """For CSV: put an apostrophe before text that a spreadsheet would run. Turn it off if a program reads the file."""
    archive: bool | Archive = False
    """Whether to keep a copy of each export: true, or folder and keep."""

    def load(self, references: References) -> None:
        super().load(references)
        known = {*ALWAYS, *by_name(self.parameters)}
        for name in sorted(names(str(self.file)) - known):
            references.fail(f"{{{{ {name} }}}} has no value; {suggest(name, known)}", "file")

    async def run(self, context: Context) -> Result:
        from differ.jobs.workflow.runner import origin

        home, values = context.site.home, origin(context, context.run.job, context.run.id, context.run.schedules)
        file = Path(render(str(self.file), values | self.values(context), "file"))
        try:
            rows = await self._write(context, home / file)
            copy = await asyncio.to_thread(self._archive, home, file, values["now"])
        except SheetError as error:
            raise JobError(f"{file} was left as it was: {error}") from None
        except OSError as error:
            raise JobError(f"cannot write {file}: {error.strerror} ({error.filename or home / file})") from None
        return Result(counts={"rows": rows}, result={"file": str(file)} | ({"archived": str(copy)} if copy else {}))

    async def _write(self, context: Context, path: Path) -> int:
        reckoning, rows = self.reckoning(context), 0
        delimiter = "\t" if self.delimiter == "tab" else self.delimiter
        encoding = "utf-8-sig" if self.byte_order_mark else "utf-8"
        with ExitStack() as file:
            async with self.read(context.databases[self.connection], self.values(context), reckoning) as reading:
                write = file.enter_context(
                    sheet(
                        path,
                        reading.columns,
                        zone=reckoning.zone,
                        delimiter=delimiter,
                        encoding=encoding,
                        escape_formulas=self.escape_formulas,
                    )
                )
                async for batch in reading.batches:
                    for _, reason in batch.unclear:
                        raise SheetError(reason)
                    await _in_thread(write, batch.matching)
                    rows += len(batch.matching)
                    context.progress("writing", rows, None)
            await _in_thread(file.pop_all().close)
        return rows

    def _archive(self, home: Path, file: Path, now: datetime) -> Path | None:
        if not self.archive:
            return None
        archive = self.archive if isinstance(self.archive, Archive) else Archive()
        folder, suffix = archive.folder or file.parent / "archive", file.suffix
        # The copies share the part of the name that stays the same, so that `keep` counts those of every day.
        stem = _VALUE.sub("", str(self.file)).rpartition("/")[2].removesuffix(suffix) or "export"
        stamped = (f"{stem}-{now:%Y%m%d-%H%M%S}{f'-{n}' if n > 1 else ''}{suffix}" for n in count(1))
        copy = next(folder / name for name in stamped if not (home / folder / name).exists())
        with replacing(home / copy) as draft:
            shutil.copy(home / file, draft)
        if archive.keep:
            ours = re.compile(rf"{re.escape(stem)}-\d{{8}}-\d{{6}}(-\d+)?{re.escape(suffix)}")
            copies = [each for each in (home / folder).iterdir() if ours.fullmatch(each.name)]
            for old in sorted(copies, key=lambda each: each.stat().st_mtime_ns)[: -archive.keep]:
                old.unlink()
        return copy

    async def check(self, resources: Resources) -> list[Finding]:
        fixed = Path(*takewhile(lambda part: "{" not in part, self.file.parts[:-1]))
        return [*await super().check(resources), folder_finding("file", resources.site.home / fixed)]


async def _in_thread(work: Callable[..., object], *arguments: object) -> None:
    """A thread cannot be cancelled, so a stop waits for it before the file is taken away from under it."""
    await to_the_end(asyncio.to_thread(work, *arguments))
