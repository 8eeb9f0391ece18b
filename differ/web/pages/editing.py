"""Adding, editing and deleting jobs.

Every button of the form posts it whole, so it works without a script. The script posts it too, to refresh a part.
"""

from collections.abc import Awaitable, Sequence
from functools import cache
from typing import Any, TypeVar
from zoneinfo import available_timezones

from fastapi import HTTPException, Response

from differ.config.errors import ConfigError
from differ.jobs.outages import Outage
from differ.operations import authoring, browsing, editing, moving, vetting
from differ.operations.errors import EditedError
from differ.web import unsaved
from differ.web.access import Admin, Operator, Viewer, page_router
from differ.web.failures import REFUSALS
from differ.web.forms import criteria, schedules
from differ.web.forms import job as job_form
from differ.web.forms.fields import Fields, joined
from differ.web.pages.drafts import Draft
from differ.web.request_context import RequestContext
from differ.web.wording import sentence

router = page_router()

T = TypeVar("T")


@cache
def _zones() -> list[str]:
    return sorted(available_timezones())


async def _attempt(context: RequestContext, work: Awaitable[T]) -> T | str:
    """The result, or the reason why there is none."""
    try:
        return await work
    except ConfigError as error:
        return "; ".join(str(each) if each.position.line else each.message for each in error.problems)
    except REFUSALS as error:
        outage = Outage.behind(error, context.runtime.settings.connections)
        # Whoever is writing a job needs the database's own reason for refusing it.
        return f"{outage.words} {outage.next_step}" if outage and not outage.is_refusal else str(error)


async def _read_schedule(context: RequestContext, row: Fields, zone: str | None) -> authoring.Reading:
    return await authoring.read_schedule(context.runtime, schedules.read_one(row), zone)


async def _look_ups(context: RequestContext, draft: Draft) -> dict[str, Any]:
    """What the form shows of the data. A refresh of a schedule's preview leaves the databases alone."""
    runtime, form = context.runtime, context.form
    found = dict[str, Any](codes=None, sample=None, columns=[], table_names=[], unfinished=criteria.unfinished(form))
    if draft.part != "whole" or form.one("only") not in ("", "work"):
        return found
    if config := form.one("config"):
        found["codes"] = await _attempt(context, authoring.codes(runtime, config))
    if connection := form.one("connection"):
        tables = await _attempt(context, authoring.tables(runtime, connection))
        found["table_names"] = [] if isinstance(tables, str) else tables
    if connection and (table := form.one("table")):
        tests = draft.stored.get("criteria", []) if form.one("locked") else criteria.read(form)
        tests, zone = [] if found["unfinished"] else tests, form.one("timezone")
        sample = found["sample"] = await _attempt(
            context, authoring.try_criteria(runtime, connection, table, tests, zone)
        )
        if isinstance(sample, str) and tests:
            sample = await _attempt(context, authoring.try_criteria(runtime, connection, table, []))
        found["columns"] = [] if isinstance(sample, str) else sample.columns
    return found


async def _show(
    context: RequestContext, draft: Draft, mistakes: Sequence[tuple[str, str]] = (), focus: str = ""
) -> Response:
    runtime, form = context.runtime, context.form
    zone, entries = form.one("timezone") or draft.zone, (await runtime.catalog()).entries
    rows = form.rows(schedules.GROUP)
    return context.page(
        "jobs/form.html",
        422 if mistakes else 200,
        draft=draft,
        declared=entries[draft.name].declared if draft.name in entries else {},
        job=await browsing.view(runtime, draft.name) if draft.name else None,
        form=form,
        mistakes=mistakes,
        errors=dict(mistakes),
        focus=focus,
        choices=await authoring.choices(runtime) if draft.part == "whole" else None,
        others=sorted(entries.keys() - {draft.name}),
        zones=_zones(),
        readings={row: await _attempt(context, _read_schedule(context, form.row(row), zone)) for row in rows},
        days={day: day.title() for day in schedules.DAYS},
        label=job_form.label,
        criteria=criteria,
        schedules=schedules,
        **await _look_ups(context, draft),
    )


