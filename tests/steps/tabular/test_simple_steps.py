"""Log, Scale, Present, IsIn, Ordinal and arithmetic, and every tabular step's arguments."""

from datetime import date, datetime

import numpy as np
import polars as pl
import pytest

import hitherto as ht


@pytest.mark.parametrize(("value", "offset"), [(0, 1), (-3, 4)])
def test_an_undefined_logarithm_names_the_value(features, value, offset):
    with pytest.raises(ht.ColumnError, match=f"'x' holds {value}, .*offset={offset}"):
        features(ht.Log("x"), {"x": [1, value, None]})


def test_numbers_match_numpy_on_a_large_table():
    rng = np.random.default_rng(0)
    x, n = 1e9 + rng.normal(size=300_000), rng.integers(9, size=300_000)
    x[rng.random(len(x)) < 0.1] = np.nan
    steps = [ht.Scale(["x", "n"]), ht.Log("n", 0.5), (1 - ht.Col("x")) / "n"]
    found = ht.Plan(steps).fit_transform(pl.DataFrame({"x": x, "n": n}))
    with np.errstate(all="ignore"):
        expected = [
            *((v - np.nanmean(v)) / np.nanstd(v) for v in (x, n)),
            np.log(n + 0.5),
            (1 - x) / n,
        ]
    np.testing.assert_allclose(found, np.transpose(expected), atol=1e-6)
    assert found.null_count().row(0) == (np.isnan(x).sum(), 0, 0, np.isnan(x).sum())


def test_a_constant_column_is_only_centred(features):
    found = features(ht.Scale("x"), {"x": [0.1] * 7}, then={"x": [0.1, 1.1]})
    assert found == {"x_scaled": [0, 1]}


def test_an_infinity_cannot_be_scaled():
    with pytest.raises(ht.ColumnError, match="holds an infinity"):
        ht.Plan([ht.Scale("x")]).fit({"x": [1.0, np.inf]})


def test_present_sees_both_null_and_nan(features):
    table = {"x": [0.0, np.nan, None], "c": ["", None, "a"], "d": [None, date(2024, 1, 1), None]}
    assert features(ht.Present(["x", "c", "d"]), table) == {
        "x_present": [1, 0, 0],
        "c_present": [1, 0, 1],
        "d_present": [0, 1, 0],
    }


@pytest.mark.parametrize("repeats", [1, 100])
def test_is_in(features, repeats):
    table = {"n": [1, 2, None] * repeats}
    assert features(ht.IsIn("n", [2.0, 9]), table) == {"n_in_2_9": [0, 1, 0] * repeats}
    assert features(ht.IsIn("n", [1, None]), table) == {"n_in_1_missing": [1, 0, 1] * repeats}


def test_is_in_reads_dates_as_local_and_months_by_name(features):
    times = pl.Series([datetime(2024, 7, 4), datetime(2024, 1, 4), None])
    table = {"t": times.dt.replace_time_zone("America/New_York")}
    assert features(ht.IsIn("t", [date(2024, 7, 4)]), table) == {"t_in_2024_07_04": [1, 0, 0]}
    assert features(ht.IsIn(ht.Calendar("month"), ["jul", 8]), table, time="t") == {
        "month_in_jul_aug": [1, 0, None]
    }
    with pytest.raises(ht.ColumnError, match="'month' is never 13"):
        features(ht.IsIn(ht.Calendar("month"), [13]), table, time="t")


def test_ordinal_follows_the_declared_order(features):
    step = ht.Ordinal("r", ["low", "mid", "high"])
    assert features(step, {"r": ["low", "mid", "high", None]}) == {"r_rank": [0, 1, 2, None]}
    with pytest.raises(ht.ColumnError, match="'r' holds 'top', which is not in the order"):
        features(step, {"r": ["low", None, "top"]})


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ht.OneHot(), "at least one column"),
        (lambda: ht.OneHot("c", max_levels=0), "whole number from 1, not 0"),
        (lambda: ht.OneHot("c", drop_first="yes"), "True or False, not 'yes'"),
        (lambda: ht.Interact("c"), "at least two"),
        (lambda: ht.Fill("x", how="medain"), "Did you mean 'median'"),
        (lambda: ht.Fill("x", how="median", value=0), "not both"),
        (lambda: ht.Fill("x", value=[0]), "numbers, strings or dates, not"),
        (lambda: ht.Log("x", "1"), "finite numbers, not '1'"),
        (lambda: ht.Log("x", 10**400), "finite numbers"),
        (lambda: ht.Bucket("x"), "either edges="),
        (lambda: ht.Bucket("x", [1, 30, 20]), "20 comes after 30"),
        (lambda: ht.Bucket("x", [1], labels=["a"]), "takes 2 different names"),
        (lambda: ht.Bucket("x", quantiles=10**9), "from 2 to 10,000"),
        (lambda: ht.Bucket("x", quantiles=[25, 75]), "between 0 and 1"),
        (lambda: ht.IsIn("x", []), "at least one value"),
        (lambda: ht.Ordinal("x", ["a", "b", "a"]), "repeats 'a'"),
        (lambda: ht.Ordinal("x", {"a": 1}), "numbers, strings or dates"),
    ],
)
def test_bad_arguments_are_refused(make, message):
    with pytest.raises(ht.PlanError, match=message):
        make()
