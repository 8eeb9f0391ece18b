"""Fetches a table's pages, and asks only whether a page has changed when it has been fetched before."""

import asyncio
import json
from dataclasses import replace
from typing import Any, NamedTuple

import httpx

from importer.databases.api.client import Client
from importer.databases.api.definition import Api, ApiTable
from importer.databases.api.page import Page, as_count, parse_page
from importer.databases.api.sending import header_time
from importer.errors import DatabaseError, DefinitionError

MAX_RECORDS = 5_000_000
MAX_PAGES = 50_000
MAX_BYTES = 4 * 2**30

_OFFSET_PAGE = 500


class Fetched(NamedTuple):
    page: Page
    conditions: dict[str, str]
    """The headers that ask for the page only if it has changed."""


def _conditions(response: httpx.Response) -> dict[str, str]:
    if "ETag" in response.headers:
        return {"If-None-Match": response.headers["ETag"]}
    # The date is in whole seconds, so it would not show a second change within the second of the answer.
    modified, now = header_time(response, "Last-Modified"), header_time(response, "Date")
    return {"If-Modified-Since": response.headers["Last-Modified"]} if modified and now and modified < now else {}


def _parameter(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_parameter, value))
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False) if isinstance(value, dict) else value


def first_addresses(label: str, api: Api, table: ApiTable) -> list[httpx.URL]:
    """The address of the first page, for each of the table's sets of parameters."""
    try:
        url = httpx.URL(api.address(table.path))
    except httpx.InvalidURL:
        raise DefinitionError(f"{label} has a path that is not valid in an address") from None
    paging = table.paging
    size = paging.size or (_OFFSET_PAGE if paging.type == "offset" else None)
    if size and paging.limit not in url.params:
        url = url.copy_set_param(paging.limit, size)
    given = [{name: _parameter(value) for name, value in query.items()} for query in table.query]
    return [url.copy_merge_params(query) if query else url for query in given or [{}]]


class Fetcher:
    """Fetches the pages of one reading. `known` has those of the reading before, by address."""

    def __init__(
        self,
        client: Client,
        http: httpx.AsyncClient,
        label: str,
        api: Api,
        table: ApiTable,
        known: dict[httpx.URL, Fetched],
    ) -> None:
        self.client = client
        self.label = label
        self.table = table
        self.concurrency = api.concurrency
        self.fetched: dict[httpx.URL, Fetched] = {}
        self._http = http
        self._known = known
        self._headers = {"Accept": "application/json"}
        self._headers |= {name: value.get_secret_value() for name, value in (api.headers | table.headers).items()}
        self._records = self._bytes = 0

    async def page(self, url: httpx.URL) -> Page:
        known, paging = self._known.get(url), self.table.paging
        # A full last page stays the same when another is added after it, and only a whole answer has the new link.
        if known and (not known.conditions or (paging.type == "link" and not known.page.next)):
            known = None
        headers = self._headers | (known.conditions if known else {})
        response, body = await self.client.get(self._http, self.label, url, headers)
        if known and response.status_code == 304:
            page, conditions = known
        else:
            try:
                page = await asyncio.to_thread(parse_page, body, self.table, not self.fetched)
            except ValueError as error:
                raise DatabaseError(f"{self.label} {error}") from None
            conditions = _conditions(response)
        if not paging.total:
            # An unchanged page says nothing of the others, so an earlier answer's total is not kept.
            page = replace(page, total=as_count(response.headers.get("X-Total-Count")))
        if link := _next_link(response):
            page = replace(page, more="Link") if paging.type == "cursor" else replace(page, next=link)
        self.fetched[url] = Fetched(page, conditions)
        self._count(page)
        return page

    def _count(self, page: Page) -> None:
        self._records += page.count
        self._bytes += page.size
        for amount, limit, words in (
            (max(self._records - len(self.fetched), page.total or 0), MAX_RECORDS, f"{MAX_RECORDS:,} records"),
            (len(self.fetched), MAX_PAGES, f"{MAX_PAGES:,} pages"),
            (self._bytes, MAX_BYTES, f"{MAX_BYTES >> 30} GB"),
        ):
            if amount > limit:
                raise DatabaseError(f"{self.label} has more than the limit of {words}; narrow it with query")


def _next_link(response: httpx.Response) -> str | None:
    links = response.links.values()
    return next((link["url"] for link in links if "next" in link.get("rel", "").lower().split()), None)
