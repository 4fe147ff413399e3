"""Quantiles, distinct counts and modes of windows.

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
_LEAST_ROOM = 64


@kernel
def plan_stretches(starts: Ints, ends: Ints, n_values: int, stretches: Ints) -> int:
    """Fill rows of first row, end row, first value and room, a power of two; returns how many."""
    count = base = room = 0
    for i in range(len(starts)):
        length = ends[i] - starts[i]
        # A window far smaller than its stretch would have to search long for its next rank.
        if count == 0 or starts[i] < base or ends[i] > base + room or room > 256 * (length + 4):
            base, room = starts[i], _LEAST_ROOM
            while room < min(3 * length, n_values - base):
                room *= 2
            stretches[count, 0], stretches[count, 2], stretches[count, 3] = i, base, room
            count += 1
        stretches[count - 1, 1] = i + 1
    return count


@kernel
def sort_keys(x: Floats, bits: Ints, stretches: Ints, keys: Ints) -> None:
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
    room = orders.shape[1]
    ranks, members = np.empty(room, np.int64), np.empty(room // 64, np.int64)
    for s in range(len(stretches)):
        base, order = stretches[s, 2], orders[s]
        values = x[base:]
        for rank in range(room):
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
            while below > goal:
                at, below = _previous_member(members, at - 1), below - 1
            at = _next_member(members, at)
            while below < goal:
                at, below = _next_member(members, at + 1), below + 1
            value = values[uint64(order[uint64(at)])]
            if part:
                above = values[uint64(order[uint64(_next_member(members, at + 1))])]
                if above != value:
                    value = value * (1 - part) + above * part
            out[uint64(i)] = value


@inlined
def _tally(tree: Ints, leaves: int, level: int, change: int, ranked: bool) -> int:
    """Change a level's count; returns the change in the number of distinct levels.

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
    return int(before + change > 0) - int(before > 0)


@kernel
def tallies(
    x: Floats,
    starts: Ints,
    ends: Ints,
    min_rows: int,
    min_values: int,
    mode: bool,
    stretches: Ints,
    orders: Ints,
    out: Floats,
) -> None:
    """Each window's number of distinct values, or with `mode` the least of its commonest."""
    room = orders.shape[1]
    levels, distinct_values = np.empty(room, np.int64), np.empty(room)
    tree = np.empty(2 * room, np.int64)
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

        low = high = n = distinct = 0
        for i in range(stretches[s, 0], stretches[s, 1]):
            start, end = starts[i] - base, ends[i] - base
            while low != start or high != end:
                # Widen before narrowing, so that no count goes below zero.
                if high < end:
                    k, change, high = high, 1, high + 1
                elif low > start:
                    k, change, low = low - 1, 1, low - 1
                elif low < start:
                    k, change, low = low, -1, low + 1
                else:
                    k, change, high = high - 1, -1, high - 1
                if levels[uint64(k)] >= 0:
                    n += change
                    distinct += _tally(tree, leaves, levels[uint64(k)], change, mode)
            if n < min_values or (mode and not n) or end - start < min_rows:
                out[i] = np.nan
            elif mode:
                node = 1
                while node < leaves:
                    node = 2 * node + (tree[uint64(2 * node)] < tree[uint64(2 * node + 1)])
                out[i] = distinct_values[node - leaves]
            else:
                out[i] = distinct
