"""Binds an import to its queries' and tables' columns, and says exactly what is wrong where it does not fit."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from importer.databases.catalog import Column, Table
from importer.databases.conversion import Bad, convert
from importer.databases.stored import form_of
from importer.definition import Child, Import, Mapping, Mark, Scope, ScopeColumn, label_parts
from importer.errors import DefinitionError
from importer.schema.bound import BoundImport, Field, Level, SourceColumns
from importer.schema.columns import column_of, find_column, unknown
from importer.schema.fills import bind_fills, for_inserts

Described = Sequence[tuple[str, str | None]]


def _source_columns(described: Described, query: str) -> SourceColumns:
    columns: SourceColumns = {}
    for name, type in described:
        if name.lower() in columns:
            raise DefinitionError(f"{query} has two columns named {name!r}; rename one with AS")
        columns[name.lower()] = (name, type)
    return columns


def _in_query(level: Level, name: str, why: str) -> str:
    if name.lower() not in level.source:
        raise unknown(f"{level.named(why)}: the query for {level.mapping.table} has no column", name, level.source)
    return name.lower()


def _field(level: Level, name: str, why: str) -> int:
    """The position of a field, named by its column or, for a lookup, by its only input."""
    names = [field.column.name.lower() for field in level.fields]
    if name.lower() in names:
        return names.index(name.lower())
    for position, field in enumerate(level.fields):
        if field.inputs == (name.lower(),):
            return position
    raise unknown(f"{level.named(why)}: the import into {level.mapping.table} writes no column", name, names)


def bind(
    definition: Import,
    scope: Scope,
    sources: Sequence[Described],
    tables: Sequence[Table],
    compare: Sequence[str] = (),
    detection_query: tuple[str, Described] | None = None,
) -> BoundImport:
    """Bind an import. `sources` and `tables` have an item for each mapping, in the order of `Mapping.walk`."""
    root = _level(definition, "", None, iter(enumerate(zip(sources, tables))))
    term, campus = (_scoping(root, given, why) for why, given in _scope_columns(definition).items())
    bound = BoundImport(root, term, campus, definition.label)
    for name in (text for text, is_column in label_parts(definition.label or "") if is_column):
        _in_query(root, name, "label")
    for codes, position, name in ((scope.terms, bound.term, "term"), (scope.campuses, bound.campus, "campus")):
        if codes and position is None:
            raise DefinitionError(f"the scope names a {name}, so the import needs `{name}:` with the column to filter")
    for level in bound.levels[1:]:
        _check_inherited(level, definition)
    if detection_query:
        bound.detection_query = (detection_query[0], _source_columns(detection_query[1], "the differencer's query"))
    _choose_compared(bound, compare, scope)
    return bound


def _check_inherited(child: Level, definition: Import) -> None:
    """A child may repeat its record's source, target, term and campus, but not differ from them.

    A record is read, scoped and written whole.
    """
    for name, others in {"source": (), "target": (), "term": child.join, "campus": child.join}.items():
        given, inherited = getattr(child.mapping, name), getattr(definition, name)
        if given not in (None, inherited) and given.lower() not in others:
            raise DefinitionError(f"{child.named(name)}: a child has its record's {name}, not {given!r}; leave it out")


def _scope_columns(mapping: Mapping) -> dict[str, str | ScopeColumn | None]:
    return {"term": mapping.term_given, "campus": mapping.campus_given} if isinstance(mapping, Import) else {}


def _derived(level: Level, given: ScopeColumn, why: str) -> Field:
    """The field that stands for a term or a campus which has no column. It is compared as text."""
    source = _in_query(level, given.source, f"{why}.source")
    name = f"{why} code" if find_column(level.table, source) else source
    return Field(Column(name, "text", "varchar", "text", "text"), name, (source,), expression=given.target)


def _scoping(root: Level, name: str | ScopeColumn | None, why: str) -> int | None:
    if isinstance(name, ScopeColumn):
        return [field.column for field in root.fields].index(_derived(root, name, why).column)
    position = None if name is None else _field(root, name, why)
    if position is not None and len(root.fields[position].inputs) > 1:
        raise DefinitionError(f"{why}: {name} is looked up from several columns, so one code cannot filter it")
    return position


def _level(
    mapping: Mapping, path: str, parent: Level | None, described: Iterator[tuple[int, tuple[Described, Table]]]
) -> Level:
    number, (source, table) = next(described)
    if table.unwritable:
        raise DefinitionError(table.unwritable)
    level = Level(
        number,
        path,
        mapping,
        table,
        _source_columns(source, f"the query for {mapping.table}"),
        trim=parent.trim if parent and mapping.trim is None else bool(mapping.trim),
        guard=parent.guard if parent and "guard" not in mapping.model_fields_set else mapping.guard,
        parent=parent,
    )
    link = _relate(level, parent, mapping) if parent and isinstance(mapping, Child) else {}
    level.on_write = bind_fills(table, mapping.on_write, level.named("on_write"))
    level.on_insert = for_inserts(bind_fills(table, mapping.on_insert, level.named("on_insert")), level.on_write)
    level.fields = list(_fields(level, link))
    level.stored = [field.column for field in level.fields]
    if any(column.restamped for column in level.stored):
        level.table = replace(table, alters=True)
    level.link, level.parent_link = tuple(map(level.position, link)), tuple(link.values())

    written = {column.name.lower() for column in level.stored[: len(level.fields)]}
    implied = ({column.name.lower() for column in link} | set(level.join)) - written
    level.key = tuple(_field(level, name, "key") for name in mapping.key if name.lower() not in implied)
    protected = [_field(level, name, "protect") for name in mapping.protect]
    level.protected = level.by_name(position for position in protected if position not in level.key)
    level.is_one_value = not {*protected}.isdisjoint(level.key)
    if level.is_one_value and not level.keeps_rows:
        what = "a partial child's" if parent else "a record's"
        raise DefinitionError(f"{level.named('protect')}: a column of {what} key cannot be protected")
    unique: Sequence[Column] = [column_of(table, name, "key") for name in table.primary_key]
    # SQLite leaves NULL in a primary key that nothing fills, and no row can be found by that.
    filled = [*level.stored, *(each.column for each in level.on_insert)]
    if not unique or any(c.nullable and not c.defaulted and c not in filled for c in unique):
        if level.derived.keys() & level.key:
            raise DefinitionError(f"key: a part of it has no column in {table.sql}, so the table needs a primary key")
        # A row outside a child's target_where may have the same key.
        unique = () if mapping.key and not (parent and mapping.target_where) else table.address
    if not unique and not mapping.key:
        raise DefinitionError(f"{path}: {table.sql} is a view or is partitioned, and has no primary key; give it a key")
    identity = dict.fromkeys([*map(level.position, unique), *level.link, *level.key])
    level.identity = tuple(position for position in identity if position not in level.derived)
    if isinstance(mapping.on_missing, Mark):
        _marks(level, mapping.on_missing)
    level.children = [_level(child, level.named(name), level, described) for name, child in mapping.children.items()]
    _check_fills(level)
    _check_rules(level)
    return level


def _check_rules(level: Level) -> None:
    """A run has to get back the rows that it inserts and updates. It can look for those that it deletes."""
    updates = bool(level.mark or {*level.writable} - {*level.key})
    for statement, is_used in (("INSERT", level.inserts), ("UPDATE", updates)):
        if is_used and statement in level.table.without_returning:
            raise DefinitionError(
                f"the rule for {statement} on {level.table.sql} has no RETURNING, so a run cannot tell what it wrote; "
                "end the rule with one that gives every column, or use a trigger instead"
            )


def _check_fills(level: Level) -> None:
    for each in level.on_insert:
        if each.column in level.columns((*level.imported, *level.link)):
            raise DefinitionError(f"{each.place}: the query, a lookup or the link fills {each.column.name} already")
    for each in level.on_write:
        if each.column in level.columns((*level.identity, *level.links_below, *level.mark)):
            raise DefinitionError(f"{each.place}: {each.column.name} identifies or marks a row; move it to on_insert")


def _relate(level: Level, parent: Level, child: Child) -> dict[Column, int]:
    """Set a child's `join`, and give its link: each link column, with the position of its value in the parent's row."""
    if not parent.mapping.key and not (child.join and child.link):
        raise DefinitionError(f"{level.path}: its parent has no key, so it needs both join and link")
    join = child.join or tuple(dict.fromkeys([*parent.join, *parent.inputs(parent.key)]))
    level.join = tuple(_in_query(level, name, "join") for name in join)
    for name in join:
        _in_query(parent, name, f"{level.path.rpartition('.')[2]}.join")
    link = child.link or {column.name: column.name for column in parent.columns(parent.link + parent.key)}
    why = level.named("link" if child.link else "link (by default, the parent's key)")
    return {
        column_of(level.table, ours, why): parent.position(column_of(parent.table, theirs, why))
        for ours, theirs in link.items()
    }


def _fields(level: Level, link: Collection[Column]) -> Iterator[Field]:
    mapping = level.mapping
    unwritten = {name.lower() for name in (*mapping.ignore, *mapping.lookups, *(column.name for column in link))}
    optional = set(level.join) | {name.lower() for child in mapping.children.values() for name in child.join}
    for each, source in level.copied.items():
        optional.add(_in_query(level, source, each.place.removeprefix(level.named(""))))
        unwritten |= {source} & {each.column.name.lower()}
    derived = [_derived(level, at, why) for why, at in _scope_columns(mapping).items() if isinstance(at, ScopeColumn)]
    optional |= {field.inputs[0] for field in derived}
    looked_up = []
    for name, lookup in mapping.lookups.items():
        why = f"lookups.{name}"
        inputs = tuple(_in_query(level, column, why) for column in lookup.inputs)
        column = column_of(level.table, name, level.named(why))
        looked_up.append(Field(column, level.named(column.name), inputs, lookup))
        needed = {key.lower() for key in mapping.key if find_column(level.table, key)} - {name.lower()}
        unwritten |= set(inputs) - needed
        optional |= {_in_query(level, column, why) for column in lookup.copied}
    for lower, (name, _) in level.source.items():
        if lower in unwritten or (lower in optional and not find_column(level.table, name)):
            continue
        column = column_of(
            level.table, name, f"rename the query's column with AS, or list it under {level.named('ignore')}"
        )
        if column.generated:
            raise DefinitionError(f"{level.table.sql}.{column.name} is generated, so list it under ignore")
        yield Field(column, level.named(column.name), (lower,))
    yield from looked_up
    yield from derived


def _marks(level: Level, mark: Mark) -> None:
    def values(given: dict[str, str | None], why: str) -> dict[int, str | None]:
        columns = {column_of(level.table, name, level.named(why)): value for name, value in given.items()}
        converted = {level.position(column): convert(column, value) for column, value in columns.items()}
        for position, value in converted.items():
            if isinstance(value, Bad):
                raise DefinitionError(f"{level.named(why)}: {level.stored[position].name}: {value.reason}")
        return {position: form_of(level.stored[position], value) for position, value in converted.items()}

    level.mark, restore = values(mark.set, "on_missing.set"), values(mark.restore, "on_missing.restore")
    level.restore = {position: value for position, value in restore.items() if position >= len(level.fields)}
    for position in level.mark:
        name = level.stored[position].name
        if position in level.key + level.link + level.protected:
            raise DefinitionError(f"{level.named('on_missing.set')}: {name} is a key, a link or protected")
        if position >= len(level.fields) and position not in level.restore:
            raise DefinitionError(
                f"{level.named('on_missing')} sets {name}, which is not imported, so a row that returns would stay "
                f"marked; add restore: {{{name}: ...}} beside set"
            )


def _choose_compared(bound: BoundImport, compare: Sequence[str], scope: Scope) -> None:
    root = bound.root
    if not compare:
        available = bound.detection_query[1] if bound.detection_query else root.source
        compare = [field.name for field in root.fields if set(field.inputs) <= set(available)]
        compare += [child.path for child in root.children if set(child.join) <= set(available)]
    choices: dict[str, list[tuple[Level, int | None]]] = {}
    for level in bound.levels:
        for position, field in enumerate(level.fields):
            for name in {field.name, *map(level.named, field.inputs)}:
                choices.setdefault(name.lower(), []).append((level, position))
        if level.path:
            choices[level.path.lower()] = [(at, n) for at in level.walk() for n in (None, *range(len(at.fields)))]
    for name in compare:
        if name.lower() not in choices:
            raise unknown("compare: the import has no field", name, choices)
        for level, chosen in choices[name.lower()]:
            level.watched = True
            level.compared |= {chosen} if chosen is not None else set()
    root.watched = True
    if bound.detection_query:
        _check_detection_query(bound, bound.detection_query[1])
    # A section that moves to one of the job's campuses has to be written, or its row would stay out of scope.
    if scope.campuses and bound.campus is not None:
        root.compared.add(bound.campus)
    for level in reversed(bound.levels):
        level.watched |= any(child.watched for child in level.children)
        level.compared |= {*level.key, *level.mark} if level.watched else set()


def _check_detection_query(bound: BoundImport, columns: SourceColumns) -> None:
    root = bound.root
    joins = [name for child in root.children if any(at.watched for at in child.walk()) for name in child.join]
    for name in (*root.inputs((*root.key, *root.compared)), *joins):
        if name not in columns:
            raise unknown("the differencer's query needs the key and all that is compared, but lacks", name, columns)
    for name in root.inputs(root.key):
        if columns[name][1] != root.source[name][1]:
            raise DefinitionError(
                f"the key column {name} is {columns[name][1]} in the differencer's query, "
                f"but {root.source[name][1]} in the import's; cast one of them"
            )
