"""The form of a job."""

from collections.abc import Mapping
from typing import Any

from differ.config.errors import ConfigError
from differ.config.notify import Notify
from differ.operations.authoring import EXPORTS, KEYS
from differ.operations.errors import NameTakenError, UsageError
from differ.web.forms import criteria, schedules
from differ.web.forms.fields import Fields, filled, joined
from differ.web.wording import parameters
from importer.wording import quote

AFTER = "after"
AFTER_ALL = "together"
_COMMON = ("description", "timezone", "timeout", "missed")
_TEXTS = (
    "config",
    "connection",
    "table",
    "workflow",
    "handler",
    "trigger_interval",
    "batch_size",
    "limit",
    "delimiter",
)
_LISTS = ("key", "mail_to")
_CODES = ("terms", "campuses")
_NOTIFY_TEXTS = ("overdue_after", "template")
_SWITCHES = ("archive", "byte_order_mark")


def fill(definition: Mapping[str, Any], site: Notify) -> Fields:
    """The fields that show a stored job. What it leaves out of `notify` is the site's."""
    form, notify = Fields(), site.model_dump(mode="json") | definition.get("notify", {})
    form.put({key: definition.get(key) for key in (*_COMMON, *_TEXTS, *_CODES, *_SWITCHES)})
    form.put({key: joined(definition.get(key, ())) for key in _LISTS})
    form.put({"to": joined(notify["to"]), **{key: notify[key] for key in ("when", *_NOTIFY_TEXTS)}})
    form.put(
        {
            "webhook": [name for name in notify["webhook"] if "/" not in name],
            "active": definition.get("active", True),
            "retries": definition.get("retries", {}).get("count"),
            "file": definition.get("file", "").removeprefix(f"{EXPORTS}/"),
            "parameters": parameters(definition.get("parameters", {})),
        }
    )
    schedules.fill(form, definition.get("schedules", {}))
    criteria.fill(form, definition.get("criteria", ()))
    for after in definition.get("after", ()):
        form.add_row(AFTER_ALL if "all" in after else AFTER, after)
    return form


def read_parameters(text: str) -> dict[str, str]:
    found = {}
    for line in filter(str.strip, text.splitlines()):
        name, equals, value = (part.strip() for part in line.partition("="))
        if not (name and equals) or name in found:
            raise UsageError(f"the parameter {quote(line)} needs a name of its own and a value, as in days = 7")
        found[name] = value
    return found


def _keys(form: Fields, kind: str, site: Notify) -> dict[str, Any]:
    own = {
        **{key: form.one(key) for key in _TEXTS},
        **{key: form.listed(key) for key in _LISTS},
        **{key: list(dict.fromkeys([*form.all(key), *form.listed(f"other_{key}")])) for key in _CODES},
        **{key: bool(form.one(key)) for key in _SWITCHES},
        "file": form.one("file") and f"{EXPORTS}/{form.one('file')}",
        "criteria": criteria.read(form),
    }
    return {
        "type": kind,
        **{key: form.one(key) for key in _COMMON},
        **{key: value for key, value in own.items() if key in KEYS[kind]},
        "active": bool(form.one("active")),
        "schedules": schedules.read(form),
        "after": _after(form),
        "parameters": read_parameters(form.one("parameters")),
        "retries": filled({"count": form.one("retries")}),
        "notify": _notify(form, site),
    }


def _after(form: Fields) -> list[dict[str, Any]]:
    """The rows that name a job to follow, or several to wait for."""
    found = []
    for row in map(form.row, [*form.rows(AFTER), *form.rows(AFTER_ALL)]):
        if jobs := filled({"job": row.one("job"), "all": row.all("all")}):
            found.append(jobs | filled({"delay": row.one("delay"), "even_if_failed": bool(row.one("even_if_failed"))}))
    return found


def _notify(form: Fields, site: Notify) -> dict[str, Any]:
    """Only what departs from the site's, so that the job goes on following the rest."""
    usual = fill({}, site)
    lists = {"to": form.listed("to"), "when": form.all("when"), "webhook": form.all("webhook")}
    theirs = {"to": usual.listed("to"), "when": usual.all("when"), "webhook": usual.all("webhook")}
    found: dict[str, Any] = {key: items for key, items in lists.items() if set(items) != set(theirs[key])}
    return found | {key: form.one(key) for key in _NOTIFY_TEXTS if form.one(key) not in ("", usual.one(key))}


def read(form: Fields, stored: Mapping[str, Any], site: Notify) -> dict[str, Any]:
    """The job's keys. Those that were not touched stay as they are stored, with whatever the form has no field for."""
    before, after = (_keys(each, stored["type"], site) for each in (fill(stored, site), form))
    changed = {key: value for key, value in after.items() if value != before[key]}
    if changed.get("retries"):
        changed["retries"] = stored.get("retries", {}) | changed["retries"]
    return filled({**stored, **changed})


def mistakes(error: Exception, name: str) -> list[tuple[str, str]]:
    """Each message, with the field that it is about if there is one."""
    if not isinstance(error, ConfigError):
        return [("name" if isinstance(error, NameTakenError) else "", str(error))]
    found = []
    for problem in error.problems:
        if problem.position.line:
            found.append(("", str(problem)))
            continue
        key, _, rest = problem.key.removeprefix(f"jobs.{name}").lstrip(".").partition(".")
        key = key.partition("[")[0]
        if key == "schedules":
            found.append(("schedules", f"the schedule {rest.rpartition('.')[0] or rest}: {problem.message}"))
        else:
            field = {"jobs": "name", "notify": rest.partition("[")[0].partition(".")[0], "recipients": "to"}
            found.append((field.get(key, key), problem.message))
    return found
