"""Puts rows in order of entity and time, and finds times among them.

Groups are runs of sorted rows: group `g` is `offsets[g]` to `offsets[g + 1]`. The rows asked for
are grouped likewise by `splits`.
"""

from numpy import uint64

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
def count_groups(codes: Codes, counts: Ints) -> None:
    for i in range(len(codes)):
        counts[uint64(codes[i])] += 1


@kernel
def sort_by_group(codes: Codes, first: int, slots: Ints, order: Ints, rank: Ints) -> None:
    """One stretch of a counting sort: the rows from `first` take each group's next `slots`."""
    for i in range(len(codes)):
        code = uint64(codes[i])
        order[uint64(slots[code])], rank[i] = first + i, slots[code]
        slots[code] += 1


@kernel
def fill_ranges(starts: Ints, ends: Ints, out: Ints) -> None:
    at = 0
    for k in range(len(starts)):
        for row in range(starts[k], ends[k]):
            out[uint64(at)] = row
            at += 1


@kernel
def break_ties(ticks: Ints, order: Ints, slots: Ints) -> None:
    """Make an order of `ticks` stable, in linear time. `slots` is scratch space, twice as long."""
    n, first = len(order), 0
    for place in range(n):
        if ticks[uint64(order[place])] != ticks[uint64(order[first])]:
            first = place
        slots[uint64(order[place])], slots[n + place] = first, place
    for row in range(n):
        run = uint64(n + slots[row])
        order[uint64(slots[run])] = row
        slots[run] += 1


@kernel
def row_bounds(positions: Ints, offsets: Ints, splits: Ints, shift: int, out: Ints) -> None:
    """`positions + shift`, held within each row's group."""
    for g in range(len(splits) - 1):
        given, moved = positions[splits[g] : splits[g + 1]], out[splits[g] :]
        first = offsets[g]
        for i in range(len(given)):
            moved[i] = max(given[i] + shift, first)


@kernel
def seek(ticks: Ints, offsets: Ints, splits: Ints, limits: Ints, less: int, out: Ints) -> None:
    """For each row asked for, the end of its group's ticks that are at most `limits - less`."""
    for g in range(len(splits) - 1):
        first, end = offsets[g], offsets[g + 1]
        at, last_limit = first, NO_TIME
        for i in range(splits[g], splits[g + 1]):
            limit = limits[uint64(i)] - less
            # The answer is usually a step or two past the last one: take those without branching.
            if at + 4 <= end and limit >= last_limit and ticks[uint64(at + 3)] > limit:
                near = (ticks[uint64(at)] <= limit) + (ticks[uint64(at + 1)] <= limit)
                at += near + (ticks[uint64(at + 2)] <= limit)
            else:
                at, stride = at if limit >= last_limit else first, 1
                while at + stride <= end and ticks[uint64(at + stride - 1)] <= limit:
                    at, stride = at + stride, 2 * stride
                while stride > 1:
                    stride >>= 1
                    if at + stride <= end and ticks[uint64(at + stride - 1)] <= limit:
                        at += stride
            out[uint64(i)], last_limit = at, limit
