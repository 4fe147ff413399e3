"""Fourier transforms of windows, eight at a time.

A batch of windows is an array `[batch, sample, lane]`; their spectra are `[batch, row,
lane]`, with a bin's real part in one row and its imaginary part in the next.
"""

import math
from functools import cache, lru_cache
from typing import Any

import numpy as np

from hitherto.kernels.arrays import Floats, Ints
from hitherto.kernels.jit import kernel_with
from hitherto.kernels.simd import (
    WIDTH,
    Lanes,
    if_above,
    larger,
    load,
    multiply_add,
    smaller,
    spread,
    store,
)

# A range no wider than this counts as none, since dividing by it could overflow.
FLAT = 1e-300
# The bins that `_multiply` keeps in registers at once.
_BINS_AT_ONCE = 4
_SPARE_BINS = _BINS_AT_ONCE + 1
# Past either of these, SciPy is faster.
_MOST_WORK = 400
_LONGEST_MERGED = 1 << 15

# These allocate nothing, and counting references to slices would cost more than their work.
_bare = kernel_with(_nrt=False)
_inner = kernel_with(_nrt=False, no_cpython_wrapper=True)


class Fourier:
    """The transform for windows of `n` samples.

    A window is dealt into short pieces, which a matrix transforms and which are then merged, as
    in Cooley and Tukey's method. SciPy is the faster only for very long or awkward lengths.
    """

    def __init__(self, n: int) -> None:
        # Bins 0 to `n // 2`, and a few that are written to no purpose.
        self.height = n // 2 + _SPARE_BINS
        cost, radices = _cheapest(n) if n <= _LONGEST_MERGED else (math.inf, ())
        self._places, self._tables, self.spare_height = np.arange(n), None, 0
        if cost <= _MOST_WORK:
            piece = n // math.prod(radices)
            self._places = self._places.reshape(piece, *radices).T.ravel().argsort()
            angles = np.arange(n) * (2 * np.pi / n)
            turns = np.column_stack([np.cos(angles), -np.sin(angles)])
            self._tables = (piece, _weights(piece), np.array(radices, np.int64), turns)
            self.spare_height = 2 * (n + 2 * _SPARE_BINS * (n // piece)) * bool(radices)

    def write(
        self,
        values: Floats,
        starts: Ints,
        windows: Floats,
        spare: Floats,
        scales: Floats,
        spectra: Floats,
    ) -> None:
        """Bins 1 to `n // 2` of the standardised windows at `starts`."""
        _standardise(values, starts, self._places, windows, scales)
        if self._tables:
            _transform(windows, *self._tables, spare, spectra)
            return
        from scipy.fft import rfft

        found = rfft(windows, axis=1)
        end = 2 * found.shape[1]
        spectra[:, 0:end:2], spectra[:, 1:end:2] = found.real, found.imag


@cache
def _cheapest(n: int) -> tuple[float, tuple[int, ...]]:
    """The least work per sample, and how many pieces each merge takes for it, the first first."""
    ways: list[tuple[float, tuple[int, ...]]] = [(n / (2 if n % 2 else 4), ())]
    for radix in range(2, min(n // 8, 32) + 1):
        if n % radix == 0:
            cost, radices = _cheapest(n // radix)
            ways.append((cost + 1.5 * radix + 3, (*radices, radix)))
    return min(ways)


@lru_cache(maxsize=16)
def _weights(n: int) -> Floats:
    """The transform as `[block of bins, sample, their cosines then sines]`."""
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
def _standardise(
    values: Floats, starts: Ints, places: Ints, windows: Floats, scales: Floats
) -> None:
    """Copy out windows, less their means and divided by their ranges, which go in `scales`.

    An offset then costs no precision, and a flat window is exactly zero.
    """
    n = windows.shape[1]
    for batch in range(len(windows)):
        window = windows[batch]
        for j in range(n):
            row = window[np.uint64(places[j])]
            for lane in range(WIDTH):
                start = starts[np.uint64(min(batch * WIDTH + lane, len(starts) - 1))]
                row[lane] = values[np.uint64(start + j)]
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
def _transform(
    windows: Floats,
    piece: int,
    weights: Floats,
    radices: Ints,
    turns: Floats,
    spare: Floats,
    spectra: Floats,
) -> None:
    for batch in range(len(windows)):
        n, count, found = piece, len(turns) // piece, spare
        for level in range(-1, len(radices)):
            pieces, rows = found, 2 * (n // 2 + _SPARE_BINS)
            found = spare[(level & 1) * (len(spare) // 2) :]
            found = spectra[batch] if level == len(radices) - 1 else found
            radix = radices[level] if level >= 0 else 1
            count, height = count // radix, 2 * (n * radix // 2 + _SPARE_BINS)
            for at in range(count):
                if level < 0:
                    _multiply(windows[batch, at * n : (at + 1) * n], weights, found[at * height :])
                else:
                    own = pieces[at * radix * rows :]
                    _merge(own, rows, n, radix, turns, count, found[at * height :])
            n *= radix


@_inner
def _merge(
    pieces: Floats, rows: int, n: int, radix: int, turns: Floats, pace: int, spectrum: Floats
) -> None:
    """Join the spectra, `rows` apart, of `radix` pieces of `n` samples that were dealt in turn."""
    within = 0
    for k in range(n * radix // 2 + 1):
        # Past the middle, a piece's bins are mirror images.
        at, sign = 2 * min(within, n - within) * WIDTH, 1.0 if 2 * within <= n else -1.0
        re_cos, im_cos = load(pieces, at), load(pieces, at + WIDTH)
        re_sin = im_sin = spread(0.0)
        turn = 0
        for _ in range(1, radix):
            at, turn = at + rows * WIDTH, turn + k * pace
            turn -= len(turns) if turn >= len(turns) else 0
            re, im = load(pieces, at), load(pieces, at + WIDTH)
            cos, sin = turns[np.uint64(turn), 0], turns[np.uint64(turn), 1]
            re_cos, re_sin = multiply_add(re, cos, re_cos), multiply_add(re, sin, re_sin)
            im_cos, im_sin = multiply_add(im, cos, im_cos), multiply_add(im, sin, im_sin)
        store(spectrum, 2 * k * WIDTH, multiply_add(im_sin, -sign, re_cos))
        store(spectrum, (2 * k + 1) * WIDTH, multiply_add(im_cos, sign, re_sin))
        within = within + 1 if within + 1 < n else 0


@_inner
def _multiply(window: Floats, weights: Floats, spectrum: Floats) -> None:
    n, one = len(window), np.int64(1)  # Each literal would compile `_sums` again.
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
