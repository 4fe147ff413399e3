from datetime import date

import numpy as np
import polars as pl
import pytest

import hitherto as ht


def directions(x, over, threshold):
    plan = ht.Plan([ht.Direction("x", over, threshold)])
    return plan.fit_transform(pl.DataFrame({"x": x})).to_series().to_list()


def test_direction_follows_the_least_squares_slope():
    x = np.random.default_rng(0).normal(size=200)
    slopes = [np.polyfit(range(5), x[end - 5 : end], 1)[0] for end in range(5, 201)]
    expected = np.array(["decreasing", "stable", "increasing"])[np.digitize(slopes, [-0.2, 0.2])]
    assert directions(x, 5, 0.2) == [None] * 4 + expected.tolist()


def test_a_slope_on_the_threshold_is_stable_whatever_the_rounding():
    assert set(directions(np.arange(500) * 0.1, 7, 0.1)[6:]) == {"stable"}
    assert set(directions([0.1, 0.7] * 50, 5, 0)[4:]) == {"stable"}


def test_a_clock_window_counts_per_day():
    table = pl.DataFrame({"day": [date(2024, 1, d) for d in (1, 5, 6)], "x": [0, 4, 20]})
    plan = ht.Plan([ht.OneHot(ht.Direction("x", "7d", 2))], time="day")
    found = plan.fit_transform(table)
    assert found["x_direction_7d_stable"].to_list() == [0, 1, 0]
    assert found["x_direction_7d_increasing"].to_list() == [0, 0, 1]


@pytest.mark.parametrize(
    ("over", "threshold", "message"),
    [(1, 0, "no slope"), ([3, 4], 0, "Cannot read"), (3, -1, "0 or more"), (3, "1", "0 or more")],
)
def test_bad_arguments(over, threshold, message):
    with pytest.raises(ht.PlanError, match=f"Direction: .*{message}"):
        ht.Direction("x", over, threshold)
