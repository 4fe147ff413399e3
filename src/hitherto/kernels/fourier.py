"""Fourier transforms of windows, eight at a time.

A batch of windows is an array `[batch, sample, lane]`; their spectra are `[batch, bin, part,
lane]`, with the real part first.
"""

from functools import lru_cache
from typing import Any

import numpy as np

from hitherto.kernels.arrays import Floats, Ints
from hitherto.kernels.jit import kernel_with
from hitherto.kernels.lanes import (
    WIDTH,
    Lanes,
    evens,
    if_above,
    larger,
    load,
    multiply_add,
    odds,
    smaller,
    spread,
    store,
)

# A range no wider than this counts as none, since dividing by it could overflow.
FLAT = 1e-300
# The bins that `_multiply` keeps in registers at once.
_BINS_AT_ONCE = 4
_LONGEST_MATRIX = 1024

# These allocate nothing, and counting references to slices would cost more than their work.
_bare = kernel_with(_nrt=False)


def spectrum_height(n: int) -> int:
    """The bins to make room for: 0 to `n // 2`, and a few that are written to no purpose."""
    return n // 2 + _BINS_AT_ONCE + 1


def transform(windows: Floats, spectra: Floats) -> None:
    """Bins 1 to `n // 2` of each window. The windows are overwritten."""
    weights = _weights(windows.shape[1])
    if weights is None:
        from scipy.fft import rfft

        found = rfft(windows, axis=1).view(np.float64)
        _split_parts(found.reshape(len(found), -1), spectra)
    else:
        _multiply(windows, weights, spectra)


@lru_cache(maxsize=16)
def _weights(n: int) -> Floats | None:
    """The transform as `[block of bins, sample, their cosines then sines]`, if that is faster.

    An FFT takes fewer steps, but SciPy's takes them less well, and slows with large prime factors.
    """
    rest, prime = n, 2
    while prime < rest <= _LONGEST_MATRIX:
        rest, prime = (rest, prime + 1) if rest % prime else (rest // prime, prime)
    if n > min((100 + 16 * prime) * (1 if n % 2 else 2), _LONGEST_MATRIX):
        return None
    half = n // 2
    blocks = (half if n % 2 else half // 2) // _BINS_AT_ONCE + 1
    bins = np.arange(blocks * _BINS_AT_ONCE).reshape(-1, 1, _BINS_AT_ONCE)
    turns = np.arange(1, half + 1)[:, None] * bins % n
    angles = np.arange(n) * (2 * np.pi / n)
    weights = np.concatenate([np.cos(angles)[turns], -np.sin(angles)[turns]], axis=2)
    if n % 2 == 0:
        weights[:, -1] /= 2  # The middle sample is its own mirror image.
    return weights


@_bare
def standardise(values: Floats, starts: Ints, windows: Floats, scales: Floats) -> None:
    """Copy out windows, less their means and divided by their ranges, which go in `scales`.

    An offset then costs no precision, and a flat window is exactly zero.
    """
    n = windows.shape[1]
    for batch in range(len(windows)):
        window = windows[batch]
        for lane in range(WIDTH):
            samples = values[starts[min(batch * WIDTH + lane, len(starts) - 1)] :]
            for j in range(n):
                window[j, lane] = samples[j]
        low = high = total = load(window, 0)
        for j in range(1, n):
            x = load(window, j * WIDTH)
            low, high, total = smaller(x, low), larger(x, high), total + x
        mean, scale = total / n, high - low
        shrink = if_above(scale, FLAT, 1.0 / scale, 0.0)
        for j in range(n):
            store(window, j * WIDTH, (load(window, j * WIDTH) - mean) * shrink)
        store(scales, batch * WIDTH, scale)


@_bare
def _multiply(windows: Floats, weights: Floats, spectra: Floats) -> None:
    n, one = windows.shape[1], np.int64(1)  # Each literal would compile `_sums` again.
    for batch in range(len(windows)):
        window, spectrum = windows[batch], spectra[batch]
        # Cosines see only the sum of samples j and n - j, and sines their difference.
        for j in range(1, n // 2 + 1):
            early, late = load(window, j * WIDTH), load(window, (n - j) * WIDTH)
            store(window, (n - j) * WIDTH, early - late)
            store(window, j * WIDTH, early + late)
        first = load(window, 0)
        for block in range(len(weights)):
            odd, even = _sums(window, weights[block], one), _sums(window, weights[block], one + 1)
            for i in range(_BINS_AT_ONCE):
                k, j = block * _BINS_AT_ONCE + i, _BINS_AT_ONCE + i
                store(spectrum, 2 * k * WIDTH, first + even[i] + odd[i])
                store(spectrum, (2 * k + 1) * WIDTH, odd[j] + even[j])
                # Bin n / 2 - k has the same weights but for their signs.
                if n % 2 == 0 and 4 * k < n:
                    store(spectrum, (n - 2 * k) * WIDTH, first + even[i] - odd[i])
                    store(spectrum, (n - 2 * k + 1) * WIDTH, odd[j] - even[j])


@kernel_with(_nrt=False, forceinline=True, no_cpython_wrapper=True)
def _sums(window: Floats, weights: Floats, first: Any) -> tuple[Lanes, ...]:
    """Every other folded sample from `first`, times each column of `weights`."""
    re0 = re1 = re2 = re3 = im0 = im1 = im2 = im3 = spread(0.0)
    for j in range(first, len(weights) + 1, 2):
        added, taken = load(window, j * WIDTH), load(window, (len(window) - j) * WIDTH)
        at = np.uint64(j - 1)
        re0 = multiply_add(added, weights[at, 0], re0)
        re1 = multiply_add(added, weights[at, 1], re1)
        re2 = multiply_add(added, weights[at, 2], re2)
        re3 = multiply_add(added, weights[at, 3], re3)
        im0 = multiply_add(taken, weights[at, 4], im0)
        im1 = multiply_add(taken, weights[at, 5], im1)
        im2 = multiply_add(taken, weights[at, 6], im2)
        im3 = multiply_add(taken, weights[at, 7], im3)
    return re0, re1, re2, re3, im0, im1, im2, im3


@_bare
def _split_parts(pairs: Floats, spectra: Floats) -> None:
    """Part the real from the imaginary, which alternate in `pairs[batch]`."""
    for batch in range(len(pairs)):
        found, spectrum = pairs[batch], spectra[batch]
        for at in range(0, len(found), 2 * WIDTH):
            low, high = load(found, at), load(found, at + WIDTH)
            store(spectrum, at, evens(low, high))
            store(spectrum, at + WIDTH, odds(low, high))
