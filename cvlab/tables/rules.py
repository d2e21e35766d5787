"""What the user has said about a table's cells, and what reading them has shown."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from cvlab.core.checks import check_choice, check_count

from .grid import TEXT
from .spelling import Spellings

CELL_OPTIONS = "date_format", "decimal", "missing", "text", "numbers"


@dataclass
class Habits:
    """How a table writes its values. A second table is read in the light of them.

    Attributes
    ----------
    marks : dict
        The decimal mark of each column that showed one.
    date_formats : dict
        The format of each column of dates that are not ISO dates.
    units : dict
        The currency or unit of each column that has one.
    gaps : list of str
        The words, such as ``NA``, that stood for no value among numbers or dates.
    quoted : list of str
        The columns that have those words only in quotes, as R writes a label.
    missing : list of str
        The user's option of that name.
    numbers : list of str
        The user's option of that name.
    """

    marks: dict[Hashable, str] = field(default_factory=dict)
    date_formats: dict[Hashable, str] = field(default_factory=dict)
    units: dict[Hashable, str] = field(default_factory=dict)
    gaps: list[str] = field(default_factory=list)
    quoted: list[Hashable] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    numbers: list[Hashable] = field(default_factory=list)

    def mark_of(self, name: Hashable) -> str | None:
        """Return a column's decimal mark, or else the table's usual one."""
        counts = Counter(self.marks.values())
        usual = self.marks.get("") or max(counts, key=counts.__getitem__, default=None)
        return self.marks.get(name, usual)

    def as_attrs(self) -> dict[str, Any]:
        """Return a short plain form, since pandas copies ``attrs`` at every step."""
        usual = self.mark_of("")
        marks = {name: mark for name, mark in self.marks.items() if mark != usual}
        return asdict(replace(self, marks=(marks | {"": usual}) if usual else {}))


@dataclass
class Rules:
    """The options of `read_table`, and what is known besides.

    Attributes
    ----------
    first : Habits
        Those of the first table, if this is a second one.
    kinds : dict or None
        Whether each column in use held "text", "numbers" or "other" values there.
    seen : Habits
        Those of this table, filled in as it is read.
    """

    date_format: str | Mapping[Any, str] | None = None
    decimal: str | Mapping[Any, str] | None = None
    missing: Any = ()
    text: Any = ()
    numbers: Any = ()
    separator: str | None = None
    encoding: str = "utf-8-sig"
    sheet: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    skip_footer: int | None = None
    skip_lines: Any = ()
    first: Habits = field(default_factory=Habits)
    kinds: Mapping[Hashable, str] | None = None
    seen: Habits = field(default_factory=Habits)

    def __post_init__(self) -> None:
        """Read the words for no value, since -200 also stands for -200.0."""
        marks = self.decimal
        for mark in marks.values() if isinstance(marks, Mapping) else [marks or "."]:
            check_choice(mark, "decimal", ".", ",")
        self.above = check_count(self.skip_rows or 0, "skip_rows", 0)
        self.below = check_count(self.skip_footer or 0, "skip_footer", 0)
        self.text, self.numbers = as_list(self.text), as_list(self.numbers)
        words = [str(word).strip() for word in as_list(self.missing)]
        self.missing = list(dict.fromkeys(words + self.first.missing))
        self.listed = pa.array(self.missing, TEXT)
        self.listed_numbers = np.empty(0)
        if self.missing:
            listed = Spellings(self.listed)
            point, comma = listed.numbers.values()
            self.listed_numbers = np.where(np.isnan(point), comma, point)[listed.bare]

    def kind(self, name: Hashable) -> str | None:
        """Return "text", "numbers", "dates" or "other", or None if the cells decide."""
        if name in self.text:
            return "text"
        if isinstance(self.date_format, Mapping) and name in self.date_format:
            return "dates"
        if name in self.numbers:
            return "numbers"
        return None if self.kinds is None else self.kinds.get(name, "text")

    def check_names(self, names: list[Any]) -> None:
        """Refuse an option that names a column which is not there."""
        maps = [o for o in (self.date_format, self.decimal) if isinstance(o, Mapping)]
        for option in self.text, self.numbers, *maps:
            for name in option:
                if name not in names:
                    raise ValueError(f"No column is named {name!r}. There are {names}.")


def as_list(values: Any) -> list[Any]:
    """Return a list, given one value, several or None."""
    if values is None:
        return []
    is_one = isinstance(values, str) or not isinstance(values, Iterable)
    return [values] if is_one else list(values)


def for_column(option: str | Mapping[Any, str] | None, name: Hashable) -> str | None:
    """Return a column's own setting, or the one for all columns."""
    return option.get(name) if isinstance(option, Mapping) else option
