"""Notices that a job's terms or campuses match nothing, as when one is mistyped."""

from importer.context import SyncContext
from importer.definition import Import, Scope
from importer.report import Outcome
from importer.schema.queries import SourceQueries


class TermWatch:
    """A term that has been found once is not looked for again, so a correct job's ticks cost no more."""

    def __init__(self, definition: Import, scope: Scope) -> None:
        # A partial feed is empty whenever nothing has changed.
        self._scope = scope = Scope() if definition.partial else scope
        self._unseen = scope.terms if scope.terms and len(scope.terms) > 1 else ()
        """The terms not found yet. A single term is left out, since the run's count of records shows that."""
        self.fault: str | None = None
        """What the last run found, in words."""

    async def look(self, context: SyncContext) -> None:
        """Call this before the run reads the source. A term that the target knows may merely have no sections yet."""
        if self._unseen and (position := context.bound.term) is not None:
            unknown = tuple([term for term in self._unseen if not await context.target.knows(position, term)])
            self._unseen = tuple([term for term in unknown if not await _count(context, term)])

    def report(self, outcome: Outcome) -> Outcome:
        """The outcome, with a sentence about what matched nothing."""
        terms, campuses = self._scope.terms, self._scope.campuses
        if self._unseen:
            lacking = f"the term {' or '.join(self._unseen)}"
        elif outcome.full and not outcome.queried and (terms or campuses):
            named = (("term", terms), ("campus", campuses))
            lacking = " and ".join(f"the {what} {' or '.join(codes)}" for what, codes in named if codes)
        else:
            lacking = None
        self.fault = lacking and f"No record in the source has {lacking}; `differ check` shows the codes that it has."
        outcome.messages += filter(None, [self.fault])
        return outcome


async def _count(context: SyncContext, term: str) -> int:
    top = SourceQueries(context.bound, context.source.dialect, Scope(terms=(term,))).build()[0]
    return int((await context.source.reader.fetch(top.selection.sql(["COUNT(*) c0"])))[0][0])
