"""Describes the spectra of windows.

A *run* is some rows whose windows lie one sample apart. Its first spectrum comes from a
transform, and each later one by sliding the one before. Eight runs go side by side.
"""

import numpy as np

from hitherto.kernels.arrays import Floats, Ints, Mask
from hitherto.kernels.fourier import FLAT
from hitherto.kernels.jit import kernel_with
from hitherto.kernels.simd import (
    WIDTH,
    Lanes,
    if_above,
    lane,
    larger,
    load,
    log,
    multiply_add,
    spread,
    sqrt,
    store,
)

# What `describe` works out. The bands' powers follow, and then the amplitudes.
PEAK, CENTROID, ENTROPY, POWER, FIRST_BAND = range(5)

# Sliding adds a rounding error of about 1e-16 of the run's loudest window at each step.
LONGEST_RUN = 125
# A window with less than this share of that one's power for each of its rows is too faint to bear
# the error, which the centroid adds up over all the bins.
_FAINT = 1e-5
# Powers this close are equal but for the rounding of a transform.
_TIE = 1 - 1e-13
# Powers this close might be put in the wrong order by sliding.
_NEAR_TIE = 1 - 1e-9
_BIN = 2 * WIDTH

_bare = kernel_with(_nrt=False)
_inner = kernel_with(_nrt=False, no_cpython_wrapper=True)
# An index of this type is not checked for counting from the end.
_index = np.uint64


@_bare
def find_runs(
    values: Floats, starts: Ints, usable: Mask, n: int, runs: Ints, out: Floats, offset: int
) -> int:
    """Note each run's first row and length in `runs`, and mark the rows in none as missing."""
    count = scanned = length = 0
    hole, last_start = -1, -2
    for row in range(len(starts)):
        start, wanted = starts[row], usable[row]
        follows, last_start = start == last_start + 1, start
        # A lone window is not worth scanning: its transform comes out missing anyway.
        if wanted and follows:
            scanned = max(min(scanned, start + n - 1), start)
            while scanned < start + n:
                if not abs(values[_index(scanned)]) < np.inf:
                    hole = scanned
                scanned += 1
            wanted = not start <= hole < scanned
        if not wanted:
            length = 0
            for column in range(len(out)):
                out[column, _index(offset + row)] = np.nan
            continue
        if not (follows and 0 < length < LONGEST_RUN):
            runs[0, count], length = row, 0
            count += 1
        length += 1
        runs[1, _index(count - 1)] = length
    return count


@_bare
def describe(
    values: Floats,
    starts: Ints,
    rows: Ints,
    lengths: Ints,
    spectra: Floats,
    scales: Floats,
    n: int,
    turns: Floats,
    taper: bool | None,
    base: float,
    bands: Ints | None,
    picks: Ints,
    work: Floats,
    out: Floats,
    doubtful: Mask,
    offset: int,
) -> None:
    """Write the results `picks` for each row of some runs, the longest of which come first.

    Rows for which sliding is too coarse are marked `doubtful`, to be done again as runs of one.
    `turns[k]` is the cosine and sine that move bin `k` on by a sample, `base` the frequency of
    bin 1, and each of `bands` a range of bins. `work` has `n + 8 + len(bands)` rows of lanes.
    None for `taper`, or for `bands` if only the first three results are wanted, compiles less.
    """
    half = n // 2
    powers, results = work, work[half + 1 :]
    centroid = entropy = amplitudes = np.bool_(False)  # A literal would compile callees twice.
    for column in range(len(picks)):
        centroid |= picks[column] == CENTROID
        entropy |= picks[column] == ENTROPY
        if bands is not None:
            amplitudes |= picks[column] >= FIRST_BAND + len(bands)

    for batch in range(len(spectra)):
        spectrum, first = spectra[batch], batch * WIDTH
        lanes = min(WIDTH, len(rows) - first)
        scale, loudest = larger(load(scales, first), FLAT), spread(0.0)
        shrink = 1.0 / scale
        for step in range(lengths[first]):
            while lengths[first + lanes - 1] <= step:
                lanes -= 1
            if step:
                for i in range(lanes):
                    gone = starts[_index(first + i)] + step - 1
                    powers[0, i] = values[_index(gone + n)] - values[_index(gone)]
                _slide(spectrum, half, load(powers, 0) * shrink, turns)
            total, top = _square(spectrum, n, taper, powers)
            rivals = _summarise(powers, half, total, top, base, centroid, entropy, results)
            if bands is not None:
                size, width = scale * (2.0 / n), 1.0 if taper is None else 1.5
                _measure(powers, n, total, size, width, bands, amplitudes, results)

            loudest = larger(total, loudest)
            sound = if_above(total, loudest * min(n * _FAINT, 0.25), rivals, 0.0)
            sound = if_above(FLAT, total + loudest, 1.0, sound)  # Flat from the start.
            for i in range(lanes if step else 0):
                if lane(sound, i) != 1:
                    doubtful[rows[first + i] + step] = True
            for column in range(len(picks)):
                result, written = results[picks[column]], out[column, offset + step :]
                for i in range(lanes):
                    written[_index(rows[_index(first + i)])] = result[i]


