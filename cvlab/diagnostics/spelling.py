"""Find labels that may be one group written in two ways, such as "007" and "7"."""

from __future__ import annotations

import re
import unicodedata
from typing import Any

import pandas as pd

IDLE_ZEROS = re.compile(r"(?<![\d.])0+(?=\d)|(?<=\d)\.0+$")


def bare(label: Any) -> str:
    """Drop what a spreadsheet or a typist changes: case, spaces and idle zeros."""
    text = "".join(unicodedata.normalize("NFKC", str(label)).casefold().split())
    return IDLE_ZEROS.sub("", text)


def refuse_respelled_groups(old: Any, new: Any) -> None:
    """Refuse a group that two tables each seem to write in their own way."""
    if not (isinstance(old[0], str) and isinstance(new[0], str)):
        return
    ours, theirs = (pd.Index(pd.unique(labels), dtype=object) for labels in (old, new))
    spellings = {bare(label): label for label in ours.difference(theirs, sort=False)}
    for label in theirs.difference(ours, sort=False):
        if (twin := spellings.get(bare(label))) is not None:
            raise ValueError(
                f"groups has {str(twin)!r} in X_train and {str(label)!r} in X_test. If "
                "they are one group, write both tables' labels alike. If they are two, "
                "number the groups of both tables with one pandas.factorize."
            )
