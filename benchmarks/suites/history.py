"""How much of an SIS with sixty terms is read, by the Banner template, to follow one of them."""

from benchmarks.bench import Bench, BenchmarkError, maintain
from benchmarks.race import new_source, new_target
from benchmarks.report import DIFFER
from benchmarks.service import Differ
from benchmarks.workloads.banner import Banner
from tests.support.sql import Sql

TERMS = 60
SECTIONS_IN_A_TERM = 3_000
_BY_TERM = ("ssbsect", "ssrxlst", "ssrmeet", "sirasgn")


def _add_earlier_terms(source: Sql) -> None:
    for table in _BY_TERM:
        source.run(f"""
            create temp table earlier as select t.*, n from {table} t, generate_series(1, {TERMS - 1}) n order by n;
            update earlier set {table}_term_code = {table}_term_code::int - 100 * n;
            alter table earlier drop column n;
            insert into {table} select * from earlier""")
    maintain(source, "vacuum analyze")


def _rows_read(source: Sql) -> int:
    """So far, from the tables that have every term. A session reports its reads when it ends."""
    others = "from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()"
    source.rows(f"select pg_terminate_backend(pid, 10000) {others}")
    tables = f"from pg_stat_user_tables t where relname in {_BY_TERM}"
    entries = "(select coalesce(sum(idx_tup_read), 0) from pg_stat_user_indexes i where i.relid = t.relid)"
    return int(source.value(f"select sum(seq_tup_read + {entries}) {tables}"))


def run(bench: Bench) -> None:
    workload = Banner(500 if bench.quick else SECTIONS_IN_A_TERM)
    source = new_source(bench, workload)
    live = sum(source.value(f"select count(*) from {table}") for table in _BY_TERM)
    _add_earlier_terms(source)
    differ = Differ(bench, workload, source.url, new_target(bench, workload))
    differ.load()
    if differ.target.value("select count(*) from section") != workload.rows:
        raise BenchmarkError("the target does not have the live term's sections, and only those")
    differ.sync()
    title = f"{TERMS} terms of {workload.rows:,} sections, one live"
    bench.report.times(f"{title}: nothing changed", {DIFFER: [differ.sync() for _ in bench.repeats()]})
    before = _rows_read(source)
    differ.sync()
    bench.report.figure(f"{title}: in the live term", live, "rows")
    bench.report.figure(f"{title}: read by a tick", _rows_read(source) - before, "rows", 3 * live)
