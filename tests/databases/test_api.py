"""An API's lists as tables: values, pages and limits."""

import json
import threading

import pytest

from importer.databases.api import sending
from importer.databases.api.definition import Api
from importer.errors import DatabaseError, DefinitionError, UnavailableError
from tests.databases.engines import read

IDS = "select id from things order by id"
PAGINGS = {
    "offset": {"paging": "offset"},
    "offset without overlap": {"paging": {"type": "offset", "overlap": False}},
    "link": {"paging": "link"},
    "cursor": {"paging": {"type": "cursor", "next": "meta.next"}, "records": "data"},
}


def things(count):
    return [{"id": number} for number in range(count)]


def ids(records):
    return sorted((record["id"],) for record in records)


@pytest.fixture
def source(api, reach):
    def make(connection=None, **table):
        tables = {"things": {"path": "/things", **table}, "others": {"path": "/others"}}
        return reach(Api.model_validate({"url": api.url, "tables": tables, **(connection or {})}).as_url())

    return make


@pytest.fixture(params=PAGINGS)
def paged(request, api, source):
    api.paging = request.param.split()[0]
    if api.paging == "cursor":
        api.wrap = lambda path, records, cursor: {"data": records, "meta": {"next": cursor}}
    return source(**PAGINGS[request.param])


async def test_each_key_is_a_column_and_numbers_stay_exact(api, source):
    body = """[
        {"id": 9007199254740993, "code": "00123", "fee": 1234567890.123456789, "hours": 0.1, "open": true,
         "big": 123456789012345678901234567890, "titles": [{"value": "Çay 茶", "weight": 0.10000000000000000001}]},
        {"id": 2, "code": 7, "fee": 3.10, "hours": 12, "open": false, "note": "", "titles": null}]"""
    api.answer = lambda request: (200, body)
    database = source(columns=["site"])
    assert await read(database, "select id, code, fee, hours, open, big, note, site from things") == [
        (2**53 + 1, "00123", "1234567890.123456789", 0.1, 1, "123456789012345678901234567890", None, None),
        (2, "7", "3.10", 12, 0, None, "", None),
    ]
    nested = "select titles ->> '$[0].value', titles -> '$[0].weight' from things where titles is not null"
    assert await read(database, nested) == [("Çay 茶", "0.10000000000000000001")]
    assert await read(database, "select id from things where hours > 2 and id = '2' and code = 7") == [(2,)]
    with pytest.raises(DatabaseError, match=r"no such column: room\. .* list it under the table's columns"):
        await read(database, "select room from things")


async def test_local_time_follows_the_zone_through_the_year(api, source):
    api.lists["/things"] = [{"at": at} for at in ("2027-01-11T15:00:00Z", "2027-05-07T14:00:00+00:00", "TBA", None)]
    rows = await read(source({"timezone": "America/Chicago"}), "select local_time(at) from things")
    assert rows == [("2027-01-11T09:00:00",), ("2027-05-07T09:00:00",), ("TBA",), (None,)]


async def test_a_table_is_fetched_only_when_used_and_once_in_a_snapshot(api, source):
    api.lists["/things"] = things(2)
    database = source()
    async with database.snapshot() as reader:
        assert await reader.fetch("select id as others from things") == [(0,), (1,)]
        api.lists = {"/things": things(3), "/others": things(3)}
        assert await reader.fetch("select count(*) from others join THINGS using (id)") == [(2,)]
    assert [request.path for request in api.requests] == ["/things", "/others"]
    assert await read(database, "select count(*) from others join things using (id)") == [(3,)]
    with pytest.raises(DatabaseError, match="there is no table thing; its tables are: things, others"):
        await read(database, "select * from thing")
    with pytest.raises(DefinitionError, match="can only be read"):
        database.session()


async def test_an_empty_table_has_whichever_columns_a_query_names(api, source):
    api.lists = {"/things": things(1), "/others": []}
    query = "select id, o.name, room from things left join others o using (id)"
    assert await read(source(), query) == [(0, None, None)]


async def test_each_set_of_parameters_is_read_into_the_table(api, source):
    api.lists["/things"] = lambda given: [{"id": json.loads(given["criteria"])["term"], "format": given["format"]}]
    query = [{"criteria": {"term": "2026/FA"}}, {"criteria": '{"term": "a&b"}'}]
    rows = await read(source(path="/things?format=json", query=query), "select * from things")
    assert rows == [("2026/FA", "json"), ("a&b", "json")]


