from datetime import datetime

import pytest

from differ.config.loading import load_site
from differ.jobs import TYPES
from differ.scheduling.switched import SwitchedTimetable


@pytest.mark.parametrize(
    ("of_job", "of_schedule", "made_up"), [("run_once", "skip", "early"), ("skip", "run_once", "late")]
)
def test_a_schedules_own_policy_comes_before_its_jobs(site, of_job, of_schedule, made_up):
    schedules = {"early": {"cron": "0 6 * * *"}, "late": {"cron": "0 9 * * *", "missed": of_schedule}}
    site.define(work={"type": "selftest", "missed": of_job, "schedules": schedules})
    down, up = datetime.fromisoformat("2027-01-04T00:00Z"), datetime.fromisoformat("2027-01-04T12:00Z")
    table = SwitchedTimetable(load_site(site.folder, TYPES).jobs["work"], dict.fromkeys(schedules, down))
    assert table.missed(down, up, skip_through=up).schedules == (made_up,)
