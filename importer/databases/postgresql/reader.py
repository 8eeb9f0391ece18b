"""Runs queries and users' statements on PostgreSQL."""

import asyncio
import itertools
from collections.abc import AsyncGenerator, Callable, Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any
from uuid import UUID

import orjson

from importer.databases import values
from importer.databases.contract import BATCH, Parameters, Reader, Result, Row, Session
from importer.databases.placeholders import bind, statement
from importer.databases.postgresql.answers import Answers
from importer.databases.postgresql.dialect import DIALECT
from importer.databases.postgresql.link import Link
from importer.databases.postgresql.plans import Plans
from importer.databases.postgresql.second import SecondConnection
from importer.durations import parse_duration
from importer.errors import DataError

if TYPE_CHECKING:
    from asyncpg.prepared_stmt import PreparedStatement

    from importer.databases.scanner import Scanner

_cursors = itertools.count()


def _whole(value: object) -> int:
    number = values.number(value)
    if not number.is_finite() or number != int(number):
        raise ValueError("is not a whole number")
    return int(number)


# asyncpg coerces nothing, and parameters come from config files as text.
_ARGUMENTS: dict[str, Callable[[Any], object]] = {
    **dict.fromkeys(("text", "varchar", "bpchar", "name", "unknown"), values.text),
    **dict.fromkeys(("int2", "int4", "int8"), _whole),
    **dict.fromkeys(("float4", "float8"), lambda value: float(values.number(value))),
    **dict.fromkeys(("json", "jsonb"), lambda v: v if isinstance(v, str) else orjson.dumps(v, default=str).decode()),
    "numeric": values.number,
    "interval": lambda value: parse_duration(value) if isinstance(value, str) else value,
    "bool": values.flag,
    "date": lambda value: values.moment(value).date(),
    "time": lambda value: (datetime.min + values.time_of_day(value)).time(),
    "timestamp": lambda value: values.moment(value).replace(tzinfo=None),
    "timestamptz": lambda value: values.in_utc(values.moment(value)).replace(tzinfo=UTC),
}


def _arguments(prepared: "PreparedStatement[Any]", given: Sequence[object]) -> list[object]:
    arguments = []
    for type, value in zip(prepared.get_parameters(), given):
        coerce = _ARGUMENTS.get(type.name)
        try:
            arguments.append(coerce(value) if coerce and value is not None else value)
        except ValueError as error:
            raise DataError(f"a parameter's value {value!r} {error}") from None
    return arguments


def _plain(prepared: "PreparedStatement[Any]", records: Sequence[Any]) -> list[Row]:
    """Records as tuples, with the driver's own UUID class replaced."""
    if any(attribute.type.name == "uuid" for attribute in prepared.get_attributes()):
        return [tuple(UUID(int=v.int) if isinstance(v, UUID) else v for v in record) for record in records]
    return list(map(tuple, records))


def _is_cancelled() -> bool:
    task = asyncio.current_task()
    return bool(task and task.cancelling())


class PostgresReader(Reader, Session):
    """Works inside whatever transaction its link is in."""

    def __init__(
        self,
        link: Link,
        plans: Plans | None = None,
        answers: Answers | None = None,
        second: SecondConnection | None = None,
    ) -> None:
        self.link = link
        self._plans = plans
        self._answers = answers
        self._second = second

    async def _attributes(self, sql: str, parameters: Parameters | None) -> list[tuple[str, str | None]]:
        async with self.link.call() as connection:
            prepared = await connection.prepare(bind(sql, parameters, DIALECT, "${}".format)[0], name="")
            return [(attribute.name, attribute.type.name) for attribute in prepared.get_attributes()]

    async def describe(self, sql: str) -> list[tuple[str, str | None]]:
        return await self._attributes(sql, None)

    async def columns(self, sql: str, parameters: Parameters | None = None) -> list[str]:
        return [name for name, _ in await self._attributes(sql, parameters)]

    async def _run(self, sql: str, parameters: Parameters | None) -> tuple["PreparedStatement[Any]", list[Any]]:
        sql, given = bind(sql, parameters, DIALECT, "${}".format)
        async with self.link.call() as connection:
            prepared = await connection.prepare(sql, name="")
            return prepared, await prepared.fetch(*_arguments(prepared, given))

    async def fetch(self, sql: str, parameters: Parameters | None = None) -> list[Row]:
        return _plain(*await self._run(sql, parameters))

    async def stream(self, sql: str, parameters: Parameters | None = None) -> AsyncGenerator[list[Row], None]:
        cursor = f"differ_{next(_cursors)}"
        await self._run(f"DECLARE {cursor} NO SCROLL CURSOR FOR {sql}", parameters)
        coming: asyncio.Task[list[Row]] | None = asyncio.create_task(self.fetch(f"FETCH {BATCH} FROM {cursor}"))
        try:
            while coming:
                rows = await coming
                # The server reads the next batch while the caller works on this one.
                coming = asyncio.create_task(self.fetch(f"FETCH {BATCH} FROM {cursor}")) if len(rows) == BATCH else None
                if rows:
                    yield rows
        except GeneratorExit:
            # Cancelling the fetch would abort the transaction, which the caller may still need.
            if coming and not _is_cancelled():
                await coming
            raise
        finally:
            if coming and not coming.cancel() and not coming.cancelled():
                coming.exception()

    async def execute(self, sql: str, parameters: Parameters | None = None) -> Result:
        notices: list[str] = []

        def listen(_: object, notice: Any) -> None:
            notices.append(notice.message)

        self.link.connection.add_log_listener(listen)
        try:
            parts = statement(sql, DIALECT)
            if any(part.text == ";" for part in parts) and all(part.kind != "placeholder" for part in parts):
                await self.link.run(sql, timeout=None)
                return Result(notices=notices)
            sql, given = bind(sql, parameters, DIALECT, "${}".format)
            async with self.link.call(timeout=None) as connection:
                prepared = await connection.prepare(sql, name="")
                records = await prepared.fetch(*_arguments(prepared, given))
                count = (prepared.get_statusmsg() or "").rpartition(" ")[2]
                columns = [attribute.name for attribute in prepared.get_attributes()]
                return Result(
                    columns, _plain(prepared, records[:BATCH]), int(count) if count.isdigit() else None, notices
                )
        finally:
            self.link.connection.remove_log_listener(listen)

    def scanner(self) -> "Scanner":
        from importer.databases.postgresql.scanner import PostgresScanner

        return PostgresScanner(self.link, is_source=True, plans=self._plans, answers=self._answers, second=self._second)
