"""Tables and queries unlike the one of the headline figures."""

from dataclasses import replace

from benchmarks.bench import Bench
from benchmarks.lineup import lineup, ticks
from benchmarks.race import Race, new_source, new_target
from benchmarks.report import Goal
from benchmarks.service import Differ
from benchmarks.workloads import COMPARED, SECTION, Workload

ALONE = "sections alone"


def _shapes(rows: int) -> dict[str, Workload]:
    extra = {
        f"attribute_{n}": ("text", f"case when i % 9 <> {n % 9} then md5((i * {n})::text) end") for n in range(1, 21)
    }
    extra |= {f"number_{n}": ("integer", f"(i + {n}) % 1000") for n in range(1, 21)}
    terms = max(rows // 100, 1)
    return {
        "composite text key": Workload(rows, key=("term", "crn")),
        "57 columns, 48 compared": Workload(rows, SECTION | extra, compared=(*COMPARED, *extra)),
        "a query with two joins": Workload(
            rows,
            compared=(*COMPARED, "college", "email"),
            joins="join course c on c.subject = s.subject and c.number = s.course_number "
            "left join person p on p.name = s.instructor",
            joined={"college": "c.college", "email": "p.email"},
            more_source="""
                create table course as select distinct subject, course_number as number,
                    'College of ' || subject as college from section;
                create table person as select distinct instructor as name, md5(instructor) || '@example.edu' as email
                    from section where instructor is not null;
                alter table course add primary key (subject, number);
                alter table person add primary key (name);""",
        ),
        f"{terms:,} small terms": Workload(
            rows,
            SECTION | {"term": ("text not null", f"(100000 + i % {terms})::text")},
            terms=[str(100_000 + n) for n in range(terms)],
        ),
    }


def _with_children(rows: int) -> Workload:
    """Two meetings to a section, with no key, and each with a room that is looked up."""
    meetings = "select section_id, days, begins, room from meeting"
    lookup = {"from": "room", "table": "room", "match": "code", "take": "id"}
    return Workload(
        rows,
        compared=(*COMPARED, "meetings"),
        more_source="""
            create table meeting as
            select section_id, days, time '08:00' + (section_id % 9 + n) * interval '1 hour' as begins,
                   'R' || (section_id + n) % 900 as room
            from section, generate_series(1, 2) n;
            create index on meeting (section_id);
            alter table meeting add foreign key (section_id) references section on delete cascade;""",
        more_target="""
            create table room (id serial primary key, code text unique);
            insert into room (code) select 'R' || n from generate_series(0, 899) n;
            create table meeting (id serial primary key, section_id bigint references section, days text, begins time,
                                  room_id integer references room);
            create index on meeting (section_id);""",
        more_import={"children": {"meetings": {"table": "meeting", "query": meetings, "lookups": {"room_id": lookup}}}},
        more_checks=[
            (meetings, "select section_id, days, begins, code from meeting left join room r on r.id = room_id")
        ],
    )


def run(bench: Bench) -> None:
    for rows in bench.sizes(50_000):
        for name, workload in _shapes(rows).items():
            with bench.scope():
                race, _ = lineup(bench, workload)
                title = f"{rows:,} rows, {name}"
                race.first_loads(range(1), race.contenders[:1])  # The peers are warm, so the service should be too.
                bench.report.times(f"{title}: first load", race.first_loads(bench.repeats(1)))
                ticks(race, title, bench.repeats(), Goal("DuckDB", 1 / 2), Goal("DuckDB", 1 / 2))
        with bench.scope():
            _children(bench, rows)


def _children(bench: Bench, rows: int) -> None:
    family = _with_children(rows)
    alone = replace(family, compared=COMPARED, more_target="", more_import={}, more_checks=())
    source = new_source(bench, family)
    contenders = [
        Differ(bench, family, source.url, new_target(bench, family)),
        Differ(bench, alone, source.url, new_target(bench, alone), ALONE),
    ]
    race, title = Race(bench, source, contenders), f"{rows:,} rows with {2 * rows:,} meetings and a lookup"
    bench.report.times(f"{title}: first load", race.first_loads(bench.repeats(1)))
    ticks(race, title, bench.repeats(5), Goal(ALONE, 4), None)
    move = "update meeting set begins = begins + interval '5 minutes' where section_id % 1000 = 500"
    bench.report.times(f"{title}: 0.1% of meetings moved", race.time(bench.repeats(), lambda: race.change(move)))
