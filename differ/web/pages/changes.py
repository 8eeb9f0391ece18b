"""What changed in a period."""

from collections.abc import Callable, Iterator
from typing import Annotated, Literal

from fastapi import Query, Response
from pydantic import Field

from differ.operations import changes
from differ.operations.changes import ColumnError, LabelledChange
from differ.web.access import Viewer, page_router
from differ.web.downloads import Spreadsheet
from differ.web.pages.dates import DatedSearch
from differ.web.pages.paging import SIZE, Paging, offset
from differ.web.request_context import RequestContext

router = page_router()


class Search(DatedSearch):
    job: str = ""
    action: Literal["inserted", "updated", "removed", ""] = ""
    field: str = ""
    column: list[str] = Field(default_factory=list, max_length=20)
    value: list[str] = Field(default_factory=list, max_length=20)

    @property
    def where(self) -> list[tuple[str, str]]:
        return [(column, value) for column, value in zip(self.column, self.value) if column]

    async def read(
        self, context: RequestContext, take: Callable[[Iterator[LabelledChange]], object], **page: int
    ) -> None:
        since, before = self.bounds(context)
        await changes.search(
            context.runtime,
            self.job or None,
            take,
            since=since,
            before=before,
            where=self.where,
            action=self.action or None,
            field=self.field,
            **page,
        )


Searched = Annotated[Search, Query()]


@router.get("/changes")
async def list_changes(context: Viewer, search: Searched) -> Response:
    found, error = list[LabelledChange](), None
    try:
        await search.read(context, found.extend, limit=SIZE + 1, offset=offset(search.page))
    except ColumnError as refusal:
        error = str(refusal)
    pairs = {"column": [column for column, _ in search.where], "value": [value for _, value in search.where]}
    chosen = {name: value for name, value in (search.chosen | pairs).items() if value}
    context.form.put(chosen)
    return context.page(
        "records/changes.html",
        400 if error else 200,
        form=context.form,
        chosen=chosen,
        where=search.where,
        choices=await changes.choices(context.runtime),
        paging=Paging.uncounted(found, search.page),
        error=error,
    )


@router.get("/changes.csv")
async def download_changes(context: Viewer, search: Searched) -> Response:
    sheet, zone = Spreadsheet("changes", changes.COLUMNS), context.runtime.settings.timezone
    await search.read(context, lambda found: sheet.write(row for each in found for row in each.as_rows(zone)))
    return sheet.response()
