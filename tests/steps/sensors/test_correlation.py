import math
from fractions import Fraction

import numpy as np
import polars as pl
import pytest

import hitherto as ht
from tests.steps.history.reference import random_table
from tests.steps.history.test_against_reference import SETTINGS, features, known_rows


def pearson(xs, ys, lag=0, least=2):
    """The slow twin, in exact fractions."""
    pairs = [pair for pair in zip(xs[lag:], ys, strict=False) if not any(map(math.isnan, pair))]
    if len(pairs) < least or not np.isfinite(pairs).all():
        return math.nan
    a, b = (np.array(list(map(Fraction, side))) for side in zip(*pairs, strict=True))
    a, b = a - a.sum() / len(a), b - b.sum() / len(b)
    return float(a @ b) / math.sqrt((a @ a) * (b @ b)) if any(a) and any(b) else math.nan


@pytest.mark.parametrize(("over", "step", "plan", "shape"), SETTINGS[1::2], ids=str)
def test_matches_its_twin_under_the_time_rules(over, step, plan, shape):
    table = random_table(3, **shape)
    table = table.with_columns(y=1e9 + random_table(4, **shape)["x"])
    x, y = table["x"].to_numpy(), table["y"].to_numpy()
    if "target" in plan:
        table, y = table.with_columns(y=pl.col("x") ** 2 + 1e9), x**2 + 1e9
    found = features(ht.Correlation(["x", "y"], over, [0, 1], **step), table, **plan)
    assert found.to_series().count() > 5
    for row, window in enumerate(known_rows(table, over, step, plan)):
        rows = window or []
        if isinstance(over, int) and len(rows) < over and "min_values" not in step:
            rows = []
        for name, a, b, lag in (("x_y", x, y, 0), ("y_x_lag_1", y, x, 1), ("x_x_lag_1", x, x, 1)):
            value = found[f"{name}_corr_{over}{'_by_shop' * ('by' in step)}"][row]
            expected = pearson(a[rows], b[rows], lag, max(step.get("min_values", 0), 2))
            value = math.nan if value is None else value
            assert value == pytest.approx(expected, abs=1e-9, nan_ok=True), (row, name)


def test_a_long_table_with_a_spike_and_a_long_gap():
    rng, n = np.random.default_rng(0), 150_000
    x, y = rng.normal(size=(2, n))
    x[70_000], y[100_000:140_000] = 1e17, np.nan
    plan = ht.Plan([ht.Correlation(["x", "y"], [48, 30_000])], output="numpy")
    found = plan.fit_transform({"x": x, "y": y})
    for end in (48, 65_540, 70_020, 70_049, 100_010, 135_000, 140_003, n):
        expected = pearson(x[end - 48 : end], y[end - 48 : end])
        assert found[end - 1, 0] == pytest.approx(expected, abs=1e-12, nan_ok=True)
    assert np.isnan(found[130_000:140_000, 1]).all()
    assert found[-1, 1] == pytest.approx(np.corrcoef(x[140_000:], y[140_000:])[0, 1])


def test_a_flat_side_gives_a_missing_value():
    table = pl.DataFrame({"x": [5.0, 0.1, 0.1, 0.1, 0.1], "y": [1, 2, 3, 4, 5]})
    found = ht.Plan([ht.Correlation(["x", "y"], 3)]).fit_transform(table)
    assert found.to_series().is_null().to_list() == [True, True, False, True, True]


def test_only_the_rows_that_meet_a_condition_are_paired():
    table = pl.DataFrame({"x": [1, 9, 2, 3], "y": [6, 9, 4, 2], "ok": [True, False, True, True]})
    found = ht.Plan([ht.Correlation(["x", "y"], 3, where="ok")]).fit_transform(table)
    assert found.to_series().to_list() == [None, None, None, -1]


def test_columns():
    plan = ht.Plan([ht.Correlation(["a", "b"], 9, [0, 2])]).fit({"a": [1], "b": [2]})
    pairs = ["a_b", "a_a_lag_2", "a_b_lag_2", "b_a_lag_2", "b_b_lag_2"]
    assert list(plan.get_feature_names_out()) == [f"{pair}_corr_9" for pair in pairs]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("a", 5), "needs two inputs"),
        (("a", 5, 4), "never holds 2 pairs at a lag of 4. Give over= as 6 rows"),
        (("a", 5, -1), "lags= is a whole number from 0"),
        (("a", 5, [1, 1]), "listed twice"),
        ((["a"] * 400, 5, 1), "160,000 correlations"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ht.PlanError, match=message):
        ht.Plan([ht.Correlation(*arguments)]).fit({"a": [1.0]})
