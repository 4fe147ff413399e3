"""The kernel that long tables' row windows go through, against NumPy."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import hitherto as ht
from hitherto.kernels import steady

GUARD = -7.0


def computed(x, first_end, n, length, gaps=None):
    """Count, sum, mean, min, max, var and std, each followed by a value that must stay."""
    out = np.full((7, n + 1), GUARD)
    places = (*np.arange(7, dtype=np.uint64) * np.uint64(n + 1), *[None] * 7)
    steady.write_windows(
        x, first_end, n, length, gaps, places, steady.scratch_for(length), out.ravel()
    )
    assert (out[:, n] == GUARD).all()
    return out[:, :n]


@pytest.mark.parametrize("length", [2, 7, 64, 2100])
@pytest.mark.parametrize("n", [1, 8, 73, 80, 1001, 2101])
@pytest.mark.parametrize("first_end", [-2, 1, 2200])
def test_matches_numpy(length, n, first_end):
    x = 1e6 + np.random.default_rng(n).normal(size=max(first_end + n - 1, 0))
    found, first = computed(x, first_end, n, length), max(length - first_end, 0)
    assert (found[:, :first] == GUARD).all()
    if first < n:
        windows = sliding_window_view(x, length)[first - n :]
        variance = (windows - 1e6).var(axis=1, ddof=1)
        expected = [getattr(windows, stat)(axis=1) for stat in ("sum", "mean", "min", "max")]
        expected = [np.full(n - first, length), *expected, variance, variance**0.5]
        np.testing.assert_allclose(found[:, first:], expected, rtol=1e-11)


@pytest.mark.parametrize("length", [2, 7, 64])
@pytest.mark.parametrize("missing", [0, 0.1, 0.8, 1])
def test_missing_values_and_spikes(length, missing):
    rng = np.random.default_rng(length)
    x = np.where(rng.random(700) < 0.02, 1e17, 1e6 + rng.normal(size=700))
    x[rng.random(700) < missing] = np.nan
    found = computed(x, length, len(x) - length + 1, length, gaps=True)
    for window, row in zip(sliding_window_view(x, length), found.T, strict=True):
        values = window[~np.isnan(window)]
        expected = [len(values), values.sum(), *[np.nan] * 5]
        if len(values):
            expected[2:5] = values.mean(), values.min(), values.max()
        if len(values) > 1:
            expected[5:] = (variance := (values - values[0]).var(ddof=1)), variance**0.5
        np.testing.assert_allclose(row, expected, rtol=1e-11)


def test_a_window_longer_than_its_runs():
    x, length = np.random.default_rng(0).integers(100, size=60_000).astype(float), 5000
    sums = np.append(0, x.cumsum())
    found = computed(x, length, len(x) - length + 1, length)
    np.testing.assert_array_equal(found[1], sums[length:] - sums[:-length])


@pytest.mark.parametrize("other", [0.1, np.nan])
def test_a_departed_value_leaves_no_trace(other):
    x = np.full(200_000, 0.1)
    x[::3] = other
    x[::101] = 1e17
    found = ht.Plan([ht.Rolling("x", ["mean", "std"], 30)], output="numpy").fit_transform({"x": x})
    assert (found[np.arange(len(x)) % 101 >= 30] == [0.1, 0]).all()
