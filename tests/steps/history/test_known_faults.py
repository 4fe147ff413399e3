"""Faults that other libraries have shipped, each with its right value."""

from datetime import datetime
from math import inf, nan

import numpy as np
import pandas as pd
import polars as pl
import pytest

import hitherto as ht
from tests.helpers import daily, feature, values, with_peak


@pytest.mark.parametrize(
    ("x", "stat", "over", "expected"),
    [
        ([1e17, 1, 2, 4], "sum", 2, [None, 1e17, 3, 6]),
        ([1e17, 1, 2, 4], "var", 2, [None, pytest.approx(5e33), 0.5, 2]),
        ([1e17, 1, 2, 3], "skew", 3, [None, None, pytest.approx(3**0.5), pytest.approx(0)]),
        ([7.3, 0.1, 0.1, 0.1], "var", 3, [None, None, pytest.approx(17.28), 0]),
        ([7.3, 0.1, 0.1, 0.1], "std", 3, [None, None, pytest.approx(17.28**0.5), 0]),
        ([2, nan, 4, 6], "mean", 2, [None, 2, 4, 5]),
        ([1, inf, 2, 3], "sum", 2, [None, inf, inf, 5]),
        ([2, nan, 4], "mean", "all", [2, 2, 3]),
    ],
)
def test_window_arithmetic(x, stat, over, expected, flavour):
    table = flavour(pl.DataFrame({"x": pl.Series(x, dtype=pl.Float64)}))
    assert feature(ht.Rolling("x", stat, over), table) == expected


def test_float32_input_is_summed_in_full_precision(flavour):
    table = flavour(pl.DataFrame({"x": np.array([16777216, 1, 1], np.float32)}))
    assert feature(ht.Rolling("x", "sum", 3), table)[-1] == 16777218


def test_missing_values_do_not_count_towards_the_minimum(flavour):
    table = flavour(daily([1, 2, 3, 4], x=[5, None, 7, 9]))
    assert feature(ht.Rolling("x", "mean", "2d", min_values=2), table) == [None, None, None, 8]


@pytest.mark.parametrize("stat", ["mean", "median"])
def test_windows_are_never_copied(stat):
    table = pl.DataFrame({"x": np.random.default_rng(0).random(1_000_000)})
    plan = ht.Plan([ht.Rolling("x", stat, 1000)])
    plan.fit_transform(table)
    _, peak = with_peak(lambda: plan.transform(table))
    assert 8e6 < peak < 24e6


def test_a_window_never_holds_its_own_target(flavour):
    table = flavour(pl.DataFrame({"y": [10, 20, 60]}))
    assert feature(ht.Rolling("y", "mean", "all"), table, target="y") == [None, 10, 15]


def test_tied_rows_do_not_see_each_others_target(flavour):
    table = flavour(daily([1, 2, 2, 3], y=[1, 10, 100, 1000]))
    assert feature(ht.Rolling("y", "sum", "all"), table, target="y") == [0, 1, 1, 111]
    assert feature(ht.Lag("y", 1), table, target="y") == [None, 1, 1, 100]


def test_a_lag_stays_within_its_entity(flavour):
    table = flavour(daily([1, 2, 3], id=["A", "A", "B"], x=[1, 2, 9]))
    assert feature(ht.Lag("x", "1d"), table, by="id") == [None, 1, None]


def test_a_lag_does_not_slide_over_a_gap(flavour):
    assert feature(ht.Lag("x", "1d"), flavour(daily([1, 2, 5], x=[10, 20, 50]))) == [None, 10, None]


def test_rows_may_come_in_any_order(flavour):
    assert feature(ht.Lag("x", "1d"), flavour(daily([3, 1, 2], x=[30, 10, 20]))) == [20, None, 10]


def test_history_outlives_fit(flavour):
    plan = ht.Plan([ht.Lag("x", "1d")], time="day").fit(flavour(daily([1, 2], x=[10, 20])))
    assert values(plan.transform(flavour(daily([3], x=[30])))) == [20]


def test_output_keeps_the_pandas_index():
    table = daily([1, 2, 3], x=[10, 20, 30]).to_pandas().set_axis([2, 0, 0])
    found = ht.Plan([ht.Lag("x", "1d")], time="day").fit_transform(table)
    assert (found.index.tolist(), values(found)) == ([2, 0, 0], [None, 10, 20])


@pytest.mark.parametrize("fitted", ["s", "ms", "us", "ns"])
@pytest.mark.parametrize("later", ["s", "ns"])
def test_time_units_do_not_matter(fitted, later):
    table = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=4), "x": [1, 2, 4, 8]})
    plan = ht.Plan([ht.Rolling("x", "sum", "2d")], time="day")
    assert values(plan.fit_transform(table[:3].astype({"day": f"M8[{fitted}]"}))) == [1, 3, 6]
    assert values(plan.transform(table[3:].astype({"day": f"M8[{later}]"}))) == [12]


def test_a_day_is_not_always_24_hours(flavour):
    times = pl.Series(
        [datetime(2024, 3, 30, 11), datetime(2024, 3, 30, 12), datetime(2024, 3, 31, 12)]
    )
    table = flavour(
        pl.DataFrame({"day": times.dt.replace_time_zone("Europe/Berlin"), "x": [11, 12, 0]})
    )
    assert feature(ht.Lag("x", "1d"), table)[-1] == 12
    assert feature(ht.Lag("x", "24h"), table)[-1] == 11
