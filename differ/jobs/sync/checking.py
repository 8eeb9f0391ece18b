"""Checks a sync job's imports in order, each as it will find the target once those before it have run."""

from collections import defaultdict

from differ.jobs.changes.checking import check_triggers
from differ.jobs.contract import Resources
from differ.jobs.sync.job import SyncJob
from differ.jobs.sync.moves import require_same_server
from importer.check.expected_rows import ExpectedRows
from importer.report import Finding


async def check(job: SyncJob, resources: Resources) -> list[Finding]:
    await require_same_server(job, resources)
    findings, by_target = list[Finding](), defaultdict[str, ExpectedRows](ExpectedRows)
    for part in job.parts:
        definition, differencer = part.sync.definition, part.differencer(resources)
        differencer.updater.expect(expected := by_target[definition.target])
        found = await differencer.updater.check()
        if part is not job.parts[-1] and all(finding.level != "error" for finding in found):
            expected.supplier = part.import_name
            await differencer.batch(expected, dry_run=True)
        for what, codes, own in (("term", job.terms, part.terms), ("campus", job.campuses, part.campuses)):
            found += [Finding("ok", what, "it has none, so all its records are covered")] if codes and not own else []
        found += part.sharing_findings(resources) + await check_triggers(resources, part.on_change, definition)
        findings += [finding._replace(subject=part.about(finding.subject)) for finding in found]
    return findings
