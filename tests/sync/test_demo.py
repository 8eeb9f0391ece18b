"""`differ demo`."""

import re


def test_the_demo_ends_verified_and_leaves_nothing_behind(site, tmp_path):
    (tmp_path / "tmp").mkdir()
    shown = site.call("demo", env={"TMPDIR": str(tmp_path / "tmp")}).stdout
    assert re.search(r"same ID, same room: meeting \d+, TR 19:00 in HALL 1", shown)
    assert "holds 60 removals" in shown
    assert "Verified equal" in shown
    assert not list((tmp_path / "tmp").iterdir())
