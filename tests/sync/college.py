"""A site with a hundred sections in its SIS, and a batch and a real-time job on them."""

from tests.support.site import wait_until

COLUMNS = "term, crn, campus, title, capacity, room"
EVERY_SECOND = {"always": {"every": "1s"}}
NO_CHANGES = {"inserted": 0, "updated": 0, "removed": 0, "missing": 0, "rejected": 0, "held": 0}


def counts(**changes):
    return NO_CHANGES | changes


def write_marks(target, table):
    """A value that changes with any write to a table, even one that stores the same values again."""
    if target.engine == "postgresql":
        return sorted(target.rows(f"select xmin::text, ctid::text from {table}"))
    target.run(
        "create table if not exists writes (at);"
        + "".join(
            f"create trigger if not exists {table}_{verb} after {verb} on {table}"
            " begin insert into writes values (1); end;"
            for verb in ("insert", "update", "delete")
        )
    )
    return target.value("select count(*) from writes")


class College:
    def __init__(self, site, source, target, **settings):
        self.site, self.source, self.target = site, source, target
        shape = "term text, crn text, campus text, title text, capacity integer, room text"
        source.run(f"create table class ({shape}, touched timestamp default '2020-01-01 00:00:00')")
        rows = [
            ("202710", str(10000 + n), "NORTH" if n % 10 == 0 else "MAIN", f"Title {n}", 30, "A1") for n in range(100)
        ]
        source.insert(f"class ({COLUMNS})", [*rows, ("202720", "10001", "MAIN", "Summer", 10, None)])
        target.run(f"create table section ({shape}, check (capacity >= 0), primary key (term, crn))")
        site.configure(connections={"sis": source.url, "scheduling": target.url}, **settings)
        self.describe()
        self.detect()
        self.schedule()

    def describe(self, **keys):
        """Write the import file."""
        ends = {"source": "sis", "target": "scheduling", "table": "section", "key": ["term", "crn"]}
        query = {"query": f"select {COLUMNS}, touched from class", "ignore": ["touched"]}
        rules = {"term": "term", "campus": "campus", "on_missing": "delete", "protect": ["room"]}
        self.site.write("configs/sections.yaml", {"import": ends | query | rules | keys})

    def detect(self, **keys):
        """Write the differencer file."""
        self.site.write("configs/differencer.yaml", {"differencer": {"import": "sections.yaml", **keys}})

    def schedule(self, seed=None, **live):
        """Write the jobs `seed` and `live`."""
        scope = {"terms": ["202710"]}
        self.site.define(
            seed={"type": "batch", "config": "sections.yaml", **scope, **(seed or {})},
            live={"type": "realtime", "config": "differencer.yaml", "schedules": EVERY_SECOND, **scope, **live},
        )

    def equal(self):
        wanted = self.source.rows(f"select {COLUMNS} from class where term = '202710'")
        return sorted(self.target.rows(f"select {COLUMNS} from section")) == sorted(wanted)

    def until_equal(self):
        wait_until(self.equal, "the target to equal the source")

    def stored(self, crn, column):
        return self.target.value(f"select {column} from section where term = '202710' and crn = ?", str(crn))

    def size(self):
        return self.target.value("select count(*) from section")
