"""The slow, plainly right twin of each statistic's kernel.

Each takes a window's present values, oldest first, as a list that is not empty. Sums are of exact
fractions.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import wraps
from itertools import groupby, pairwise
from typing import Any

Values = Sequence[float]

# A value that exceeds the mean by less than this share of the window's range is not above it.
# Else rounding, which differs from run to run, would decide for a value that equals the mean.
TIE = 1e-10


def _of_finite(twin: Callable[..., float]) -> Callable[..., float]:
    """Missing if a value is infinite."""

    @wraps(twin)
    def guarded(values: Values, *rest: Any) -> float:
        return twin(values, *rest) if all(map(math.isfinite, values)) else math.nan

    return guarded


def total(values: Values) -> float:
    return sum(v for v in values if math.isinf(v)) or float(sum(map(Fraction, values)))


def mean(values: Values) -> float:
    return sum(v for v in values if math.isinf(v)) or float(_exact_mean(values))


@_of_finite
def var(values: Values) -> float:
    n = len(values)
    return _moment(values, 2) * n / (n - 1) if n > 1 else math.nan


@_of_finite
def rms(values: Values) -> float:
    return math.sqrt(mean([value * value for value in values]))


@_of_finite
def skew(values: Values) -> float:
    if (n := len(values)) < 3 or not (m2 := _moment(values, 2)):
        return math.nan
    return _moment(values, 3) / (m2 * math.sqrt(m2)) * math.sqrt(n * (n - 1)) / (n - 2)


@_of_finite
def kurt(values: Values) -> float:
    if (n := len(values)) < 4 or not (m2 := _moment(values, 2)):
        return math.nan
    return ((n + 1) * _moment(values, 4) / m2**2 - 3 * (n - 1)) * (n - 1) / ((n - 2) * (n - 3))


@_of_finite
def slope(values: Values, ages: Values) -> float:
    away = _centred(ages)
    products = sum(-t * d for t, d in zip(away, _centred(values), strict=True))
    return float(products / sum(t * t for t in away)) if any(away) else math.nan


def quantile(share: float, values: Values) -> float:
    place, ordered = share * (len(values) - 1), sorted(values)
    low, high = ordered[math.floor(place)], ordered[math.ceil(place)]
    return low if low == high else low * (1 - place % 1) + high * (place % 1)


def iqr(values: Values) -> float:
    return quantile(0.75, values) - quantile(0.25, values)


def mad(values: Values) -> float:
    if not math.isfinite(median := quantile(0.5, values)):
        return math.nan
    return quantile(0.5, [abs(value - median) for value in values])


def mode(values: Values) -> float:
    counts = Counter(values)
    return min(counts, key=lambda value: (-counts[value], value))


def entropy(values: Values) -> float:
    n = len(values)
    return sum(count / n * math.log(n / count) for count in Counter(values).values())


@_of_finite
def crossings(values: Values) -> float:
    return sum(a != b for a, b in pairwise(_above_the_mean(values)))


@_of_finite
def longest_run(values: Values) -> float:
    return max(sum(run) for _, run in groupby(_above_the_mean(values)))


@_of_finite
def abs_change(values: Values) -> float:
    return mean([abs(b - a) for a, b in pairwise(values)]) if len(values) > 1 else math.nan


@_of_finite
def asymmetry(values: Values) -> float:
    return skew([b - a for a, b in pairwise(values)])


def since(extreme: Callable[[Values], float], values: Values, ages: Values) -> float:
    goal = extreme(values)
    return min(age for value, age in zip(values, ages, strict=True) if value == goal)


def _exact_mean(values: Values) -> Fraction:
    return sum(map(Fraction, values), Fraction()) / len(values)


def _centred(values: Values) -> list[Fraction]:
    middle = _exact_mean(values)
    return [Fraction(value) - middle for value in values]


def _moment(values: Values, power: int) -> float:
    return float(sum(d**power for d in _centred(values)) / len(values))


def _above_the_mean(values: Values) -> list[bool]:
    level = mean(values) + TIE * (max(values) - min(values))
    return [value > level for value in values]
