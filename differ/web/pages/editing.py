"""Adding, editing and deleting jobs.

Every button of the form posts it whole, so it works without a script. The script posts it too, to refresh a part.
"""

from collections.abc import Awaitable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar
from zoneinfo import available_timezones

from fastapi import HTTPException, Response

from differ.config.errors import ConfigError
from differ.operations import authoring, browsing, editing, jobs
from differ.web.access import Admin, Viewer, page_router
from differ.web.failures import REFUSALS
from differ.web.forms import criteria, schedules
from differ.web.forms import job as job_form
from differ.web.forms.fields import Fields, joined
from differ.web.visit import Visit

router = page_router()

T = TypeVar("T")


@dataclass
class Draft:
    """A job while its form is open."""

    kind: str
    name: str = ""
    """Empty for a new job."""
    stored: Mapping[str, Any] | None = None
    """None for a job from a file, which can only be given more schedules and recipients."""
    own_schedules: Mapping[str, Any] = field(default_factory=dict)
    zone: str | None = None


@cache
def _zones() -> list[str]:
    return sorted(available_timezones())


async def _attempt(work: Awaitable[T]) -> T | str:
    """The result, or the reason why there is none."""
    try:
        return await work
    except ConfigError as error:
        return "; ".join(str(each) if each.position.line else each.message for each in error.problems)
    except REFUSALS as error:
        return str(error)


async def _read_schedule(visit: Visit, row: Fields, zone: str | None) -> authoring.Reading:
    return await authoring.read_schedule(visit.runtime, schedules.read_one(row), zone)


async def _look_ups(visit: Visit, draft: Draft, form: Fields) -> dict[str, Any]:
    """What the form shows of the data. A refresh of a schedule's preview leaves the databases alone."""
    runtime, found = visit.runtime, dict[str, Any](codes=None, sample=None, columns=[])
    if form.one("only") not in ("", "work"):
        return found
    if config := form.one("config"):
        found["codes"] = await _attempt(authoring.codes(runtime, config))
    if (connection := form.one("connection")) and (table := form.one("table")):
        tests = draft.stored.get("criteria", []) if form.one("locked") and draft.stored else criteria.read(form)
        sample = found["sample"] = await _attempt(authoring.try_criteria(runtime, connection, table, tests))
        if isinstance(sample, str) and tests:
            sample = await _attempt(authoring.try_criteria(runtime, connection, table, []))
        found["columns"] = [] if isinstance(sample, str) else sample.columns
    return found


async def _show(
    visit: Visit, draft: Draft, form: Fields, mistakes: Sequence[tuple[str, str]] = (), focus: str = ""
) -> Response:
    runtime, zone = visit.runtime, form.one("timezone") or draft.zone
    readings = {row: await _attempt(_read_schedule(visit, form.row(row), zone)) for row in form.rows(schedules.GROUP)}
    entries = (await runtime.catalog()).entries
    return visit.page(
        "jobs/form.html",
        422 if mistakes else 200,
        draft=draft,
        declared=entries[draft.name].declared if draft.name in entries else {},
        job=await browsing.view(runtime, draft.name) if draft.name else None,
        form=form,
        mistakes=mistakes,
        errors=dict(mistakes),
        focus=focus,
        choices=await authoring.choices(runtime),
        others=sorted(entries.keys() - {draft.name}),
        zones=_zones(),
        readings=readings,
        days={day: day.title() for day in schedules.DAYS},
        criteria=criteria,
        **await _look_ups(visit, draft, form),
    )


async def _save(visit: Visit, draft: Draft, name: str) -> None:
    runtime, form = visit.runtime, visit.form
    if draft.stored is None:
        added = schedules.read(form)
        await editing.set_additions(runtime, name, schedules=added, recipients=form.listed("to"), by=visit.name)
    else:
        store = authoring.update if draft.name else authoring.create
        await store(runtime, name, job_form.read(form, draft.stored, runtime.settings.notify), by=visit.name)


async def _submit(visit: Visit, draft: Draft) -> Response:
    form, focus = visit.form, ""
    match form.one("action").split():
        case ["add", schedules.GROUP]:
            focus = f"{schedules.add(form, draft.kind, draft.own_schedules)}-name"
        case ["add", criteria.GROUP]:
            focus = f"{criteria.add(form)}-column"
        case ["add", job_form.AFTER]:
            focus = f"{form.add_row(job_form.AFTER, {})}-job"
        case ["add", job_form.AFTER_ALL]:
            form.add_row(job_form.AFTER_ALL, {})
            focus = f"add-{job_form.AFTER_ALL}"
        case ["remove", row]:
            form.remove_row(row)
            focus = f"add-{row.rstrip('0123456789')}"
        case ["save"]:
            name = draft.name or form.one("name")
            try:
                await _save(visit, draft, name)
            except REFUSALS as error:
                return await _show(visit, draft, form, job_form.mistakes(error, name))
            return visit.redirect(visit.url("jobs", name), f"{'Saved' if draft.name else 'Added'} {name}.")
    return await _show(visit, draft, form, focus=focus)


def _new(kind: str) -> Draft:
    if kind not in authoring.KEYS:
        raise HTTPException(404)
    return Draft(kind, stored={"type": kind})


async def _existing(visit: Visit, name: str) -> Draft:
    if stored := (await visit.runtime.catalog()).remembered.stored.get(name):
        return Draft(stored["type"], name, stored)
    entry = await jobs.find(visit.runtime, name)
    return Draft(entry.job.type, name, None, entry.job.schedules, str(entry.loaded.zone))


@router.get("/job-types")
async def catalogue(visit: Viewer) -> Response:
    return visit.page("jobs/types.html", kinds=authoring.kinds())


@router.get("/job-types/{kind}")
async def new_form(visit: Admin, kind: str) -> Response:
    if any(each.name == kind and not each.has_form for each in authoring.kinds()):
        return visit.page("jobs/in_a_file.html", connections=list(visit.runtime.settings.connections))
    assert visit.user
    draft, site = _new(kind), visit.runtime.settings.notify
    form = job_form.fill({}, site)
    form.put({"to": joined(dict.fromkeys(filter(None, (*site.to, visit.user.email))))})
    schedules.add(form, kind, {})
    return await _show(visit, draft, form)


@router.post("/job-types/{kind}")
async def create(visit: Admin, kind: str) -> Response:
    return await _submit(visit, _new(kind))


@router.get("/jobs/{name}/edit")
async def edit_form(visit: Admin, name: str) -> Response:
    draft = await _existing(visit, name)
    if draft.stored is not None:
        return await _show(visit, draft, job_form.fill(draft.stored, visit.runtime.settings.notify))
    additions, form = await authoring.additions(visit.runtime, name), Fields()
    form.put({"to": joined(additions["recipients"])})
    schedules.fill(form, additions["schedules"])
    return await _show(visit, draft, form)


@router.post("/jobs/{name}/edit")
async def edit(visit: Admin, name: str) -> Response:
    return await _submit(visit, await _existing(visit, name))


@router.get("/jobs/{name}/delete")
async def confirm_delete(visit: Admin, name: str) -> Response:
    await editing.definition_of(visit.runtime, name)
    return visit.page("jobs/delete.html", name=name)


@router.post("/jobs/{name}/delete")
async def delete(visit: Admin, name: str) -> Response:
    await editing.delete(visit.runtime, name, by=visit.name)
    return visit.redirect(visit.url("jobs"), f"Deleted {name}. Its runs stay in the history.")
