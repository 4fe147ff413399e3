"""Quantiles and median deviations of windows, and tallies of their distinct values.

Rows are taken in *stretches* whose windows all lie in a few window-lengths of values. NumPy sorts
each stretch's values once; a window is then a set of ranks, which changes in constant time.
"""

from typing import Any

import numpy as np
from numba.cpython.unsafe import numbers
from numpy import uint64

from hitherto.kernels.arrays import Floats, Ints
from hitherto.kernels.jit import inlined, kernel

leading_zeros: Any = numbers.leading_zeros
trailing_zeros: Any = numbers.trailing_zeros

_LAST_KEY = 2**63 - 1
_LEAST_CAPACITY = 64
# What `tallies` can give.
DISTINCT, MODE, ENTROPY = range(3)


def sort_stretches(x: Floats, starts: Ints, ends: Ints) -> list[tuple[Ints, Ints]]:
    """Stretches that cover the windows, a few at a time, with the orders that sort their values."""
    planned = np.empty((len(starts), 4), np.int64)
    planned, found = planned[: _plan_stretches(starts, ends, len(x), planned)], []
    for capacity in set(planned[:, 3].tolist()):
        alike = planned[planned[:, 3] == capacity]
        # So few that their keys stay in the cache.
        batch = max((1 << 15) // capacity, 1)
        for first in range(0, len(alike), batch):
            stretches = alike[first : first + batch]
            keys = np.empty((len(stretches), capacity), np.int64)
            _sort_keys(x, x.view(np.int64), stretches, keys)
            found.append((stretches, keys.argsort(axis=1)))
    return found


@kernel
def _plan_stretches(starts: Ints, ends: Ints, n_values: int, stretches: Ints) -> int:
    """Fill rows of first row, end row, first value and capacity (a power of two); count them."""
    count = base = capacity = 0
    for i in range(len(starts)):
        length = ends[i] - starts[i]
        # A window far smaller than its stretch would have to search long for its next rank.
        if (
            count == 0
            or starts[i] < base
            or ends[i] > base + capacity
            or capacity > 256 * (length + 4)
        ):
            base, capacity = starts[i], _LEAST_CAPACITY
            while capacity < min(3 * length, n_values - base):
                capacity *= 2
            stretches[count, 0], stretches[count, 2], stretches[count, 3] = i, base, capacity
            count += 1
        stretches[count - 1, 1] = i + 1
    return count


@kernel
def _sort_keys(x: Floats, bits: Ints, stretches: Ints, keys: Ints) -> None:
    """Integers that sort as each stretch's values do, missing ones last. `bits` views `x`.

    NumPy's vectorised sort gives way to a slow one on meeting a NaN.
    """
    for s in range(len(stretches)):
        base, row = stretches[s, 2], keys[s]
        values, patterns = x[base : base + len(row)], bits[base:]
        for k in range(len(values)):
            key = patterns[k] ^ ((patterns[k] >> 63) & _LAST_KEY)
            row[k] = key if values[k] == values[k] else _LAST_KEY
        for k in range(len(values), len(row)):
            row[k] = _LAST_KEY


@inlined
def step_towards(low: int, high: int, start: int, end: int) -> tuple[int, int, int, int]:
    """Move the window from `low` up to `high` one position towards another.

    Gives that position, 1 if it enters or -1 if it leaves, and the new window. A window widens
    before it narrows, so nothing leaves that has not entered.
    """
    if high < end:
        return high, 1, low, high + 1
    if low > start:
        return low - 1, 1, low - 1, high
    if low < start:
        return low, -1, low + 1, high
    return high - 1, -1, low, high - 1


@inlined
def _next_member(members: Ints, rank: int) -> int:
    """The least member from `rank` on; there must be one."""
    word = members[uint64(rank >> 6)] >> (rank & 63)
    while not word:
        rank = (rank | 63) + 1
        word = members[uint64(rank >> 6)]
    return int(rank + trailing_zeros(word))


@inlined
def _previous_member(members: Ints, rank: int) -> int:
    """The greatest member up to `rank`; there must be one."""
    word = members[uint64(rank >> 6)] << (63 - (rank & 63))
    while not word:
        rank = (rank & ~63) - 1
        word = members[uint64(rank >> 6)]
    return int(rank - leading_zeros(word))


@inlined
def _member(members: Ints, at: int, below: int, goal: int) -> int:
    """The member that has `goal` others under it, found from the rank `at`, which has `below`."""
    while below > goal:
        at, below = _previous_member(members, at - 1), below - 1
    at = _next_member(members, at)
    while below < goal:
        at, below = _next_member(members, at + 1), below + 1
    return at


@inlined
def _nearest(
    ordered: Floats, members: Ints, n: int, middle: float, first: int, below: int, last: int
) -> tuple[int, int, int]:
    """Move a block of members, from `first` to `last`, until they are the nearest to `middle`.

    `below` members lie under it. Gives its new `first`, `below` and `last`.
    """
    while below + (n + 1) // 2 < n:
        after = _next_member(members, last + 1)
        if not ordered[uint64(after)] - middle < middle - ordered[uint64(first)]:
            break
        first, below, last = _next_member(members, first + 1), below + 1, after
    while below:
        before = _previous_member(members, first - 1)
        if not middle - ordered[uint64(before)] < ordered[uint64(last)] - middle:
            break
        first, below, last = before, below - 1, _previous_member(members, last - 1)
    return first, below, last


@kernel
def deviations(
    x: Floats, starts: Ints, ends: Ints, medians: Floats, stretches: Ints, orders: Ints, out: Floats
) -> None:
    """The median distance of each window's values from its median. No value is missing.

    The nearer half of the values are neighbours in rank, and mostly move little from row to row.
    """
    capacity = orders.shape[1]
    ranks, members = np.empty(capacity, np.int64), np.empty(capacity // 64, np.int64)
    ordered = np.empty(capacity)
    for s in range(len(stretches)):
        base, order = stretches[s, 2], orders[s]
        for rank in range(min(capacity, len(x) - base)):
            ranks[uint64(order[rank])], ordered[rank] = rank, x[uint64(base + order[rank])]
        members[:] = 0
        # `below` members lie under the rank `first`, and `within` under `last`.
        low = high = first = below = last = within = 0
        for i in range(stretches[s, 0], stretches[s, 1]):
            start, end = starts[uint64(i)] - base, ends[uint64(i)] - base
            while low != start or high != end:
                k, change, low, high = step_towards(low, high, start, end)
                rank = ranks[uint64(k)]
                members[uint64(rank >> 6)] ^= 1 << (rank & 63)
                below, within = below + change * (rank < first), within + change * (rank < last)
            n, middle = end - start, medians[uint64(i)]
            half = (n + 1) // 2
            goal = min(below, n - half)
            first = _member(members, first, below, goal)
            last = _member(members, last, within, goal + half - 1)
            first, below, last = _nearest(ordered, members, n, middle, first, goal, last)
            within = below + half - 1
            distance = max(middle - ordered[uint64(first)], ordered[uint64(last)] - middle)
            if n % 2 == 0:
                further = np.inf
                if below:
                    further = middle - ordered[uint64(_previous_member(members, first - 1))]
                if within + 1 < n:
                    further = min(
                        ordered[uint64(_next_member(members, last + 1))] - middle, further
                    )
                distance = (distance + further) / 2
            out[uint64(i)] = distance if abs(middle) < np.inf else np.nan


@kernel
def quantiles(
    x: Floats,
    starts: Ints,
    ends: Ints,
    min_rows: int,
    min_values: int,
    share: float,
    stretches: Ints,
    orders: Ints,
    out: Floats,
) -> None:
    """The quantile of each window, interpolated linearly. `orders` sorts each stretch."""
    capacity = orders.shape[1]
    ranks, members = np.empty(capacity, np.int64), np.empty(capacity // 64, np.int64)
    for s in range(len(stretches)):
        base, order = stretches[s, 2], orders[s]
        values = x[base:]
        for rank in range(capacity):
            ranks[uint64(order[rank])] = rank
        members[:] = 0
        # The window is `low` to `high`, and `below` of its `n` members lie under the rank `at`.
        low = high = n = at = below = 0
        for i in range(stretches[s, 0], stretches[s, 1]):
            start, end = starts[uint64(i)] - base, ends[uint64(i)] - base
            if start < low or end < high or start >= high:
                for k in range(low, high):
                    members[uint64(ranks[uint64(k)] >> 6)] = 0
                low = high = start
                n = below = 0
            while high < end:
                rank, present = ranks[uint64(high)], values[uint64(high)] == values[uint64(high)]
                members[uint64(rank >> 6)] |= present << (rank & 63)
                n, below, high = n + present, below + (present & (rank < at)), high + 1
            while low < start:
                rank, present = ranks[uint64(low)], values[uint64(low)] == values[uint64(low)]
                members[uint64(rank >> 6)] &= ~(1 << (rank & 63))
                n, below, low = n - present, below - (present & (rank < at)), low + 1
            if n < max(min_values, 1) or end - start < min_rows:
                out[uint64(i)] = np.nan
                continue

            goal = int(share * (n - 1))
            part = share * (n - 1) - goal
            at, below = _member(members, at, below, goal), goal
            value = values[uint64(order[uint64(at)])]
            if part:
                above = values[uint64(order[uint64(_next_member(members, at + 1))])]
                if above != value:
                    value = value * (1 - part) + above * part
            out[uint64(i)] = value


@inlined
def _tally(tree: Ints, leaves: int, level: int, change: int, ranked: bool) -> int:
    """Change a level's count; returns the count that it had.

    With `ranked`, each inner node holds the greatest count under it.
    """
    node = leaves + level
    before = tree[uint64(node)]
    tree[uint64(node)] = before + change
    while ranked and node > 1:
        greatest = max(tree[uint64(node)], tree[uint64(node ^ 1)])
        node >>= 1
        if tree[uint64(node)] == greatest:
            break
        tree[uint64(node)] = greatest
    return int(before)


@kernel
def tallies(
    x: Floats,
    starts: Ints,
    ends: Ints,
    min_rows: int,
    min_values: int,
    give: int,
    stretches: Ints,
    orders: Ints,
    out: Floats,
) -> None:
    """Each window's number of distinct values, the least of its commonest, or their entropy."""
    capacity, mode = orders.shape[1], give == MODE
    # c ln c for each count c, scaled to an integer, so that a sum of them never drifts.
    terms, scale = np.zeros(capacity + 1, np.int64), 2.0**57 / capacity
    for c in range(1, capacity + 1 if give == ENTROPY else 0):
        terms[c] = c * np.log(c) * scale
    levels, distinct_values = np.empty(capacity, np.int64), np.empty(capacity)
    tree = np.empty(2 * capacity, np.int64)
    for s in range(len(stretches)):
        base, count, leaves = stretches[s, 2], 0, 1
        for k in orders[s]:
            value = x[base + k] if base + k < len(x) else np.nan
            if value == value and (count == 0 or value != distinct_values[count - 1]):
                distinct_values[count] = value
                count += 1
            levels[k] = count - 1 if value == value else -1
        while leaves < count:
            leaves *= 2
        tree[: 2 * leaves] = 0

        low = high = n = distinct = total = 0
        for i in range(stretches[s, 0], stretches[s, 1]):
            start, end = starts[i] - base, ends[i] - base
            while low != start or high != end:
                moved, change, low, high = step_towards(low, high, start, end)
                level = levels[uint64(moved)]
                if level >= 0:
                    n += change
                    before = _tally(tree, leaves, level, change, mode)
                    distinct += int(before + change > 0) - int(before > 0)
                    total += terms[uint64(before + change)] - terms[uint64(before)]
            if n < min_values or (give != DISTINCT and not n) or end - start < min_rows:
                out[i] = np.nan
            elif give == ENTROPY:
                out[i] = (terms[uint64(n)] - total) / (n * scale)
            elif mode:
                node = 1
                while node < leaves:
                    node = 2 * node + (tree[uint64(2 * node)] < tree[uint64(2 * node + 1)])
                out[i] = distinct_values[node - leaves]
            else:
                out[i] = distinct
