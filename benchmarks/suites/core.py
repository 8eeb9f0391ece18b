"""One flat table with eight compared fields, from PostgreSQL to PostgreSQL."""

from itertools import count

from benchmarks.bench import Bench
from benchmarks.lineup import flat_lineup, flat_ticks, heavy_change
from benchmarks.peers.pipe import Pipe
from benchmarks.race import Race, new_target
from benchmarks.report import Goal
from benchmarks.service import Differ
from benchmarks.workloads.flat import Flat

LARGE = 1_000_000


def run(bench: Bench) -> None:
    for rows in bench.sizes(50_000, LARGE):
        with bench.scope():
            _at_size(bench, rows)


def _at_size(bench: Bench, rows: int) -> None:
    workload, report, title = Flat(rows), bench.report, f"{rows:,} rows"
    race, differ = flat_lineup(bench, workload, ("duckdb", "reladiff", "script"))
    large = rows >= LARGE
    repeats = bench.repeats(3 if large else 5)

    # reladiff cannot load, and its target is filled by the script's code.
    loaders = [contender for contender in race.contenders if contender.name != "reladiff"]
    if others := [contender for contender in race.contenders if contender not in loaders]:
        race.first_loads(range(1), others)
    if bench.wants("copy"):
        loaders.append(Pipe(workload, race.source, new_target(bench, workload)))
    report.times(
        f"{title}: first load", race.first_loads(bench.repeats(), loaders), Goal("COPY", 1.15) if large else None
    )

    four_times, twice = (Goal("DuckDB", 1 / 4), Goal("DuckDB", 1 / 2)) if large else (None, None)
    flat_ticks(race, workload, title, repeats, four_times, twice)

    pair = [contender for contender in race.contenders if contender.name in (differ.name, "DuckDB")]
    race = Race(bench, race.source, pair)
    a_tenth = "update section set enrolled = enrolled + 1 where section_id % 100 < 10"
    heavy_change(race, differ, f"{title}: 10% changed", lambda: race.change(a_tenth), twice)
    _by_activity_date(race, differ, repeats, Goal("DuckDB", 1 / 20) if large else None)

    differ.job = "batch"
    report.times(f"{title}: a batch over a filled target", race.time(bench.repeats()), Goal("DuckDB", 2))
    differ.job = "tick"
    report.times(
        f"{title}: first tick after a restart", race.time(bench.repeats(), differ.service.restart), Goal("DuckDB", 2)
    )
    print()
    report.figure(
        f"{title}: peak memory of the service", differ.service.peak_megabytes(), "MB", 300 * max(1, rows / LARGE)
    )


def _by_activity_date(race: Race, differ: Differ, repeats: range, goal: Goal | None) -> None:
    rows, turns = differ.workload.rows, count()
    step = max(rows // 110, 1)

    def touch() -> None:
        chosen = f"select section_id from section where section_id % {step} = {next(turns) % step} limit 100"
        change = "capacity = capacity + 1, activity_date = localtimestamp"
        race.change(f"update section set {change} where section_id in ({chosen})")

    differ.job = "recent"
    differ.sync()  # The first tick of a job is a full comparison.
    race.time(range(1), touch)  # The second reads the rows round the table's latest stamp.
    race.bench.report.times(f"{rows:,} rows: activity-date tick, 100 changed", race.time(repeats, touch), goal)
