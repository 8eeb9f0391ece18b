"""The demo's two databases, changed and compared in plain SQL that uses none of the importer."""

import random
import sqlite3
from pathlib import Path
from typing import Any

from differ.templates import sample_sis

TERM = "202710"

_VIEWS = f"""
create temp table local_room (crn, meeting_code, room);

create temp view sis_sections as
select crn, campus, status, subject, course_number, section_number, title, capacity, cross_list
from class where term = '{TERM}';
create temp view sis_meetings as
select crn, meeting_code, days, start_time, end_time, start_date, end_date,
       coalesce(l.room, building || ' ' || room_number) as room
from class_meeting left join local_room l using (crn, meeting_code) where term = '{TERM}';
create temp view sis_instructors as
select crn, meeting_code, instructor, instructor_name, is_primary = 'Y' from class_instructor where term = '{TERM}';

create temp view target_sections as
select crn, campus, status, subject.code, course_number, section_number, title, capacity, cross_list
from section join subject on subject.id = subject_id join term on term.id = term_id and term.code = '{TERM}';
create temp view target_meetings as
select crn, meeting_code, days, strftime('%H%M', start_time), strftime('%H%M', end_time), start_date, end_date,
       building || ' ' || room_number as room
from meeting join section on section.id = section_id left join room on room.id = room_id;
create temp view target_instructors as
select crn, meeting_code, instructor.code, instructor.name, is_primary
from meeting_instructor join meeting on meeting.id = meeting_id join section on section.id = section_id
join instructor on instructor.id = instructor_id;
"""
KINDS = ("sections", "meetings", "instructors")


class Campus:
    """One connection that sees the tables of both the SIS and the target."""

    def __init__(self, folder: Path) -> None:
        self.db = sqlite3.connect(folder / "data/sis.db", timeout=30)
        self.db.execute("attach ? as target", [str(folder / "data/scheduling.db")])
        self.db.executescript(_VIEWS)
        self.chance = random.Random(1)

    def close(self) -> None:
        self.db.close()

    def change(self, *statements: str) -> None:
        """Run statements in one transaction."""
        with self.db:
            for statement in statements:
                self.db.execute(statement)

    def value(self, query: str) -> Any:
        return self.db.execute(query).fetchall()[0][0]

    def count(self, kind: str) -> int:
        return int(self.value(f"select count(*) from target_{kind}"))

    def equal(self) -> bool:
        """Whether both sides have the same rows, with a room that was assigned locally standing for the SIS's."""
        return all(
            self.value(
                f"select (select count(*) from sis_{kind}) = (select count(*) from target_{kind})"
                f" and not exists (select * from sis_{kind} except select * from target_{kind})"
            )
            for kind in KINDS
        )

    def churn(self, changes: int) -> None:
        """What a registrar's office does in a busy moment."""
        chance = self.chance
        with self.db:
            crns = [crn for (crn,) in self.db.execute("select crn from sis_sections order by crn")]
            if chance.random() < 0.3:
                sample_sis.add_section(self.db, chance, TERM, str(int(crns[-1]) + 1))
            for crn in chance.sample(crns, changes):
                table, columns, values = chance.choice(
                    [
                        ("class", "capacity = ?", (chance.randrange(15, 120),)),
                        ("class", "status = ?", (chance.choice("AAAX"),)),
                        ("class_meeting", "start_time = ?, end_time = ?", sample_sis.hour(chance)),
                        ("class_instructor", "instructor = ?, instructor_name = ?", sample_sis.instructor(chance)),
                    ]
                )
                self.db.execute(f"update {table} set {columns} where term = ? and crn = ?", (*values, TERM, crn))