@pytest.mark.parametrize("total", [len, None], ids=["total", "no total"])
async def test_every_page_is_read_whatever_size_the_server_allows(api, paged, total):
    api.total, api.etags = total, True
    for api.cap, count in [(10, 0), (10, 1), (10, 10), (10, 11), (10, 19), (10, 20), (10, 21), (1, 3), (2, 45)]:
        api.lists["/things"] = things(count)
        assert await read(paged, IDS) == ids(things(count))


async def test_pages_of_changing_sizes_are_joined(api, source):
    api.lists["/things"] = things(60)
    api.before = lambda path, given: setattr(api, "cap", 4 + int(given["offset"]) % 5)
    assert await read(source(paging="offset"), IDS) == ids(things(60))


@pytest.mark.parametrize("total", [len, None], ids=["total", "no total"])
async def test_a_deletion_in_mid_read_skips_no_record(api, paged, total):
    records = api.lists["/things"] = things(35)
    api.total = total

    def replace_one_after_the_first_page(path, given):
        if api.statuses[200] == 1:
            del records[2]
            records.append({"id": 100 + len(api.requests)})  # so that the total does not give it away

    api.before = replace_one_after_the_first_page
    for _ in ("with no earlier reading", "with one"):
        api.statuses.clear()
        assert await read(paged, IDS) == ids(records)


async def test_a_list_that_never_holds_still_fails(api, paged):
    records = api.lists["/things"] = things(35)
    api.before = lambda path, given: records.append(records.pop(0))
    with pytest.raises(UnavailableError, match="moved its records between pages in each of 5 readings"):
        await read(paged, IDS)


async def test_a_key_lets_other_values_change_between_pages(api, source):
    api.lists["/things"] = lambda given: [record | {"at": api.statuses.total()} for record in things(35)]
    assert await read(source(paging="offset", key="id"), IDS) == ids(things(35))
    with pytest.raises(DatabaseError, match="a record with no 'guid', which the table names as its key"):
        await read(source(paging="offset", key="guid"), IDS)


async def test_a_read_that_falls_short_of_the_total_fails(api, paged):
    api.lists["/things"], api.total = things(25), lambda records: 30
    with pytest.raises(UnavailableError, match="the table things gave 25 records, but says that it has 30"):
        await read(paged, IDS)


async def test_unchanged_pages_are_not_sent_again(api, source):
    records = api.lists["/things"] = things(45)
    api.etags, database = True, source(paging="offset")
    await read(database, IDS)
    api.statuses.clear()
    records[13] = {"id": 13, "name": "changed"}
    assert await read(database, "select count(*), max(name) from things") == [(45, "changed")]
    assert api.statuses == {200: 1, 304: 5}


@pytest.mark.parametrize(
    ("modified", "asked"), [("Sat, 01 Jan 2000 00:00:00 GMT", True), ("1 Jan 2999 00:00 GMT", False)]
)
async def test_a_date_is_a_condition_only_once_its_second_has_passed(api, source, modified, asked):
    whole = (200, '[{"id": 1}]', ("Last-Modified", modified))
    api.answer = lambda request: (304, "") if request.headers["If-Modified-Since"] else whole
    database = source()
    assert await read(database, IDS) == await read(database, IDS) == [(1,)]
    assert ("If-Modified-Since" in api.requests[1].headers) == asked


async def test_pages_are_fetched_side_by_side_within_the_limit(api, source):
    api.lists["/things"] = things(64)
    answer, together, under_way, most = api.answer, threading.Barrier(3, timeout=30), set(), []

    def in_threes(request):
        under_way.add(request.path)
        most.append(len(under_way))
        if not request.path.endswith(("offset=0", "offset=63")):
            together.wait()
        under_way.remove(request.path)
        return answer(request)

    api.answer = in_threes
    assert await read(source({"concurrency": 3}, paging="offset"), IDS) == ids(things(64))
    assert max(most) == 3


TWO = '[{"id": 1}, {"id": 2}]'


