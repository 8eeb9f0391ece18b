"""Loads a whole site. What is broken is reported, and stays as it last was."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any, NoReturn

from differ.config.assembly import Additions, JobTypes, assemble, check_webhooks, read_job
from differ.config.documents import Document, top_key, validate
from differ.config.errors import ConfigError, Position, Problem, suggest
from differ.config.files import CONFIGS, SCHEDULES, SUFFIXES, Files
from differ.config.job import Job
from differ.config.references import ConfigReader
from differ.config.settings import Settings
from differ.config.shaping import xml_named
from differ.config.site import LoadedJob, Site
from differ.config.tree import MAX_ITEMS, Budget, Node, from_data
from differ.config.variables import Environment
from importer.wording import quote

Definitions = Mapping[str, Mapping[str, Any]]
"""Plain data, by job name."""

STORED = "dashboard"
"""Stands for the file in the problems of jobs that have none."""


def load_settings(home: Path, environ: Mapping[str, str] = os.environ) -> Settings:
    """Read differ.yaml. Raises ConfigError."""
    return _settings(Files(home), environ)


def load_site(
    home: Path,
    types: JobTypes,
    *,
    stored: Definitions | None = None,
    additions: Definitions | None = None,
    built_in: Definitions | None = None,
    previous: Site | None = None,
    environ: Mapping[str, str] = os.environ,
) -> Site:
    """Read the settings and every job. Raises ConfigError only if differ.yaml is broken and there is no previous site.

    `stored` are the jobs made in the dashboard, and `additions` the schedules and recipients added there to any job.
    A `built_in` job exists unless another has its name.
    """
    files = Files(home)
    problems: tuple[Problem, ...] = ()
    try:
        settings = _settings(files, environ)
    except ConfigError as error:
        if previous is None:
            raise
        settings, problems = previous.settings, error.problems
    load = _Load(ConfigReader(files, settings), types, additions or {}, previous.jobs if previous else {})
    load.problems.extend(problems)
    load.read_files()
    for name, data in (stored or {}).items():
        load.add(name, from_data(data, STORED), Budget())
    load.keep_last_good()
    for name, data in (built_in or {}).items():
        if name not in load.jobs and name not in load.broken:
            load.add(name, from_data(data, "built in"), Budget())
    load.check_chains()
    if previous and any(name in load.jobs for name in load.broken):
        settings = _with_earlier(settings, previous.settings)
    broken = {name: _redacted(settings, found) for name, found in load.broken.items()}
    return Site(home, settings, load.jobs, _redacted(settings, load.problems), broken, frozenset(files.touched))


def validate_job(site: Site, types: JobTypes, name: str, data: Mapping[str, Any]) -> LoadedJob:
    """Check a job from a form as if it were added to the site, or replaced its stored job. Raises ConfigError."""
    load = _Load(ConfigReader(Files(site.home), site.settings), types, {}, {})
    load.jobs = {other: job for other, job in site.jobs.items() if other != name}
    load.broken = {other: list(found) for other, found in site.broken.items() if other != name}
    if name in site.jobs and (origin := site.jobs[name].origin):
        load.defined[name] = origin
    load.add(name, from_data(data, STORED), Budget())
    load.check_chains()
    if load.problems:
        raise ConfigError(*_redacted(site.settings, load.problems))
    return load.jobs[name]


def _settings(files: Files, environ: Mapping[str, str]) -> Settings:
    found = [file for suffix in SUFFIXES if files.exists(file := f"{CONFIGS}/differ{suffix}")]
    if not found:
        remedy = "go to a site's folder, name one with -C, or start one with: differ init DIR"
        Node(f"{CONFIGS}/differ.yaml", None).refuse(f"there is no such file in {files.home.absolute()}; {remedy}")
    if len(found) > 1:
        Node(found[1], None).refuse(f"{found[0]} exists too; keep one")
    root = files.tree(found[0])
    if found[0].endswith(".xml"):
        _, root = top_key(root, ["differ"])
    environment = Environment(environ, files)
    try:
        document = validate(root, Settings, (), environment, _no_sql, Budget())
        check_webhooks(document, document.model.notify, document.model)
    except ConfigError as error:
        known = Settings()
        known.conceal(environment.secrets)
        raise ConfigError(*_redacted(known, list(error.problems))) from None
    document.model.conceal(environment.secrets)
    return document.model


def _with_earlier(settings: Settings, earlier: Settings) -> Settings:
    """A job that stays as it last was still needs what it named then."""
    settings.conceal(earlier.secrets)
    names = {key: getattr(earlier, key) | getattr(settings, key) for key in ("connections", "endpoints")}
    return settings.model_copy(update=names)


def _no_sql(name: str, node: Node) -> NoReturn:
    raise AssertionError("settings hold no SQL")


def _redacted(settings: Settings, problems: list[Problem]) -> tuple[Problem, ...]:
    return tuple(replace(problem, message=settings.redact(problem.message)) for problem in dict.fromkeys(problems))


class _Load:
    """The jobs of one load, as they are gathered."""

    def __init__(
        self, reader: ConfigReader, types: JobTypes, additions: Definitions, last_good: Mapping[str, LoadedJob]
    ) -> None:
        self.jobs: dict[str, LoadedJob] = {}
        self.problems: list[Problem] = []
        self.broken: dict[str, list[Problem]] = {}
        self.defined: dict[str, Position] = {}
        self._reader = reader
        self._types = types
        self._additions = additions
        self._last_good = last_good
        self._documents: dict[str, Document[Job]] = {}
        self._troubled: dict[str, tuple[Problem, ...]] = {}
        """The problems of the files that may have lost a job by mistake."""

    def read_files(self) -> None:
        try:
            listing = self._reader.files.listing(SCHEDULES)
        except ConfigError as error:
            listing = []
            self._trouble(SCHEDULES, error)
        for file in listing:
            try:
                for name, node, budget in self._jobs_in(file):
                    self.add(name, node, budget)
            except ConfigError as error:
                self._trouble(file, error)

    def _jobs_in(self, file: str) -> Iterator[tuple[str, Node, Budget]]:
        root, budget = self._reader.files.tree(file), Budget()
        if root.blank:
            had_jobs = any(job.origin and job.origin.file == file for job in self._last_good.values())
            if had_jobs and not self._reader.files.text(file).strip():
                root.refuse("this file has become empty, as after a failed copy; to retire its jobs, delete it")
            return
        _, jobs = top_key(root, ["jobs"])
        if jobs.pairs is None and not (jobs.blank or jobs.null or jobs.items == []):
            jobs.refuse("this takes each job's name, with the job's keys indented under it", "jobs")
        if len(jobs.pairs or ()) > MAX_ITEMS:
            jobs.refuse(f"there are too many jobs in this file; the limit is {MAX_ITEMS:,}", "jobs")
        for name, node in jobs.pairs or ():
            yield *xml_named(name, node), budget

    def _trouble(self, file: str, error: ConfigError) -> None:
        self.problems.extend(error.problems)
        self._troubled.setdefault(file, error.problems)

    def _break(self, name: str, error: ConfigError) -> None:
        self.problems.extend(error.problems)
        self.broken.setdefault(name, []).extend(error.problems)

    def add(self, name: str, node: Node, budget: Budget) -> None:
        try:
            if name in self.defined:
                # Neither can be trusted to be the one that is meant.
                self.jobs.pop(name, None)
                remedy = "rename one" + ", or finish moving it to the file in the dashboard" * (node.file == STORED)
                node.refuse(f"the job {quote(name)} is repeated (first at {self.defined[name]}); {remedy}", "jobs")
            self.defined[name] = node.position
            document = self._documents[name] = read_job(self._reader, self._types, name, node, budget)
            self.jobs[name] = assemble(self._reader, name, document, self._added_to(name))
        except ConfigError as error:
            self._break(name, error)
            self._troubled.setdefault(node.file, error.problems)

    def _added_to(self, name: str) -> Additions | None:
        if name not in self._additions:
            return None
        node = from_data(self._additions[name], STORED)
        return self._reader.validate(node, Additions, ("jobs", name), Budget()).model

    def keep_last_good(self) -> None:
        for name, job in self._last_good.items():
            trouble = job.origin and (self._troubled.get(job.origin.file) or self._troubled.get(SCHEDULES))
            if name not in self.jobs and (trouble or name in self.broken):
                self.jobs[name] = job
                self.broken.setdefault(name, list(trouble or ()))

    def check_chains(self) -> None:
        """Set aside the new jobs that follow an unknown job or, in the end, themselves."""
        for name, job in list(self.jobs.items()):
            for index, other in _followed(job):
                if other not in self.jobs and other not in self.broken and name not in self.broken:
                    remedy = suggest(other, self.jobs) if len(self.broken) < 20 else "check its name"
                    self._set_aside(name, f"there is no job {quote(other)}; {remedy}", index)
        while cycle := self._cycle():
            chain = " after ".join(cycle[:20])
            fresh = [name for name in cycle[1:] if name in self._documents and name not in self.broken]
            for name in fresh:
                index = next(index for index, other in _followed(self.jobs[name]) if other in cycle)
                self._set_aside(name, f"these jobs would start each other for ever: {chain}; remove one after", index)
            if not fresh:
                del self.jobs[cycle[0]]

    def _cycle(self) -> list[str]:
        graph = {name: [other for _, other in _followed(job)] for name, job in self.jobs.items() if job.job.after}
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            return list(reversed(error.args[1]))
        return []

    def _set_aside(self, name: str, message: str, index: int) -> None:
        if name not in self._documents:
            return
        try:
            self._documents[name].fail(message, ("after", index))
        except ConfigError as error:
            self._break(name, error)
        del self.jobs[name]
        if name in self._last_good:
            self.jobs[name] = self._last_good[name]


def _followed(loaded: LoadedJob) -> list[tuple[int, str]]:
    """The jobs that one runs after, each with its place in `after`."""
    return [(index, name) for index, after in enumerate(loaded.job.after) for name in after.jobs]
