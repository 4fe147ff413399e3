"""Statistics that depend on the order of a window's values. None is missing, and no window empty.

Those about a level work on the sorted stretches of `ranks.py`. A cursor in a stretch's order parts
the values above the level from the rest, and passes only a few as the window's mean moves.
"""

import numpy as np
from numpy import uint64

from hitherto.kernels.arrays import Floats, Ints
from hitherto.kernels.jit import inlined, kernel
from hitherto.kernels.ranks import step_towards


@kernel
def crossings(
    x: Floats, starts: Ints, ends: Ints, levels: Floats, stretches: Ints, orders: Ints, out: Floats
) -> None:
    """How many neighbours in each window have one value above its level and one not."""
    # By position: how the count changes as the level rises past that value.
    changes = np.empty(orders.shape[1], np.int64)
    for s in range(len(stretches)):
        base, order = stretches[s, 2], orders[s]
        values, size = x[base:], min(len(changes), len(x) - base)
        changes[:] = 0
        # The window's pairs start at `low` up to `high`. `at` values are no greater than `level`.
        low, high, at, count, level = 0, 0, size, 0, np.inf
        for i in range(stretches[s, 0], stretches[s, 1]):
            start, end = starts[uint64(i)] - base, ends[uint64(i)] - base - 1
            while low != start or high != end:
                k, change, low, high = step_towards(low, high, start, end)
                a, b = values[uint64(k)], values[uint64(k + 1)]
                rises = change * (int(b > a) - int(a > b))
                changes[uint64(k)] += rises
                changes[uint64(k + 1)] -= rises
                count += change * ((a > level) != (b > level))
            if levels[uint64(i)] != levels[uint64(i)]:
                out[uint64(i)] = np.nan
                continue
            level = levels[uint64(i)]
            while at < size and values[uint64(order[uint64(at)])] <= level:
                count, at = count + changes[uint64(order[uint64(at)])], at + 1
            while at and values[uint64(order[uint64(at - 1)])] > level:
                count, at = count - changes[uint64(order[uint64(at - 1)])], at - 1
            out[uint64(i)] = count


@inlined
def _mark(tree: Ints, position: int, above: bool) -> None:
    """Each node holds the runs of marks at its start and at its end, and its longest."""
    node, width = len(tree) // 2 + position, 1
    head = tail = longest = np.int64(above)
    while True:
        own = tree[uint64(node)]
        if own[0] == head and own[1] == tail and own[2] == longest:
            return
        own[0], own[1], own[2] = head, tail, longest
        if node == 1:
            return
        left, right = tree[uint64(node & ~1)], tree[uint64(node | 1)]
        head = left[0] + (right[0] if left[0] == width else 0)
        tail = right[1] + (left[1] if right[1] == width else 0)
        longest = max(left[2], right[2], left[1] + right[0])
        node, width = node >> 1, 2 * width


@kernel
def longest_runs(
    x: Floats, starts: Ints, ends: Ints, levels: Floats, stretches: Ints, orders: Ints, out: Floats
) -> None:
    """The most values in a row that lie above each window's level."""
    capacity = orders.shape[1]
    tree = np.empty((2 * capacity, 3), np.int64)
    for s in range(len(stretches)):
        base, order = stretches[s, 2], orders[s]
        values, size = x[base:], min(capacity, len(x) - base)
        tree[:] = 0
        low, high, at = 0, 0, size
        for i in range(stretches[s, 0], stretches[s, 1]):
            if levels[uint64(i)] != levels[uint64(i)]:
                out[uint64(i)] = np.nan
                continue
            level = levels[uint64(i)]
            while at < size and values[uint64(order[uint64(at)])] <= level:
                _mark(tree, order[uint64(at)], False)
                at += 1
            while at and values[uint64(order[uint64(at - 1)])] > level:
                at -= 1
                _mark(tree, order[uint64(at)], low <= order[uint64(at)] < high)
            start, end = starts[uint64(i)] - base, ends[uint64(i)] - base
            while low != start or high != end:
                k, change, low, high = step_towards(low, high, start, end)
                _mark(tree, k, change > 0 and values[uint64(k)] > level)
            out[uint64(i)] = tree[1, 2]


@kernel
def latest_maxima(x: Floats, starts: Ints, ends: Ints) -> Ints:
    """The position of each window's greatest value; of several, the last."""
    # From `first` up to `stop`: the positions whose values are greater than all that follow.
    queue, found = np.empty(len(x), np.int64), np.empty(len(starts), np.int64)
    low = high = first = stop = 0
    for i in range(len(starts)):
        start, end = starts[uint64(i)], ends[uint64(i)]
        if start < low or end < high or start >= high:
            high, first, stop = start, 0, 0
        while high < end:
            while stop > first and x[uint64(queue[uint64(stop - 1)])] <= x[uint64(high)]:
                stop -= 1
            queue[uint64(stop)], stop, high = high, stop + 1, high + 1
        while queue[uint64(first)] < start:
            first += 1
        low, found[uint64(i)] = start, queue[uint64(first)]
    return found
