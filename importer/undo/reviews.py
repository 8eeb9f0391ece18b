"""What an undo does to the review list."""

from collections.abc import Collection, Mapping, Sequence

from importer.problems import DISPLACED, Problem, ProblemId, Update
from importer.report import FieldChange
from importer.results.open_reviews import after_undo, joined
from importer.results.problem_list import keeping
from importer.undo.stored import Step


class Reviews:
    """Follows a table's open reviews through one undo."""

    def __init__(self, found: Sequence[Problem]) -> None:
        self._before = {each.id: each for each in found}
        self._now: dict[ProblemId, Problem | None] = dict(self._before)

    def update(self) -> Update:
        changed = {id: now for id, now in self._now.items() if now != self._before.get(id)}
        return Update([now for now in changed.values() if now], [id for id, now in changed.items() if not now])

    def take_back(
        self, steps: Sequence[Step], keys: Mapping[int, str], fields: Mapping[str, Sequence[FieldChange]]
    ) -> list[Problem]:
        """Take off the list what the undo's steps settle, and give those reviews as they were.

        `fields` are the steps' changes, by key.
        """
        if not self._now:
            return []
        before = self._forget_displaced(steps, keys)
        for id in (ProblemId("review", key, cause) for key in fields for cause in ("changed", "restored")):
            if (review := self._now.get(id)) and (left := after_undo(review, fields[id.key])) != review:
                before.append(review)
                self._now[id] = left
        return before

    def _forget_displaced(self, steps: Sequence[Step], keys: Mapping[int, str]) -> list[Problem]:
        before: dict[ProblemId, Problem] = {}
        for step in steps:
            id, level = ProblemId("review", keys[step.record], DISPLACED), step.level
            if review := self._now.get(id):
                before.setdefault(id, review)
                back = {(level.names[p], step.after.get(p)) for p in step.changed}
                values = [each for each in review.values if (each.field, each.local) not in back]
                rows = [each for each in review.rows if each.path != level.path or not step.is_whole]
                self._now[id] = keeping(review, [*values, *rows]) if values or rows else None
        return list(before.values())

    def open_again(self, reviews: Sequence[Problem], keys: Collection[str]) -> None:
        """Undoing an undo brings back what that one had settled, so some records are to be reviewed once more."""
        for review in (each for each in reviews if each.key in keys):
            now = self._now.get(review.id)
            if review.cause == DISPLACED:
                both = [each for each in (now, review) if each]
                values = {work[:2]: work for each in both for work in each.values}
                rows = {work[:2]: work for each in both for work in each.rows}
                self._now[review.id] = keeping(review, [*values.values(), *rows.values()])
            else:
                self._now[review.id] = joined(review, now) if now and review.cause == "changed" else review
