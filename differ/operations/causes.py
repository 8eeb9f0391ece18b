"""Why a record is held, rejected or to be reviewed, and what to do about it, for somebody who knows no SQL.

A rejection's reason is the importer's or a database's own text, and the history keeps it as such. It is read here, so
that the rejections of past runs are told in the same words as the current ones.
"""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from differ.operations import constraints
from differ.operations.constraints import Broken
from differ.operations.wording import field_in_words
from importer.problems import Group, Problem
from importer.report import FieldChange


class Cause(NamedTuple):
    title: str
    """The same for all the records with this cause, so it quotes no record's value."""
    text: str
    next_step: str = ""
    details: str | None = None
    """A database's own words, for whoever looks after it."""


STAYING = ("unexplained", "cancelled", "doubtful")
"""The causes of the reviews whose fields give what each side has, and not a change that was made."""
_CORRECT = "Correct it in the SIS."
_ASK = "Ask your IT staff, and give them the details."
_DECIDE = "If that is meant, approve it. If not, correct the SIS and the hold ends by itself, or decline it."
_REVIEWS = {
    "changed": "Changed while it had a value that was set locally",
    "displaced": "The SIS replaced what was set locally",
    "restored": "What was set locally is back",
    "offered": "What was set locally could be set again",
    "refused": "What was set locally could not be put back",
    "unexplained": "Rows that the SIS does not have",
    "returned": "A row that was deleted locally is back",
    "cancelled": "The SIS changed a row that was deleted locally",
    "doubtful": "A value that may have been set locally",
    "writeback-conflict": "Not sent, since the SIS changed it too",
    "writeback-gone": "Not sent, since it is gone from the SIS",
    "writeback-unsendable": "Could not be sent to the SIS",
    "writeback-denied": "The SIS refused a local edit",
    "writeback-unshown": "Sent, but not shown by the SIS",
}
_OF_THE_RECORD = {
    "two different rows with th|takes the keys": (
        "Twice in the SIS",
        "The SIS has it twice, with different values.",
        "Remove or correct one of them in the SIS.",
    ),
    "outside target_where": (
        "Clashes with a record that was made locally",
        "A record that was made locally has the same key.",
        "Give one of the two another key, or delete the local one.",
    ),
    "exists in another term": (
        "Its key is in use in another term",
        "A record of another term has the same key.",
        "Give one of the two another key.",
    ),
}
_BAD_VALUE = re.compile(r"([^:\n]+): (b?['\"].*['\"](?:\.\.\.)?) ((?:is|has|holds|matches) .*)", re.DOTALL)
_BLANK = re.compile(r"([^:\n]+): is NULL, but .*")
_COMPLAINTS: dict[str, tuple[str, str]] = {
    r"is \d+ characters, too long for \D*(\d+)": ("is too long", r"may have at most \1 characters"),
    r"is (?:out of range|too large) for": ("is out of range", "is out of the range that can be stored"),
    r"has more digits than": ("has too many digits", "has more digits than can be stored"),
    r"is not valid as": ("is not valid", "is not a value that can be stored"),
    r"matches more than one row": ("is ambiguous", "more than one in the target has that code"),
    r"matches no row": ("is unknown", "the target has none with that code"),
}


def of_problem(problem: Problem) -> Cause:
    kind, reason = problem.kind, problem.reason
    if kind == "rejected":
        return of_rejection(reason, problem.fields)
    title = title_of(kind, problem.cause, reason, [group for group, _ in problem.counted])
    if kind == "review":
        return Cause(title, _sentence(reason.replace("The source", "The SIS").replace("the source", "the SIS")))
    if problem.cause:
        text = _sentence(of_hold(reason).replace("the source", "the SIS"))
        return Cause(title, text, "Approve it to send the local value to the SIS. Until then, each side keeps its own.")
    if kind == "declined":
        undone = reason.endswith("was undone")
        text = "This change was undone." if undone else f"It was held, since {of_hold(reason)}, and then declined."
        return Cause(title, text, "It is left out until the SIS changes again, or you approve it after all.")
    return Cause(title, _sentence(of_hold(reason)), _DECIDE)


def title_of(kind: str, cause: str, reason: str, groups: Sequence[Group] = ()) -> str:
    """What `of_problem` gives as the title. `groups` are those that a hold is counted in."""
    if kind == "rejected":
        return _title_of_rejection(reason)
    if kind == "review":
        return _REVIEWS.get(cause) or _capital(re.sub("[-_]", " ", cause))
    if cause:  # Only a write-back's holds have one.
        return "Not to be sent to the SIS" if kind == "declined" else "Waits to be sent to the SIS"
    if kind == "declined":
        return "Undone" if reason.endswith("was undone") else "Declined"
    return _title_of_hold(groups) if groups else "Held for approval"


def _title_of_hold(groups: Sequence[Group]) -> str:
    gravest = ("cascade", "removed", "overwritten", "blanked")
    group = min(groups, key=lambda each: (*gravest, each.kind).index(each.kind))
    what = field_in_words(group.field or group.path)
    titles = {
        "cascade": "Would delete local work too",
        "removed": f"{_capital(what)} gone from the SIS" if group.path else "Gone from the SIS",
        "overwritten": f"The SIS would replace the {what} set locally",
        "blanked": f"{_capital(what)} went blank in the SIS",
    }
    return titles.get(group.kind, "New in the SIS, while as many are gone")


