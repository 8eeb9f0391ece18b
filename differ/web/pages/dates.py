"""The dates by which a list is filtered."""

from datetime import date
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from differ.operations import periods
from differ.operations.periods import Bounds, Period
from differ.web.pages.paging import LAST_PAGE
from differ.web.request_context import RequestContext

Day = Annotated[date, Field(ge=date(1970, 1, 2), le=date(9000, 1, 1))]


class DatedSearch(BaseModel):
    """The filters in a list's address. A box that was left empty arrives as empty text."""

    period: Period | Literal[""] = ""
    since: Day | Literal[""] = ""
    until: Day | Literal[""] = ""
    page: int = Field(default=1, ge=1, le=LAST_PAGE)

    def bounds(self, context: RequestContext) -> Bounds:
        return periods.bounds(context.runtime, self.period or None, self.since or None, self.until or None)

    @property
    def chosen(self) -> dict[str, Any]:
        """The filters that are set."""
        return self.model_dump(mode="json", exclude={"page"}, exclude_defaults=True)
