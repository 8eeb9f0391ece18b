"""The `export` job: a query's rows as a CSV or xlsx file."""

import asyncio
import re
import shutil
from collections.abc import Callable
from contextlib import ExitStack
from datetime import datetime
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from differ.config.errors import InvalidKeyError, suggest
from differ.config.references import References
from differ.jobs.contract import Context, JobError, Resources, Result
from differ.jobs.folders import folder_finding, unused_name
from differ.jobs.parameters import by_name
from differ.jobs.query.selection import SelectingJob
from differ.jobs.sheets import FORMATS, SheetError, replacing, sheet
from differ.jobs.workflow.definition import ALWAYS
from differ.jobs.workflow.templates import names, render
from importer.concurrency import uninterrupted
from importer.definition import Model
from importer.report import Finding
from importer.wording import plural

if TYPE_CHECKING:
    from differ.jobs.delta import Delta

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
    imports = ("differ.jobs.workflow.runner", "differ.jobs.delta")

    connection: str = ""
    """The connection to read. With changes_of it may be left out, with query and table, for that job's own table."""
    changes_of: str | None = None
    """A batch or real-time job. Only its records that changed since this job's last success are written."""
    import_name: str | None = Field(default=None, alias="import")
    """With changes_of: which of that job's imports to follow. Default: the last."""
    change_column: str | None = "change"
    """With changes_of: the last column, which says inserted, updated, removed or loaded. null leaves it out."""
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
    downloads: Literal["viewer", "operator", "admin"] = "admin"
    """The least role that may download its files from the dashboard."""

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if not (self.connection or self.changes_of):
            raise InvalidKeyError("connection", "this is missing; name one of the connections in differ.yaml")
        if (self.query and self.table) or (self.connection and not (self.query or self.table)):
            raise ValueError("this takes one of query and table")
        if not self.connection and (self.query or self.table):
            raise InvalidKeyError("connection", "this is missing; a query or a table needs its connection")
        return self

    def load(self, references: References) -> None:
        if self.connection:
            super().load(references)
        known = {*ALWAYS, *by_name(self.parameters)}
        for name in sorted(names(str(self.file)) - known):
            references.fail(f"{{{{ {name} }}}} has no value; {suggest(name, known)}", "file")

    async def run(self, context: Context) -> Result:
        from differ.jobs.delta import Delta, followed_job
        from differ.state import deltas

        state, name = context.state, context.run.job
        if not self.changes_of:
            await state.write(deltas.unfollow, name)
            return await self._export(context, None)
        followed = followed_job(context, self.changes_of, self.import_name)
        scope = followed.scope.model_dump_json()
        await state.write(deltas.follow, name, followed.table_id(context))
        # Before the rows are read, so that a change made in between is written twice at worst.
        waiting = await state.read(deltas.waiting, name, scope)
        delta = await asyncio.to_thread(Delta, followed, waiting, self.change_column)
        if delta.is_empty:
            result = Result(counts={"rows": 0}, message="Nothing has changed, so no file was written.", idle=True)
        else:
            result = await self._with_query(context)._export(context, delta)
        # A person's own parameters may have left out records that the usual ones would write.
        if not context.run.parameters:
            await state.write(deltas.exported, name, scope, waiting.ids)
        return result

    def _with_query(self, resources: Resources) -> Self:
        """The job, reading the table of the job that it follows if it names nothing else."""
        from differ.jobs.delta import followed_job, query_of_table

        if self.connection or not self.changes_of:
            return self
        definition = followed_job(resources, self.changes_of, self.import_name).with_variables(resources).definition
        query = query_of_table(definition, resources.databases[definition.target].dialect)
        return self.model_copy(update={"connection": definition.target, "query": query})

    async def _export(self, context: Context, delta: "Delta | None") -> Result:
        from differ.jobs.workflow.runner import origin

        home, values = context.site.home, origin(context, context.run.job, context.run.id, context.run.schedules)
        file = Path(render(str(self.file), values | self.values(context), "file"))
        try:
            # A file of changes is never replaced, since no later file repeats its changes.
            file = unused_name(home, file) if delta else file
            rows = await self._write(context, home / file, delta)
            copy = await asyncio.to_thread(self._archive, home, file, values["now"])
        except SheetError as error:
            raise JobError(f"{file} was left as it was: {error}") from None
        except OSError as error:
            raise JobError(f"cannot write {file}: {error.strerror} ({error.filename or home / file})") from None
        result, message = {"file": str(file)} | ({"archived": str(copy)} if copy else {}), None
        if delta and delta.left_out:
            message = f"Left out {plural(delta.left_out, 'changed record')} for which the query has no row."
        return Result(counts={"rows": rows}, result=result, message=message)

    async def _write(self, context: Context, path: Path, delta: "Delta | None") -> int:
        date_context, rows = self.date_context(context), 0
        delimiter = "\t" if self.delimiter == "tab" else self.delimiter
        encoding = "utf-8-sig" if self.byte_order_mark else "utf-8"
        with ExitStack() as file:
            async with self.read(context.databases[self.connection], self.values(context), date_context) as reading:
                write = file.enter_context(
                    sheet(
                        path,
                        delta.begin(reading.columns) if delta else reading.columns,
                        zone=date_context.zone,
                        delimiter=delimiter,
                        encoding=encoding,
                        escape_formulas=self.escape_formulas,
                    )
                )
                async for batch in reading.batches:
                    for _, reason in batch.unclear:
                        raise SheetError(reason)
                    chosen = await asyncio.to_thread(delta.changed, batch.matching) if delta else batch.matching
                    await _in_thread(write, chosen)
                    rows += len(chosen)
                    context.progress("writing", rows, None)
            if deleted := delta and delta.deleted():
                await _in_thread(write, deleted)
                rows += len(deleted)
            await _in_thread(file.pop_all().close)
        return rows

    def _archive(self, home: Path, file: Path, now: datetime) -> Path | None:
        if not self.archive:
            return None
        archive = self.archive if isinstance(self.archive, Archive) else Archive()
        folder, suffix = archive.folder or file.parent / "archive", file.suffix
        # The copies are named without the file's {{ }} values, so that `keep` counts the copies of all days together.
        stem = _VALUE.sub("", str(self.file)).rpartition("/")[2].removesuffix(suffix) or "export"
        copy = unused_name(home, folder / f"{stem}-{now:%Y%m%d-%H%M%S}{suffix}")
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
        job = self._with_query(resources)
        if self.changes_of:
            await job._check_key(resources, self.changes_of)
        return [*await SelectingJob.check(job, resources), folder_finding("file", resources.site.home / fixed)]

    async def _check_key(self, resources: Resources, followed: str) -> None:
        from differ.jobs.delta import Delta, followed_job
        from differ.state.deltas import Waiting

        delta = Delta(
            followed_job(resources, followed, self.import_name), Waiting([], {}, everything=True), self.change_column
        )
        database = resources.databases[self.connection]
        async with self.read(database, by_name(self.parameters), self.date_context(resources)) as reading:
            delta.begin(reading.columns)


async def _in_thread(work: Callable[..., object], *arguments: object) -> None:
    """A thread cannot be cancelled, so a stop waits for it before the file is taken away from under it."""
    await uninterrupted(asyncio.to_thread(work, *arguments))