def of_hold(reason: str) -> str:
    """The guard's reason, with fields and tables as people say them."""
    text = re.sub(r"(\S+)(?= would be emptied)|(?<=local values of )\S+", lambda name: field_in_words(name[0]), reason)
    text = re.sub(r"\b1 row of ([\w.]+)", lambda row: f"1 {field_in_words(row[1])}", text)
    return re.sub(r"\brows of ([\w.]+)|([^\W\d][\w.]*) rows\b(?! of)", lambda rows: _things(rows[1] or rows[2]), text)


def _things(table: str) -> str:
    """What a table's rows are, such as "meetings"."""
    name = field_in_words(table)
    return f"{name}es" if name.endswith(("ss", "x", "ch")) else f"{name.removesuffix('s')}s"


@lru_cache(maxsize=20_000)
def _title_of_rejection(reason: str) -> str:
    return of_rejection(reason).title


def of_rejection(reason: str, fields: Sequence[FieldChange] = ()) -> Cause:
    """`fields` are the changes that were refused, which have the values that a database's text leaves out."""
    if bad := _BAD_VALUE.fullmatch(reason):
        return _bad_value(reason, *bad.groups())
    if blank := _BLANK.fullmatch(reason):
        return _required(Broken("required", (blank[1],)), fields)._replace(details=reason)
    for sign, words in _OF_THE_RECORD.items():
        if re.search(sign, reason):
            return Cause(*words, details=reason)
    if broken := constraints.broken(reason):
        return _BY_RULE[broken.rule](broken, fields)._replace(details=reason)
    return Cause("Refused by the target", "The target refused this change.", _ASK, reason)


def _bad_value(reason: str, field: str, value: str, complaint: str) -> Cause:
    """A value that the importer could not convert, or look up."""
    name, step = _capital(field_in_words(field)), _CORRECT
    short = long = complaint.partition(";")[0]
    for sign, (title, text) in _COMPLAINTS.items():
        if found := re.match(sign, complaint):
            short, long = title, found.expand(text)
    if short in ("is unknown", "is ambiguous") and "code" in long:
        step = "Correct it in the SIS, or add it to the target." if short == "is unknown" else _ASK
    quoted = re.sub(r"""b?(['"])(.*?)\1(?=\.\.\.|, |$)""", r"“\2”", value)
    text = f"{name} {quoted} {long}." if long == short else f"{name} is {quoted}, and {long}."
    return Cause(f"{name} {short.partition(',')[0]}", text, step, reason)


def _names(broken: Broken) -> str:
    return " and ".join(map(field_in_words, broken.columns))


def _values(broken: Broken, fields: Sequence[FieldChange]) -> str:
    """Such as "capacity is -5", for those of a constraint's columns that were to be written."""
    said = []
    for column in broken.columns:
        given = [new for field, _, new, _ in fields if field.rpartition(".")[2].lower() == column.lower()]
        if values := list(dict.fromkeys("blank" if new is None else new for new in given)):
            several = f" in one of its rows (they have {', '.join(values)})"
            said.append(f"{field_in_words(column)} is {values[0] if len(values) == 1 else 'wrong' + several}")
    return " and ".join(said)


def _check(broken: Broken, fields: Sequence[FieldChange]) -> Cause:
    if not broken.demand:
        what = _values(broken, fields)
        text = f"{_capital(what)}, which breaks" if what else "It breaks"
        return Cause(f"Breaks the rule “{broken.name}”", f"{text} the target's rule “{broken.name}”.", _CORRECT)
    subject = field_in_words(broken.columns[0])
    title, given = f"{_capital(subject)} must {broken.demand}", _values(broken, fields)
    if not given:
        return Cause(title, f"{title}.", _CORRECT)
    return Cause(
        title, f"{_capital(given)}, and {f'{subject} ' * (len(broken.columns) > 1)}must {broken.demand}.", _CORRECT
    )


def _required(broken: Broken, fields: Sequence[FieldChange]) -> Cause:
    name = _capital(_names(broken))
    return Cause(f"{name} is blank", f"{name} is blank, and must have a value.", "Give it one in the SIS.")


def _unique(broken: Broken, fields: Sequence[FieldChange]) -> Cause:
    names, given = _names(broken) or "value", _values(broken, fields)
    text = f"{_capital(given)}, and another" if given else "Another"
    return Cause(f"Another record has the same {names}", f"{text} record has the same {names}.", _CORRECT)


def _unknown(broken: Broken, fields: Sequence[FieldChange]) -> Cause:
    name, given = _capital(_names(broken) or "a value"), _values(broken, fields)
    text = f"{_capital(given)}, and the target has no such one." if given else f"{name} is not one that the target has."
    return Cause(f"{name} is unknown", text, "Correct it in the SIS, or add it to the target.")


def _referred_to(broken: Broken, fields: Sequence[FieldChange]) -> Cause:
    other = f"one of the {_things(broken.name)}" if broken.name else "something else"
    step = "Delete or move that in the target, or put it back in the SIS."
    return Cause("Still in use in the target", f"It cannot be removed, since {other} in the target refers to it.", step)


def _reference(broken: Broken, fields: Sequence[FieldChange]) -> Cause:
    """The database has not said which end of the foreign key is at fault, but a removal has only one."""
    removes = bool(fields) and all(new is None for _, _, new, _ in fields)
    cause = _referred_to(broken, fields) if removes else _unknown(broken, ())
    return cause._replace(title="A link to another row would break")


_BY_RULE: dict[constraints.Rule, Callable[[Broken, Sequence[FieldChange]], Cause]] = {
    "check": _check,
    "required": _required,
    "unique": _unique,
    "unknown": _unknown,
    "referred_to": _referred_to,
    "reference": _reference,
}


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _sentence(text: str) -> str:
    return _capital(text) + "." * (not text.endswith((".", "?")))