@_inner
def _slide(spectrum: Floats, half: int, change: Lanes, turns: Floats) -> None:
    for k in range(1, half + 1):
        re, im = load(spectrum, k * _BIN) + change, load(spectrum, k * _BIN + WIDTH)
        cos, sin = turns[k, 0], turns[k, 1]
        store(spectrum, k * _BIN, multiply_add(re, cos, im * -sin))
        store(spectrum, k * _BIN + WIDTH, multiply_add(re, sin, im * cos))


@_inner
def _square(spectrum: Floats, n: int, taper: bool | None, powers: Floats) -> tuple[Lanes, Lanes]:
    """Each bin's squared size, from bin 1; then their sum and the largest."""
    half = n // 2
    total = top = spread(0.0)
    if taper is not None:
        # Bin 0 is the mean, which is left out, and the bin after the last mirrors one before it.
        store(spectrum, 0, total)
        store(spectrum, WIDTH, total)
        mirror = (n - half - 1) * _BIN
        store(spectrum, (half + 1) * _BIN, load(spectrum, mirror))
        store(spectrum, (half + 1) * _BIN + WIDTH, 0.0 - load(spectrum, mirror + WIDTH))
    for k in range(1, half + 1):
        at = k * _BIN
        re, im = load(spectrum, at), load(spectrum, at + WIDTH)
        if taper is not None:
            # Multiplying the samples by 1 - cos takes half of each neighbour from a bin.
            re = re - (load(spectrum, at - _BIN) + load(spectrum, at + _BIN)) * 0.5
            im = im - (load(spectrum, at - WIDTH) + load(spectrum, at + _BIN + WIDTH)) * 0.5
        power = multiply_add(re, re, im * im)
        store(powers, k * WIDTH, power)
        total, top = total + power, larger(power, top)
    return total, top


@_inner
def _summarise(
    powers: Floats,
    half: int,
    total: Lanes,
    top: Lanes,
    base: float,
    centroid: np.bool_,
    entropy: np.bool_,
    results: Floats,
) -> Lanes:
    """Peak, centroid and entropy. Gives the number of bins that nearly tie for the peak."""
    peak = rivals = weight = moment = p_log_p = spread(0.0)
    tie, near_tie, share, k = top * _TIE, top * _NEAR_TIE, 1.0 / total, spread(half)
    for at in range(half * WIDTH, 0, -WIDTH):
        power = load(powers, at)
        peak = if_above(power, tie, k, peak)
        rivals = if_above(power, near_tie, rivals + 1.0, rivals)
        if centroid:
            height = sqrt(power)
            weight, moment = weight + height, multiply_add(height, k, moment)
        if entropy:
            p = power * share
            p_log_p = multiply_add(p, log(p), p_log_p)
        k = k - 1.0
    store(results, PEAK * WIDTH, if_above(total, 0.0, peak * base, np.nan))
    store(results, CENTROID * WIDTH, moment / weight * base)
    store(results, ENTROPY * WIDTH, larger(0.0, 0.0 - p_log_p))
    return rivals


@_inner
def _measure(
    powers: Floats,
    n: int,
    total: Lanes,
    size: Lanes,
    width: float,
    bands: Ints,
    amplitudes: np.bool_,
    results: Floats,
) -> None:
    """Powers and amplitudes. A tone of amplitude `size` has power 1, spread over `width` bins."""
    half, first_amplitude, unit = n // 2, FIRST_BAND + len(bands), size * size / (2 * width)
    # Every bin has a mirror image that doubles it, except an even length's last.
    lone = load(powers, half * WIDTH) * (0.0 if n % 2 else 0.5)
    store(results, POWER * WIDTH, (total - lone) * unit)
    for band in range(len(bands)):
        within = 0.0 - lone if bands[band, 1] > half else spread(0.0)
        for b in range(bands[band, 0], bands[band, 1]):
            within = within + load(powers, b * WIDTH)
        store(results, (FIRST_BAND + band) * WIDTH, within * unit)
    for b in range(1, half + 1 if amplitudes else 0):
        height = sqrt(load(powers, b * WIDTH)) * (0.5 if 2 * b == n else 1.0)
        store(results, (first_amplitude + b - 1) * WIDTH, height * size)
