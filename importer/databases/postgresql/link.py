"""One connection to PostgreSQL, with time limits and plain errors."""

import asyncio
import contextlib
import math
import os
import time
from collections.abc import AsyncIterator, Mapping
from io import BytesIO
from types import MappingProxyType
from typing import Any
from urllib.parse import urlencode

import asyncpg

from importer.databases.logins import RefusedLoginError, untrusted_certificate
from importer.databases.url import Url
from importer.errors import (
    BusyError,
    ClashError,
    DatabaseError,
    DataError,
    DefinitionError,
    ImporterError,
    InTransactionError,
    UnavailableError,
)

_FAILURES = (asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError, OSError, ValueError)
# By SQLSTATE: bad data, constraints, triggers, check options, a value too large for an index.
BAD_DATA = ("21", "22", "23", "27", "38", "44", "54000", "P0")
# The server's routines that refuse a row under any other SQLSTATE: for row security, and for a trigger's RAISE.
_REFUSING = ("ExecWithCheckOptions", "exec_stmt_raise")
_CLASHING = ("23505", "23P01")
_GONE = ("08", "25P03", "3D", "53", "57")
_NOT_IN_A_TRANSACTION = ("25001", "2D000")
_LOCKED = ("55P03", "40P01")
_OWN_OPTIONS = ("connect_timeout", "known_as", "timeout")
_COPY_SIGNATURE_AND_FLAGS = 15


class RefusedRowError(DataError):
    """Says which constraint refused a row."""

    constraint: str | None = None
    state = ""
    """The SQLSTATE."""
    refusals: Mapping[int, DataError] = MappingProxyType({})
    """By position, the statement's rows that were found to be at fault by trying each one."""


class _ClashingRowError(RefusedRowError, ClashError):
    pass


