from datetime import date

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression

import hitherto as ht


def names(step, table, **settings):
    return ht.Plan([step], **settings).fit(pl.DataFrame(table)).get_feature_names_out().tolist()


def test_levels_are_sorted_and_missing_comes_last(features):
    found = features(ht.OneHot("c"), {"c": ["b", None, "a", "b"]})
    assert list(found.items()) == [
        ("c_a", [0, 0, 1, 0]),
        ("c_b", [1, 0, 0, 1]),
        ("c_missing", [0, 1, 0, 0]),
    ]


def test_an_enum_keeps_all_its_levels_in_order():
    sizes = pl.Series(["large", "small"], dtype=pl.Enum(["small", "medium", "large"]))
    assert names(ht.OneHot("s"), {"s": sizes}) == ["s_small", "s_medium", "s_large"]


def test_one_and_one_point_zero_are_one_level(features):
    found = features(ht.OneHot("n"), {"n": [10.0, 2.0, -1.5]}, then={"n": [2, 10]})
    assert found == {"n_minus_1_5": [0, 0], "n_2": [1, 0], "n_10": [0, 1]}


def test_ids_too_large_for_a_float_stay_apart():
    ids = [2**60, 2**60 + 1, None]
    assert ht.Plan([ht.OneHot("id")]).fit_transform(pl.DataFrame({"id": ids})).rows() == [
        (1, 0, 0),
        (0, 1, 0),
        (0, 0, 1),
    ]


def test_flags_dates_and_float32_are_named_as_written():
    table = {"f": [True, False], "d": [date(2024, 1, 31)] * 2, "x": np.float32([0.1, 0.1])}
    assert names(ht.OneHot("f", "d", "x"), table) == ["f_false", "f_true", "d_2024_01_31", "x_0_1"]


def test_rare_and_unseen_levels_pool_into_other(features):
    table = {"c": ["z", "z", "z", "b", "a", None]}
    found = features(ht.OneHot("c", max_levels=2), table, then={"c": ["a", "b", "new", None, "z"]})
    assert found == {
        "c_a": [1, 0, 0, 0, 0],
        "c_z": [0, 0, 0, 0, 1],
        "c_other": [0, 1, 1, 0, 0],
        "c_missing": [0, 0, 0, 1, 0],
    }


@pytest.mark.parametrize("repeats", [1, 200])
@pytest.mark.parametrize(("level", "shown"), [("z", "'z'"), (None, "a missing value")])
def test_an_unseen_level_is_never_the_baseline(features, level, shown, repeats):
    table, later = {"c": ["a", "b"]}, {"c": ["b", level] * repeats}
    with pytest.warns(ht.HithertoWarning, match=f"'c' holds {shown}"):
        found = features(ht.OneHot("c"), table, then=later)
    assert found == {"c_a": [0, 0] * repeats, "c_b": [1, 0] * repeats}
    with pytest.raises(ht.ColumnError, match=f"holds {shown}.*dropped level 'a'"):
        features(ht.OneHot("c", drop_first=True), table, then=later)


def test_colliding_names_are_refused():
    with pytest.raises(ht.PlanError, match="Two columns would be named 'shop_id_7'"):
        names(ht.OneHot("shop", "shop_id"), {"shop": ["id_7"], "shop_id": [7]})


def test_awkward_levels_get_distinct_plain_names():
    levels = [
        "[0, 5)",
        "<5",
        "5",
        "",
        "?",
        "!",
        "a b",
        "a-b",
        "a_b",
        "a_b_2",
        "missing",
        None,
        "猫",
    ]
    found = names(ht.OneHot("c"), {"c": levels})
    assert len(set(found)) == len(levels)
    assert all(name.replace("_", "").isalnum() for name in found)
    assert {"c_0_5", "c_lt_5", "c_missing", "c_missing_2", "c_猫"} < set(found)


def test_a_calendar_part_has_every_level_and_is_missing_with_no_time(features):
    found = features(ht.OneHot(ht.Calendar("month")), {"t": [date(2024, 4, 1), None]}, time="t")
    assert len(found) == 12
    assert (found["month_jan"], found["month_apr"]) == ([0, None], [1, None])


def test_january_is_the_intercept():
    days = pl.DataFrame({"t": pl.date_range(date(2024, 1, 1), date(2024, 12, 31), eager=True)})
    sales = 100 + days["t"].dt.month().cast(pl.Float64) ** 2
    plan = ht.Plan([ht.OneHot(ht.Calendar("month"), drop_first=True)], time="t")
    model = LinearRegression().fit(plan.fit_transform(days), sales)
    assert model.intercept_ == pytest.approx(101)
    assert model.coef_ == pytest.approx(np.arange(2, 13) ** 2 - 1)


def test_an_id_column_is_refused_unless_pooled_or_sparse():
    ids = pl.DataFrame({"id": np.arange(12_000)})
    with pytest.raises(ht.PlanError, match=r'12,000 columns.*max_levels=.*output="sparse"'):
        ht.Plan([ht.OneHot("id")]).fit(ids)
    assert names(ht.OneHot("id", max_levels=2), ids) == ["id_0", "id_1", "id_other"]
    matrix = ht.Plan([ht.OneHot("id")], output="sparse").fit_transform(ids)
    assert matrix.shape == (12_000, 12_000)
    assert matrix.nnz == matrix.diagonal().sum() == 12_000


@pytest.mark.parametrize("output", ["frame", "numpy", "sparse"])
def test_a_large_table_matches_to_dummies(output):
    picks = np.random.default_rng(0).integers(7, size=300_000)
    table = pl.DataFrame({"c": pl.Series(list("gfedcba")).gather(picks), "n": picks % 3})
    found = ht.Plan([ht.OneHot("c", "n")], output=output).fit_transform(table)
    found = found.toarray() if output == "sparse" else np.asarray(found)
    assert np.array_equal(found, table.to_dummies().to_numpy())


def test_levels_survive_saving(tmp_path):
    table = pl.DataFrame({"x": [np.inf, np.inf, 1.0, 2.5]})
    ht.Plan([ht.OneHot("x", max_levels=2)]).fit(table).save(tmp_path / "plan.json")
    found = ht.load(tmp_path / "plan.json").transform(table).to_dict(as_series=False)
    assert found == {"x_1": [0, 0, 1, 0], "x_inf": [1, 1, 0, 0], "x_other": [0, 0, 0, 1]}


@pytest.mark.parametrize("far", [date(1600, 1, 1), date(9999, 12, 31)])
def test_a_level_may_be_a_date_that_nanoseconds_cannot_reach(far):
    table, word = pl.DataFrame({"d": [date(2024, 1, 1), far]}), f"{far:%Y_%m_%d}"
    found = ht.Plan([ht.OneHot("d"), ht.IsIn("d", [far])]).fit_transform(table)
    assert found.to_dict(as_series=False) == {
        "d_2024_01_01": [1, 0],
        f"d_{word}": [0, 1],
        f"d_in_{word}": [0, 1],
    }
    with pytest.raises(ht.ColumnError, match=f"holds {far}, which is not in the order"):
        ht.Plan([ht.Ordinal("d", [date(2024, 1, 1)])]).fit_transform(table)
