"""Counts, extremes, moments and slopes of windows, at a cost per row that ignores their length.

Nothing is ever subtracted from a running sum, so a value that has left a window leaves no trace.
Sums are of distances from a *centre*, a value inside the window: a flat window's variance is then
exactly zero, and a large offset costs no precision.

Each row's statistics are written as soon as they are known. Vectorised passes over tiles took 1.7
times as long, because their stores come in bursts that the arithmetic no longer hides.
"""

from typing import Any

import numpy as np
from numpy import uint64

from hitherto.kernels.arrays import Floats, Ints
from hitherto.kernels.jit import kernel_with

# What the kernels can write. Only `expanding` writes the last two.
OUTPUTS = 14
COUNT, SUM, MEAN, MIN, MAX, VAR, STD, RMS, RANGE, SKEW, KURT, SLOPE, FIRST, LAST = range(OUTPUTS)

# Count, sum and sum of squares of the distances, least and greatest value.
Basic = tuple[float, float, float, float, float]
# Sums of the distances' cubes and fourth powers; of times, squared times, and times by distances.
Higher = tuple[float, float, float, float, float]
# For each statistic, where the first row's value goes in the flat output. An unwanted one is
# negative, so that one compiled kernel serves all; or None, which compiles its arithmetic away.
Places = tuple[Any, ...]
_NO_BASIC = (0.0, 0.0, 0.0, np.inf, -np.inf)
_NO_HIGHER = (0.0, 0.0, 0.0, 0.0, 0.0)

# Both of those, the centre, the rows since it (0 before any), and the first and last value.
STATE_WIDTH = 14

# Callers bring the scratch space, so that no loop counts references.
kernel = kernel_with(fastmath={"contract"}, _nrt=False)
# With no entry for Python, which must never call one, these compile in half the time.
inlined = kernel_with(fastmath={"contract"}, _nrt=False, forceinline=True, no_cpython_wrapper=True)


@inlined
def _add(sums: Basic, value: float, centre: float) -> Basic:
    n, s1, s2, low, high = sums
    d = value - centre
    low, high = value if value < low else low, value if value > high else high
    added = (n + 1, s1 + d, s2 + d * d, low, high)
    return added if value == value else (n, s1, s2, low, high)


@inlined
def _add_higher(sums: Higher, value: float, centre: float, time: float) -> Higher:
    s3, s4, t1, t2, td = sums
    if value != value:
        return sums
    d = value - centre
    return s3 + d * d * d, s4 + d * d * d * d, t1 + time, t2 + time * time, td + time * d


@inlined
def _merge(a: Basic, b: Basic) -> Basic:
    low, high = a[3] if a[3] < b[3] else b[3], a[4] if a[4] > b[4] else b[4]
    return a[0] + b[0], a[1] + b[1], a[2] + b[2], low, high


@inlined
def _put(array: Floats, at: int, values: Basic) -> None:
    array[uint64(at)], array[uint64(at + 1)], array[uint64(at + 2)] = values[:3]
    array[uint64(at + 3)], array[uint64(at + 4)] = values[3:]


@inlined
def _get(array: Floats, at: int) -> Basic:
    a, b, c = array[uint64(at)], array[uint64(at + 1)], array[uint64(at + 2)]
    return a, b, c, array[uint64(at + 3)], array[uint64(at + 4)]


@inlined
def _store(out: Floats, place: int | None, i: int, value: float) -> None:
    if place is not None and place >= 0:
        out[uint64(place) + uint64(i)] = value


@inlined
def _write(out: Floats, places: Places, i: int, sums: Basic, centre: float) -> None:
    n, s1, s2, low, high = sums
    _store(out, places[COUNT], i, n)
    _store(out, places[SUM], i, centre * n + s1)
    _store(out, places[MEAN], i, centre + s1 / n)
    _store(out, places[MIN], i, low)
    _store(out, places[MAX], i, high)
    variance = abs(s2 * n - s1 * s1) * (1 / (n * (n - 1)))
    _store(out, places[VAR], i, variance)
    _store(out, places[STD], i, np.sqrt(variance))
    _store(out, places[RMS], i, np.sqrt((centre * n + s1) ** 2 + abs(s2 * n - s1 * s1)) / n)
    _store(out, places[RANGE], i, high - low)


@inlined
def _enough(sums: Basic, enough: bool) -> Basic:
    """Sums that give missing statistics where there are too few values for them."""
    if enough and sums[0]:
        return sums
    nothing = 0.0 if enough else np.nan
    return nothing, nothing, np.nan, np.nan, np.nan


@inlined
def _write_higher(
    out: Floats, places: Places, i: int, basic: Basic, higher: Higher, per_unit: float
) -> None:
    """Skew and kurtosis are corrected for bias, as in pandas."""
    n, s1, s2, _, _ = basic
    s3, s4, t1, t2, td = higher
    spread = t2 * n - t1 * t1
    slope = (td * n - t1 * s1) / spread * per_unit
    _store(out, places[SLOPE], i, slope if spread and s2 < np.inf else np.nan)

    share = 1 / n
    mean = s1 * share
    m2 = s2 * share - mean * mean
    m3 = s3 * share - mean * (3 * s2 * share - 2 * mean * mean)
    skew = m3 * np.sqrt(n * (n - 1) / m2) / (m2 * (n - 2))
    _store(out, places[SKEW], i, skew if n > 2 else np.nan)
    m4 = s4 * share - mean * (4 * s3 * share - mean * (6 * s2 * share - 3 * mean * mean))
    excess = ((n + 1) * m4 - 3 * (n - 1) * m2 * m2) * (n - 1) / (m2 * m2 * (n - 2) * (n - 3))
    _store(out, places[KURT], i, excess if n > 3 else np.nan)


