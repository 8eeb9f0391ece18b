"""Finds the triggers that could never fire, or whose workflows could not run."""

from collections.abc import Sequence

from differ.config.errors import suggest
from differ.jobs.changes.definition import OnChange
from differ.jobs.contract import Resources
from differ.jobs.statements import all_rows_of
from differ.jobs.workflow.runner import check_workflow
from importer.databases.contract import Database
from importer.definition import Import, Mapping
from importer.errors import DatabaseError
from importer.report import Finding


async def _fields(target: Database, mapping: Mapping) -> list[str]:
    """The names under which changes to a table and its children are reported."""
    async with target.snapshot() as reader:
        fields = [name.lower() for name in await reader.columns(all_rows_of(mapping.table, target.dialect))]
    for name, child in mapping.children.items():
        fields += [name.lower(), *(f"{name.lower()}.{field}" for field in await _fields(target, child))]
    return fields


async def check_triggers(resources: Resources, triggers: Sequence[OnChange], definition: Import) -> list[Finding]:
    findings = [finding for trigger in triggers for finding in await check_workflow(resources, trigger.loaded)]
    if not (watched := [field for trigger in triggers for field in trigger.field]):
        return findings
    try:
        fields = await _fields(resources.databases[definition.target], definition)
    except (DatabaseError, ValueError) as error:
        return [*findings, Finding("warning", "on_change", f"its fields were not checked: {error}")]
    return findings + [
        Finding("error", "on_change", f"{definition.table} has no field {field}; {suggest(field, fields)}")
        for field in watched
        if field.lower() not in fields
    ]
