"""The keys that say which records a job reads, and the reading of them."""

from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator, Mapping, Sequence
from contextlib import aclosing, asynccontextmanager
from datetime import datetime, timedelta
from typing import Annotated, Any, NamedTuple, Self

from pydantic import AfterValidator, model_validator

from differ.config.errors import suggest
from differ.config.references import References
from differ.jobs import statements
from differ.jobs.contract import JobError, Resources
from differ.jobs.parameters import ParameterisedJob, by_name, require
from differ.jobs.query.criteria import Criterion, DateContext, Test, matcher
from importer.databases.contract import Database, Reader, Row
from importer.definition import Model, Sql
from importer.report import Finding

_DATES = ("date", "timestamp", "timestamptz")
_ANY_ZONE = timedelta(days=2)


class Batch(NamedTuple):
    """Some of the rows that were read."""

    matching: list[Row]
    unclear: list[tuple[Row, str]]
    """The rows with a value that a criterion cannot be applied to, each with the reason."""
    read: int


class Reading(NamedTuple):
    columns: list[str]
    batches: AsyncIterator[Batch]


class Selection(Model):
    """A query or a table, and the criteria that its records must meet."""

    connection: str
    """The connection to read."""
    query: Sql | None = None
    """The query. :name stands for a parameter."""
    table: Annotated[str, AfterValidator(statements.check_table_name)] | None = None
    """Instead of a query: a table or a view."""
    criteria: tuple[Criterion, ...] = ()
    """What a record must meet, such as a relative date."""

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if bool(self.query) == bool(self.table):
            raise ValueError("this takes one of query and table")
        return self

    @asynccontextmanager
    async def read(
        self, database: Database, values: Mapping[str, Any], date_context: DateContext
    ) -> AsyncIterator[Reading]:
        """The columns and the rows, in a read-only snapshot."""
        async with database.snapshot() as reader:
            sql = self.query or statements.all_rows_of(self.table or "", database.dialect)
            parameters = statements.bound(database, sql, values)
            columns = await reader.columns(sql, parameters)
            for criterion in self.tests:
                require_columns(columns, [criterion.column or ""], "criteria")
            if self.table and self.criteria:
                sql += await self._narrowing(reader, database, sql, date_context)
            stored_in = database.url.zone if "timezone" in database.url.options else None
            matches = matcher(self.criteria, [name.lower() for name in columns], date_context, stored_in)
            async with aclosing(self._sifted(reader.stream(sql, parameters), matches)) as batches:
                yield Reading(columns, batches)

    async def _narrowing(self, reader: Reader, database: Database, sql: str, date_context: DateContext) -> str:
        """A WHERE that leaves out rows too old for a relative date. The criteria are still applied to the rest."""
        dialect, conditions = database.dialect, []
        columns = {name.lower(): (name, kind) for name, kind in await reader.describe(sql)}
        for criterion in self.criteria:
            if criterion.column and criterion.when and (start := criterion.when.span(*date_context).start):
                name, kind = columns[criterion.column.lower()]
                if kind in _DATES:
                    conditions.append(dialect.since(dialect.name(name), start.replace(tzinfo=None) - _ANY_ZONE))
        return f" where {' and '.join(conditions)}" if conditions else ""

    @property
    def tests(self) -> list[Criterion]:
        return [leaf for criterion in self.criteria for leaf in criterion.leaves()]

    async def _sifted(self, stream: AsyncGenerator[list[Row], None], matches: Test) -> AsyncGenerator[Batch, None]:
        async with aclosing(stream):
            async for rows in stream:
                batch = Batch([] if self.criteria else rows, [], len(rows))
                for row in rows if self.criteria else ():
                    try:
                        if matches(row):
                            batch.matching.append(row)
                    except ValueError as error:
                        batch.unclear.append((row, str(error)))
                yield batch

    def ranges(self, date_context: DateContext) -> list[str]:
        """What each relative date means now."""
        dated = [(test.column, test.when) for test in self.tests if test.when]
        return [f"{column}, {when}: {when.span(*date_context).words(date_context.zone)}" for column, when in dated]

    def fault(self, periods: int) -> str | None:
        """What makes the criteria impossible under a fiscal year with so many periods."""
        wanted = max((test.when.period or 0 for test in self.tests if test.when), default=0)
        return f"there is no fiscal period {wanted}; the fiscal year has {periods}" if wanted > periods else None


def require_columns(columns: Sequence[str], wanted: Sequence[str], key: str) -> None:
    """Refuse a name that is not exactly one column's."""
    counts = Counter(name.lower() for name in columns)
    for name in wanted:
        if not counts[name.lower()]:
            raise JobError(f"{key} names {name}, which is not among the columns; {suggest(name, columns)}")
        if counts[name.lower()] > 1:
            raise JobError(f"{key} names {name}, and the query has two columns of that name; rename one")


class SelectingJob(Selection, ParameterisedJob):
    """A job that begins by selecting records."""

    def load(self, references: References) -> None:
        references.connection(self.connection, key="connection")
        if self.query:
            used = statements.used_names(references, self.connection, self.query, "query")
            require(references, used, self.parameters, "query")
        if fault := self.fault(references.settings.fiscal_year.periods):
            references.fail(fault, "criteria")

    def date_context(self, resources: Resources, at: datetime | None = None) -> DateContext:
        settings = resources.site.settings
        return DateContext(at or resources.clock.now(), self.timezone or settings.timezone, settings.fiscal_year)

    async def check(self, resources: Resources) -> list[Finding]:
        date_context = self.date_context(resources)
        async with self.read(resources.databases[self.connection], by_name(self.parameters), date_context) as reading:
            self.check_columns(reading.columns)
        criteria = [Finding("ok", "criteria", line) for line in self.ranges(date_context)]
        return [Finding("ok", "columns", ", ".join(reading.columns)), *criteria]

    def check_columns(self, columns: Sequence[str]) -> None:
        """Raise JobError if the job cannot work with these."""
