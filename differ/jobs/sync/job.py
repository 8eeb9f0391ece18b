"""What batch and real-time jobs have in common."""

from __future__ import annotations

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeVar, cast

from pydantic import Field, PlainSerializer, PrivateAttr

from differ.config.references import References
from differ.config.sync import Sync, load_syncs
from differ.jobs.changes.definition import OnChange, load_triggers
from differ.jobs.contract import Context, JobError, JobType, Resources, Slot
from differ.jobs.sync.sharing import TableWriter, name_clash, other_imports_of, shared_children, sharing_findings
from importer.definition import Import, Names, Scope
from importer.errors import DefinitionError
from importer.keys import names, parts, split
from importer.problems import Neighbours, plain_code
from importer.wording import quote

if TYPE_CHECKING:
    from differ.config.site import Site
    from differ.detection.differencer import Differencer
    from differ.state.problems import Listing
    from importer.databases.target import Target
    from importer.journal import Journal
    from importer.report import Finding, Outcome
    from importer.updater import Updater
    from importer.write.other_imports import OtherImports

Codes = Annotated[Names, Field(min_length=1)]
T = TypeVar("T")


def _one_or_several(files: Names) -> str | list[str]:
    return files[0] if len(files) == 1 else list(files)


def imports_of(site: Site) -> Iterator[tuple[str, SyncJob]]:
    """Each import of each of a site's sync jobs, with the job's name."""
    for name, loaded in site.jobs.items():
        yield from ((name, part) for part in (loaded.job.parts if isinstance(loaded.job, SyncJob) else ()))


def _definitions_of(site: Site) -> dict[str, Import]:
    """By the import's name."""
    if "imports" not in site.derived:
        site.derived["imports"] = {part.import_name: part.sync.definition for _, part in imports_of(site)}
    return cast("dict[str, Import]", site.derived["imports"])