async def _open(context: RequestContext, draft: Draft, fresh: Fields) -> Response:
    """The form as it was last posted, if the address names one, and otherwise a fresh one."""
    if kept := await unsaved.recall(context):
        return await _show(context, draft, kept.get("mistakes", ()), kept.get("focus", ""))
    context.form = fresh
    return await _show(context, draft)


async def _save(context: RequestContext, draft: Draft) -> Response:
    form, name = context.form, draft.name or context.form.one("name")
    if mistakes := job_form.unfinished(form):
        return await unsaved.keep(context, mistakes=mistakes)
    try:
        await draft.save(form, context.name)
    except EditedError as error:
        return await unsaved.keep(context, mistakes=[("", f"{sentence(str(error))} {draft.warn_of_other_edit(form)}")])
    except REFUSALS as error:
        return await unsaved.keep(context, mistakes=job_form.mistakes(error, name))
    notice = f"{'Saved' if draft.name else 'Added'} {name}."
    if (await browsing.view(context.runtime, name)).running:
        notice += " The run that is under way goes on as it began, and the change takes effect with the next."
    return context.redirect(context.url("jobs", name), notice)


async def _submit(context: RequestContext, draft: Draft) -> Response:
    form, focus = context.form, ""
    match form.one("action").split():
        case ["save"]:
            return await _save(context, draft)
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
        case [button]:
            focus = button
    return await (_show(context, draft) if form.one("only") else unsaved.keep(context, focus=focus))


def _new(context: RequestContext, kind: str) -> Draft:
    if kind not in vetting.KEYS:
        raise HTTPException(404)
    return Draft(context.runtime, kind)


@router.get("/job-types")
async def catalogue(context: Viewer) -> Response:
    return context.page("jobs/types.html", kinds=authoring.kinds())


@router.get("/job-types/{kind}")
async def new_form(context: Admin, kind: str) -> Response:
    if any(each.name == kind and not each.has_form for each in authoring.kinds()):
        return context.page("jobs/in_a_file.html", connections=list(context.runtime.settings.connections))
    assert context.user
    draft = _new(context, kind)
    form = draft.fields()
    form.put({"to": joined(dict.fromkeys(filter(None, (*context.runtime.settings.notify.to, context.user.email))))})
    schedules.add(form, kind, {})
    return await _open(context, draft, form)


@router.post("/job-types/{kind}")
async def create(context: Admin, kind: str) -> Response:
    return await _submit(context, _new(context, kind))


@router.get("/jobs/{name}/edit")
async def edit_form(context: Admin, name: str) -> Response:
    draft = await Draft.of(context.runtime, name)
    return await _open(context, draft, draft.fields())


@router.post("/jobs/{name}/edit")
async def edit(context: Admin, name: str) -> Response:
    return await _submit(context, await Draft.of(context.runtime, name))


@router.get("/jobs/{name}/schedules")
async def schedules_form(context: Operator, name: str) -> Response:
    draft = await Draft.of(context.runtime, name, only_schedules=True)
    return await _open(context, draft, draft.fields())


@router.post("/jobs/{name}/schedules")
async def edit_schedules(context: Operator, name: str) -> Response:
    return await _submit(context, await Draft.of(context.runtime, name, only_schedules=True))


@router.get("/jobs/{name}/move")
async def how_to_move(context: Admin, name: str) -> Response:
    await editing.definition_of(context.runtime, name)
    runs = name in context.runtime.last_catalog.entries
    return context.page(
        "jobs/move.html", name=name, yaml=await browsing.as_yaml(context.runtime, name) if runs else None
    )


@router.post("/jobs/{name}/move")
async def move(context: Admin, name: str) -> Response:
    file = await moving.hand_over(context.runtime, name, by=context.name)
    return context.redirect(context.url("jobs", name), f"Moved {name} to {file}.")


@router.get("/jobs/{name}/delete")
async def confirm_delete(context: Admin, name: str) -> Response:
    await editing.definition_of(context.runtime, name)
    return context.page("jobs/delete.html", name=name)


@router.post("/jobs/{name}/delete")
async def delete(context: Admin, name: str) -> Response:
    await editing.delete(context.runtime, name, by=context.name)
    return context.redirect(context.url("jobs"), f"Deleted {name}. Its runs stay in the history.")
