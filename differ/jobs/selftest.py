"""The `selftest` job: `differ check`, on a schedule and from the service's own server."""

from differ.config.values import MailAddress
from differ.jobs.contract import Context, JobType, Result


class SelftestJob(JobType):
    """Fails if any check finds an error."""

    summary = "Checks the files, log folder, state, connections, mail and every job."
    imports = ("differ.jobs.inspection",)

    mail_to: tuple[MailAddress, ...] = ()
    """Who gets a test mail. Default: nobody."""

    async def run(self, context: Context) -> Result:
        from differ.jobs.inspection import inspect

        inspection = await inspect(context, self.mail_to)
        notable = [each for level in ("error", "warning") for each in inspection.findings if each.level == level]
        return Result(
            counts={
                "passed": inspection.count("ok"),
                "warnings": inspection.count("warning"),
                "errors": inspection.count("error"),
            },
            message="\n".join(f"{each.subject}: {each.message}" for each in notable) or None,
            result="\n".join(
                f"ok  {each.subject}: {each.message}" for each in inspection.findings if each.level == "ok"
            ),
            failed=bool(inspection.count("error")),
        )
