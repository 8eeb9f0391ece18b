import re
import subprocess
import sys
from pathlib import Path

import importer
from tests.support.sql import Sql

PAGE = (Path(__file__).parents[2] / "docs/library.md").read_text()


def test_the_documented_example_runs(tmp_path):
    sis, scheduling = Sql(f"sqlite:///{tmp_path}/sis.db"), Sql(f"sqlite:///{tmp_path}/scheduling.db")
    sis.run("create table class (term, crn, title); insert into class values (202710, 1, 'Art'), (202720, 1, 'Law')")
    scheduling.run("create table section (term text, crn text, title text, primary key (term, crn))")
    [example] = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    done = subprocess.run([sys.executable, "-c", example], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("inserted 202710,1\n1 inserted\n", "")
    assert scheduling.rows("select * from section") == [("202710", "1", "Art")]


def test_every_public_name_exists_and_is_documented():
    for name in importer.__all__:
        assert getattr(importer, name).__name__ == name
        assert f"| `{name}" in PAGE
