"""The same sections in Banner's tables, imported by the Banner template exactly as it is shipped.

The plain tables that Banner's are filled from stay in the source and change with them. Targets are checked against
those, so the check owes nothing to the template's queries.
"""

from typing import Any

import yaml

from benchmarks.workloads.tables import TABLES
from benchmarks.workloads.tree import Tree
from differ.templates import sites
from importer import Scope
from importer.databases.postgresql.dialect import DIALECT
from importer.schema.scope import scoped
from tests.support.banner import BANNER_TABLES

_DAYS = {"mon": "M", "tue": "T", "wed": "W", "thu": "R", "fri": "F", "sat": "S", "sun": "U"}

_FILL = f"""
    -- A course has the title that most of its sections have, and had another before.
    insert into scbcrse
    select subject, course_number, '202610', mode() within group (order by title) from class group by 1, 2
    union all select distinct subject, course_number, '000000', 'An earlier title' from class;
    insert into ssbsect
    select term, crn, campus, status, subject, course_number, section_number, nullif(title, scbcrse_title), capacity,
           timestamp '2026-11-01'
    from class
    join scbcrse on (scbcrse_subj_code, scbcrse_crse_numb, scbcrse_eff_term) = (subject, course_number, '202610')
    order by term, crn;
    insert into ssrxlst select term, crn, cross_list from class where cross_list is not null;
    insert into ssrmeet (
        ssrmeet_term_code, ssrmeet_crn, ssrmeet_catagory, ssrmeet_begin_time, ssrmeet_end_time, ssrmeet_start_date,
        ssrmeet_end_date, ssrmeet_bldg_code, ssrmeet_room_code, {", ".join(f"ssrmeet_{day}_day" for day in _DAYS)})
    select term, crn, meeting_code, to_char(start_time, 'HH24MI'), to_char(end_time, 'HH24MI'), start_date, end_date,
           coalesce(building, 'TBA'), room_number,
           {", ".join(f"substring(days from '{letter}')" for letter in _DAYS.values())}
    from class_meeting;
    insert into sirasgn
    select term, crn, meeting_code, substr(instructor, 2)::int, case when is_primary then 'Y' end from class_instructor;
    insert into spriden
    select distinct substr(instructor, 2)::int, instructor, name || instructor, 'Instructor', changed
    from class_instructor, (values ('Now ', null), ('Formerly ', 'N')) names (name, changed);

    alter table ssbsect add primary key (ssbsect_term_code, ssbsect_crn);
    alter table scbcrse add primary key (scbcrse_subj_code, scbcrse_crse_numb, scbcrse_eff_term);
    alter table ssrxlst add primary key (ssrxlst_term_code, ssrxlst_crn);
    alter table sirasgn add primary key (sirasgn_term_code, sirasgn_crn, sirasgn_category, sirasgn_pidm);
    create index on ssrmeet (ssrmeet_term_code, ssrmeet_crn);
    create index on spriden (spriden_pidm);
"""


class Banner(Tree):
    tick_job = "sections-realtime"
    batch_job = "sections-batch"

    @property
    def source_sql(self) -> str:
        return super().source_sql + BANNER_TABLES + _FILL

    @property
    def queries(self) -> dict[str, str]:
        """The template's own, with the server converting each column to the target's type."""
        sections = yaml.safe_load(sites.files("banner")["configs/sections.yaml"])["import"]
        meetings = sections["children"]["meetings"]
        return {
            table.source: f"select {', '.join(f'{name}::{kind}' for name, kind in table.given.items())}"
            f" from ({scoped(level['query'], DIALECT, Scope(terms=self.terms))}) q"
            for table, level in zip(TABLES, (sections, meetings, meetings["children"]["instructors"]))
        }

    def site(self, source: str, target: str) -> dict[str, Any]:
        settings = {"vars": {"live_terms": self.terms}, "connections": {"sis": source, "scheduling": target}}
        return {**sites.files("banner"), "configs/differ.yaml": settings}

    def change(self, every: int, turn: int, engine: str = "postgresql") -> list[str]:
        later = "to_char(ssrmeet_begin_time::time + interval '1 minute', 'HH24MI')"
        return [
            *super().change(every, turn, engine),
            f"update ssbsect set ssbsect_max_enrl = ssbsect_max_enrl + 1"
            f" where {self.one_in(every, turn, 'ssbsect_crn')}",
            f"update ssrmeet set ssrmeet_begin_time = {later}"
            f" where ssrmeet_catagory = '01' and {self.one_in(every, turn, 'ssrmeet_crn')}",
        ]