class SyncJob(JobType):
    """A job that makes target tables follow source queries.

    A job with several imports has `parts`, each of which is like a job with one. What is asked of the whole job about
    a single import, such as its table, is answered for the last.
    """

    imports = ("differ.jobs.sync.running", "differ.jobs.sync.reconciling", "differ.detection.differencer")

    config: Annotated[Codes, PlainSerializer(_one_or_several)]
    """The import or differencer file, in configs/. Several run in order, as one run."""
    terms: Codes | None = None
    """The terms to cover, in the source's codes. Default: all."""
    campuses: Codes | None = None
    """The campuses to cover, in the source's codes. Default: all."""
    on_change: tuple[OnChange, ...] = ()
    """The workflows to run for each record in which a field changed."""
    on_crash: Literal["fail", "rerun"] = "rerun"
    """What becomes of a run whose server died."""

    _sync: Sync = PrivateAttr()
    _parts: tuple[Any, ...] = PrivateAttr(())
    _is_part: bool = PrivateAttr(False)
    _neighbours: tuple[object, Neighbours] | None = PrivateAttr(None)
    """A cache of `neighbours`, with the site for which it holds."""

    def load(self, references: References) -> None:
        syncs = load_syncs(references, self.config, self.scope)
        load_triggers(references, self.on_change, {name: sync.definition for name, sync in syncs.items()})
        *_, self._sync = syncs.values()
        self._parts = tuple(self._part(*each) for each in zip(self.config, syncs.values())) if len(syncs) > 1 else ()

    def _part(self, config: str, sync: Sync) -> Self:
        own = {
            "config": (config,),
            "terms": self.terms if sync.definition.term else None,
            "campuses": self.campuses if sync.definition.campus else None,
            "on_change": tuple(trigger for trigger in self.on_change if trigger.watched == sync.name),
        }
        part = self.model_copy(update=own)
        part._sync, part._parts, part._is_part, part._neighbours = sync, (), True, None
        return part

    @property
    def parts(self) -> Sequence[Self]:
        """A job for each of its imports, in order."""
        return self._parts or (self,)

    @property
    def name_in_job(self) -> str | None:
        """Its import's name, if that is one of several in a job."""
        return self.import_name if self._is_part else None

    def about(self, message: str) -> str:
        """A message that says which import it is about, where that is not plain."""
        return f"{self.import_name}: {message}" if self._is_part else message

    def for_terms(self, terms: Sequence[str] | None) -> Self:
        """The job, narrowed to some of its terms."""
        if not terms:
            return self
        if not any(part.sync.definition.term for part in self.parts):
            raise JobError("it has no terms to choose from, since no import of it has term:")
        if self.terms and (others := [term for term in terms if term not in self.terms]):
            raise JobError(
                f"it covers {', '.join(self.terms)}, and not {quote(others[0])}; add that to its terms first"
            )
        job = self.model_copy(update={"terms": tuple(dict.fromkeys(terms))})
        job._parts, job._neighbours = tuple(job._part(part.config[0], part.sync) for part in self._parts), None
        return job

    @property
    def sync(self) -> Sync:
        """What its config says."""
        return self._sync

    @property
    def scope(self) -> Scope:
        return Scope(terms=self.terms, campuses=self.campuses)

    def with_variables(self, resources: Resources) -> Sync:
        """What its config says, with the site's vars written into its SQL."""
        from importer.schema.variables import fill_in, with_variables

        (definition, detection), variables = self.sync, resources.site.settings.vars
        source, target = (resources.databases[name].dialect for name in (definition.source, definition.target))
        query = detection.query and fill_in(detection.query, variables, source)
        return Sync(
            with_variables(definition, variables, source, target), detection.model_copy(update={"query": query})
        )

    def check_keys(self, keys: Iterable[str]) -> None:
        """Raise `JobError` for a key with too few or too many parts."""
        self.keys_by_part(keys)

    def keys_by_part(self, keys: Iterable[str]) -> list[tuple[Self, list[str]]]:
        """Typed keys, shared out among the imports."""
        found: dict[str, list[str]] = {}
        for typed in dict.fromkeys(keys):
            chosen, key = self.parts_for(typed)
            errors = []
            for part in chosen:
                try:
                    parts(part.sync.definition, key)
                except DefinitionError as error:
                    errors.append(part.about(str(error)))
                else:
                    found.setdefault(part.import_name, []).append(key)
            if len(errors) == len(chosen):
                raise JobError(errors[-1])
        return [(part, found[part.import_name]) for part in self.parts if part.import_name in found]

    def parts_for(self, typed: str) -> tuple[Sequence[Self], str]:
        """The imports that a key may be of, and the key there. It may begin with one's name, as `rooms:A1` does."""
        for part in self._parts:
            if typed.strip().startswith(prefix := f"{part.import_name}:"):
                return [part], typed.strip().removeprefix(prefix)
        return self.parts, typed

    def table_id(self, resources: Resources) -> str:
        """What the state calls its target table."""
        from differ.jobs.sync.memory import table_id

        return table_id(self.address(resources))

    def address(self, resources: Resources) -> str:
        definition = self.sync.definition
        return cast("Target", resources.databases[definition.target]).address(definition.table)

    def import_id(self, resources: Resources) -> str:
        """What the state calls its import. Two imports into one table may each have a label of their own."""
        return f"{self.table_id(resources)} {self.import_name}"

    @property
    def import_name(self) -> str:
        return self.sync.name

    def neighbours(self, resources: Resources) -> Neighbours:
        """What the site's other imports write to the same target."""
        if self._neighbours is None or self._neighbours[0] is not resources.site:
            if clash := name_clash(*self._writers(resources), resources):
                raise DefinitionError(clash)
            sharing = frozenset(self._of_same_table(resources.site))
            filled = [at for each in self._of_same_target(resources.site).values() for at in each.walk()]
            shared = shared_children(*self._writers(resources), resources)
            self._neighbours = resources.site, Neighbours(self.import_name, sharing, filled, shared)
        return self._neighbours[1]

    def _of_same_target(self, site: Site) -> dict[str, Import]:
        """The site's other imports into its target, by name."""
        ours, target = self.import_name, self.sync.definition.target
        return {name: each for name, each in _definitions_of(site).items() if each.target == target and name != ours}

    def _of_same_table(self, site: Site) -> list[str]:
        table = self.sync.definition.table.lower()
        return sorted(name for name, each in self._of_same_target(site).items() if each.table.lower() == table)

    def other_imports(self, resources: Resources) -> OtherImports:
        """The other jobs whose sources are read before a record is removed, since they may have it."""
        return lambda: other_imports_of(*self._writers(resources), resources)

    def _writers(self, resources: Resources) -> tuple[TableWriter, list[TableWriter]]:
        """This job, and the site's sync jobs that are active."""

        def writer(name: str, job: SyncJob) -> TableWriter:
            return TableWriter(name, job.import_name, job.sync.definition, job.scope)

        return writer("", self), [writer(name, part) for name, part in imports_of(resources.site) if part.active]

    def sharing_findings(self, resources: Resources) -> list[Finding]:
        return sharing_findings(*self._writers(resources), resources)

    def listing(self, resources: Resources) -> Listing:
        """Its part of its table's list of problems."""
        from differ.state.problems import Listing

        others = self._of_same_table(resources.site)
        return Listing(self.table_id(resources), self.terms, self.campuses, others, address=self.address(resources))

    def key_test(self, values: Mapping[str, Collection[str]] | None = None) -> Callable[[str], bool] | None:
        """Whether a key is in the job's terms and campuses, as far as its parts say, and has one of some values.

        None if every key is.
        """
        from differ.state.labels import folded

        definition, wanted = self.sync.definition, list((values or {}).items())
        columns, inputs = names(definition), {name.lower(): each.inputs[0] for name, each in definition.lookups.items()}
        for column, codes in ((definition.term, self.terms), (definition.campus, self.campuses)):
            if column and codes:
                wanted.append((inputs.get(column.lower(), column).lower(), codes))

        def plain(code: str) -> str:
            return plain_code(folded(code))

        tests = [(columns.index(name), {*map(plain, some)}) for name, some in wanted if name in columns]

        @cache
        def admits(key: str) -> bool:
            given = split(key)
            for place, some in tests:
                if len(given) != len(columns) or (given[place] not in some and plain(given[place]) not in some):
                    return False
            return True

        return admits if tests else None

    @abstractmethod
    def differencer(self, resources: Resources) -> Differencer:
        """A new differencer that sees the records as this job's runs do."""

    def updater(self, resources: Resources) -> Updater:
        return self.differencer(resources).updater

    def differencer_for_run(self, context: Context) -> Differencer:
        """The differencer that is kept between runs. After a start, or a change of scope or config, it is a new one."""
        return self.keep(context, lambda: self.differencer(context))

    def keep(self, context: Context, make: Callable[[], T], name: str = "") -> T:
        """An object that this import keeps between runs, which `make` makes the first time."""
        return context.slot.get(lambda: defaultdict[tuple[str, str], Slot](Slot))[self.import_name, name].get(make)

    def updater_for_run(self, context: Context) -> Updater:
        return self.differencer_for_run(context).updater

    def may_give_way(self, context: Context) -> bool:
        """Whether a run that met another program's lock is skipped, and does not fail."""
        return False

    @abstractmethod
    async def cover_scope(self, context: Context, journal: Journal) -> Outcome:
        """Bring all the job's records up to date."""
