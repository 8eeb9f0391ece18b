"""The `cleanup` job, which every site has: it prunes the history and the logs, and moves old files."""

import asyncio
import glob
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

from differ.config.files import CONFIGS, SCHEDULES
from differ.jobs.contract import Context, JobType, Resources, Result
from differ.jobs.folders import folder_finding
from differ.jobs.moving import Move, move
from differ.logs import CHANNELS, file_of
from differ.state import audit, label_values, outbox, pruning
from importer.concurrency import uninterrupted
from importer.report import Finding

# Small transactions, since on SQLite every tick waits for the one in progress.
_RUNS_AT_ONCE = 1000
_RECORDS_AT_ONCE = 10_000
_FAULTS_SHOWN = 20
_AUDIT = timedelta(days=366)
"""Who did what is kept at least this long."""


class CleanupJob(JobType):
    """Prunes to keep_history, keep_runs_per_job and keep_runs, which differ.yaml sets."""

    summary = "Prunes old runs, with their changes, and old logs. Can move old files into dated folders."

    move: tuple[Move, ...] = ()
    """Old files, such as delivered feeds, to move into dated folders."""

    async def run(self, context: Context) -> Result:
        settings, state, now = context.site.settings, context.state, context.clock.now()
        before = now - min(settings.keep_history, timedelta(days=365 * 50))
        context.counts.update(runs=0, records=0)
        while old := await state.read(pruning.older_than, before, _RUNS_AT_ONCE):
            await _remove(context, old)
        counts = await state.read(pruning.run_counts)
        for job, count in counts.items():
            if (excess := count - settings.keep_runs_per_job) > 0:
                counts[job] -= await _remove(context, await state.read(pruning.surplus, [job], excess))
        if (excess := sum(counts.values()) - settings.keep_runs) > 0:
            await _remove(context, await state.read(pruning.surplus, counts, excess))
        await state.write(pruning.remove_leftovers, before, now - _AUDIT)
        for import_id in await state.read(label_values.import_ids):
            for merge in await state.read(label_values.merges, import_id):
                await state.write(label_values.merge, merge)
        context.counts["unsent"] = await state.write(outbox.prune, before)
        context.counts["log_files"] = await asyncio.to_thread(
            _prune_logs, context.site.home / settings.logs.folder, before
        )
        if not self.move:
            return Result()
        faults = await uninterrupted(asyncio.to_thread(self._move_files, context))
        return Result(errors=bool(faults), message="\n".join(faults[:_FAULTS_SHOWN]) or None)

    def _move_files(self, context: Context) -> list[str]:
        """Move what is due, and say what could not be."""
        site = context.site
        faults: list[str] = []
        now = context.clock.now().astimezone(site.job(context.run.job).zone)
        context.counts["files_moved"] = 0
        for rule in self.move:
            for file, folder in rule.due(site.home, now, but=_needed(context)):
                if context.stop.requested:
                    return faults
                try:
                    move(file, folder)
                    context.counts["files_moved"] += 1
                except OSError as error:
                    faults.append(f"cannot move {file} to {folder}: {error.strerror or error}")
        return faults

    async def check(self, resources: Resources) -> list[Finding]:
        return [folder_finding("move", resources.site.home / rule.to) for rule in self.move]


def _needed(resources: Resources) -> list[Path]:
    """The site's own folders and its databases' files, which no pattern moves."""
    site, state = resources.site, resources.state.path
    databases = [site.home / url.path for url in site.settings.connections.values() if url.scheme == "sqlite"]
    databases += [state] if state else []
    beside = [file for each in databases for file in each.parent.glob(f"{glob.escape(each.name)}*")]
    return [*(site.home / name for name in (CONFIGS, SCHEDULES, "data/servers", site.settings.logs.folder)), *beside]


async def _remove(context: Context, run_ids: Sequence[str]) -> int:
    for start in range(0, len(run_ids), _RUNS_AT_ONCE):
        some, done = run_ids[start : start + _RUNS_AT_ONCE], False
        await context.state.write(audit.keep_decisions, some)
        while not done:
            records, done = await context.state.write(pruning.remove, some, _RECORDS_AT_ONCE)
            context.counts["records"] += records
        context.counts["runs"] += len(some)
        context.progress("pruning", context.counts["runs"], None)
    return len(run_ids)


def _prune_logs(folder: Path, before: datetime) -> int:
    """Remove the rotated files whose last line is that old."""
    removed = 0
    current = [file_of(folder, name) for name in CHANNELS]
    for path in (path for file in current for path in file.parent.glob(f"{file.name}.*")):
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < before.timestamp():
                path.unlink()
                removed += 1
    return removed
