"""Shares out what a run or a preview is asked to do among its job's imports, and adds up what they did."""

from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import astuple
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

import sqlalchemy as sa

from differ.jobs.contract import Resources
from differ.jobs.sync import deciding
from differ.jobs.sync.job import SyncJob
from differ.state import changesets
from differ.state.database import State
from differ.state.run import Options
from importer.entries import Plain
from importer.journal import Journal
from importer.report import Counts, Outcome, absent_keys
from importer.wording import plural

if TYPE_CHECKING:
    from importer.updater import Updater


class Task(NamedTuple):
    """One import's share."""

    part: SyncJob
    keys: Sequence[str] | None = None
    """None is all its records."""
    digests: Mapping[str, str] = {}
    """For a decision: the change that was seen for each of the keys."""
    changesets: Sequence[int] = ()
    """For an undo: what is to be put back, newest first."""


class Plan(NamedTuple):
    options: Options
    tasks: Sequence[Task]
    notes: Sequence[str] = ()

    @property
    def reason(self) -> str:
        """For an undo: why the changes that it takes back are declined."""
        return f"run {self.options['undo']} was undone"

    async def carry_out(
        self, task: Task, updater: "Updater", state: State, journal: Journal, *, dry_run: bool = False
    ) -> Outcome:
        """Do a task that is about particular records or changes."""

        async def newest_first() -> AsyncIterator[Plain]:
            for changeset_id in task.changesets:
                if plain := await state.read(changesets.plain, changeset_id):
                    yield plain

        if "undo" in self.options:
            return await updater.undo(newest_first, self.reason, keys=task.keys, journal=journal, dry_run=dry_run)
        if task.digests:
            decide = updater.approve if "approve" in self.options else updater.decline
            return await decide({key: task.digests[key] for key in task.keys or ()}, journal=journal)
        return await updater.run(journal=journal, keys=task.keys, dry_run=dry_run, tell_absent=False)

    def total(self, done: Sequence[tuple[SyncJob, Outcome]]) -> Outcome:
        """The outcomes of the tasks, each given with its import, as one."""
        outcomes, options = [outcome for _, outcome in done], self.options
        total = Outcome(
            Counts(*map(sum, zip(*(astuple(outcome.counts) for outcome in outcomes)))),
            full=bool(outcomes) and all(outcome.full for outcome in outcomes),
            queried=sum(outcome.queried for outcome in outcomes),
            compared=sum(outcome.compared for outcome in outcomes),
            messages=[part.about(message) for part, outcome in done for message in outcome.messages],
        )
        if "keys" in options and options.keys().isdisjoint(("approve", "decline", "undo")):
            total.messages += absent_keys(dict.fromkeys(options["keys"]), total.compared)
        total.messages += self.notes
        return total


async def make(job: SyncJob, resources: Resources, options: Options) -> Plan:
    given = job.keys_by_part(options["keys"]) if "keys" in options else [(part, None) for part in job.parts]
    tasks = [Task(part, keys) for part, keys in given]
    if "undo" in options:
        return await resources.state.read(_for_undo, job, resources, options, tasks)
    if "approve" in options or "decline" in options:
        return await resources.state.read(_for_decision, resources, options, tasks)
    return Plan(options, tasks)


def _for_decision(db: sa.Connection, resources: Resources, options: Options, tasks: Sequence[Task]) -> Plan:
    """What a person has seen is approved or declined, but no hold that has come or changed since."""
    chosen = []
    for part, keys, *_ in tasks:
        own = options if keys is None else options | Options(keys=keys)
        if digests := deciding.chosen_changes(db, part.listing(resources), own, part.name_in_job):
            chosen.append(Task(part, list(digests), digests))
    return Plan(options, chosen, deciding.notes(db, options, sum(len(task.digests) for task in chosen)))


def _for_undo(db: sa.Connection, job: SyncJob, resources: Resources, options: Options, tasks: Sequence[Task]) -> Plan:
    """The imports take their turns in the reverse of the order in which they wrote."""
    run, writers = deciding.require_undoable(db, options["undo"]), dict[int, str]()
    for part in job.parts:
        written = changesets.written_by(db, run.id, part.table_id(resources))
        writers = {number: part.import_name for number, name in written if name in (None, part.import_name)} | writers
    asked = {task.part.import_name: task for task in tasks}
    turns = groupby(sorted(writers, reverse=True), writers.__getitem__)
    chosen = [asked[name]._replace(changesets=list(numbers)) for name, numbers in turns if name in asked]
    others = {
        changesets.import_name(db, number) for number in deciding.with_writes(db, run.id) if number not in writers
    }
    gone = f"That run also wrote through {plural(len(others), 'import')} that the job no longer has, which was left."
    return Plan(options, chosen or tasks[-1:], [gone] if others else [])
