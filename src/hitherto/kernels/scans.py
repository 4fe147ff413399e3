"""Windows of unbounded reach that a few numbers sum up.

Group `g` goes on from `states[g]` at position `begins[g]`, writes a value for each of its `ends`,
which rise, and leaves its last state. All zeros is the state of no rows.
"""

import numpy as np
from numpy import uint64

from hitherto.kernels.arrays import Floats, Ints
from hitherto.kernels.jit import kernel


@kernel
def weighted_means(
    x: Floats,
    ticks: Ints,
    splits: Ints,
    begins: Ints,
    states: Floats,
    ends: Ints,
    halflife: float,
    out: Floats,
) -> None:
    """Means whose weights halve every `halflife` ticks, or rows if there are no ticks.

    A state is the mean, its weight, and whether there has been a value.
    """
    step, decay = 1, 0.5 ** (1 / halflife)
    for g in range(len(splits) - 1):
        reached, weight = begins[g], states[g, 1]
        mean = states[g, 0] if states[g, 2] else np.nan
        seen = states[g, 2] != 0
        for i in range(splits[g], splits[g + 1]):
            while reached < ends[uint64(i)]:
                if len(ticks) and seen:
                    pause = ticks[uint64(reached)] - ticks[uint64(reached - 1)]
                    if pause != step:
                        step, decay = pause, np.exp2(-pause / halflife)
                value, weight = x[uint64(reached)], weight * decay
                if value == value:
                    share = 1 / (weight + 1)
                    mean = mean * (weight * share) + value * share if weight else value
                    weight, seen = weight + 1, True
                reached += 1
            out[uint64(i)] = mean
        states[g, 0], states[g, 1], states[g, 2] = mean if seen else 0.0, weight, seen


@kernel
def days_since(
    x: Floats,
    ticks: Ints,
    per_day: float,
    splits: Ints,
    begins: Ints,
    states: Floats,
    ends: Ints,
    out: Floats,
) -> None:
    """The days from the last true value to the last position before each end.

    A state is that number, and whether there has been a true value.
    """
    for g in range(len(splits) - 1):
        reached = begins[g]
        origin, lead = reached - 1, states[g, 0] if states[g, 1] else np.nan
        since = lead
        for i in range(splits[g], splits[g + 1]):
            while reached < ends[uint64(i)]:
                if abs(x[uint64(reached)]) > 0:
                    origin, lead = reached, 0.0
                reached += 1
            if lead == lead:
                since = lead + (ticks[reached - 1] - ticks[origin]) / per_day
            out[uint64(i)] = since
        states[g, 0], states[g, 1] = since if since == since else 0.0, since == since


@kernel
def add_days(now: Ints, ticks: Ints, ends: Ints, per_day: float, out: Floats) -> None:
    """Add the days from the last position before each end until `now`."""
    for i in range(len(ends)):
        out[i] += (now[i] - ticks[uint64(max(ends[i] - 1, 0))]) / per_day


@kernel
def edges(
    x: Floats, starts: Ints, ends: Ints, min_rows: int, min_values: int, last: bool, out: Floats
) -> None:
    """The first present value of each bounded window, or the `last`."""
    low = high = n = 0
    found = -1
    for i in range(len(starts)):
        start, end = starts[uint64(i)], ends[uint64(i)]
        if start < low or end < high or start >= high:
            low = high = start
            n, found = 0, start
        while high < end:
            present = x[uint64(high)] == x[uint64(high)]
            n, found, high = n + present, high if last and present else found, high + 1
        while low < start:
            n, low = n - (x[uint64(low)] == x[uint64(low)]), low + 1
        if n < max(min_values, 1) or end - start < min_rows:
            out[uint64(i)] = np.nan
            continue
        found = max(found, start)
        while x[uint64(found)] != x[uint64(found)]:
            found += 1
        out[uint64(i)] = x[uint64(found)]
