"""The audit's checks. To add one, write its class and list it in ``CHECKS``."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cvlab.core import meets
from cvlab.core.rows import Positions
from cvlab.core.target import class_codes
from cvlab.core.times import date_columns
from cvlab.diagnostics.check import VALIDATION_ROWS, Check, Labels, Sides
from cvlab.diagnostics.duplicates import identical_rows
from cvlab.diagnostics.place_check import NearRows
from cvlab.diagnostics.spelling import bare
from cvlab.diagnostics.verdict import BY_DESIGN, CAUTION, LEAK, Finding
from cvlab.splitters.stream import SplitStream
from cvlab.splitters.timeline import Mask


class _SharedRows(Check):
    kind = "shared_rows"

    def count(self, sides: Sides) -> int:
        return sides.training(sides.held_out)

    def judge(self, counts: pd.Series) -> Finding | None:
        remedy = (
            "The model is scored on rows that it has seen, so the score is too good. "
            "Mend the splits: a row belongs on one side only."
        )
        return self.found(counts, LEAK, "also validated", remedy)


class _DuplicateRows(Check):
    kind = "duplicate_rows"

    @cached_property
    def twins(self) -> Labels | None:
        twins = Labels(identical_rows(self.case.data.X))
        return twins if twins.totals.max() > 1 else None

    def count(self, sides: Sides) -> int:
        if self.twins is None:
            return 0
        validated = self.twins.among(np.flatnonzero(sides.held_out))
        validated = validated.clip(max=2).astype(np.int8)  # Bytes are quicker to pick.
        return sides.training(validated[self.twins.codes] > sides.held_out)

    def judge(self, counts: pd.Series) -> Finding | None:
        what = "with an identical twin among the validation rows"
        # Folds that keep only the copies together would cut through anything else.
        is_free = (
            self.case.meets == (meets.NEW_ROWS,) and not self.case.labels_look_ahead
        )
        other = ", or give them one group and use GroupKFold" * is_free
        remedy = (
            "If the twins are copies of one record, the score is too good: drop the "
            f"copies{other}. If new data will repeat these values too, there is no "
            "harm."
        )
        return self.found(counts, CAUTION, what, remedy)


class _GroupCheck(Check):
    def lacks(self) -> dict[str, str]:
        return {"groups": "pass groups="} if self.case.data.groups is None else {}


class _SharedGroups(_GroupCheck):
    kind = "shared_groups"
    lookalikes = ""

    @cached_property
    def bare_names(self) -> Positions:
        """A code for each group, which those with almost one name share."""
        return pd.factorize(np.array([*map(bare, self.case.groups.names)], object))[0]

    def count(self, sides: Sides) -> int:
        training, validated = self.case.groups.on_each_side(sides)
        shared = int(training @ (validated > 0))
        if not shared and isinstance(self.case.groups.names[0], str):
            self._note_lookalikes(training > 0, validated > 0)
        return shared

    def _note_lookalikes(self, trains: Mask, held_out: Mask) -> None:
        codes, names = self.bare_names, self.case.groups.names
        if (alike := held_out & np.isin(codes, codes[trains])).any():
            twin = trains & (codes == codes[alike][0])
            self.lookalikes = f"{str(names[twin][0])!r} and {str(names[alike][0])!r}"

    def judge(self, counts: pd.Series) -> Finding | None:
        what = "from a group that is also validated"
        if meets.NEW_GROUPS in self.case.meets:
            if self.lookalikes and not counts.any():
                evidence = f"groups such as {self.lookalikes} lie on opposite sides"
                remedy = "If they are one, the score is too good: write them alike."
                return Finding(self.kind, CAUTION, evidence, remedy)
            remedy = "A new group has no such rows, so the score is too good. "
            return self.found(counts, LEAK, what, remedy + self.case.advice)
        if meets.KNOWN_GROUPS in self.case.meets:
            return None
        remedy = "The score holds for these groups. For others, add 'new groups'."
        return self.found(counts, BY_DESIGN, what, remedy)


class _UnseenGroups(_GroupCheck):
    kind, nouns = "unseen_groups", VALIDATION_ROWS
    validated = 0

    def count(self, sides: Sides) -> int:
        training, validated = self.case.groups.on_each_side(sides)
        self.validated += len(sides.test)
        return int(validated @ (training == 0))

    def judge(self, counts: pd.Series) -> Finding | None:
        if meets.KNOWN_GROUPS not in self.case.meets or not counts.any():
            return None
        cv, advice = self.case.advised
        if cv is not None and 2 * self._share(cv) > counts.sum() / self.validated:
            advice = (
                "Their groups are small or start late, so other splits would not "
                "mend this. Leave these rows out of the score, unless new groups will "
                "keep coming."
            )
        remedy = "The model will know its groups, so the score of these rows is too "
        what = "from a group with no training row"
        return self.found(counts, CAUTION, what, f"{remedy}gloomy. {advice}")

    def _share(self, cv: Any) -> float:
        """Return the share of such rows under another splitter."""
        other, data = _UnseenGroups(self.case), self.case.data
        splits = SplitStream(cv, data)
        found = sum(other.count(Sides(*split, data.n_rows)) for split in splits)
        return found / other.validated


class _TimeCheck(Check):
    def lacks(self) -> dict[str, str]:
        if self.case.data.clock is not None:
            return {}
        dates = date_columns(self.case.data.X)
        return {"time": f"pass times={repr(dates[0]) if dates else ''}"}


class _FutureRows(_TimeCheck):
    kind = "future_rows"
    trains_on_later = False

    def count(self, sides: Sides) -> int:
        starts = self.case.timeline.start
        first = starts[sides.test].min()
        self.trains_on_later = (
            self.trains_on_later or sides.training(starts > first) > 0
        )
        return sides.training(starts >= first)

    def judge(self, counts: pd.Series) -> Finding | None:
        what = "dated at or after the start of validation"
        harm = "A forecast never has such rows, so"
        if not self.trains_on_later:
            what = "sharing a time with a validation row"
            harm = "The split cuts through one time, which a forecast cannot, so"
        if meets.LATER_TIMES in self.case.meets:
            remedy = f"{harm} the score is too good. {self.case.advice}"
            return self.found(counts, LEAK, what, remedy)
        remedy = "The score holds within this period. To forecast, add 'later times'."
        return self.found(counts, BY_DESIGN, what, remedy)


class _OverlappingLabels(_TimeCheck):
    kind = "overlapping_labels"

    def lacks(self) -> dict[str, str]:
        if self.case.labels_look_ahead or self.case.data.label_end is not None:
            return {}
        labels = {"labels that look ahead": "pass horizon= or label_end="}
        return super().lacks() or labels

    def count(self, sides: Sides) -> int:
        return sides.training(self.case.timeline.overlapping(sides.held_out))

    def judge(self, counts: pd.Series) -> Finding | None:
        if not self.case.labels_look_ahead:
            return None  # The rows only share a time, and future_rows has them.
        what = "with a label that overlaps a validation label in time"
        named = set(self.case.meets)
        others = named & {meets.NEW_GROUPS, meets.NEW_REGION}
        if others and meets.LATER_TIMES not in named:
            remedy = (
                "The score is too good, unless the model will know how the others "
                "fared over the same stretch of time. If it won't, add 'later times'."
            )
            return self.found(counts, CAUTION, what, remedy)
        remedy = "The two labels share part of their answer, so the score is too good. "
        return self.found(counts, LEAK, what, remedy + self.case.advice)


class _MissingClasses(Check):
    kind, nouns = "missing_classes", ("class", "classes")

    @cached_property
    def labels(self) -> list[Labels]:
        y = self.case.data.y
        columns = () if y is None else y.reshape(len(y), -1).T
        return [Labels(c) for c, _ in map(class_codes, columns) if c is not None]

    def lacks(self) -> dict[str, str]:
        return {} if self.labels else {"classes": "needs class labels as y"}

    def count(self, sides: Sides) -> int:
        fewer = (np.minimum(*label.on_each_side(sides)) for label in self.labels)
        return sum(int(np.count_nonzero(counts == 0)) for counts in fewer)

    def judge(self, counts: pd.Series) -> Finding | None:
        other = "stratify: StratifiedKFold, or with groups BalancedGroupKFold"
        other += "(stratify=True)"
        blocked = {meets.LATER_TIMES, meets.NEW_REGION}.intersection(self.case.meets)
        if blocked or self.case.labels_look_ahead:
            other = "merge the rarest classes. Stratified folds would leak here"
        remedy = (
            "A model cannot predict a class that it never saw, and a score such as "
            f"AUC may be undefined. Use fewer splits, or {other}."
        )
        return self.found(counts, CAUTION, "absent from one side", remedy)


# Findings of one severity come in this order.
CHECKS: list[type[Check]] = [
    _SharedRows,
    _DuplicateRows,
    _SharedGroups,
    _UnseenGroups,
    _FutureRows,
    _OverlappingLabels,
    NearRows,
    _MissingClasses,
]
