"""A job while its form is open: what the form starts with, and what saving it does."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from differ.engine.runtime import Runtime
from differ.operations import authoring, editing, jobs
from differ.operations.editing import Edit
from differ.web.forms import edits, schedules
from differ.web.forms import job as job_form
from differ.web.forms.fields import Fields, joined

Part = Literal[
    "whole",  # every key of a job that is made here
    "additions",  # more schedules and recipients for any other job
    "schedules",  # what an operator may edit of either
]


@dataclass
class Draft:
    runtime: Runtime
    kind: str
    part: Part = "whole"
    name: str = ""
    """Empty for a new job."""
    stored: Mapping[str, Any] = field(default_factory=dict)
    """The keys that the form edits."""
    version: str = ""
    own_schedules: Mapping[str, Any] = field(default_factory=dict)
    """The schedules from the job's file, which the form cannot edit."""
    zone: str | None = None
    """The job's time zone, if the form has no field for it."""

    @classmethod
    async def of(cls, runtime: Runtime, name: str, *, only_schedules: bool = False) -> Self:
        version = await editing.version(runtime, name)
        if made := runtime.last_catalog.remembered.stored.get(name):
            if only_schedules:
                return cls(runtime, made["type"], "schedules", name, made, version, zone=made.get("timezone"))
            return cls(runtime, made["type"], "whole", name, made, version)
        entry, added = await jobs.find(runtime, name), await authoring.additions(runtime, name)
        part: Part = "schedules" if only_schedules else "additions"
        return cls(runtime, entry.job.type, part, name, added, version, entry.job.schedules, str(entry.loaded.zone))

    def fields(self) -> Fields:
        """The form as it opens."""
        if self.part == "whole":
            form = job_form.fill(self.stored, self.runtime.settings.notify)
        else:
            form = Fields(to=[joined(self.stored.get("recipients", ()))])
            schedules.fill(form, self.stored.get("schedules", {}))
        edits.note_opening(form, self._keys(form), self.version)
        return form

    def _keys(self, form: Fields) -> dict[str, Any]:
        if self.part == "whole":
            return job_form.keys(form, self.kind, self.runtime.settings.notify)
        recipients = {"recipients": form.listed("to")} if self.part == "additions" else {}
        return {"schedules": schedules.read(form), **recipients}

    def _changed(self, form: Fields) -> dict[str, Any]:
        return edits.since_opening(form, self._keys(form), self._keys(self.fields()))

    async def save(self, form: Fields, by: str) -> None:
        """Store what was changed in the form, and leave every other key as it now is."""
        changed, edit = self._changed(form), Edit(form.one("version") or None, schedules.renamed(form))
        if self.part == "schedules":
            new = changed.get("schedules", self.stored.get("schedules", {}))
            await authoring.set_schedules(self.runtime, self.name, new, by=by, edit=edit)
        elif self.part == "additions":
            await authoring.add_to(self.runtime, self.name, changed, by=by, edit=edit)
        elif self.name:
            await authoring.update(
                self.runtime, self.name, job_form.with_changes(self.stored, changed), by=by, edit=edit
            )
        else:
            definition = job_form.with_changes({"type": self.kind}, changed)
            await authoring.create(self.runtime, form.one("name"), definition, by=by)

    def warn_of_other_edit(self, form: Fields) -> str:
        """Say what saving again will do to somebody else's edit, and let the form do so."""
        now = self._keys(self.fields())
        theirs, ours = edits.since_opening(form, now, now), self._changed(form)
        both = [key for key in theirs if key in ours and ours[key] != theirs[key]]
        form.put({"version": self.version})
        said = ["What you typed is still here."]
        if kept := [key for key in theirs if key not in both]:
            said.append(f"Saving again keeps their change to: {joined(map(job_form.label, kept))}.")
        if both:
            said.append(f"It puts yours in place of theirs for: {joined(map(job_form.label, both))}.")
        return " ".join(said)
