"""`differ schemas`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from differ.cli.command import command
from differ.cli.output import say
from differ.config.schema import Schemas
from differ.config.settings import Settings
from differ.config.sync import Detection
from differ.jobs import TYPES
from differ.jobs.workflow.definition import Workflow
from differ.operations.errors import UsageError
from importer.definition import Import

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The folder to write them to.")]


@command
async def schemas(folder: Folder = Path("schemas")) -> None:
    """Write the JSON Schemas with which an editor completes and checks the YAML files."""
    files = {
        "differ": Schemas().of_settings(Settings),
        "import": Schemas().of_document("import", Import),
        "differencer": Schemas().of_document("differencer", Detection),
        "workflow": Schemas().of_document("workflow", Workflow),
        "jobs": Schemas().of_jobs(TYPES),
    }
    for name, schema in files.items():
        path = folder / f"{name}.schema.json"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(schema, indent=1) + "\n", encoding="utf-8")
        except OSError as error:
            raise UsageError(f"{path} cannot be written: {error.strerror}") from None
        say(f"Wrote {path}")
