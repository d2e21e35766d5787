"""What every check of the audit is given, and what it must provide."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from cvlab.core.data import Data
from cvlab.core.rows import Positions
from cvlab.core.seeds import generator
from cvlab.diagnostics.verdict import Finding, how_many
from cvlab.splitters.choice import advise
from cvlab.splitters.spans import Span
from cvlab.splitters.timeline import Mask, Timeline

ROWS_FOR_ADVICE = 20_000
TRAINING_ROWS = "training row", "training rows"
VALIDATION_ROWS = "validation row", "validation rows"


class Sides:
    """One split. ``held_out`` marks the rows of ``test``."""

    def __init__(self, train: Positions, test: Positions, n_rows: int) -> None:
        self.train, self.test = train, test
        self.held_out, trains = np.zeros((2, n_rows), dtype=bool)
        self.held_out[test] = trains[train] = True
        # Where most rows train, and once each, the others are quicker to count.
        is_most = n_rows / 2 < len(train) == np.count_nonzero(trains)
        self.others = np.flatnonzero(~trains) if is_most else None

    def training(self, marked: Mask) -> int:
        """Count the training rows that are marked."""
        if self.others is None:
            return int(np.count_nonzero(marked[self.train]))
        return int(np.count_nonzero(marked) - np.count_nonzero(marked[self.others]))


class Labels:
    """A code for each row, such as that of its group or its class."""

    def __init__(self, codes: Positions, names: Any = None) -> None:
        self.codes, self.names, self.totals = codes, names, np.bincount(codes)

    def among(self, rows: Any) -> Positions:
        """Count each code in these rows."""
        return np.bincount(self.codes[rows], minlength=len(self.totals))

    def on_each_side(self, sides: Sides) -> tuple[Positions, Positions]:
        """Count each code in the training rows, and in the validation rows."""
        if sides.others is None:
            return self.among(sides.train), self.among(sides.test)
        return self.totals - self.among(sides.others), self.among(sides.test)


@dataclass
class Case:
    """The truth about the rows, against which the splits are checked."""

    data: Data
    horizon: Span | None
    meets: tuple[str, ...]

    @cached_property
    def timeline(self) -> Timeline:
        """The rows' times and labels."""
        return Timeline(self.data, self.horizon)

    @cached_property
    def groups(self) -> Labels:
        """Each row's group."""
        return Labels(*pd.factorize(self.data.groups))

    @cached_property
    def labels_look_ahead(self) -> bool:
        """Whether any label ends after its row's time."""
        has_times = self.data.clock is not None
        return has_times and bool((self.timeline.end > self.timeline.start).any())

    @cached_property
    def advised(self) -> tuple[Any, str]:
        """The splitter for this case, if there is one, and a sentence that names it."""
        data = self.data
        if data.n_rows > ROWS_FOR_ADVICE:  # Sizing a splitter means trying it out.
            rows = generator(0).choice(data.n_rows, ROWS_FOR_ADVICE, replace=False)
            data = data.take(np.sort(rows))
        return advise(self.meets, data, self.horizon)

    @property
    def advice(self) -> str:
        """What to use in place of these splits."""
        return self.advised[1]


class Check(ABC):
    """Counts one thing in each split, and says what the counts mean."""

    kind: ClassVar[str]
    nouns: ClassVar[tuple[str, str]] = TRAINING_ROWS

    def __init__(self, case: Case) -> None:
        self.case = case

    def lacks(self) -> dict[str, str]:
        """Map whatever keeps this check from running to the way to give it."""
        return {}

    @abstractmethod
    def count(self, sides: Sides) -> int:
        """Count in one split."""

    @abstractmethod
    def judge(self, counts: pd.Series) -> Finding | None:
        """Say what the counts of all the splits mean, if anything."""

    def found(
        self, counts: pd.Series, severity: str, what: str, remedy: str
    ) -> Finding | None:
        """Return a finding about the things counted, unless there were none."""
        if not counts.any():
            return None
        evidence = f"{how_many(counts, self.nouns)} {what}"
        return Finding(self.kind, severity, evidence, remedy)
