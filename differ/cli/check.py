"""`differ check`."""

from typing import Annotated

import typer

from differ.cli.command import FAILED, FINE, MISUSED, AsJson, command
from differ.cli.output import print_json, print_table, say
from differ.config.errors import ConfigError
from differ.engine.runtime import Runtime
from differ.jobs.inspection import Inspection, config_findings
from differ.operations import check as operations
from importer.wording import plural

MailTo = Annotated[
    list[str] | None, typer.Option("--mail", metavar="ADDRESS", help="Send a test mail to this address.")
]


@command
async def check(context: typer.Context, mail_to: MailTo = None, as_json: AsJson = False) -> int:
    """Validate the files, then try the log folder, the state, each connection, the mail server and each job.

    It runs no job and sends no mail unless asked. Exit status: 0 fine, perhaps with warnings; 1 something cannot be
    reached or written; 2 a file needs editing.
    """
    try:
        async with Runtime.open(context.obj) as runtime:
            inspection = await operations.check(runtime, mail_to=mail_to or ())
    except ConfigError as error:
        inspection = Inspection(config_findings(error), misconfigured=True)
    errors, warnings = inspection.count("error"), inspection.count("warning")
    if as_json:
        print_json(inspection.as_json())
    else:
        print_table(["", "", ""], inspection.findings)
        failures = plural(errors, "error") if errors else "No errors"
        say(f"\n{failures}, {plural(warnings, 'warning') if warnings else 'no warnings'}.")
    return MISUSED if inspection.misconfigured else FAILED if errors else FINE
