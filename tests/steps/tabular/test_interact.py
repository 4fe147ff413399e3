from itertools import product

import numpy as np
import polars as pl
import pytest

import hitherto as ht

TABLE = {
    "age": [20, 30, None],
    "kids": [1, 2, 3],
    "paid": [True, False, True],
    "plan": ["pro", "free", "pro"],
}


def test_numbers(features):
    assert features(ht.Interact("age", "kids", "kids"), TABLE) == {
        "age_x_kids_x_kids": [20, 120, None]
    }


def test_a_missing_number_makes_all_its_products_missing(features):
    assert features(ht.Interact("age", "plan"), TABLE) == {
        "age_x_plan_free": [0, 30, None],
        "age_x_plan_pro": [20, 0, None],
    }


def test_flags_and_categories_give_flags():
    found = ht.Plan([ht.Interact("plan", "paid", drop_first=True)]).fit_transform(TABLE)
    assert found.schema == {"plan_pro_x_paid": pl.UInt8}
    assert found.to_series().to_list() == [1, 0, 1]


def test_a_one_hot_keeps_its_own_settings(features):
    step = ht.Interact(ht.OneHot("kids", max_levels=1), "plan", drop_first=True)
    assert features(step, TABLE) == {
        "kids_1_x_plan_pro": [1, 0, 0],
        "kids_other_x_plan_pro": [0, 0, 1],
    }


def test_a_named_one_hot_lends_its_name(features):
    step = ht.Interact(ht.OneHot("plan", name="on"), "kids")
    assert features(step, TABLE) == {"on_free_x_kids": [0, 2, 0], "on_pro_x_kids": [1, 0, 3]}


@pytest.mark.parametrize("n", [50, 140_000])
@pytest.mark.parametrize("output", ["frame", "numpy", "sparse"])
def test_any_mix_is_the_product_of_its_parts(n, output):
    rng = np.random.default_rng(n)
    table = pl.DataFrame(
        {
            "x": np.where(rng.random(n) < 0.1, np.nan, rng.integers(-2, 3, n)),
            "y": rng.random(n),
            "c": pl.Series(["a", "b", None]).gather(rng.integers(3, size=n)),
            "k": rng.integers(2, size=n),
            "f": pl.Series([True, True, False, None]).gather(rng.integers(4, size=n)),
        }
    )
    inputs = [ht.Scale(["x", "y"]), "c", "y", ht.OneHot("k"), "f"]
    parts = [inputs[0], ht.OneHot("c"), *inputs[2:]]
    columns = [ht.Plan([part], output="numpy").fit_transform(table).T for part in parts]
    expected = np.transpose([np.prod(each, axis=0) for each in product(*columns)])
    found = ht.Plan([ht.Interact(*inputs)], output=output).fit_transform(table)
    found = found.toarray() if output == "sparse" else np.asarray(found)
    np.testing.assert_allclose(found, expected)


def test_a_wide_interaction_is_refused_unless_sparse():
    table = pl.DataFrame({"a": np.arange(100_000) % 120, "b": np.arange(100_000) % 121})
    step = ht.Interact(ht.OneHot("a"), ht.OneHot("b"))
    with pytest.raises(ht.PlanError, match=r'14,520 columns.*max_levels=.*output="sparse"'):
        ht.Plan([step]).fit(table)
    matrix = ht.Plan([step], output="sparse").fit_transform(table)
    assert np.array_equal(matrix.indices, table["a"] * 121 + table["b"])


def test_it_inherits_the_delay():
    with pytest.raises(ht.LeakError):
        ht.Plan([ht.Interact(ht.OneHot("kids"), "age")], target="kids").fit(TABLE)


def test_a_year_is_a_category():
    table = pl.DataFrame({"t": ["2024-05-01", "2025-05-01"], "x": [1, 2]})
    found = ht.Plan([ht.Interact(ht.Calendar("year"), "x")], time="t").fit_transform(table)
    assert found.to_dict(as_series=False) == {"year_2024_x_x": [1, 0], "year_2025_x_x": [0, 2]}
