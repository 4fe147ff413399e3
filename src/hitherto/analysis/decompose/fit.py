"""Least squares on an intercept, a trend's polynomials, then a sine and cosine per harmonic."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from hitherto.errors import ColumnError
from hitherto.kernels.arrays import Array, Floats
from hitherto.plan import Plan
from hitherto.steps.calendar.seasonal import Seasonal
from hitherto.steps.calendar.trend import Trend

# The trend may mimic this share of any mix of the waves: a variance inflation of 5.
MAX_MIMICKED = 0.8
# Any mix must vary over the rows by this share of what it does over a whole period.
MIN_COVERED = 0.05
_CHUNK_ROWS = 1 << 14


@dataclass(frozen=True, eq=False)
class Fit:
    """A solved regression, and the rows that it was solved on."""

    # Local times.
    moments: Array
    values: Floats
    degree: int
    season: Seasonal
    plan: Plan
    weights: Floats
    covariance: Floats
    r2: float

    def curves(self, moments: Array) -> tuple[Floats, Floats]:
        """The trend and the season at these local times."""
        trend, seasonal = np.empty((2, len(moments)))
        split = self.degree + 1
        for rows in _chunks(len(moments)):
            design = _design(self.plan, self.degree, moments[rows])
            trend[rows] = design[:, :split] @ self.weights[:split]
            seasonal[rows] = design[:, split:] @ self.weights[split:]
        return trend, seasonal

    def polar(self) -> Floats:
        """Rows of amplitudes, phases and, by the delta method, their standard errors."""
        split = self.degree + 1
        a, b = self.weights[split:].reshape(-1, 2).T
        of_a, of_b = self.covariance.diagonal()[split:].reshape(-1, 2).T
        shared = self.covariance.diagonal(1)[split::2]
        amplitudes, phases = np.hypot(a, b), np.arctan2(-b, a)
        cos, sin = np.cos(phases), np.sin(phases)
        along = np.sqrt(cos**2 * of_a + sin**2 * of_b - 2 * cos * sin * shared)
        across = np.sqrt(sin**2 * of_a + cos**2 * of_b + 2 * cos * sin * shared)
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.array([amplitudes, phases, along, across / amplitudes])


def solve(moments: Array, values: Floats, degree: int, season: Seasonal) -> Fit:
    """Fit rows in which nothing is missing."""
    n, unknowns = len(values), degree + 1 + 2 * season.harmonics
    if n <= unknowns:
        raise ColumnError(
            f"This fit has {unknowns} unknowns, but only {n} rows have a time and a value. "
            "Give more rows, or a lower degree= or harmonics=."
        )
    plan = Plan([Trend(max(degree, 1)), season], time="time", output="numpy")
    plan.fit(pl.DataFrame({"time": moments}))
    # R of the design's QR, with the values as a last column, built up in bounded memory.
    triangle: Floats = np.empty((0, unknowns + 1))
    level = values.mean()
    for rows in _chunks(n):
        block = np.column_stack([_design(plan, degree, moments[rows]), values[rows] - level])
        triangle = _triangle(np.vstack([triangle, block]))
    cycles = (moments.max() - moments.min()) / np.timedelta64(season.nanos[0] // 1000, "us")
    _check_separable(triangle[:-1, :-1] / math.sqrt(n), degree, cycles, season.periods[0])

    inverse = np.linalg.inv(triangle[:-1, :-1])
    weights = inverse @ triangle[:-1, -1]
    weights[0] += level
    unexplained, total = triangle[-1, -1] ** 2, np.square(triangle[1:, -1]).sum()
    covariance = inverse @ inverse.T * unexplained / (n - unknowns)
    r2 = float(1 - unexplained / total) if np.ptp(values) else math.nan
    return Fit(moments, values, degree, season, plan, weights, covariance, r2)


def _design(plan: Plan, degree: int, moments: Array) -> Floats:
    # The plan has a trend's column even for degree 0.
    features = plan.transform(pl.DataFrame({"time": moments}))[:, int(not degree) :]
    return np.column_stack([np.ones(len(moments)), features])


def _check_separable(triangle: Floats, degree: int, cycles: float, period: str) -> None:
    """Refuse a design in which some mix of waves all but vanishes once the trend is taken out."""
    harmonics = (len(triangle) - degree - 1) // 2

    def works(lower: int, count: int) -> bool:
        # The rows below a trend's own hold what it leaves of the waves.
        waves = triangle[:, degree + 1 : degree + 1 + 2 * count]
        centred = _triangle(waves[1:])
        if 2 * np.linalg.norm(centred, -2) ** 2 < MIN_COVERED:  # A wave's mean square is 1/2.
            return False
        left = np.linalg.norm(waves[lower + 1 :] @ np.linalg.inv(centred), -2) ** 2
        determined = np.abs(triangle.diagonal()[: lower + 1]).min() > 1e-8
        return bool(determined and 1 - left <= MAX_MIMICKED)

    def highest_degree(count: int) -> int:
        return next(lower for lower in range(degree, -1, -1) if works(lower, count))

    spans = f"The rows span {cycles:.3g} periods of {period}"
    most = next((count for count in range(harmonics, 0, -1) if works(0, count)), 0)
    if not most:
        raise ColumnError(
            f"{spans}, and cover too little of the period to tell its season from a constant: "
            "no degree works. Give rows from all through the period, or another period=."
        )
    if most < harmonics:
        raise ColumnError(
            f"The rows cover too few points of the {period} period to tell {harmonics} harmonics "
            f"apart. The most that work are harmonics={most}, with degree={highest_degree(most)}."
        )
    if (highest := highest_degree(harmonics)) < degree:
        raise ColumnError(
            f"{spans}: too few to tell a trend of degree {degree} from the season, so the "
            f"amplitudes would mean nothing. The highest degree that works is {highest}."
        )


def _triangle(matrix: Floats) -> Floats:
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def _chunks(n: int) -> list[slice]:
    return [slice(start, start + _CHUNK_ROWS) for start in range(0, n, _CHUNK_ROWS)]
