"""The generic target pointed at PostgreSQL, which has an adapter of its own for real use.

It takes the paths that SQL Server and Oracle take and MariaDB does not: hashes that are made here, updates with
parameters, deferred constraints, and a transaction that an error leaves unusable.
"""

from dataclasses import replace

import psycopg
import sqlalchemy as sa

from importer.databases.contract import Identity
from importer.databases.dbapi.connection import Connection
from importer.databases.dbapi.odbc_standard import from_state
from importer.databases.generic.backend import Backend, Detail, Facts, TypeName
from importer.databases.generic.database import GenericTarget
from importer.databases.postgresql.dialect import DIALECT
from importer.errors import BusyError, ClashError, DataError, UnavailableError


class PsycopgConnection(Connection):
    module = "psycopg"
    extra = "postgresql"
    dialect = DIALECT
    certificate_remedy = ""

    def connect(self):
        url = self.settings.url
        return psycopg.connect(host=url.host, port=url.port, user=url.user, password=url.password, dbname=url.path)

    def identify(self):
        return Identity("PostgreSQL", *self.ask("SELECT version(), inet_server_addr(), current_database()")[0])

    def begin_snapshot(self):
        self.ask("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")

    def begin_session(self, transaction):
        self.raw.autocommit = not transaction

    def interrupt(self):
        self.raw.cancel()

    def diagnose(self, error):
        if self.raw is None or self.raw.closed:
            return UnavailableError(str(error))
        return from_state(getattr(error, "sqlstate", None) or "", str(error))


class PostgresBackend(Backend):
    url = "postgresql+psycopg://"
    defers_constraints = True

    def prepare(self):
        self.connection.ask("SET lock_timeout = '100ms'")
        self.connection.end(commit=True)

    @staticmethod
    def diagnose(error):
        state = getattr(error, "sqlstate", None) or ""
        if state in ("55P03", "40P01"):
            return BusyError("it is locked by another program")
        if state == "23505":
            return ClashError(error.diag.message_primary)
        return DataError(error.diag.message_primary) if state.startswith(("22", "23", "P0", "44")) else None

    def try_lock(self, name):
        return self.values(f"pg_try_advisory_lock(hashtextextended('{name}', 0))")[0]

    def unlock(self, name):
        self.values(f"pg_advisory_unlock(hashtextextended('{name}', 0))")

    def _oid(self, schema, name):
        return f"to_regclass({DIALECT.text(f'{DIALECT.name(schema)}.{DIALECT.name(name)}')})"

    def find(self, schema, name):
        return next(((schema, each) for each in (name, name.lower()) if self.values(self._oid(schema, each))[0]), None)

    def facts(self, schema, name):
        oid = self._oid(schema, name)
        flags = self.values(
            f"(SELECT relkind <> 'r' FROM pg_class WHERE oid = {oid})",
            f"EXISTS (SELECT FROM pg_trigger WHERE tgrelid = {oid} AND NOT tgisinternal)",
        )
        scales = self.fetch(f"SELECT attname, nullif(atttypmod, -1) FROM pg_attribute WHERE attrelid = {oid}")
        return Facts(*flags, {column: Detail(scale=scale) for column, scale in scales})

    def referrers(self, schema, name):
        return self.fetch(f"""
            SELECT DISTINCT relnamespace::regnamespace::text, relname
            FROM pg_constraint JOIN pg_class c ON c.oid = conrelid
            WHERE confrelid = {self._oid(schema, name)} ORDER BY 1, 2""")

    def version(self, schema, name):
        parts = (("pg_attribute", "attrelid"), ("pg_trigger", "tgrelid"), ("pg_index", "indrelid"))
        oid = self._oid(schema, name)
        return self.values(*(f"(SELECT array_agg(xmin)::text FROM {table} WHERE {of} = {oid})" for table, of in parts))

    def place(self, schema, name):
        return str(self.values(f"pg_relation_filenode({self._oid(schema, name)})")[0])

    def refine(self, column, reflected, detail):
        if column.declared == "citext":
            return replace(column, ignores_case="all")
        return replace(column, opaque=True) if column.type == "document" else column

    def printed(self, term):
        return f"{term.sql}::text" if term.type in ("document", "printed", "date", "time", "timestamp") else term.sql

    def typed(self, column, text):
        return text if column.type == "integer" else sa.cast(text, TypeName(column.cast))

    def binary(self, value):
        return f"decode('{value.hex()}', 'hex')"

    def exactly(self, column, expression):
        return f"({expression})::text"

    def among(self, terms, rows):
        if len(terms) == 1:
            return super().among(terms, rows)
        return f"({', '.join(terms)}) IN (VALUES ({'), ('.join(map(', '.join, rows))}))"

    def one_row(self, statement, condition):
        table = DIALECT.name(statement.table.name)
        return statement.where(sa.literal_column(f"ctid = (SELECT ctid FROM {table} WHERE {condition} LIMIT 1)"))


class GenericPostgres(GenericTarget):
    connection_type = PsycopgConnection
    backend = "tests.support.generic_postgres:PostgresBackend"
    default_port = 5432
    default_schema = "public"
