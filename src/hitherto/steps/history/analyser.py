"""Takes windows through the spectrum kernels, a few at a time so that they stay in the cache."""

from collections.abc import Callable, Sequence

import numpy as np

from hitherto.kernels import spectra
from hitherto.kernels.arrays import Floats, Ints, Mask
from hitherto.kernels.fourier import Fourier
from hitherto.kernels.simd import WIDTH, aligned_rows

_SAMPLES_AT_ONCE = 1 << 16


class Analyser:
    """Writes the results `picks` of `kernels.spectra.describe` for windows of `n` samples."""

    def __init__(
        self,
        n: int,
        base: float,
        taper: bool,
        bands: Sequence[tuple[int, int]],
        picks: Sequence[int],
    ) -> None:
        self.n, self._fourier = n, Fourier(n)
        angles = np.arange(n // 2 + 1) * (2 * np.pi / n)
        turns = np.column_stack([np.cos(angles), np.sin(angles)])
        measured = max(picks) >= spectra.POWER
        ranges = np.array(bands, np.int64).reshape(-1, 2) if measured else None
        self._settings = (n, turns, taper or None, base, ranges, np.array(picks, np.int64))
        self._work_height = n + 8 + len(bands)
        empty = [spectra.FIRST_BAND + k for k, band in enumerate(bands) if not range(*band)]
        # The results for bands that hold no frequency of so short a window.
        self.undefined = [place for place, pick in enumerate(picks) if pick in empty]

    def write(self, values: Floats, starts: Ints, usable: Mask, out: Floats, offset: int) -> None:
        """Fill `out[:, offset:]` for the windows at `starts`; those not `usable` are missing."""
        runs = np.empty((2, len(starts)), np.int64)
        count = spectra.find_runs(values, starts, usable, self.n, runs, out, offset)
        rows, lengths = runs[0, :count], runs[1, :count]
        if 1 < count < len(starts):
            longest_first = (-lengths).astype(np.int16).argsort(kind="stable")
            rows, lengths = rows[longest_first], lengths[longest_first]
        while len(rows):
            rows = self._write_runs(values, starts, rows, lengths, out, offset).nonzero()[0]
            lengths = np.ones(len(rows), np.int64)

    def _write_runs(
        self, values: Floats, starts: Ints, rows: Ints, lengths: Ints, out: Floats, offset: int
    ) -> Mask:
        """Gives the rows that must be done again without sliding."""
        n, fourier, doubtful = self.n, self._fourier, np.zeros(len(starts), bool)
        most = min(_SAMPLES_AT_ONCE // (n * WIDTH), (len(rows) - 1) // WIDTH) + 1
        windows, found, spare, scales, work = aligned_rows(
            most * n, most * 2 * fourier.height, fourier.spare_height, most, self._work_height
        )
        windows, found = windows.reshape(most, n, WIDTH), found.reshape(most, -1, WIDTH)
        for first in range(0, len(rows), most * WIDTH):
            some = slice(first, first + most * WIDTH)
            firsts = starts[rows[some]]
            batches = -(-len(firsts) // WIDTH)
            fourier.write(values, firsts, windows[:batches], spare, scales, found[:batches])
            runs = (values, firsts, rows[some], lengths[some], found[:batches], scales)
            spectra.describe(*runs, *self._settings, work, out, doubtful, offset)
        return doubtful


def write_any_lengths(
    analyser: Callable[[int], Analyser], values: Floats, starts: Ints, lengths: Ints, out: Floats
) -> None:
    """Fill `out` for windows of differing lengths. One of length 0 is missing."""
    out[:] = np.nan
    order = lengths.argsort(kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(lengths[order], prepend=0)))[1:]:
        own, found = analyser(int(lengths[rows[0]])), np.empty((len(out), len(rows)))
        own.write(values, starts[rows], np.ones(len(rows), bool), found, 0)
        found[own.undefined] = np.nan
        out[:, rows] = found
