"""What the checks found, and what they could not look at."""

from __future__ import annotations

from dataclasses import dataclass, field
from html import escape
from typing import Any

import pandas as pd

from cvlab.core.results import Result
from cvlab.core.rows import Positions

COPIES, IDENTIFIER = "copies", "identifier"
PROXY, HIDDEN_GROUPS = "target_proxy", "hidden_groups"
KINDS = COPIES, IDENTIFIER, PROXY, HIDDEN_GROUPS
EDITED, INTERPOLATED = "edited copies", "interpolated copies"
TEST_COPIES = "copies in test"
SUMS, VARIED_TEXT = "sums of columns", "text with many values"


def timing_of(column: Any) -> str:
    """Name the check, which only the user can make, of one strong column."""
    return f"when column {column!r} is known"


def percent(share: float) -> str:
    """Write a share of the rows, which is never nothing."""
    return f"{share:.0%}" if share >= 0.01 else "under 1%"


@dataclass
class Finding:
    """One leak. Its ``harm`` is roughly the share of the error that it could hide."""

    kind: str
    column: Any
    evidence: str
    remedy: str
    harm: float


@dataclass
class Notes:
    """What the checks have to say so far."""

    findings: list[Finding] = field(default_factory=list)
    not_checked: dict[str, str] = field(default_factory=dict)

    def add(
        self, kind: str, column: Any, evidence: str, remedy: str, *, harm: float
    ) -> None:
        """Record a finding."""
        self.findings.append(Finding(kind, column, evidence, remedy, harm))

    def skip(self, why: str, *checks: str) -> None:
        """Record that some checks cannot be made."""
        self.not_checked |= dict.fromkeys(checks, why)

    def advise(self, words: str, *kinds: str) -> None:
        """Add to the remedy of the findings of some kinds."""
        for finding in self.findings:
            if finding.kind in kinds:
                finding.remedy += f" {words}"

    def can_check(self, check: str) -> bool:
        """Whether nothing has ruled a check out."""
        return check not in self.not_checked

    def table(self) -> pd.DataFrame:
        """Return the findings, worst first."""
        ordered = sorted(self.findings, key=lambda finding: -finding.harm)
        rows = [(f.kind, f.column, f.evidence, f.remedy) for f in ordered]
        columns = ["kind", "column", "evidence", "remedy"]
        return pd.DataFrame(rows, columns=columns, dtype=object)


@dataclass(frozen=True, eq=False, repr=False)
class Leaks(Result):
    """What `find_leaks` found.

    Attributes
    ----------
    table : DataFrame
        One row for each finding, worst first: ``kind``, ``column``, ``evidence`` and
        ``remedy``. ``column`` is None for copies and hidden groups.
    groups : ndarray or None
        A whole number for each row of ``X``, in its order, for a group splitter.
        Copies share one, as do the rows of a hidden group. So do those of a given
        group, unless the remedy says that they cannot. None if ``X`` holds neither
        copies nor hidden groups.
    not_checked : dict
        Each check that could not be made, and why.
    """

    table: pd.DataFrame
    groups: Positions | None
    not_checked: dict[str, str]

    def _shown(self) -> tuple[pd.DataFrame, str]:
        lines = [] if len(self.table) else ["The checks that ran found no leak."]
        for what, why in self.not_checked.items():
            words = what.replace("_", " ") if what in KINDS else what
            lines.append(f"Not checked: {words}. {why}")
        return self.table, "\n".join(lines)

    def __repr__(self) -> str:
        # The sentences are too long for the cells of a table.
        table, words = self._shown()
        found = [
            f"{row.kind.replace('_', ' ').capitalize()}: {row.evidence} {row.remedy}"
            for row in table.itertuples()
        ]
        return "\n".join([*found, words]).strip()

    def _repr_html_(self) -> str:
        return "".join(f"<p>{escape(line)}</p>" for line in repr(self).splitlines())
