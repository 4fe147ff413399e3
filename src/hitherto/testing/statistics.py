"""Checks a statistic's kernel against its slow twin."""

import math
from collections.abc import Iterator

import numpy as np

from hitherto.kernels.arrays import Floats, Ints
from hitherto.steps.history.statistics import statistic_named
from hitherto.steps.history.windowed import Windowed

_ROWS = 120


def check_statistic(name: str, seed: int = 0) -> None:
    """Raise `AssertionError` unless a statistic of `Rolling` equals its slow twin.

    >>> from hitherto.testing.statistics import check_statistic
    >>> check_statistic("iqr")

    The values have spikes, ties, flat stretches, missing values and a large offset. The windows
    slide, grow, jump back and may be empty.

    Args:
        name: A built-in statistic, or one from `Rolling.add_statistic`, whose `function` is the
            twin of its `kernel`.
        seed: Picks the values and windows.
    """
    statistic, rng = statistic_named(name), np.random.default_rng(seed)
    for kind, x in _awkward_values(rng).items():
        for starts, ends in _awkward_windows(rng):
            windows = Windowed(x, starts, ends)
            if statistic.kernel is not None:
                found = statistic.kernel(windows)
            else:
                assert statistic.state is not None
                found = windows.of_moments(statistic.state)[0]
            for start, end, value in zip(starts, ends, found, strict=True):
                held = start + np.flatnonzero(~np.isnan(x[start:end]))
                expected = statistic.slowly(x[held].tolist(), (end - 1 - held).tolist())
                slack = 1e-11 + 1e-15 * np.abs(x[held]).max(initial=0)
                if not (math.isnan(value) and math.isnan(expected)) and not math.isclose(
                    value, expected, rel_tol=1e-9, abs_tol=slack
                ):
                    raise AssertionError(
                        f"The kernel of {name!r} gives {value}, but its twin {expected}, for this "
                        f"window of {kind}: {x[start:end].tolist()}."
                    )


def _awkward_values(rng: np.random.Generator) -> dict[str, Floats]:
    def some(share: float, special: float | Floats, usual: Floats) -> Floats:
        return np.where(rng.random(_ROWS) < share, special, usual)

    noise = rng.normal(size=_ROWS)
    return {
        "ties": some(0.1, np.nan, rng.integers(1, 4, _ROWS) / 10),
        "flat stretches": some(0.05, np.nan, noise[: _ROWS // 10].repeat(10)),
        "spikes": some(0.05, rng.choice([1e17, -1e12], _ROWS), noise),
        "values far from zero": some(0.1, np.nan, 1e9 + noise),
        "mostly missing values": some(0.8, np.nan, noise),
    }


def _awkward_windows(rng: np.random.Generator) -> Iterator[tuple[Ints, Ints]]:
    ends = np.arange(_ROWS + 1)
    yield np.maximum(ends - 8, 0), ends
    yield np.zeros_like(ends[::17]), ends[::17].copy()
    ends = (ends[::3] + rng.integers(-6, 7, len(ends[::3]))).clip(0, _ROWS)
    yield np.maximum(ends - rng.integers(0, 15, len(ends)), 0), ends
