# ruff: noqa: E501 - a table reads best with one case a line
import pytest

from differ.config.errors import ConfigError


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("timout: 5m", "4: jobs.a: unknown key 'timout'; did you mean 'timeout'?"),
        ("timeout: 5m\nTimeOut: 6m", "5: jobs.a: 'timeout' is repeated (first on line 4); keep one"),
        ("timeout: 30", "4: jobs.a.timeout: '30' is not a duration; write a number and a unit"),
        ("timeout: 0s", "4: jobs.a.timeout: this duration must be more than zero"),
        ("timeout:", "4: jobs.a.timeout: this has no value"),
        ("timeout: [5m]", "4: jobs.a.timeout: this takes one value, not a list"),
        ("active: maybe", "4: jobs.a.active: 'maybe' is not true or false"),
        ("missed: never", "4: jobs.a.missed: 'never' is not one of the choices; use 'run_once' or 'skip'"),
        ("retries: lots", "4: jobs.a.retries.count: 'lots' is not a whole number"),
        ("timezone: America/Chicgo", "4: jobs.a.timezone: 'America/Chicgo' is not a time zone; did you mean 'America/Chicago'?"),
        ("timezone: ../../etc/passwd", "4: jobs.a.timezone: '../../etc/passwd' is not a time zone"),
        ("notify:\n  to:\n  - a@example.edu\n  - ops", "7: jobs.a.notify.to[2]: 'ops' is not a mail address"),
        ("notify: {webhook: slack}", "4: jobs.a.notify.webhook[1]: differ.yaml has no endpoint 'slack'"),
        ("schedules: 5m", "4: jobs.a.schedules: this takes names and values"),
        ("schedules: [{every: 5m}]", "4: jobs.a.schedules: this takes keys and values, not a list"),
        ("schedules: {every: 5m}", "4: jobs.a.schedules.every: this takes keys and values, not a single value"),
        ("schedules:\n  x: {every: 1m}\n  x: {every: 2m}", "6: jobs.a.schedules: 'x' is repeated (first on line 5)"),
        ("schedules:\n  a/b: {every: 1m}", "5: jobs.a.schedules.a/b: 'a/b' cannot be a name"),
        ("schedules:\n  x: {days: mon}", "5: jobs.a.schedules.x: a schedule needs one of every, cron and once"),
        ("schedules:\n  x: {every:5m}", "5: jobs.a.schedules.x: unknown key 'every'; put a space after its colon"),
        ("schedules:\n  x:\n    every: 1m\n    cron: '* * * * *'", "7: jobs.a.schedules.x.cron: this schedule has every already"),
        ("schedules:\n  x: {every: 1h, at: 09:00}", "5: jobs.a.schedules.x.at: this goes only with every in days"),
        ("schedules:\n  x: {every: 500ms}", "5: jobs.a.schedules.x.every: '500ms' is not a whole number of seconds"),
        ("schedules:\n  x: {once: 2027-01-05}", "5: jobs.a.schedules.x.once: this has no time of day"),
        ("schedules:\n  x: {every: 1h, from: 01/02/2027}", "5: jobs.a.schedules.x.from: '01/02/2027' is ambiguous, since the day or the month could come first; write it year first"),
        ("schedules:\n  x: {every: 1h, from: 2027-02-01, until: 2027-01-01}", "5: jobs.a.schedules.x.until: 2027-01-01 is before from"),
        ("schedules:\n  x:\n    every: 1h\n    between:", "7: jobs.a.schedules.x.between: this has no value"),
        ("except: {}", "4: jobs.a.except[1]: this blackout would cover all time"),
        ("after: sead", "4: jobs.a.after[1]: there is no job 'sead'; did you mean 'seed'?"),
        ("after: a", "4: jobs.a.after[1]: these jobs would start each other for ever: a after a"),
        ("description: ${campsu}", "4: jobs.a.description: 'campsu' is not among the vars of differ.yaml; did you mean 'campus'?"),
        ("description: ${HOME}", "only differ.yaml reads the environment"),
        ("description: ${file:configs/differ.yaml}", "only differ.yaml reads the environment"),
        ("description: for ${live_terms}", "4: jobs.a.description: ${live_terms} is not a single value"),
        ("description: !!python/object/apply:os.getcwd []", "4: YAML tags are not read"),
        ("description: a\x07b", "4: this line holds a control character"),
        ("description: Note: this", "put the value in quotes, since it holds a colon"),
        ("schedules:\n  x:\n    cron: */5 * * * *", 'put the value in quotes, as in cron: "*/5 * * * *"'),
        ("schedules:\n  x: {cron: * * * * *}", 'put the value in quotes, as in cron: "*/5 * * * *"'),
        ("schedules:\n\tx: {every: 1s}", "indent with spaces, not tabs"),
        ("parameters: {a: ${campus}}", 'put the value in quotes, as in "${NAME}"'),
    ],
)  # fmt: skip
def test_a_mistake_in_a_job(folder, keys, message):
    folder.write_job(keys)
    problem = folder.problem()
    assert problem.startswith("schedules/a.yaml:")
    assert message in problem


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("job:\n  a: {}", "1: unknown key 'job'; did you mean 'jobs'?"),
        ("jobs:\nnightly: {type: plain}", "2: unknown key 'nightly'; everything in this file is indented under jobs:"),
        ("jobs: [a]", "1: jobs: this takes each job's name"),
        ("```yaml\njobs: {}\n```", "remove the lines of backticks"),
        ("jobs:\n  a:\n    type:\xa0plain\n    timeout: 1m", "no-break space"),
        ("just words", "1: this file should start with jobs:"),
        ("jobs:\n  a: {}", "2: jobs.a: type is missing; add one of plain, sync"),
        ("jobs:\n  a: {typ: plain}", "2: jobs.a: unknown key 'typ'; did you mean 'type'?"),
        ("jobs:\n  a: {type: snc}", "2: jobs.a.type: 'snc' is not a job type; did you mean 'sync'?"),
        ("jobs:\n  a: {type: sync}", "2: jobs.a: config is missing; add it"),
        ("jobs: {}\n---\njobs: {}", "3: a second document starts here"),
        ("jobs:\n  a: {type: sync, config: section.yaml}", "2: jobs.a.config: there is no file 'section.yaml' in configs/; did you mean 'sections.yaml'?"),
        ("jobs:\n  a: {type: sync, config: ../schedules/a.yaml}", "is outside configs/"),
        ("jobs:\n  a: {type: sync, config: sections, terms: []}", "2: jobs.a.terms: this is empty"),
        ("jobs:\n  a:\n    type: sync\n    config: sections\n    terms:", "5: jobs.a.terms: this is empty"),
        ("jobs:\n  a: {type: sync, config: sections, campuses: N}", "2: jobs.a.campuses: sections does not say which column these filter; add campus:"),
        ("jobs:\n  a: {type: plain, description: caf\xe9}".encode("cp1252"), "2: this line is not UTF-8"),
    ],
)  # fmt: skip
def test_a_mistake_in_a_file_of_jobs(folder, text, message):
    folder.write("schedules/a.yaml", text)
    assert message in folder.problem()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("on_missing: remove", "8: import.on_missing: 'remove' is not one of the choices; use 'keep' or 'delete', or"),
        ("on_missing: {set: {}}", "8: import.on_missing.set: this is empty"),
        ("on_missing: {sett: {a: b}}", "8: import.on_missing: unknown key 'sett'; did you mean 'set'?"),
        ("restore: {a: b}", "8: restore undoes a mark, so it needs on_missing: {set: ...}"),
        ("guard: {removed: 2}", "8: import.guard.removed: '2' is not a percentage"),
        ("guard:", "8: import.guard: this has no value"),
        ("target_where:", "8: import.target_where: this has no value"),
        ("query_file: none.sql", "8: import.query_file: there is no file 'none.sql'"),
        ("query_file: configs/differ.yaml", "8: import: 'query' is repeated (first on line 7)"),
        ("lookups:\n    a: {from: b, match: c, take: d}", "9: import.lookups.a: a lookup needs a table or a query"),
        ("children:\n    m:\n      table: m", "9: import.children.m: query is missing"),
    ],
)
def test_a_mistake_in_an_import(folder, keys, message):
    folder.append("configs/sections.yaml", f"  {keys}")
    assert f"configs/sections.yaml:{message}" in folder.problem()


