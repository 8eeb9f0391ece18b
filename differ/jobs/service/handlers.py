"""Finds the handlers that installed packages register, and checks the arguments for them."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from types import SimpleNamespace
from typing import Any, get_origin, get_type_hints

from pydantic import TypeAdapter, ValidationError

from differ import logs
from differ.config.errors import suggest
from differ.config.references import Key, References
from differ.config.tree import literal
from differ.jobs.contract import JobError
from importer.wording import quote

GROUP = "differ.handlers"
CONTEXT = "context"
"""An async handler with a parameter of this name is given the service's resources."""


@cache
def _registered() -> dict[str, str]:
    from importlib.metadata import entry_points

    return {entry.name: f"{entry.module}:{entry.attr or ''}" for entry in entry_points(group=GROUP)}


def place(name: str) -> str:
    """The module and the function that are registered under a name."""
    if name not in _registered():
        _registered.cache_clear()  # It may have been installed since.
    if name not in _registered():
        remedy = suggest(name, _registered()) if _registered() else "none is installed"
        raise JobError(f"no package registers a handler {quote(name)} in the entry-point group {GROUP}; {remedy}")
    return _registered()[name]


def names() -> list[str]:
    """The names of all the handlers."""
    return sorted(_registered())


def require(references: References, name: str, key: Key) -> None:
    """Refuse a name that is not registered. The handler itself is not imported."""
    try:
        place(name)
    except JobError as error:
        references.fail(str(error), key)


@dataclass(frozen=True, slots=True)
class Handler:
    name: str
    function: Callable[..., Any]
    parameters: Mapping[str, tuple[inspect.Parameter, TypeAdapter[Any]]]
    takes_any: bool
    takes_context: bool

    @property
    def is_async(self) -> bool:
        return inspect.iscoroutinefunction(self.function)

    def check_names(self, given: Mapping[str, Any], *, complete: bool = True) -> None:
        """Refuse a parameter that it does not take and, if they are to be `complete`, the lack of one that it needs."""
        for name in given:
            if name not in self.parameters and not self.takes_any:
                raise JobError(
                    f"the handler {self.name} has no parameter {quote(name)}; {suggest(name, self.parameters)}"
                )
        for name, (parameter, _) in self.parameters.items():
            if complete and name not in given and parameter.default is parameter.empty:
                raise JobError(f"the handler {self.name} needs the parameter {name}")

    def arguments(self, given: Mapping[str, Any], *, complete: bool = True) -> dict[str, Any]:
        """The given values, each as the type that its parameter is annotated with."""
        self.check_names(given, complete=complete)
        return {
            name: self._typed(name, value) if name in self.parameters else literal(value)
            for name, value in given.items()
        }

    def _typed(self, name: str, value: Any) -> Any:
        parameter, adapter = self.parameters[name]
        kind = get_origin(parameter.annotation) or parameter.annotation
        if kind is Any:
            return literal(value)
        if kind in (list, tuple, set) and isinstance(value, str):
            value = [part.strip() for part in value.split(",")]
        elif kind is str and isinstance(value, int) and not isinstance(value, bool):
            value = str(value)
        try:
            return adapter.validate_python(value)
        except ValidationError as error:
            reason = error.errors()[0]["msg"].replace("Input should", "it should")
            shown = quote(logs.redact(str(value)))  # Cut short, a secret would no longer be recognised.
            raise JobError(f"{shown} does not suit the parameter {name} of {self.name}: {reason}") from None


def load(name: str) -> Handler:
    """Import a handler, which may take a while."""
    return _load(name, place(name))


@cache
def _load(name: str, where: str) -> Handler:
    from pkgutil import resolve_name

    try:
        function = resolve_name(where)
        signature = inspect.signature(function)
        takes_context = CONTEXT in signature.parameters and inspect.iscoroutinefunction(function)
        parameters = {
            parameter.name: _adapted(parameter, function)
            for parameter in signature.parameters.values()
            if parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
            and not (takes_context and parameter.name == CONTEXT)
        }
    except (Exception, SystemExit) as error:
        raise JobError(f"the handler {name} ({where}) cannot be loaded: {type(error).__name__}: {error}") from None
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in signature.parameters.values())
    return Handler(name, function, parameters, takes_any, takes_context)


def _adapted(parameter: inspect.Parameter, function: Callable[..., Any]) -> tuple[inspect.Parameter, TypeAdapter[Any]]:
    annotation = parameter.annotation
    if annotation is parameter.empty:
        annotation = type(parameter.default) if type(parameter.default) in (int, float, bool) else Any
    elif isinstance(annotation, str):
        # One at a time, since the context's own annotation may name what is imported only for type checkers.
        holder = SimpleNamespace(__annotations__={"it": annotation})
        annotation = get_type_hints(holder, vars(inspect.getmodule(function)), include_extras=True)["it"]
    return parameter.replace(annotation=annotation), TypeAdapter(annotation)
