"""Test whether two tables come from one source."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from cvlab.core.results import Result
from cvlab.core.seeds import Seed, random_source
from cvlab.diagnostics.adversary import tell_apart
from cvlab.diagnostics.dependence import Floats, telling_product, telling_value
from cvlab.diagnostics.pooled import Pooled

SIGNIFICANCE, PLAIN_TO_SEE = 0.01, 0.001
# How the chance of a false alarm is shared out among the tests.
CLASSIFIER_SHARE, COLUMNS_SHARE, PAIRS_SHARE, VALUES_SHARE = 0.4, 0.5, 0.05, 0.05
FEWEST_INDEPENDENT = 8


@dataclass(frozen=True, eq=False, repr=False)
class Shift(Result):
    """What `shift_test` found.

    Attributes
    ----------
    auc : float
        Held-out AUC of a classifier that guesses which table a row is from. One
        half means that it cannot tell.
    p_value : float
        Against the two tables coming from one steady source, with the dependence
        between rows that was named or could be seen.
    columns : DataFrame
        A row for each column, most telling first. ``auc_drop`` is the AUC lost when
        the column is shuffled. ``distance`` is the largest gap between the column's
        two cumulative distributions, from 0 to 1; it also shows a shifted column
        that another one stands in for.
    most_shifted : list
        Up to three columns that carry the shift. Empty if none was found.
    inconclusive : bool
        Whether no shift was found only because the rows seem to be dependent.
    not_checked : list
        The columns that vary too slowly for a shift to be told from their wandering.
    dependence : str
        The dependence between rows that was allowed for, in words.
    """

    auc: float
    p_value: float
    columns: pd.DataFrame
    most_shifted: list[Any]
    inconclusive: bool
    not_checked: list[Any]
    dependence: str

    @property
    def shifted(self) -> bool:
        """Whether the tables differ, at the 1% level."""
        return self.p_value < SIGNIFICANCE

    @property
    def verdict(self) -> str:
        """The result in plain words."""
        if self.shifted:
            found = (
                f"The tables differ (AUC {self.auc:.2f}), most of all in "
                f"{_listed(self.most_shifted)}. A score measured on the first may not "
                "carry over to the second."
            )
        elif self.inconclusive:
            found = (
                f"Cannot tell (AUC {self.auc:.2f}): the tables differ, but rows this "
                "alike could differ as much by chance. If they are independent, and "
                "were merely sorted, pass independent=True."
            )
        else:
            found = (
                f"No shift found in the features (AUC {self.auc:.2f}). A change in how "
                "the target depends on them would not show here."
            )
        slow = _listed(self.not_checked)
        slow = slow and f"Not checked, as they vary too slowly to judge: {slow}."
        return " ".join(filter(None, [found, self.dependence, slow]))

    def _shown(self) -> tuple[pd.DataFrame, str]:
        return self.columns.head(5).round(3).map("{:z.3f}".format), self.verdict


def shift_test(
    X_train: Any,
    X_test: Any,
    *,
    groups: Any = None,
    times: Any = None,
    independent: bool = False,
    random_state: Seed = None,
) -> Shift:
    """Test whether two tables come from one source, and name the columns that differ.

    Boosted trees learn on half the rows to tell the tables apart, and are scored on
    the other half; then the halves swap. Each column's level and spread are tested
    too, as are its repeated values and each pair's correlation. Text, dates and
    missing values are fine.

    Rows of one group, or close in time, count for less than independent ones.
    Without ``groups``, such likeness is looked for along the rows, in clumps
    and in the covariances. A difference that unnamed groups seem to explain is
    refused, until ``groups`` or ``independent`` says which it is.

    Parameters
    ----------
    X_train, X_test : arrays, sparse matrices or frames
        With at most 1,000 columns, matched by name, and at least 10 rows each. Of a
        longer table, 10,000 random rows are used.
    groups, times : name or pair, optional
        The name of a column of both tables, which is then not compared, or a pair
        such as ``(groups_train, groups_test)``. By default the times are the dates
        in the tables' indexes.
    independent : bool, default False
        State that the rows are independent, apart from ``groups``, and were merely
        sorted. Their order and their index are then ignored.
    random_state : int, Generator or RandomState, optional
        Seed of the sample and of the halves.

    Returns
    -------
    Shift

    Examples
    --------
    >>> old, new = np.random.default_rng(888).normal(size=(2, 300, 3))
    >>> new[:, 2] += 2
    >>> result = shift_test(old, new, random_state=888)
    >>> result.shifted, result.most_shifted
    (True, [2])
    """
    if independent and times is not None:
        raise ValueError("independent=True ignores times. Give one or the other.")
    random = random_source(random_state)
    rows = Pooled(X_train, X_test, groups, times, independent, random)
    levels = stats.rankdata(rows.X, axis=0) / len(rows.X)
    varies = np.ptp(levels, axis=0) > 0
    rows.look_for_clumps(levels, random)
    p_columns, effects = _test_columns(rows, levels)
    is_slow = len(levels) / effects < FEWEST_INDEPENDENT
    is_slow &= varies & (p_columns >= SIGNIFICANCE)
    if varies.any() and is_slow[varies].all():
        raise ValueError(
            "The rows are so alike, within groups or from one to the next, that the "
            f"tables hold fewer than {FEWEST_INDEPENDENT} independent values of any "
            "column. Use more groups or a longer period, or compare changes in place "
            "of levels. If the rows were merely sorted, pass independent=True."
        )
    auc, p_model, drops = tell_apart(rows, float(effects.max()), random)
    gaps = stats.ks_2samp(levels[~rows.is_new], levels[rows.is_new], method="asymp")
    # The trees remember clumps, which no split can keep whole.
    p_model = 1 if rows.clumps.factor > 1 else p_model / CLASSIFIER_SHARE
    p_value = float(min(1, p_model, p_columns.min()))
    inconclusive = bool(
        p_value >= SIGNIFICANCE
        and rows.in_series
        and effects.max() > 1.5
        and _p_if_independent(rows, levels, auc) < PLAIN_TO_SEE
    )
    if inconclusive and rows.clumps.factor >= effects.max():
        raise ValueError(
            f"The tables differ (AUC {auc:.2f}), but as clumps of alike rows do. If "
            "rows repeat a person or a shop, that may be no shift: pass groups=. If "
            "the rows are independent, it is one: pass independent=True."
        )

    table = pd.DataFrame(
        {"auc_drop": drops, "distance": gaps.statistic, "p": p_columns},
        index=rows.names.rename("column"),
    ).sort_values(["auc_drop", "distance"], ascending=False)
    telling = table["p"] < SIGNIFICANCE
    if p_model < SIGNIFICANCE:
        telling = table["auc_drop"] >= table["auc_drop"].max() / 4
        telling.iloc[0] = True
    return Shift(
        auc=auc,
        p_value=p_value,
        columns=table.drop(columns="p"),
        most_shifted=table.index[telling][:3].tolist(),
        inconclusive=inconclusive,
        not_checked=rows.names[is_slow].tolist(),
        dependence=rows.describe(effects[varies & ~is_slow], p_value < SIGNIFICANCE),
    )


def _p_if_independent(rows: Pooled, levels: Floats, auc: float) -> float:
    error = math.sqrt(sum(1 / size for size in rows.sizes) / 6)  # Of a half's AUC.
    p_columns = _test_columns(rows.as_independent(), levels)[0]
    return float(min(stats.norm.sf(auc, 0.5, error), p_columns.min()))


def _test_columns(rows: Pooled, levels: Floats) -> tuple[Floats, Floats]:
    """Return each column's p-value, after Bonferroni's rule, and its design effect."""
    count = max(int(np.count_nonzero(np.ptp(levels, axis=0))), 1)
    p_levels, effects = rows.compare(levels)
    p_spreads = rows.compare(np.abs(levels - levels.mean(axis=0)))[0]
    p_values = np.minimum(p_levels, p_spreads) * 2 * count / COLUMNS_SHARE
    pair, product = telling_product(levels, rows.is_new)
    p_pair = rows.compare(product)[0] * math.comb(count + 1, 2) / PAIRS_SHARE
    p_values[pair] = np.minimum(p_values[pair], p_pair)
    column, marks, n_tried = telling_value(rows.X, rows.is_new)
    p_value = rows.compare(marks, at_least=effects[column])[0].item()
    p_values[column] = min(p_values[column], p_value * n_tried / VALUES_SHARE)
    return p_values, effects


def _listed(names: list[Any]) -> str:
    more = f" and {len(names) - 5:,} more" if len(names) > 5 else ""
    return ", ".join(map(str, names[:5])) + more
