"""Moves records from a source query into target tables. See docs/library.md."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from importer.databases import connect
    from importer.definition import Import, Scope
    from importer.errors import ImporterError
    from importer.journal import Journal
    from importer.memory import Memory
    from importer.report import Entry, Outcome
    from importer.updater import Updater

__all__ = ["Entry", "Import", "ImporterError", "Journal", "Memory", "Outcome", "Scope", "Updater", "connect"]

_MODULES = ("errors", "report", "journal", "memory", "definition", "databases", "updater")


def __getattr__(name: str) -> object:
    """Import a public name when it is first used, so that reading a config file does not load Polars."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    modules = (import_module(f"{__name__}.{module}") for module in _MODULES)
    return next(getattr(module, name) for module in modules if hasattr(module, name))
