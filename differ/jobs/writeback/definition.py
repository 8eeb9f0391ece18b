"""What a `writeback` job says."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field, PrivateAttr

from differ.config.references import References, digest
from differ.config.values import PositiveDuration
from differ.jobs.contract import Resources
from differ.jobs.parameters import ResumableJob
from differ.jobs.sync.batch import BatchJob
from differ.jobs.sync.job import Codes
from differ.jobs.workflow.definition import LoadedWorkflow, load_workflow
from importer.definition import Names
from importer.errors import DefinitionError
from importer.writeback.fields import Fields

if TYPE_CHECKING:
    from differ.state.problems import Listing


class WritebackDefinition(ResumableJob):
    """Which edits to send, and by which workflow."""

    config: str
    """The import file, in configs/."""
    fields: Annotated[Names, Field(min_length=1)]
    """The protected fields to send, all of one table, such as meetings.room_id."""
    workflow: str
    """The workflow file, in configs/, that makes one edit in the source."""
    terms: Codes | None = None
    """The terms to cover, in the source's codes. Default: all."""
    campuses: Codes | None = None
    """The campuses to cover, in the source's codes. Default: all."""
    confirm_within: PositiveDuration = timedelta(hours=1)
    """How long the source may take to show an edit before it is listed for review."""
    on_crash: Literal["fail", "rerun"] = "rerun"
    """What becomes of a run whose server died."""

    _batch: BatchJob = PrivateAttr()
    _fields: Fields = PrivateAttr()
    _workflow: LoadedWorkflow = PrivateAttr()

    def load(self, references: References) -> None:
        self._batch = BatchJob(type="batch", config=(self.config,), terms=self.terms, campuses=self.campuses)
        self._batch.load(references)
        try:
            self._fields = Fields.named(self._batch.sync.definition, self.fields)
        except DefinitionError as error:
            references.fail(str(error), "fields")
        self._workflow = load_workflow(references, self.workflow, "workflow")

    @property
    def batch(self) -> BatchJob:
        """A job that would import the same records. It is never run."""
        return self._batch

    @property
    def sent_fields(self) -> Fields:
        return self._fields

    @property
    def loaded(self) -> LoadedWorkflow:
        return self._workflow

    @property
    def workflow_digest(self) -> str:
        return digest(self._workflow.definition.model_dump_json(warnings=False), repr(self.parameters))

    def listing(self, resources: Resources) -> Listing:
        """The problems that concern it: its own holds, and its table's reviews."""
        return self._batch.listing(resources)._replace(cause=self._fields.owner)

    def import_id(self, resources: Resources) -> str:
        return self._batch.import_id(resources)

    def check_keys(self, keys: Iterable[str]) -> None:
        self._batch.check_keys(keys)

    def lacking(self, columns: Iterable[str]) -> str | None:
        """Says what its workflow needs that a row with these columns does not give, if anything."""
        given = [name for column in columns for name in (column, f"old_{column}")]
        return self._workflow.lacking([*given, "old", "key", *self.parameters], "the row in the source")
