"""A target that is reached under another host name."""

from tests.support.jobs import findings, run
from tests.sync.college import College, counts


def test_runs_fail_until_the_url_says_whether_it_is_the_same_database(site, new_database):
    college = College(site, new_database("sqlite"), new_database("postgresql"))
    url = college.target.url
    server = url.split("@")[1].split("/")[0]

    def reach(options=""):
        site.configure(
            connections={"sis": college.source.url, "scheduling": url.replace("127.0.0.1", "localhost") + options}
        )

    run(site, "seed")
    college.source.run("update class set room = 'B2' where crn = '10001'")
    for options in ("", "?known_as=mistyped:5432"):
        reach(options)
        for job in ("seed", "live"):
            assert f"add the option known_as={server} to its URL" in run(site, job, "failed").message
    reach("?known_as=127.0.0.1")
    assert "has to be a server's host:port" in run(site, "seed", "failed").message

    reach(f"?known_as={server}")
    assert run(site, "seed").counts == counts(updated=1) and college.equal()

    # As another database, it has no baselines, and so the room that is there stays.
    college.source.run("update class set room = 'C3' where crn = '10001'")
    reach(f"?known_as={server.replace('127.0.0.1', 'localhost')}")
    assert run(site, "seed").counts == counts() and college.stored(10001, "room") == "B2"


def test_a_second_server_may_have_a_database_of_the_same_name(site, new_database):
    college = College(site, new_database("sqlite"), new_database("postgresql"))
    run(site, "seed")
    other = college.target.url.replace("127.0.0.1", "localhost")
    site.configure(connections={"sis": college.source.url, "scheduling": college.target.url, "other": other})
    college.describe(target="other")
    assert run(site, "seed").counts == counts()


def test_a_listing_that_was_stored_without_its_address_is_read(site, college):
    run(site, "seed")
    site.state.run("""update listings set listings = '[["table", null, null, [], ""]]'""")
    assert run(site, "seed").counts == counts()


def test_commands_that_only_look_say_what_a_run_says(site, new_database):
    college = College(site, new_database("sqlite"), new_database("postgresql"))
    seeded = run(site, "seed")
    moved = college.target.url.replace("127.0.0.1", "localhost")
    site.configure(connections={"sis": college.source.url, "scheduling": moved})
    message = run(site, "seed", "failed").message
    assert findings(site, "error") == [f"job {job}: {message}" for job in ("seed", "live")]
    for command in ("diff seed", "explain live 202710,10001", f"undo {seeded.id} --dry-run", "holds seed"):
        done = site.call(*command.split(), status=2)
        assert message in " ".join(done.stderr.split()) and not done.stdout
