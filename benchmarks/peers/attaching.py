"""A DuckDB connection with the source attached as `sis`, and the target as `target`."""

from importlib.resources import files
from pathlib import Path
from urllib.parse import urlsplit

import duckdb


def _attach(duck: duckdb.DuckDBPyConnection, url: str, name: str, options: str = "") -> None:
    parts = urlsplit(url)
    engine, address = {
        "postgresql": ("postgres", f"{url}?options=-cjit%3Doff"),  # Compiling a query takes longer than it saves.
        "sqlite": ("sqlite", parts.path[1:]),
        "mysql": ("mysql", f"host={parts.hostname} port={parts.port} user={parts.username} database={parts.path[1:]}"),
    }[parts.scheme]
    # The extensions come from packages, so that nothing is downloaded while the benchmark runs.
    folder = files(f"duckdb_extension_{engine}_scanner") / "extensions" / f"v{duckdb.__version__}"
    duck.execute(f"load '{folder / f'{engine}_scanner.duckdb_extension'}'")
    if engine == "sqlite":  # Or DuckDB takes a column declared as `time` for one of timestamps.
        duck.execute("set global sqlite_all_varchar = true")
    duck.execute(f"attach '{address}' as {name} (type {engine}{options})")


def attached(source: str, target: str, scratch: Path) -> duckdb.DuckDBPyConnection:
    """A CSV folder is not attached, since DuckDB reads its files by name."""
    duck = duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": str(scratch)})
    duck.execute("set preserve_insertion_order = false; set enable_progress_bar = false")
    if not source.startswith("csv:"):
        _attach(duck, source, "sis", ", read_only")
    _attach(duck, target, "target")
    return duck
