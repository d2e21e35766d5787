"""What a report's checks have to say."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from cvlab.diagnostics.leaks.findings import (
    PROXY,
)
from cvlab.diagnostics.verdict import Finding

SHIFT, TARGET, LATE_TARGET = "shift", "target", "late_target"
# An honest table can give these findings too, and only its owner can tell.
QUESTIONS = PROXY, LATE_TARGET


@dataclass
class Checks:
    """What the checks found, what they passed, and what they could not look at.

    ``suspects`` are the leaking columns, and ``groups`` tie the leaking rows.
    ``strong`` are columns that carry the score, and may be honest. ``horizon`` is
    the one that the target seems to need.
    """

    findings: list[Finding] = field(default_factory=list)
    passed: dict[str, str] = field(default_factory=dict)
    not_checked: dict[str, str] = field(default_factory=dict)
    suspects: list[Any] = field(default_factory=list)
    strong: list[Any] = field(default_factory=list)
    groups: Any = None
    horizon: str = ""

    @property
    def leaks(self) -> list[Finding]:
        """The findings that may make the score too good, worst first."""
        return [finding for finding in self.findings if finding.is_leak]
