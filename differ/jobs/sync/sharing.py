"""The site's other imports that fill the same tables as a job's does."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import product
from typing import TYPE_CHECKING, NamedTuple, cast

from differ.jobs.contract import Resources
from importer.databases.dialect import Dialect
from importer.databases.placeholders import statement
from importer.databases.target import Target
from importer.definition import Child, Import, Mapping, Scope
from importer.errors import DefinitionError
from importer.report import Finding

if TYPE_CHECKING:
    from importer.write.other_imports import OtherImport

_OTHER_ROWS = (
    "{} has a child named {} too, with other protected rows of {}. Rename the child in the newer import. If the rows "
    "are in fact the same, give both children one target_where"
)
_SAME_ROWS = "{} protects the rows of the child {} too, but calls it {}. Use the older import's name in both"
_OTHER_RECORDS = "; if the imports have different records, give each import a target_where of its own"


class TableWriter(NamedTuple):
    """A sync job, as far as it decides which rows are written."""

    job: str
    import_name: str
    definition: Import
    scope: Scope


def other_imports_of(ours: TableWriter, others: Iterable[TableWriter], resources: Resources) -> "list[OtherImport]":
    """The jobs that could insert again a record that ours removes. Each import and scope is given once."""
    from importer.schema.variables import with_variables
    from importer.write.other_imports import OtherImport  # It brings Polars.

    found: dict[object, OtherImport] = {}
    for other, mine, its in _conflicts(ours, others, resources):
        if _are_tops(ours, mine, other, its):
            source = resources.databases[other.definition.source]
            definition = with_variables(other.definition, resources.site.settings.vars, *_dialects(other, resources))
            found.setdefault((other.import_name, other.scope), OtherImport(other.job, definition, source, other.scope))
    return list(found.values())


def shared_children(ours: TableWriter, others: Iterable[TableWriter], resources: Resources) -> frozenset[str]:
    """The tables from which a removal has to be held, since the row may be another import's."""
    overlaps = _overlaps(ours, others, resources)
    return frozenset(mine.table for other, mine, its in overlaps if not _are_tops(ours, mine, other, its))


def name_clash(ours: TableWriter, others: Iterable[TableWriter], resources: Resources) -> str | None:
    """What is wrong, if another import of the same records names its protected children in a way that loses work.

    Baselines are kept under a child's name. So the same rows need one name, and other rows need another.
    """
    source, target = _dialects(ours, resources)
    for other in _of_same_records(ours, others, resources):
        who = f"the import {other.import_name} (job {other.job})"
        children = product(_protected_children(ours.definition), _protected_children(other.definition))
        for (name, mine), (its_name, its) in children:
            our_tables = [_address(ours, each, resources) for each in mine]
            its_tables = [_address(other, each, resources) for each in its]
            are_apart = any(_are_apart(a, b, target) for a, b in zip(mine, its))
            if name == its_name and are_apart and our_tables[-1] == its_tables[-1]:
                return _OTHER_ROWS.format(who, name, mine[-1].table) + _OTHER_RECORDS
            is_alike = our_tables == its_tables and ours.definition.source == other.definition.source and not are_apart
            if name != its_name and is_alike and _protect_the_same(mine[-1], its[-1], source, target):
                return _SAME_ROWS.format(who, name, its_name) + _OTHER_RECORDS
    return None


def _of_same_records(ours: TableWriter, others: Iterable[TableWriter], resources: Resources) -> Iterator[TableWriter]:
    """The other imports into our top table, unless their scope or their target_where sets them apart."""
    table, (_, target) = _address(ours, ours.definition, resources), _dialects(ours, resources)
    for other in _may_meet(ours, others, resources):
        is_same_table = _address(other, other.definition, resources) == table
        if is_same_table and not _are_apart(ours.definition, other.definition, target):
            yield other


def _may_meet(ours: TableWriter, others: Iterable[TableWriter], resources: Resources) -> Iterator[TableWriter]:
    """The other imports whose scope could overlap ours. One whose target's URL is wrong writes nothing."""
    for other in others:
        if other.import_name != ours.import_name and not _are_scoped_apart(ours, other):
            try:
                resources.databases[other.definition.target]
            except DefinitionError:  # That import's own runs say so.
                continue
            yield other


def _protected_children(mapping: Mapping) -> Iterator[tuple[str, list[Child]]]:
    """Each one's name, and the children from the top down to it."""
    for name, child in mapping.children.items():
        if child.protect:
            yield name, [child]
        yield from ((f"{name}.{below}", [child, *line]) for below, line in _protected_children(child))


