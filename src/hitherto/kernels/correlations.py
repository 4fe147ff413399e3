"""Pearson's r of windows, at a cost per row that ignores their length.

As in `moments.py`, rows are taken in runs whose windows all hold one pair, the centre, and nothing
is ever subtracted from a sum.
"""

import numpy as np
from numpy import uint64

from hitherto.kernels.arrays import Floats, Ints
from hitherto.kernels.jit import kernel_with

# The count of pairs; sums of each side's distances from the centre; of their squares and products.
Sums = tuple[float, float, float, float, float, float]
_NO_SUMS = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
_WIDTH = len(_NO_SUMS)

kernel = kernel_with(fastmath={"contract"})
inlined = kernel_with(fastmath={"contract"}, _nrt=False, forceinline=True)


@inlined
def _add(sums: Sums, a: float, b: float, centre_a: float, centre_b: float) -> Sums:
    if a != a or b != b:
        return sums
    n, sa, sb, saa, sbb, sab = sums
    a, b = a - centre_a, b - centre_b
    return n + 1, sa + a, sb + b, saa + a * a, sbb + b * b, sab + a * b


@inlined
def _put(array: Floats, at: int, sums: Sums) -> None:
    array[uint64(at)], array[uint64(at + 1)], array[uint64(at + 2)] = sums[:3]
    array[uint64(at + 3)], array[uint64(at + 4)], array[uint64(at + 5)] = sums[3:]


@inlined
def _ratio(sums: Sums, suffixes: Floats, at: int, min_pairs: int) -> tuple[float, float]:
    """The numerator of r and its squared denominator, for `sums` and those stored `at`."""
    n, sa = sums[0] + suffixes[uint64(at)], sums[1] + suffixes[uint64(at + 1)]
    sb, saa = sums[2] + suffixes[uint64(at + 2)], sums[3] + suffixes[uint64(at + 3)]
    sbb, sab = sums[4] + suffixes[uint64(at + 4)], sums[5] + suffixes[uint64(at + 5)]
    return sab * n - sa * sb, (saa * n - sa * sa) * (sbb * n - sb * sb) if n >= min_pairs else 0.0


@kernel
def correlations(
    x: Floats,
    y: Floats,
    lag: int,
    starts: Ints,
    ends: Ints,
    min_rows: int,
    min_pairs: int,
    out: Floats,
) -> None:
    """For each window, r of the complete pairs `x[t]`, `y[t - lag]` that lie in it."""
    n, longest = len(starts), 0
    for i in range(n):
        longest = max(longest, ends[i] - starts[i])
    suffixes, squares, x = np.empty((longest + 1) * _WIDTH), np.empty(n), x[lag:]
    suffixes[:_WIDTH] = 0.0
    # No pair is finite from `barren` up to `searched`.
    i = barren = searched = 0
    while i < n:
        first, split = starts[uint64(i)], ends[uint64(i)] - lag
        pivot = split - 1
        while pivot >= first and not abs(x[uint64(pivot)]) + abs(y[uint64(pivot)]) < np.inf:
            pivot = barren - 1 if barren <= pivot < searched else pivot - 1
        if pivot < first:
            squares[uint64(i)], barren, searched = 0.0, pivot + 1, split
            i += 1
            continue

        centre_x, centre_y, sums = x[uint64(pivot)], y[uint64(pivot)], _NO_SUMS
        for back in range(1, split - first + 1):
            at = uint64(split - back)
            sums = _add(sums, x[at], y[at], centre_x, centre_y)
            _put(suffixes, back * _WIDTH, sums)

        sums, reached = _NO_SUMS, split
        while i < n:
            start, end = starts[uint64(i)], ends[uint64(i)] - lag
            if not (first <= start <= pivot and reached <= end):
                break
            while reached < end:
                sums = _add(sums, x[uint64(reached)], y[uint64(reached)], centre_x, centre_y)
                reached += 1
            out[uint64(i)], squares[uint64(i)] = _ratio(
                sums, suffixes, (split - start) * _WIDTH, min_pairs
            )
            i += 1

    # Roots and divisions are slow unless they are in a loop that vectorises.
    for i in range(n):
        r = out[i] / np.sqrt(squares[i])
        r = 1.0 if r > 1 else -1.0 if r < -1 else r
        defined = (squares[i] > 0) & (squares[i] < np.inf) & (ends[i] - starts[i] >= min_rows)
        out[i] = r if defined else np.nan
