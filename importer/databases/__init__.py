"""One adapter for each engine, behind the contract in `contract`. Only here are drivers imported."""

from importlib import import_module
from pathlib import Path

from importer.databases.contract import Database
from importer.databases.url import Url
from importer.errors import DefinitionError

ENGINES = {
    "postgresql": "postgresql.database:PostgreSQL",
    "postgres": "postgresql.database:PostgreSQL",
    "sqlite": "sqlite.database:SQLite",
    "csv": "csv_folder:CsvFolder",
    "https": "api.database:RestApi",
    "http": "api.database:RestApi",
    "mysql": "mysql:MySQL",
    "mariadb": "mysql:MySQL",
    "odbc": "odbc:Odbc",
    "oracle": "oracle:Oracle",
    "mssql": "mssql:SqlServer",
}
"""The adapter for each URL scheme. It is imported when first used, so that a missing driver troubles nobody else."""

TARGETS = ("postgresql", "postgres", "sqlite", "mysql", "mariadb", "mssql", "oracle")
"""The schemes that an import can write to."""
STAGED = ("csv", "https", "http")
"""The schemes whose tables are copied into a private SQLite database, where they can only be queried."""


def connect(url: str | Url, *, name: str | None = None, base: Path = Path()) -> Database:
    """The database at a URL. Nothing is opened until it is used."""
    parsed = Url.parse(url) if isinstance(url, str) else url
    if parsed.scheme not in ENGINES:
        raise DefinitionError(f"{parsed.scheme}:// is not a known engine; use one of {', '.join(ENGINES)}")
    module, _, adapter = ENGINES[parsed.scheme].partition(":")
    database: Database = getattr(import_module(f"{__name__}.{module}"), adapter)(name or repr(parsed), parsed, base)
    return database
