"""Functions of time alone: days and seconds of ticks, waves and polynomials."""

import math

import numpy as np

from hitherto.kernels.arrays import Array, Bytes, Floats, Ints
from hitherto.kernels.clock import NO_TIME
from hitherto.kernels.jit import compiled_when_busy, kernel

DAY_SECONDS = 86_400

# Taylor's series, highest term first. Within an eighth of a turn the rest is under 1e-16.
_SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(7, -1, -1))
_COSINE = tuple((-1) ** k / math.factorial(2 * k) for k in range(8, -1, -1))


@kernel
def _divide(tick: int, length: int, inverse: float) -> tuple[int, int]:
    """`divmod(tick, length)`. A guess in floats, then put right, vectorises; division does not."""
    guess = int(np.floor(tick * inverse))
    rest = tick - guess * length
    slip = (rest >= length) - (rest < 0)
    return guess + slip, rest - slip * length


@compiled_when_busy
def split_days(ticks: Ints, per_day: int, days: Ints, seconds: Ints) -> int:
    """Each tick's day from 1970-01-01 and second of that day. Counts the missing, which get 0."""
    missing = 0
    for i in range(len(ticks)):
        missing += ticks[i] == NO_TIME
        day, rest = _divide(0 if ticks[i] == NO_TIME else ticks[i], per_day, 1 / per_day)
        # Half a tick outweighs any rounding.
        days[i], seconds[i] = day, int((rest + 0.5) * (DAY_SECONDS / per_day))
    return missing


@kernel
def copy_if_timed(ticks: Ints, values: Array, out: Floats) -> None:
    for i in range(len(ticks)):
        out[i] = np.nan if ticks[i] == NO_TIME else values[i]


@kernel
def _wrapped(place: int, length: int) -> np.uint64:
    # Unsigned, a place needs one comparison, and no check for a negative index later.
    return np.uint64(place if np.uint64(place) < np.uint64(length) else place % length)


@compiled_when_busy
def look_round(places: Ints, first: int, table: Array, out: Array) -> None:
    """Read a table that starts at the place `first`, and repeats for ever both ways."""
    for i in range(len(places)):
        out[i] = table[_wrapped(places[i] - first, len(table))]


@kernel
def look_round_pairs(
    places: Ints, table: Array, pairs: Floats, left: Floats, right: Floats
) -> None:
    """As `look_round` from 0, where the table holds row numbers of `pairs`."""
    for i in range(len(places)):
        row = table[_wrapped(places[i], len(table))]
        left[i], right[i] = pairs[row, 0], pairs[row, 1]


@compiled_when_busy
def unpack_bits(rows: Bytes, start: int, stop: int) -> None:
    """Within these columns, give row k the bit k of row 0."""
    packed = rows[0, start:stop]
    for bit in range(1, len(rows)):
        row = rows[bit, start:stop]
        for i in range(len(row)):
            row[i] = (packed[i] & np.uint8(1 << bit)) != 0
    for i in range(len(packed)):
        packed[i] &= 1


@kernel
def wave(turns: Floats, harmonic: int, sines: Floats, cosines: Floats) -> None:
    """Sine and cosine of `harmonic * turns` whole turns, exact at each quarter.

    Unlike the C library's, this loop vectorises, and gives the same bits on every platform.
    """
    for i in range(len(turns)):
        quarters = 4.0 * harmonic * turns[i]
        nearest = np.rint(quarters)
        angle = (quarters - nearest) * (math.pi / 2)
        square = angle * angle
        sine = cosine = 0.0
        for term in _SINE:
            sine = sine * square + term
        for term in _COSINE:
            cosine = cosine * square + term
        sine *= angle
        quadrant = nearest - 4.0 * np.floor(nearest * 0.25)
        if (quadrant == 1.0) | (quadrant == 3.0):
            sine, cosine = cosine, 0.0 - sine
        sines[i] = 0.0 - sine if quadrant >= 2.0 else sine
        cosines[i] = 0.0 - cosine if quadrant >= 2.0 else cosine


@compiled_when_busy
def extremes(ticks: Ints) -> tuple[int, int]:
    """The least and greatest tick that is present; with none, the least is the greater."""
    least, greatest = -(NO_TIME + 1), NO_TIME
    for i in range(len(ticks)):
        least = min(least, -(NO_TIME + 1) if ticks[i] == NO_TIME else ticks[i])
        greatest = max(greatest, ticks[i])
    return least, greatest


@kernel
def turns_of(ticks: Ints, period: int, turns: Floats) -> None:
    """How far each tick is through its period, from 0 to 1. Periods start at tick 0."""
    for i in range(len(ticks)):
        _, rest = _divide(0 if ticks[i] == NO_TIME else ticks[i], period, 1 / period)
        turns[i] = np.nan if ticks[i] == NO_TIME else rest / period


@kernel
def rescale(ticks: Ints, origin: int, shift: float, scale: float, out: Floats) -> None:
    """`(ticks - origin - shift) / scale`."""
    for i in range(len(ticks)):
        # Floats would round nanoseconds away, and the whole difference may not fit in 64 bits.
        gap = 2.0 * ((ticks[i] >> 1) - (origin >> 1)) + ((ticks[i] & 1) - (origin & 1))
        out[i] = np.nan if ticks[i] == NO_TIME else (gap - shift) / scale


@kernel
def next_legendre(degree: int, x: Floats, last: Floats, before: Floats, out: Floats) -> None:
    """Legendre's polynomial of `degree` from the two below it. `before` is unused for degree 2."""
    rise, fall = (2 * degree - 1) / degree, (degree - 1) / degree
    for i in range(len(x)):
        out[i] = rise * x[i] * last[i] - fall * (before[i] if degree > 2 else 1.0)
