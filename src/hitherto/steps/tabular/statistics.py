"""Statistics of the training rows. Means and spreads merge over any number of parts."""

import math
from typing import NamedTuple

from hitherto.columns.blocks import numbers_at
from hitherto.columns.columns import Column
from hitherto.graph.binding import Part, Training
from hitherto.kernels.elementwise import first_present, sums_about
from hitherto.kernels.threads import in_chunks


class Sums(NamedTuple):
    """Of a stretch of rows: the present values' deviations from `centre`."""

    centre: float
    n: int
    total: float
    squares: float


def means(training: Training) -> list[float]:
    """Each column's mean; NaN if it has none."""
    return [
        sum(s.total for s in sums) / sum(s.n for s in sums) if sums else math.nan
        for sums in _sums(training, centred=False)
    ]


def means_and_stds(training: Training) -> list[tuple[float, float]]:
    """Each column's mean and its standard deviation, dividing by n; NaN if it has none."""
    return [_merged(sums) if sums else (math.nan,) * 2 for sums in _sums(training, centred=True)]


def _merged(stretches: list[Sums]) -> tuple[float, float]:
    """Chan's formula. Centred on one of its own values, a constant column has no spread at all."""
    n, mean, squares = 0, 0.0, 0.0
    for sums in stretches:
        shift = sums.total / sums.n
        gap, share = sums.centre + shift - mean, sums.n / (n + sums.n)
        squares += max(sums.squares - sums.total * shift, 0) + n * share * gap * gap
        n, mean = n + sums.n, mean + gap * share
    return mean, math.sqrt(squares / n)


def _sums(training: Training, centred: bool) -> list[list[Sums]]:
    """For each column, the sums of every stretch that holds a value."""

    def of_rows(column: Column, rows: slice) -> Sums:
        values = numbers_at(column, rows)
        centre = first_present(values) if centred else 0.0
        return Sums(centre, *sums_about(values, centre))

    def tally(part: Part) -> list[list[Sums]]:
        columns = part.columns
        n = len(columns[0]) if columns else 0
        return in_chunks(lambda rows: [of_rows(column, rows) for column in columns], n)

    stretches = [stretch for part in training.map(tally) for stretch in part]
    return [[sums for sums in column if sums.n] for column in zip(*stretches, strict=True)]
