"""What `prepare_table` leaves in ``attrs``, and the mix-ups that this gives away."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterable, Mapping
from typing import Any

SORTED, CODING = "cvlab_sorted", "cvlab_coding"


def marks(is_sorted: bool, coding: Mapping[str, Iterable[str]]) -> dict[str, Any]:
    """Return the marks. ``coding`` lists what was learned for each coded column."""
    digests = {
        name: "".join(f"{zlib.crc32(ascii(fact).encode()):08x}" for fact in facts)
        for name, facts in coding.items()
    }
    # As text, since pandas makes a deep copy of attrs at every step.
    return {SORTED: is_sorted, CODING: json.dumps(digests)}


def was_sorted(values: Any) -> bool:
    """Whether `prepare_table` changed the order of these rows."""
    return _mark(values, SORTED) is True


def is_polars(values: Any) -> bool:
    """Whether this is a polars or Arrow column or table, which has no row labels."""
    return hasattr(type(values), "to_pandas")


def refuse_unsorted(values: Any, name: str, X: Any, is_sorted: bool) -> None:
    """Refuse polars rows beside sorted ones, as no labels can line the two up."""
    if is_sorted and is_polars(values):
        raise ValueError(
            f"prepare_table sorted the rows, and {name} has no index to match them "
            "by. For a column of the table as given, pass "
            f"{name}.to_numpy()[prepared.rows]."
        )
    if is_polars(X) and was_sorted(values):
        raise ValueError(
            f"prepare_table sorted {name}, and X has no index to match it by. Pass "
            f"prepared.X, or take {name} from the same table as X. If X was made from "
            f"prepared.X, pass {name}.to_numpy()."
        )


def refuse_other_coding(X: Any, other: Any, name: str) -> None:
    """Refuse two prepared tables in which the same number means different things."""
    found = [_mark(table, CODING) for table in (X, other)]
    if not all(isinstance(mark, str) for mark in found) or found[0] == found[1]:
        return
    codings, differing = list(map(json.loads, found)), []
    for column in getattr(X, "columns", ()):
        short, long = sorted((c.get(column, "plain") for c in codings), key=len)
        # Further labels at the end of the list change no code.
        if column in getattr(other, "columns", ()) and not long.startswith(short):
            differing.append(column)
    if differing:
        raise ValueError(
            "The two tables went through separate calls of prepare_table, so "
            f"{differing[:10]} have another day 0, time zone or codes in {name}. "
            "Prepare the first, and pass first.apply(second_table).X."
        )


def _mark(values: Any, name: str) -> Any:
    attrs = getattr(values, "attrs", None)
    return attrs.get(name) if isinstance(attrs, dict) else None