@pytest.mark.parametrize(
    ("table", "answer", "message"),
    [
        ({}, (200, "<html>Sign in</html>"), "answered with HTML or XML"),
        ({}, (200, '[{"id": 1},'), "not valid JSON at line 1, column 12"),
        ({}, (200, '[{"id": NaN}]'), "not valid JSON .it has NaN"),
        ({}, (200, "[" * 100_000), "not valid JSON"),
        ({}, (204, ""), "answered with nothing"),
        ({}, (200, '{"report": {"rows": []}}'), "no list; set records to the path of the list: 'report.rows'"),
        ({"records": "data"}, (200, '{"error": "try later"}'), "no list at 'data'"),
        ({}, (200, "[1, 2]"), "items are not all records"),
        ({}, (200, '[{"id": "\\ud800"}]'), "JSON that cannot be stored"),
        ({}, (200, '[{"id": 1, "ID": 2}]'), "the keys 'id' and 'ID'"),
        ({}, (200, json.dumps([dict.fromkeys(range(1000))])), "1,000 different keys, and the limit is 999"),
        ({}, (200, TWO, ("X-Total-Count", 3)), "gave 2 records, but says that it has 3; set the table's paging"),
        ({}, (200, TWO, ("Link", "</things?page=2>; rel=next")), "set the table's paging to link"),
        ({"paging": "link"}, (200, TWO, ("Link", "</things>; rel=next")), "leads back to a page"),
        ({"paging": "offset"}, (200, TWO), "gave the same page for offset=1"),
        ({"paging": "offset"}, (200, TWO, ("X-Total-Count", 10**9)), "the limit of 5,000,000 records"),
        ({"paging": "cursor", "records": "d"}, (200, '{"d": [], "nextPage": "x"}'), "set next: nextPage under paging"),
        ({"paging": {"type": "none", "total": "n"}, "records": "d"}, (200, '{"d": [], "n": 4}'), "says that it has 4"),
        ({}, (200, " " * 2**20 + "[]"), "more than the limit of 1 MB"),
        ({}, (404, ""), "answered 404 Not Found; check the table's path"),
        ({}, (302, "", ("Location", "/things")), "redirects more than 5 times"),
    ],
    ids=range(21),
)
async def test_an_answer_that_is_not_the_whole_list_fails(api, source, monkeypatch, table, answer, message):
    monkeypatch.setattr(sending, "MAX_ANSWER", 2**20)
    api.answer = lambda request: answer
    with pytest.raises(DatabaseError, match=f"^sis: the table things .*{message}"):
        await read(source(**table), IDS)


@pytest.mark.parametrize(
    ("paging", "sign", "headers", "named"),
    [
        ("none", {"@odata.nextLink": "/things?$skip=2"}, [], "@odata.nextLink"),
        ("none", {"next": "/things?page=2"}, [], "next"),
        ("link", {"links": {"next": "/things/2"}}, [], "links.next"),
        ("cursor", {"meta": {"next_page": 2}}, [], "meta.next_page"),
        ("cursor", {"has_more": True}, [], "has_more"),
        ("cursor", {}, [("Link", "</things?page=2>; rel=next")], "Link"),
    ],
)
async def test_a_first_page_does_not_pass_for_the_whole_list(api, source, paging, sign, headers, named):
    api.answer = lambda request: (200, json.dumps({"data": things(2), **sign}), *headers)
    with pytest.raises(DatabaseError, match=f"says in '{named}' that it has another page"):
        await read(source(records="data", paging=paging), IDS)


async def test_an_only_page_may_say_that_it_is_the_last(api, source):
    signs = {"has_more": False, "next_page": None, "links": {"next": ""}, "next": "202720", "next_term": "202720"}
    api.answer = lambda request: (200, json.dumps({"data": things(2), **signs}))
    assert await read(source(records="data"), IDS) == ids(things(2))


async def test_a_list_that_shrank_is_read_again_though_the_server_refuses_pages_past_its_end(api, source):
    records = api.lists["/things"] = things(45)
    api.total, database = None, source(paging="offset")
    api.before = lambda path, given: (416, "") if int(given["offset"]) > len(records) else None
    await read(database, IDS)
    del records[20:]
    with pytest.raises(DatabaseError, match="answered 416"):
        await read(database, IDS)
    assert await read(database, IDS) == ids(records)


async def test_a_quoted_name_that_is_no_key_is_not_taken_for_text(api, source):
    api.lists["/things"] = things(1)
    assert await read(source(), 'select "id" from things') == [(0,)]
    with pytest.raises(DatabaseError, match="no such column: primary"):
        await read(source(), 'select "primary" from things')
