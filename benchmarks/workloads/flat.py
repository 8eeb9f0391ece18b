"""One table of sections, which the target holds just as the source does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from benchmarks.workloads.contract import Workload

SECTION = {
    "section_id": ("bigint", "i"),
    "term": ("text not null", "(array['202710','202720'])[1 + i % 2]"),
    "campus": ("text not null", "(array['MAIN','NORTH','WEB'])[1 + i % 3]"),
    "crn": ("text not null", "lpad(i::text, 8, '0')"),
    "subject": ("text", "(array['MATH','CHEM','HIST','ENGL','CS','BIOL','ECON'])[1 + i % 7]"),
    "course_number": ("text", "(100 + i % 499)::text"),
    "title": ("text", "'Topics in ' || initcap(substr(md5(i::text), 1, 14))"),
    "status": ("text", "case when i % 41 = 0 then 'C' else 'A' end"),
    "capacity": ("integer", "15 + i % 186"),
    "enrolled": ("integer", "i % 97"),
    "instructor": ("text", "case when i % 13 <> 0 then 'Instructor ' || i % 9001 end"),
    "room": ("text", "case when i % 11 <> 0 then 'BLD' || i % 83 || ' ' || 100 + i % 311 end"),
    "days": ("text", "(array['MWF','TR','MW','F'])[1 + i % 4]"),
    "start_date": ("date", "date '2027-01-11' + (i % 5)::int"),
    "credits": ("numeric(4,2)", "(1 + i % 8) / 2.0"),
    "notes": ("text", "case when i % 5 = 0 then md5((i * 7)::text) || md5((i * 11)::text) end"),
    "activity_date": ("timestamp not null", "timestamp '2026-12-01' - (i % 86400) * interval '1 minute'"),
}
"""Each column's type, and its value in row `i`."""

COMPARED = ("status", "capacity", "enrolled", "instructor", "room", "days", "start_date", "credits")


@dataclass(frozen=True)
class Flat(Workload):
    """A source table `section`, and the target table of the same name that follows it."""

    rows: int
    generated: Mapping[str, tuple[str, str]] = field(default_factory=lambda: SECTION)
    key: Sequence[str] = ("section_id",)
    compared: Sequence[str] = COMPARED
    joins: str = ""
    joined: Mapping[str, str] = field(default_factory=dict)
    """The text columns that come from the joins, each with its expression."""
    more_source: str = ""
    terms: Sequence[str] = ()

    @property
    def types(self) -> dict[str, str]:
        """The target's columns."""
        return {name: kind for name, (kind, _) in self.generated.items()} | dict.fromkeys(self.joined, "text")

    @property
    def query(self) -> str:
        columns = [
            *(f"s.{name}" for name in self.generated),
            *(f"{sql} as {name}" for name, sql in self.joined.items()),
        ]
        return f"select {', '.join(columns)} from section s {self.joins}".strip()

    @property
    def checks(self) -> list[tuple[str, str]]:
        return [(self.query, f"select {', '.join(self.types)} from section")]

    def _table(self, types: Mapping[str, str]) -> str:
        columns = ", ".join(f"{name} {kind}" for name, kind in types.items())
        return f"create table section ({columns}, primary key ({', '.join(self.key)}));"

    @property
    def source_table(self) -> str:
        return self._table({name: kind for name, (kind, _) in self.generated.items()})

    @property
    def source_sql(self) -> str:
        values = ", ".join(value for _, value in self.generated.values())
        return f"""{self.source_table}
            insert into section select {values} from generate_series(1, {self.rows}) i;
            create index on section (activity_date);
            {self.more_source}"""

    def target_sql(self, engine: str) -> str:
        return self._table(self.types)

    def import_file(self, source: str = "sis", target: str = "scheduling") -> dict[str, Any]:
        ends = {"source": source, "target": target, "table": "section", "key": list(self.key)}
        return {"import": ends | {"term": "term", "campus": "campus", "query": self.query, "on_missing": "delete"}}

    def site(self, source: str, target: str) -> dict[str, Any]:
        """There are three jobs on one import: `tick`, `recent` (by activity date) and `batch`."""
        differencer = {"import": "import.yaml", "compare": list(self.compared)}
        scope = {"terms": list(self.terms)} if self.terms else {}
        jobs = {
            self.tick_job: {"type": "realtime", "config": "tick.yaml", **scope},
            "recent": {"type": "realtime", "config": "recent.yaml", **scope},
            self.batch_job: {"type": "batch", "config": "import.yaml", **scope},
        }
        return {
            "configs/differ.yaml": {"connections": {"sis": source, "scheduling": target}},
            "configs/import.yaml": self.import_file(),
            "configs/tick.yaml": {"differencer": differencer},
            "configs/recent.yaml": {"differencer": differencer | {"activity_date": "activity_date"}},
            "schedules/jobs.yaml": {"jobs": jobs},
        }

    def mixed_change(self, turn: int) -> list[str]:
        """Change 0.1% of the rows, spread over the table: a third each inserted, updated and deleted.

        Each turn takes other rows.
        """

        def rows(nth: int) -> str:
            return f"section_id % 3000 = {3 * turn + nth} and section_id <= {self.rows}"

        new_id = f"section_id + {self.rows}"
        fresh = {"section_id": new_id, "crn": f"cast({new_id} as char(12))"}
        copied = ", ".join(fresh.get(name, name) for name in self.generated)
        return [
            f"insert into section select {copied} from section where {rows(1)}",
            f"update section set enrolled = enrolled + 1 where {rows(2)}",
            f"delete from section where {rows(3)}",
        ]
