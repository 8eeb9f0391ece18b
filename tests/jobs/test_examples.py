"""The manual's examples, run as they are printed."""

import re
from datetime import UTC, datetime
from pathlib import Path

from tests.support.jobs import run

BLOCKS = re.findall(r"```yaml\n(.*?)```", (Path(__file__).parents[2] / "docs/job-types.md").read_text(), re.DOTALL)


def example(words):
    (block,) = [block for block in BLOCKS if words in block]
    return block


def test_workflow_query_and_export(site, target, smtp, web):
    site.configure(connections={"scheduling": target.url}, endpoints={"helpdesk": web.url})
    target.run("""
        create table meeting (id int, days text, room_id int); insert into meeting values (1, 'MW', null), (2, 'F', 5);
        create table room (code text, capacity int);
        create table room_hold (id int, owner_email text, expires date, status text);
        insert into room_hold values (1, 'a@example.edu', '2027-01-06', 'open'), (2, 'b@example.edu', null, 'open');
    """)
    site.write("configs/room-report.yaml", example("Tells the space office"))
    site.write("configs/remind.yaml", example("Your room hold ends"))
    for job in ("room-report", "remind-holds", "room-list"):
        site.write(f"schedules/{job}.yaml", example(f"  {job}:"))
        run(site, job, at=datetime(2027, 1, 4, 12, tzinfo=UTC))
    report, reminder = smtp.messages
    assert report.get_content().split() == ["1", "MW"]
    assert (web.requests[0].path, web.requests[0].json) == ("/reports/2027-01-04", {"unroomed": 1, "urgent": False})
    assert (reminder.recipients, reminder["Subject"]) == (["a@example.edu"], "Your room hold ends on 2027-01-06")
    assert len(list(site.folder.glob("exports/archive/rooms-20270104-*.xlsx"))) == 1