@inlined
def _since(ticks: Ints, position: int, origin: int) -> float:
    """Ticks from one position to another; rows, if there are no ticks."""
    return float(ticks[position] - ticks[origin] if len(ticks) else position - origin)


@kernel
def sliding(
    x: Floats,
    starts: Ints,
    ends: Ints,
    min_rows: int,
    min_values: int,
    ticks: Ints,
    per_unit: float | None,
    places: Places,
    suffixes: Floats,
    out: Floats,
) -> int:
    """Statistics of each `x[starts[i]:ends[i]]`.

    Rows are taken in runs whose windows all hold one *pivot*, the centre. Each window is then a
    suffix of the run's first window, looked up, plus the values that have come since.

    `per_unit` is the ticks in a slope's unit; None compiles the higher moments away. Returns 0,
    or the room that `suffixes` needs if it has less.
    """
    n, longest = len(starts), 0
    for i in range(n):
        longest = max(longest, ends[i] - starts[i])
    width = 5 if per_unit is None else 10
    if len(suffixes) < (longest + 2) * width:
        return (longest + 2) * width
    i = int(np.int64(0))  # For a literal 0, all that takes `i` would be compiled twice.
    _put(suffixes, i, _NO_BASIC)
    _put(suffixes, i + 5, _NO_HIGHER)
    while i < n:
        first, split = starts[uint64(i)], ends[uint64(i)]
        pivot = split - 1
        while pivot >= first and not abs(x[uint64(pivot)]) < np.inf:
            pivot -= 1
        centre, last_start, last_end = 0.0, split, split
        if pivot >= first:
            centre, last_start, last_end = x[uint64(pivot)], pivot, len(x)
        else:  # With no centre, the run must end before the next finite value.
            pivot, limit = first, min(len(x), 2 * split - first)
            while last_end < limit and not abs(x[uint64(last_end)]) < np.inf:
                last_end += 1

        basic, higher = _NO_BASIC, _NO_HIGHER
        for back in range(1, split - first + 1):
            value = x[uint64(split - back)]
            basic = _add(basic, value, centre)
            _put(suffixes, back * width, basic)
            if per_unit is not None:
                higher = _add_higher(higher, value, centre, _since(ticks, split - back, pivot))
                _put(suffixes, back * width + 5, higher)

        basic, higher, reached = _NO_BASIC, _NO_HIGHER, split
        while i < n:
            start, end = starts[uint64(i)], ends[uint64(i)]
            if not (first <= start <= last_start and reached <= end <= last_end):
                break
            while reached < end:
                value = x[uint64(reached)]
                basic = _add(basic, value, centre)
                if per_unit is not None:
                    higher = _add_higher(higher, value, centre, _since(ticks, reached, pivot))
                reached += 1
            sums = _merge(_get(suffixes, (split - start) * width), basic)
            sums = _enough(sums, end - start >= min_rows and sums[0] >= min_values)
            _write(out, places, i, sums, centre)
            if per_unit is not None:
                a, b = _get(suffixes, (split - start) * width + 5), higher
                both = (a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3], a[4] + b[4])
                _write_higher(out, places, i, sums, both, per_unit)
            i += 1
    return 0


@kernel
def expanding(
    x: Floats,
    splits: Ints,
    begins: Ints,
    states: Floats,
    ends: Ints,
    min_values: int,
    per_unit: float | None,
    places: Places,
    out: Floats,
) -> None:
    """Statistics of all that precedes `ends[i]`, which rise. A slope is per row.

    Group `g` goes on from `states[g]` at position `begins[g]`, and leaves its last state there.
    All zeros is the state of no rows.
    """
    for g in range(len(splits) - 1):
        state, reached = states[g], begins[g]
        basic = _get(state, 0) if state[0] else _NO_BASIC
        higher = _get(state, 5)
        centre, age, first, last = state[10], state[11], state[12], state[13]
        for i in range(splits[g], splits[g + 1]):
            while reached < ends[uint64(i)]:
                value = x[uint64(reached)]
                if age:
                    age += 1
                elif abs(value) < np.inf:
                    centre, age = value, 1.0
                if value == value:
                    first, last = first if basic[0] else value, value
                basic = _add(basic, value, centre)
                if per_unit is not None:
                    higher = _add_higher(higher, value, centre, age - 1)
                reached += 1
            sums = _enough(basic, basic[0] >= min_values)
            _write(out, places, i, sums, centre)
            if per_unit is not None:
                _write_higher(out, places, i, sums, higher, per_unit)
            _store(out, places[FIRST], i, first if sums[0] > 0 else np.nan)
            _store(out, places[LAST], i, last if sums[0] > 0 else np.nan)
        _put(state, 0, basic)
        _put(state, 5, higher)
        state[10], state[11], state[12], state[13] = centre, age, first, last
