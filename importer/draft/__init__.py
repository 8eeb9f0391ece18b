"""Drafts an import file from a target table's definition."""

from importer.databases.contract import Database
from importer.databases.dialect import Dialect
from importer.databases.target import Target
from importer.draft.outline import Outliner
from importer.draft.tables import Tables
from importer.draft.text import as_yaml


async def draft(target: Target, table: str, *, source: Database | None = None, depth: int | None = None) -> str:
    """The text of an import file. `depth` is the levels of children, by default as many as keep the file short."""
    async with target.transaction([]) as transaction, transaction.reading():
        outline = await Outliner(Tables(transaction), target.dialect).outline(await transaction.table(table), depth)
    name, dialect = (source.name, source.dialect) if source else ("source", Dialect())
    return as_yaml(outline, name, target.name, dialect)
