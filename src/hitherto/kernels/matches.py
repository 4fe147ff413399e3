"""Finds and fetches the single rows that lags read."""

import numpy as np
from numpy import uint64

from hitherto.kernels.arrays import Floats, Ints
from hitherto.kernels.clock import NO_TIME
from hitherto.kernels.jit import compiled_when_busy, kernel


@compiled_when_busy
def match_times(
    ticks: Ints,
    offsets: Ints,
    splits: Ints,
    goals: Ints,
    less: int,
    ends: Ints,
    slack: int,
    out: Ints,
) -> int:
    """The last position before `ends` at the tick nearest each goal, if within `slack`; else -1.

    `less` is taken off each goal. `out` comes holding where the ticks pass each goal.
    Of two ticks equally near, the earlier wins. Returns the first row whose tick several
    positions share, or -1.
    """
    several = -1
    for g in range(len(splits) - 1):
        first = offsets[g]
        for i in range(splits[g], splits[g + 1]):
            goal, end = goals[i] - less, ends[i]
            at = min(out[i], end)
            found, nearest = -1, slack + 1
            if goal != NO_TIME:
                if at > first and goal - ticks[at - 1] < nearest:
                    found, nearest = at - 1, goal - ticks[at - 1]
                if nearest > 1 and at < end and ticks[at] - goal < nearest:
                    found = at
                    while found + 1 < end and ticks[found + 1] == ticks[at]:
                        found += 1
            if several < 0 and found > first and ticks[found - 1] == ticks[found]:
                several = i
            out[i] = found
    return several


@compiled_when_busy
def fetch(values: Floats, found: Ints, out: Floats) -> None:
    """The values at these positions, with NaN for -1."""
    for i in range(len(found)):
        out[i] = values[uint64(found[i])] if found[i] >= 0 else np.nan


@kernel
def fetch_changes(values: Floats, now: Ints, then: Ints, out: Floats) -> None:
    """The values at `now` less those at `then`, with NaN if either position is -1."""
    for i in range(len(now)):
        both = (now[i] | then[i]) >= 0
        out[i] = values[uint64(now[i])] - values[uint64(then[i])] if both else np.nan
