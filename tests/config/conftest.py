from textwrap import dedent

import pytest

from differ.config.loading import load_site
from tests.config.kinds import TYPES

FILES = {
    "configs/differ.yaml": """\
        timezone: America/Chicago
        vars: {live_terms: [202710, 202720], campus: MAIN}
        connections:
          sis: sqlite:///sis.db
          scheduling: sqlite:///scheduling.db
          feed: csv:///feeds
        """,
    "configs/sections.yaml": """\
        import:
          source: sis
          target: scheduling
          table: section
          key: [term, crn]
          term: term
          query: select * from ssbsect
        """,
    "schedules/jobs.yaml": "jobs:\n  seed: {type: sync, config: sections.yaml}\n",
}


class Folder:
    """A site that has settings, an import and a job."""

    def __init__(self, home):
        self.home = home
        for name, text in FILES.items():
            self.write(name, text)

    def write(self, name, content):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else dedent(content).encode())

    def append(self, name, text):
        self.write(name, (self.home / name).read_text() + text + "\n")

    def load(self, **options):
        return load_site(self.home, TYPES, **{"environ": {}} | options)

    def good(self, **options):
        site = self.load(**options)
        assert site.problems == ()
        return site

    def job(self, keys):
        """The job `a`, whose own keys start on line 4."""
        self.write_job(keys)
        return self.good().jobs["a"]

    def write_job(self, keys):
        self.write("schedules/a.yaml", "jobs:\n  a:\n    type: plain\n    " + keys.replace("\n", "\n    "))

    def sync(self):
        return self.good().jobs["seed"].job.sync

    def problem(self, **options):
        (problem,) = self.load(**options).problems
        return str(problem)


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "site")
