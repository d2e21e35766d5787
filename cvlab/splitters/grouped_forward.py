"""Validate on new groups at later times."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from cvlab.core.checks import check_enough
from cvlab.core.data import Data
from cvlab.core.rows import label_codes
from cvlab.core.seeds import Seed, random_source
from cvlab.splitters.forward import WalkForwardSplit
from cvlab.splitters.spans import Span
from cvlab.splitters.timeline import Mask


class GroupedWalkForwardSplit(WalkForwardSplit):
    """Validate on some groups' later rows, and train on the others' earlier rows.

    The windows are those of `WalkForwardSplit`. Each holds out the groups that are
    new in it, and a share of those that have training rows. These take turns, so
    where all groups start together each is validated once. A single split is a
    hold-out of half of them.

    Parameters
    ----------
    n_splits : int, default 5
        Number of validation windows.
    test_size, step, train_size, gap, times, horizon, label_end
        As in `WalkForwardSplit`.
    random_state : int, Generator, RandomState or None, default 0
        Seed of the order in which the groups take their turns.

    Examples
    --------
    >>> day, shop = np.tile([1, 2, 3], 2), np.repeat(["a", "b"], 3)
    >>> cv = GroupedWalkForwardSplit(2, times=day)
    >>> for train, validation in cv.split(day, groups=shop):
    ...     print(shop[train], day[train], shop[validation], day[validation])
    ['a'] [1] ['b'] [2]
    ['b' 'b'] [1 2] ['a'] [3]
    """

    uses = "times", "label_end", "groups"

    def __init__(
        self,
        n_splits: int = 5,
        *,
        test_size: Span | None = None,
        step: Span | None = None,
        train_size: Span | None = None,
        gap: Span = 0,
        times: Any = None,
        horizon: Span | None = None,
        label_end: Any = None,
        random_state: Seed = 0,
    ) -> None:
        super().__init__(
            n_splits,
            test_size=test_size,
            step=step,
            train_size=train_size,
            gap=gap,
            times=times,
            horizon=horizon,
            label_end=label_end,
        )
        self.random_state = random_state

    def _masks(self, data: Data) -> Iterator[tuple[Mask, Mask]]:
        codes = label_codes(data.groups, data.n_rows, "groups")
        n_groups = int(codes.max()) + 1
        if n_groups < 2:
            raise ValueError(
                "groups holds one group, so none is left to train on. For later "
                "times of a known group, use WalkForwardSplit."
            )
        check_enough(n_groups, "groups", self.n_splits, "n_splits")
        # A group's number is now its place in the queue.
        group = random_source(self.random_state).permutation(n_groups)[codes]
        turns = np.zeros(n_groups, dtype=np.intp)
        for number, (past, window) in enumerate(super()._masks(data)):
            seen = np.bincount(group[past], minlength=n_groups) > 0
            active = np.bincount(group[window], minlength=n_groups) > 0
            held_out = _hold_out(seen, active, turns, number, self.n_splits)
            turns += held_out
            held_rows = held_out[group]
            yield past & ~held_rows, window & held_rows

    def _remedy(self) -> str:
        return f"Each window needs earlier rows of another group. {super()._remedy()}"


def _hold_out(seen: Mask, active: Mask, turns: Any, done: int, n_splits: int) -> Mask:
    """Mark a window's new groups, and those of the others whose turn it is."""
    held_out = active & ~seen
    waiting = np.flatnonzero(active & seen & (turns == 0))
    # Half of the groups that can train do so. Of two splits, one takes the odd group.
    most = (seen.sum() + (n_splits == 2 and seen.sum() > 1)) // 2
    count = min(-(-len(waiting) // (n_splits - done)), most)
    held_out[waiting[:count]] = True
    if not held_out.any():  # All have had their turn, and a second round begins.
        again = np.flatnonzero(active)
        again = again[np.argsort(turns[again], kind="stable")]
        held_out[again[: max(len(again) // n_splits, 1)]] = True
    return held_out
