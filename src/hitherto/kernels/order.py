"""Puts rows in order of entity and time, and finds times among them.

Groups are runs of sorted rows: group `g` is `offsets[g]` to `offsets[g + 1]`. The rows asked for
are grouped likewise by `splits`.
"""

from hitherto.kernels.arrays import Array, Codes, Ints
from hitherto.kernels.clock import NO_TIME
from hitherto.kernels.jit import kernel


@kernel
def find_runs(keys: Array, starts: Ints) -> int:
    """Note each row whose key differs from the last; -1 if `starts` has no room for them all."""
    found = 0
    for block in range(1, len(keys), 64):
        # A block with no change, the usual case, is settled by a loop that vectorises.
        now, last = keys[block : block + 64], keys[block - 1 :]
        changes = 0
        for i in range(len(now)):
            changes += now[i] != last[i]
        if found + changes > len(starts):
            return -1
        if changes:
            for i in range(len(now)):
                if now[i] != last[i]:
                    starts[found] = block + i
                    found += 1
    return found


@kernel
def count_disorder(ticks: Ints, offsets: Ints, start: int, stop: int) -> tuple[int, int, int]:
    """Among rows `start` to `stop`: those out of order or untimed, ties, and the longest pause."""
    faults = ties = pause = 0
    for g in range(len(offsets) - 1):
        first, end = max(offsets[g], start), min(offsets[g + 1], stop)
        if first < end and first == offsets[g]:
            faults += ticks[first] == NO_TIME
            first += 1
        if first < end:
            now, last = ticks[first:end], ticks[first - 1 :]
            for i in range(len(now)):
                faults += now[i] < last[i]
                ties += now[i] == last[i]
                pause = max(pause, now[i] - last[i])
    return faults, ties, pause


@kernel
def sort_by_group(codes: Codes, offsets: Ints, order: Ints) -> None:
    """A stable counting sort. `offsets` comes as zeros, two more than there are groups."""
    for code in codes:
        offsets[code + 2] += 1
    for g in range(2, len(offsets)):
        offsets[g] += offsets[g - 1]
    for row in range(len(codes)):
        slot = codes[row] + 1
        order[offsets[slot]] = row
        offsets[slot] += 1


@kernel
def row_bounds(positions: Ints, offsets: Ints, splits: Ints, shift: int, out: Ints) -> None:
    """`positions + shift`, held within each row's group."""
    for g in range(len(splits) - 1):
        given, moved = positions[splits[g] : splits[g + 1]], out[splits[g] :]
        first = offsets[g]
        for i in range(len(given)):
            moved[i] = max(given[i] + shift, first)


@kernel
def seek(ticks: Ints, offsets: Ints, splits: Ints, limits: Ints, out: Ints) -> None:
    """For each row asked for, the end of its group's rows whose tick is at most its limit."""
    for g in range(len(splits) - 1):
        first, end = offsets[g], offsets[g + 1]
        at = first
        for i in range(splits[g], splits[g + 1]):
            limit = limits[i]
            # The answer is usually a step or two past the last one: take those without branching.
            if at + 3 <= end:
                at += (ticks[at] <= limit) + (ticks[at + 1] <= limit) + (ticks[at + 2] <= limit)
            if (at < end and ticks[at] <= limit) or (at > first and ticks[at - 1] > limit):
                at, high = first, end
                while at < high:
                    middle = (at + high) >> 1
                    if ticks[middle] <= limit:
                        at = middle + 1
                    else:
                        high = middle
            out[i] = at