def _protect_the_same(ours: Child, theirs: Child, source: Dialect, target: Dialect) -> bool:
    """Whether two children have the same keyed rows, however they are spelled, and protect a column in common."""

    def rows(child: Child) -> object:
        link = {column.lower(): above.lower() for column, above in child.link.items()}
        return _words(child.query, source), _words(child.target_where or "", target), link, _folded(child.key)

    return rows(ours) == rows(theirs) and bool(ours.key) and bool(_folded(ours.protect) & _folded(theirs.protect))


def _folded(names: Iterable[str]) -> set[str]:
    return set(map(str.lower, names))


@lru_cache(maxsize=1024)
def _words(sql: str, dialect: Dialect) -> tuple[str, ...]:
    """SQL with no regard to spacing, comments or letter case, except within quotes."""
    try:
        parts = statement(sql, dialect)
    except DefinitionError:  # That import's own runs say so.
        return (sql,)
    return tuple(part.text.lower() if part.kind == "word" else part.text for part in parts if not part.blank)


def sharing_findings(ours: TableWriter, others: Iterable[TableWriter], resources: Resources) -> list[Finding]:
    """A warning for each table from which our import would remove rows that another one may have inserted."""
    found = {}
    for other, mine, its in _overlaps(ours, others, resources):
        harm = (
            "so its source is read too before a record is removed"
            if _are_tops(ours, mine, other, its)
            else "so every removal from it is held"
        )
        also = f"the import {other.import_name} (job {other.job}) also fills it, {harm}"
        advice = "give each import a target_where that picks out its own rows"
        found[mine.table, other.import_name] = Finding("warning", f"table {mine.table}", f"{also}; {advice}")
    return list(found.values())


def _are_tops(ours: TableWriter, mine: Mapping, other: TableWriter, its: Mapping) -> bool:
    return mine is ours.definition and its is other.definition


def _overlaps(
    ours: TableWriter, others: Iterable[TableWriter], resources: Resources
) -> Iterator[tuple[TableWriter, Mapping, Mapping]]:
    """The conflicts in which the two imports may have different rows, and nothing tells those apart."""
    for other, mine, its in _conflicts(ours, others, resources):
        tops = ours.definition, other.definition
        same_rows = (ours.definition.source, mine.query) == (other.definition.source, its.query)
        pairs = [(mine, its), tops] if tops[0].table == tops[1].table else [(mine, its)]
        if not (same_rows or any(_are_apart(a, b, _dialects(ours, resources)[1]) for a, b in pairs)):
            yield other, mine, its


def _conflicts(
    ours: TableWriter, others: Iterable[TableWriter], resources: Resources
) -> Iterator[tuple[TableWriter, Mapping, Mapping]]:
    """Each part of our import that removes from a table, with each part of another that inserts into it."""
    for other in _may_meet(ours, others, resources):
        for mine, its in product(ours.definition.walk(), other.definition.walk()):
            undoes = mine.on_missing != "keep" and not mine.partial and its.on_new == "insert"
            if undoes and _address(ours, mine, resources) == _address(other, its, resources):
                yield other, mine, its


def _address(writer: TableWriter, mapping: Mapping, resources: Resources) -> str:
    return cast(Target, resources.databases[writer.definition.target]).address(mapping.table)


def _dialects(writer: TableWriter, resources: Resources) -> tuple[Dialect, Dialect]:
    """The source's and the target's."""
    return resources.databases[writer.definition.source].dialect, resources.databases[writer.definition.target].dialect


def _are_apart(ours: Mapping, theirs: Mapping, dialect: Dialect) -> bool:
    mine, its = (_words(each.target_where or "", dialect) for each in (ours, theirs))
    return bool(mine and its) and mine != its


def _are_scoped_apart(ours: TableWriter, theirs: TableWriter) -> bool:
    """Whether their terms or their campuses have no code in common, and the codes mean the same to both."""
    mine, its = ours.definition, theirs.definition
    codes = ((ours.scope.terms, theirs.scope.terms), (ours.scope.campuses, theirs.scope.campuses))
    alike = (mine.term_given, mine.campus_given, mine.lookups) == (its.term_given, its.campus_given, its.lookups)
    return (alike or mine.source == its.source) and any(a and b and set(a).isdisjoint(b) for a, b in codes)
