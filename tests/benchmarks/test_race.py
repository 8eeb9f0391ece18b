"""The benchmarks' own check has to be able to fail."""

import pytest

from benchmarks.bench import Bench, BenchmarkError
from benchmarks.peers.flat.script import Script
from benchmarks.race import Race
from benchmarks.report import BEST_PEER, DIFFER, Goal, Report
from benchmarks.workloads.flat import Flat


def test_a_target_left_wrong_stops_the_benchmark(new_database):
    workload, source, target = Flat(3000), new_database("postgresql"), new_database("postgresql")
    source.run(workload.source_sql)
    target.run(workload.target_sql("postgresql"))
    with Bench(None, None, None, True, None) as bench:
        race = Race(bench, source, [Script(bench, workload, source, target)])
        race.first_loads(range(1))
        assert len(race.time(range(2), lambda: race.change(*workload.mixed_change(race.turn)))["script"]) == 2
        assert target.rows("select count(*), max(section_id) from section") == [(3000, 3004)]
        with pytest.raises(BenchmarkError, match="script left the target different"):
            race.time(range(1), lambda: race.change("update section set title = 'Not compared' where section_id = 9"))


def test_the_best_peer_is_the_quickest(capsys):
    Report().times("work", {DIFFER: [2], "DuckDB": [3], "script": [1]}, Goal(BEST_PEER, 1))
    assert "no slower than script: MISSED" in capsys.readouterr().out


def test_targets_are_judged_on_medians(capsys):
    report = Report()
    report.times("fast", {DIFFER: [1, 1, 50], "DuckDB": [3, 3, 3]}, Goal("DuckDB", 1 / 3))
    report.times("slow", {DIFFER: [0.1, 2, 2], "DuckDB": [3, 3, 3]}, Goal("DuckDB", 1 / 3))
    report.summarise(None)
    printed = capsys.readouterr().out
    assert "1 of 2 targets met" in printed
    assert "slow: 1.50x faster; wanted 3x faster than DuckDB" in printed