class Link:
    """Runs one call at a time."""

    def __init__(self, name: str, url: Url) -> None:
        self.name = name
        self.url = url
        self.connect_timeout = url.seconds("connect_timeout", 10)
        self.timeout = url.seconds("timeout", 600)
        self.turn = asyncio.Lock()
        self.round_trip = math.inf
        """The seconds that the quickest `run` has taken."""
        self.connection: asyncpg.Connection[Any]
        self._granted: dict[str, bool] = {}

    async def open(self) -> "Link":
        url = self.url
        options = {name: value for name, value in url.options.items() if name not in _OWN_OPTIONS}
        try:
            self.connection = await asyncpg.connect(
                "postgresql://?" + urlencode({"application_name": "differ", **options}),
                host=url.host,
                port=url.port,
                user=url.user,
                password=url.password,
                database=url.path or None,
                timeout=self.connect_timeout,
                statement_cache_size=0,  # named statements do not survive PgBouncer
            )
        except asyncpg.InvalidAuthorizationSpecificationError as error:
            kind = RefusedLoginError if error.sqlstate == "28P01" else UnavailableError
            raise kind(url.redact(f"{self.name} refused the login: {error}")) from None
        except asyncpg.ClientConfigurationError as error:
            raise DefinitionError(url.redact(f"the URL of {self.name} is wrong: {error}")) from None
        except (*_FAILURES, AttributeError) as error:  # asyncpg raises AttributeError when it has no password to give
            cause = f"no answer in {self.connect_timeout:g} s" if isinstance(error, TimeoutError) else _cause(error)
            raise UnavailableError(url.redact(f"cannot connect to {self.name} ({url!r}): {cause}")) from None
        return self

    async def close(self) -> None:
        try:
            with contextlib.suppress(*_FAILURES):
                # Closing first waits for the request that cancels a running statement to reach the server.
                await asyncio.wait_for(self.connection.close(), 2)
        finally:
            self.connection.terminate()

    async def is_granted(self, condition: str) -> bool:
        """Whether a condition on the account's privileges holds. Each connection asks once."""
        if condition not in self._granted:
            self._granted[condition] = bool(await self.fetch_binary(f"SELECT 1 WHERE {condition}"))
        return self._granted[condition]

    @contextlib.asynccontextmanager
    async def call(self, timeout: float | None = 0) -> AsyncIterator["asyncpg.Connection[Any]"]:
        """The driver's connection for one call, within the URL's time limit unless another or None is given."""
        timeout = self.timeout if timeout == 0 else timeout
        async with self.turn:
            try:
                async with asyncio.timeout(timeout):
                    yield self.connection
            except TimeoutError:
                raise UnavailableError(f"{self.name} did not answer in {timeout or self.timeout:g} s") from None
            except _FAILURES as error:
                raise self._translate(error) from None

    def _translate(self, error: Exception) -> ImporterError:
        state = getattr(error, "sqlstate", None) or ""
        cause = self.url.redact(_cause(error))
        if self.connection.is_closed() or isinstance(error, OSError):
            return UnavailableError(f"lost the connection to {self.name}: {cause}")
        if state in _NOT_IN_A_TRANSACTION:
            return InTransactionError(f"{self.name}: {cause}")
        if state in _LOCKED:
            return BusyError(f"{self.name} is locked by another program")
        if state.startswith(_GONE):
            return UnavailableError(f"{self.name}: {cause}")
        if state.startswith(BAD_DATA) or getattr(error, "server_source_function", None) in _REFUSING:
            return self.refusal(state, cause, None, getattr(error, "constraint_name", None))
        return DatabaseError(f"{self.name}: {cause}")

    def refusal(self, state: str, message: str, detail: str | None, constraint: str | None) -> RefusedRowError:
        kind = _ClashingRowError if state in _CLASHING else RefusedRowError
        error = kind(f"{self.name}: {self.url.redact(_with_detail(message, detail))}")
        error.state, error.constraint = state, constraint
        return error

    async def run(self, statements: str, timeout: float | None = 0) -> None:
        """Run statements in one round trip."""
        began = time.monotonic()
        async with self.call(timeout) as connection:
            await connection.execute(statements)
        self.round_trip = min(self.round_trip, time.monotonic() - began)

    async def fetch(self, sql: str, *arguments: object) -> list[Any]:
        async with self.call() as connection:
            return await connection.fetch(sql, *arguments)

    async def copy_binary(self, sql: str) -> BytesIO:
        """A statement's output in COPY's binary format, after the header. It takes one round trip, and `fetch` two."""
        sent = BytesIO()

        async def gather(data: bytes) -> None:
            sent.write(data)

        async with self.call() as connection:
            await connection.copy_from_query(sql, output=gather, format="binary")
        sent.seek(_COPY_SIGNATURE_AND_FLAGS)
        sent.read(int.from_bytes(sent.read(4)))
        return sent

    async def fetch_binary(self, sql: str) -> list[list[memoryview]]:
        """Rows of values in their binary forms, with NULL as empty."""
        sent = await self.copy_binary(sql)

        def number(size: int) -> int:
            return int.from_bytes(sent.read(size), signed=True)

        def value(size: int) -> memoryview:
            return sent.getbuffer()[sent.tell() : sent.seek(max(size, 0), os.SEEK_CUR)]

        rows = []
        while (width := number(2)) > 0:
            rows.append([value(number(4)) for _ in range(width)])
        return rows


def _cause(error: Exception) -> str:
    if untrusted := untrusted_certificate(error):
        return f"{untrusted}. Name its authority with sslrootcert in the URL"
    if isinstance(error, OSError) and (error.errno or 0) > 0:
        return os.strerror(error.errno or 0).lower()
    if isinstance(error, AttributeError):
        return "the server asks for a password, and the URL has none"
    return _with_detail(getattr(error, "message", None) or str(error), getattr(error, "detail", None))


def _with_detail(message: str, detail: str | None) -> str:
    # That detail is the whole row, with fields that have nothing to do with the fault.
    return f"{message} ({detail.rstrip('.')})" if detail and not detail.startswith("Failing row") else message
