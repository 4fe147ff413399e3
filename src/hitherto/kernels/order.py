"""Puts rows in order of entity and time, and finds times among them.

Groups are runs of sorted rows: group `g` is `offsets[g]` to `offsets[g + 1]`. The rows asked for
are grouped likewise by `splits`.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy import uint64

from hitherto.kernels.arrays import Array, Codes, Ints
from hitherto.kernels.clock import NO_TIME
from hitherto.kernels.jit import compiled_when_busy, kernel
from hitherto.kernels.memory import AHEAD, prefetch, repeated, vector_at


@compiled_when_busy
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


@compiled_when_busy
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
def sort_by_group(codes: Codes, first: int, slots: Ints, order: Ints) -> None:
    """One stretch of a counting sort: the rows from `first` take each group's next `slots`."""
    for i in range(len(codes)):
        prefetch(slots, codes[uint64(min(i + AHEAD, len(codes) - 1))])
        prefetch(order, slots[uint64(codes[uint64(min(i + AHEAD // 2, len(codes) - 1))])])
        code = uint64(codes[i])
        order[uint64(slots[code])] = first + i
        slots[code] += 1


@compiled_when_busy
def fill_ranges(starts: Ints, ends: Ints, out: Ints) -> None:
    at = 0
    for k in range(len(starts)):
        for row in range(starts[k], ends[k]):
            out[uint64(at)] = row
            at += 1


@kernel
def gather(values: Array, rows: Ints, out: Array) -> None:
    for i in range(len(rows)):
        prefetch(values, rows[uint64(min(i + AHEAD, len(rows) - 1))])
        out[i] = values[rows[i]]


@kernel
def invert(order: Ints, first: int, rank: Ints) -> None:
    """Note each row's place, for a stretch of an order that starts at the place `first`."""
    for i in range(len(order)):
        prefetch(rank, order[uint64(min(i + AHEAD, len(order) - 1))])
        rank[uint64(order[i])] = first + i


@kernel
def row_bounds(
    positions: Ints, offsets: Ints, splits: Ints, shift: int, or_miss: bool, out: Ints
) -> None:
    """`positions + shift`. One before its row's group is the group's first, or -1 if `or_miss`."""
    for g in range(len(splits) - 1):
        given, moved = positions[splits[g] : splits[g + 1]], out[splits[g] :]
        first = offsets[g]
        instead = -1 if or_miss else first
        for i in range(len(given)):
            moved[i] = given[i] + shift if given[i] + shift >= first else instead


def _count_at_most(_: Any, ticks: Any, at: Any, limit: Any) -> Any:
    """How many of `ticks[at:][:8]` come before the first that is above `limit`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        loaded = builder.load(vector_at(context, builder, ticks, args[0], args[1], 8), align=8)
        above = builder.icmp_signed(">", loaded, repeated(builder, args[2], 8))
        count = builder.cttz(builder.bitcast(above, ir.IntType(8)), ir.IntType(1)(0))
        return builder.zext(count, ir.IntType(64))

    return types.int64(ticks, types.intp, types.int64), generate


_count_of_eight: Any = intrinsic(_count_at_most)


@kernel
def seek(ticks: Ints, offsets: Ints, splits: Ints, limits: Ints, less: int, out: Ints) -> None:
    """For each row asked for, the end of its group's ticks that are at most `limits - less`."""
    for g in range(len(splits) - 1):
        first, end = offsets[g], offsets[g + 1]
        at, last_limit = first, NO_TIME
        i, stop = splits[g], splits[g + 1]
        while i < stop:
            limit = limits[uint64(i)] - less
            # The next four answers usually lie within eight ticks, and need not wait on each other.
            if i + 4 <= stop and at + 8 <= end:
                second, third = limits[uint64(i + 1)] - less, limits[uint64(i + 2)] - less
                fourth = limits[uint64(i + 3)] - less
                if last_limit <= limit <= second <= third <= fourth < ticks[uint64(at + 7)]:
                    out[uint64(i)] = at + _count_of_eight(ticks, at, limit)
                    out[uint64(i + 1)] = at + _count_of_eight(ticks, at, second)
                    out[uint64(i + 2)] = at + _count_of_eight(ticks, at, third)
                    at += _count_of_eight(ticks, at, fourth)
                    out[uint64(i + 3)], last_limit, i = at, fourth, i + 4
                    continue
            at, stride = at if limit >= last_limit else first, 1
            # Or else this one lies within sixteen, which takes no branch on the ticks.
            if at + 16 <= len(ticks):
                near = _count_of_eight(ticks, at, limit)
                near += _count_of_eight(ticks, at + 8, limit) * (near >> 3)
                at, stride = min(at + near, end), near & 16
            while stride and at + stride <= end and ticks[uint64(at + stride - 1)] <= limit:
                at, stride = at + stride, 2 * stride
            while stride > 1:
                stride >>= 1
                if at + stride <= end and ticks[uint64(at + stride - 1)] <= limit:
                    at += stride
            out[uint64(i)], last_limit, i = at, limit, i + 1
