"""The keys of a `query` job, and the workflow that they name."""

from collections.abc import Sequence
from datetime import timedelta

from pydantic import Field, PrivateAttr

from differ.config.references import References
from differ.config.values import Duration
from differ.jobs.contract import JobError
from differ.jobs.parameters import ResumableJob
from differ.jobs.query.selection import SelectingJob, require_columns
from differ.jobs.workflow.definition import LoadedWorkflow, load_workflow
from importer.definition import Names


class QueryDefinition(SelectingJob, ResumableJob):
    """What a query job's file says. It is apart from `QueryJob` so that the code which runs the job can import it."""

    workflow: str
    """The workflow file, in configs/. It can name the records' columns."""
    key: Names = ()
    """The columns that name a record in the history and the log. Default: the first."""
    trigger_interval: Duration = timedelta(milliseconds=50)
    """The pause between records, or between batches."""
    batch_size: int = Field(default=1, ge=1)
    """How many records are handled between two pauses."""
    limit: int | None = Field(default=None, ge=1)
    """The most records to handle in one run."""

    _workflow: LoadedWorkflow = PrivateAttr()

    def load(self, references: References) -> None:
        super().load(references)
        self._workflow = load_workflow(references, self.workflow, "workflow")

    def check_columns(self, columns: Sequence[str]) -> None:
        require_columns(columns, self.key, "key")
        given = [*columns, *self.parameters, "record"]
        if lacking := self._workflow.lacking(given, "the query" if self.query else "the table"):
            raise JobError(lacking)
        require_columns(columns, [name for name in columns if name.lower() in self._workflow.needs], "the workflow")
