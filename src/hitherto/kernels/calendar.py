"""Days and seconds of wall-clock ticks, and the waves that stand for a place in a cycle."""

import math

import numpy as np

from hitherto.kernels.arrays import Floats, Ints
from hitherto.kernels.clock import NO_TIME
from hitherto.kernels.jit import kernel

DAY_SECONDS = 86_400

# Taylor's series, highest term first. Within an eighth of a turn the rest is under 1e-16.
_SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(7, -1, -1))
_COSINE = tuple((-1) ** k / math.factorial(2 * k) for k in range(8, -1, -1))


@kernel
def split_days(ticks: Ints, nanos: bool, days: Ints, seconds: Ints) -> int:
    """Each tick's day from 1970-01-01 and second of that day. Counts the missing, which get 0."""
    missing = 0
    for i in range(len(ticks)):
        missing += ticks[i] == NO_TIME
        tick = 0 if ticks[i] == NO_TIME else ticks[i]
        # Dividing by a constant compiles to a multiplication.
        second = tick // 1_000_000_000 if nanos else tick // 1_000_000
        day = second // DAY_SECONDS
        days[i], seconds[i] = day, second - day * DAY_SECONDS
    return missing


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
