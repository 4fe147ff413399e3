"""Exact quantiles of the training rows, found without sorting a long column.

A sample brackets each quantile. One pass then counts the values on either side and keeps the few
within, which alone are sorted. The sample bears on the speed only: if it misleads, all is sorted.
"""

from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from hitherto.columns.columns import Column, as_numbers
from hitherto.columns.masked import Masked
from hitherto.kernels.arrays import Floats, Ints
from hitherto.kernels.selection import sift
from hitherto.kernels.threads import parallel

# With fewer rows or more shares than these, sorting is as quick.
_FEW_ROWS = 1 << 16
_FEW_SHARES = 12
_SIFTED_ROWS = 1 << 18
_SAMPLE_ROWS = 1 << 13
# Half a bracket, in standard errors of the sample's quantile.
_MARGIN = 4


class Quantiles(NamedTuple):
    """Each quantile lies this `fraction` of the way from the value `low` to the value `high`."""

    low: Floats
    high: Floats
    fraction: Floats
    # The least value above `high`, or NaN.
    after: Floats


def quantiles(columns: Sequence[Column], shares: Sequence[float]) -> list[Quantiles | None]:
    """For each column of numbers, its quantiles at these shares; None if it has no values."""
    n, wanted = len(columns[0]) if columns else 0, np.array(shares, np.float64)
    if n <= _FEW_ROWS:
        return [_by_sorting(column, wanted) for column in columns]
    if len(wanted) > _FEW_SHARES:
        return parallel(lambda column: _by_sorting(column, wanted), columns)
    rows = (_sample_places() * n).astype(np.int64)
    sieves = parallel(lambda column: _Sieve(column, wanted, rows), columns)
    parts = [slice(start, start + _SIFTED_ROWS) for start in range(0, n, _SIFTED_ROWS)]
    parallel(lambda pair: pair[0].take(pair[1]), list(product(sieves, parts)))
    return parallel(_Sieve.quantiles, sieves)


@cache
def _sample_places() -> Floats:
    """Rising shares of the rows: evenly spread, yet in step with no cycle in the data."""
    return (np.arange(_SAMPLE_ROWS) + np.random.default_rng(0).random(_SAMPLE_ROWS)) / _SAMPLE_ROWS


def _by_sorting(column: Column, shares: Floats) -> Quantiles | None:
    ordered = np.append(as_numbers(column), np.nan)
    ordered.sort()
    n = int(ordered.searchsorted(np.nan))
    if not n:
        return None
    low, high, fraction = _ranks(shares, n)
    after = ordered[ordered.searchsorted(ordered[high], "right")]
    return Quantiles(ordered[low], ordered[high], fraction, after)


def _ranks(shares: Floats, n: int) -> tuple[Ints, Ints, Floats]:
    ranks = np.round(shares * (n - 1), 6)
    return np.floor(ranks).astype(np.int64), np.ceil(ranks).astype(np.int64), ranks % 1


class _Sieve:
    """A bracket `[floor, ceiling)` for each share. A ceiling is a value, or NaN for none."""

    def __init__(self, column: Column, shares: Floats, sampled: Ints) -> None:
        self.column = Masked.of(column if isinstance(column, Masked) else as_numbers(column))
        self.shares = shares
        sample = np.concatenate([[-np.inf], self.column.pick(sampled), [np.nan]])
        sample.sort()
        n = sample.searchsorted(np.nan) - 1
        margin = _MARGIN * (np.sqrt(n * shares * (1 - shares)) + 1)
        floors, tops = sample[np.clip(n * shares + np.outer([-1, 1], margin), 0, n).astype(int)]
        # The values tied at a floor are only counted, since they may be most of the column.
        with np.errstate(over="ignore"):
            above = np.where(floors < np.inf, np.nextafter(floors, np.inf), np.nan)
        self.bounds = np.column_stack([floors, above, sample[sample.searchsorted(tops, "right")]])
        self.pieces: list[tuple[int, Ints, Floats]] = []

    def take(self, rows: slice) -> None:
        """Stretches may come in any order."""
        values, first_bit = self.column.values[rows], self.column.first_bit + rows.start
        counts, kept = np.zeros(self.bounds.shape, np.int64), np.empty(len(values))
        present, found = sift(values, self.column.bits, first_bit, self.bounds, counts, kept)
        self.pieces.append((present, counts, kept[:found].copy()))

    def quantiles(self) -> Quantiles | None:
        present, counts, pieces = zip(*self.pieces, strict=True)
        floors, above, ceilings = self.bounds.T
        # The ranks at which each bracket's floor, its kept values and its ceiling start.
        first, second, third = sum(present) - np.sum(counts, axis=0).T
        low, high, fraction = _ranks(self.shares, sum(present))
        if not any(present) or (low < first).any() or (high >= third).any():
            return _by_sorting(self.column, self.shares)
        kept = np.concatenate([*pieces, [np.nan]])
        kept.sort()
        shift = kept.searchsorted(above) - second
        lows, highs = (
            np.where(ranks < second, floors, kept[np.maximum(ranks + shift, 0)])
            for ranks in (low, high)
        )
        after = np.fmin(kept[kept.searchsorted(highs, "right")], ceilings)
        return Quantiles(lows, highs, fraction, after)