@pytest.mark.parametrize(
    ("connections", "message"),
    [
        (
            "source: siss, target: scheduling",
            "import.source: differ.yaml has no connection 'siss'; did you mean 'sis'?",
        ),
        ("source: sis, target: feed", "import.target: feed is a csv:// connection, which is only read"),
        ("source: sis", "import: target is missing"),
        ("source: 'mysql://a:hunter2@b/c', target: sis", "import.source: this takes a connection's name"),
    ],
)
def test_an_import_names_its_connections(folder, connections, message):
    folder.write("configs/sections.yaml", f"import: {{table: t, key: k, query: select 1, {connections}}}")
    assert folder.problem().startswith(f"configs/sections.yaml:1: {message}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<differencer>\n<import>sections</import>\n<overlapp/></differencer>", "3: differencer: unknown key 'overlapp'; did you mean 'overlap'?"),
        ("<differencer import='a'>\n<import>b</import></differencer>", "2: differencer: 'import' is repeated (first on line 1)"),
        ("<differencer>\n<import>nothing</import></differencer>", "2: differencer.import: there is no file 'nothing'"),
        ("<differencer>\n<import>d.xml</import></differencer>", "1: unknown key 'differencer'; this file should start with import:"),
        ("<differencer>\n<query>a < b</query></differencer>", "2: this is not valid XML (not well-formed (invalid token)); put text that holds < or & in <![CDATA[ ]]>"),
        ("<differencer>\n<query>a <b/> c</query></differencer>", "2: <query> has both text and keys"),
        ("<differencer>\n<import>\n</differencer>", "3: this is not valid XML (mismatched tag)"),
        ("<?xml version='1.0' encoding='klingon'?><differencer/>", "1: the encoding named here cannot be read"),
        ("", "1: this file is empty"),
        ("<differencer>", "1: this is not valid XML (no element found)"),
    ],
)  # fmt: skip
def test_a_mistake_in_xml(folder, text, message):
    folder.write("configs/d.xml", text)
    folder.write("schedules/jobs.yaml", "jobs: {seed: {type: sync, config: d.xml}}")
    assert folder.problem().startswith(f"configs/d.xml:{message}")


def test_all_the_mistakes_are_given_at_once(folder):
    folder.write("schedules/a.yaml", "jobs:\n  a:\n    type: plain\n    timeout: x\n    missed: y\n  b: {type: z}")
    assert sorted(problem.position.line for problem in folder.load().problems) == [4, 5, 6]


def test_a_folder_that_is_no_site(folder):
    (folder.home / "configs/differ.yaml").unlink()
    with pytest.raises(ConfigError, match="differ init"):
        folder.load()
