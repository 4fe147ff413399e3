from datetime import date

import numpy as np
import polars as pl
import pytest

import hitherto as ht


@pytest.mark.parametrize(
    ("settings", "fill"), [({}, 4), ({"how": "median"}, 2.5), ({"value": -1}, -1)]
)
def test_the_fill_comes_from_training_alone(features, settings, fill):
    table = {"x": [1, 2, None, 3, 10]}
    assert features(ht.Fill("x", **settings), table, then={"x": [None, 99]}) == {"x": [fill, 99]}


def test_a_flag_filled_with_its_mean_is_real(features):
    assert features(ht.Fill("f"), {"f": [True, False, None]}) == {"f": [1, 0, 0.5]}
    kept = ht.Plan([ht.Fill("f", value=False)]).fit_transform({"f": [True, None]})
    assert (kept["f"].dtype, kept["f"].to_list()) == (pl.UInt8, [1, 0])


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical, pl.Enum(["a", "b"])])
def test_a_value_fills_text_and_categories(features, dtype):
    table = {"c": pl.Series(["b", None], dtype=dtype)}
    assert features(ht.Fill("c", value="none"), table) == {"c": ["b", "none"]}


def test_a_value_fills_buckets_and_dates():
    table = {"x": [5, None], "d": [None, date(2024, 1, 2)]}
    steps = [
        ht.OneHot(ht.Fill(ht.Bucket("x", [3]), value="?")),
        ht.Fill("d", value=date(2020, 1, 1)),
    ]
    assert ht.Plan(steps).fit_transform(table).rows() == [
        (0, 1, 0, date(2020, 1, 1)),
        (0, 0, 1, date(2024, 1, 2)),
    ]


def test_a_date_beyond_the_columns_unit_is_refused():
    table = pl.DataFrame({"d": [None, date(2024, 1, 2)]}).cast(pl.Datetime("ns"))
    with pytest.raises(ht.ColumnError, match="only from 1677 to 2262"):
        ht.Plan([ht.Fill("d", value=date(9999, 12, 31))]).fit_transform(table)


def test_last_follows_time_within_each_entity(features):
    table = {
        "t": [3, 1, 2, 1, 2],
        "e": ["a", "a", "a", "b", "b"],
        "x": [None, 1, 2, None, 7],
        "c": [None, "p", None, None, "q"],
    }
    assert features(ht.Fill("x", "c", how="last"), table, time="t", by="e") == {
        "x": [2, 1, 2, None, 7],
        "c": ["p", "p", "p", None, "q"],
    }
    found = features(ht.Fill("x", how="last", value=0), table, time="t", by="e")
    assert found == {"x": [2, 1, 2, 0, 7]}


def test_last_carries_a_seed_and_not_the_rows():
    table = pl.DataFrame({"t": range(1001), "x": [5.0] + [None] * 1000})
    plan = ht.Plan([ht.Fill("x", how="last")], time="t").fit(table[:1000])
    assert plan._fitted.memory.carried.rows.n <= 2
    assert plan.transform(table[1000:])["x"].to_list() == [5]


@pytest.mark.parametrize("how", ["mean", "median", "last"])
def test_a_filled_target_is_still_a_leak(how):
    with pytest.raises(ht.LeakError):
        ht.Plan([ht.Fill("y", how=how)], target="y").fit({"y": [1, None]})


@pytest.mark.parametrize("n", [1000, 300_001])
def test_matches_polars(n):
    rng = np.random.default_rng(n)
    values = np.where(rng.random(n) < 0.4, np.nan, rng.normal(size=n).round(3))
    table = pl.DataFrame({"x": values, "e": rng.integers(50, size=n)}, nan_to_null=True)
    x = pl.col("x")
    fills = {"mean": x.mean(), "median": x.median(), "last": x.forward_fill().over("e")}
    for how, fill in fills.items():
        found = ht.Plan([ht.Fill("x", how=how)], by="e").fit_transform(table)
        np.testing.assert_allclose(found, table.select(x.fill_null(fill)), rtol=1e-9)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (ht.Fill("c"), "'c' holds text, with no mean.*value="),
        (ht.Fill("c", value=0), "cannot hold 0. Put it in quotes"),
        (ht.Fill("x", value="none"), "cannot hold 'none'"),
        (ht.Fill("x"), "'x' has no mean in the training rows"),
        (ht.Fill("x", how="median"), "'x' has no median in the training rows"),
    ],
)
def test_what_cannot_be_filled_is_refused(step, message):
    with pytest.raises(ht.ColumnError, match=message):
        ht.Plan([step]).fit({"c": ["a"], "x": [np.nan]})
