"""A campus's usual restrictions: a pooler before both databases, and a source account that can only SELECT."""

import uuid

from tests.support.needs import installed
from tests.support.pgbouncer import PgBouncer
from tests.sync.college import College


def test_sync_and_sql_jobs_work_behind_pgbouncer_with_a_select_only_source(site, postgres, new_database):
    college = College(site, new_database("postgresql"), new_database("postgresql"))
    source, target, reader = college.source, college.target, f"reader_{uuid.uuid4().hex[:8]}"
    source.run(f"""
        create role {reader} login password 'only-reads';
        revoke all on database {source.url.rpartition("/")[2]} from public;
        grant connect on database {source.url.rpartition("/")[2]} to {reader};
        grant select on class to {reader};
    """)
    count = {"type": "sql", "connection": "scheduling", "sql": "select count(*) from section where term = :term"}
    site.write("schedules/more.yaml", {"jobs": {"count": count | {"parameters": {"term": "202710"}}}})
    with installed(), PgBouncer(postgres, {"differ": "", reader: "only-reads"}) as pooler:
        sis = pooler.through(source.url).replace("differ@", f"{reader}:only-reads@")
        site.configure(connections={"sis": sis, "scheduling": pooler.through(target.url)})
        site.call("check")
        site.serve()
        college.until_equal()
        for number in range(3):
            source.run(f"update class set capacity = {number} where crn like '%{number}'")
            source.run(f"delete from class where crn = '1009{number}'")
            target.run(f"update section set title = 'Edited' where crn = '1005{number}'")
            college.until_equal()
        assert site.json("run", "seed")["status"] == "success"
        assert "97" in str(site.json("run", "count")["result"])
        assert site.finished("live", status="failed") == []
