"""`differ init`."""

import shlex
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from differ.cli.command import command
from differ.cli.output import say
from differ.operations import init as operation


class Template(StrEnum):
    EXAMPLE = "example"
    BANNER = "banner"
    PEOPLESOFT = "peoplesoft"
    CSV = "csv"
    ETHOS = "ethos"
    ONEROSTER = "oneroster"


_SECRETS = {
    Template.BANNER: "SIS_PASSWORD",
    Template.PEOPLESOFT: "SIS_PASSWORD",
    Template.ETHOS: "ETHOS_KEY",
    Template.ONEROSTER: "ONEROSTER_SECRET",
}


@command
async def init(
    context: typer.Context,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The site's folder.", show_default=False)],
    template: Annotated[Template, typer.Option(case_sensitive=False, help="The kind of SIS.")] = Template.EXAMPLE,
) -> None:
    """Start a site from a template, with a trial target in SQLite. No file is ever overwritten.

    The example template comes with a small generated SIS, and the csv one with sample files, so both work at once.
    """
    folder = context.obj / folder
    added = operation.init(folder, template.value)
    say(f"Added to {folder}:" if added else f"{folder} has all of the {template} template already.")
    for name in added:
        say(f"  {name}")
    steps = [] if folder.resolve() == Path.cwd() else [f"cd {shlex.quote(str(folder))}"]
    if template in _SECRETS:
        steps += ["# put your SIS's address and terms in configs/differ.yaml", f"export {_SECRETS[template]}=..."]
    steps += ["differ check", "differ diff sections-batch", "differ run sections-batch"]
    say("\n  ".join(["\nNext:", *steps]))
