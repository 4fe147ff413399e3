"""A Float32 column that prints 0.7 holds 0.7, as it does for Polars and pandas."""

import numpy as np
import polars as pl
import pytest

import hitherto as ht

# As Float32, 0.1 is rounded up and 0.7 down.
VALUES = [0.1, 0.5, 0.7, 0.9]


def table_of(values, dtype=pl.Float32):
    return {"x": pl.Series(values, dtype=dtype)}


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (ht.Bucket("x", [0.1, 0.7], labels=list("abc")), list("bbcc")),
        (ht.Bucket(ht.Fill("x"), [0.1, 0.7], labels=list("abc")), list("bbcc")),
        (ht.IsIn("x", [0.1, 0.7]), [1, 0, 1, 0]),
        (ht.IsIn("x", [1e300, 1e-300, 0.7000001]), [0, 0, 0, 0]),
        (ht.IsIn(ht.Lag("x", 1), [0.7]), [0, 0, 0, 1]),
        (ht.IsIn(ht.Rolling("x", "max", 2), [0.7]), [0, 0, 1, 0]),
        (ht.Ordinal("x", VALUES[::-1]), [3, 2, 1, 0]),
    ],
    ids=repr,
)
def test_numbers_in_a_step_match_the_column(features, step, expected):
    assert list(features(step, table_of(VALUES)).values()) == [expected]


def test_float16():
    plan = ht.Plan([ht.IsIn("x", [0.1]), ht.Bucket("x", [0.1])], output="numpy")
    assert plan.fit_transform(table_of([0.09, 0.1], pl.Float16)).tolist() == [[0, 0], [1, 1]]


def test_float64_keeps_all_its_digits():
    plan = ht.Plan([ht.IsIn("x", [0.7]), ht.Bucket("x", [0.7])], output="numpy")
    table = table_of([float(np.float32(0.7)), 0.7], pl.Float64)
    assert plan.fit_transform(table).tolist() == [[0, 0], [1, 1]]


def test_a_quantile_between_neighbouring_floats_still_parts_them():
    plan = ht.Plan([ht.Bucket("x", quantiles=[0.25])], output="numpy")
    assert plan.fit_transform(table_of([2**24, 2**24 + 2])).tolist() == [[0], [1]]


def test_a_saved_plan_and_live_rows_agree_with_the_batch(tmp_path):
    values = [0.05, 0.1, 0.5, 0.7, 0.9]
    steps = [
        ht.Bucket("x", [0.1, 0.7]),
        ht.Bucket("x", quantiles=4, name="quartile"),
        ht.IsIn("x", [0.1, 0.7]),
        ht.OneHot("x"),
    ]
    plan = ht.Plan(steps)
    batch = plan.fit_transform(table_of(values))
    plan.save(tmp_path / "plan.json")
    loaded = ht.load(tmp_path / "plan.json")
    assert loaded.transform(table_of(values)).equals(batch)
    assert [ht.Live(loaded).features({"x": x}) for x in values] == batch.to_dicts()
