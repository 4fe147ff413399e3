"""Long Polars columns with nulls are read where they lie, and must give what pandas' NaN gives."""

from functools import partial

import numpy as np
import polars as pl
import pytest

import hitherto as ht
from tests.helpers import with_peak


def gappy(n):
    rng = np.random.default_rng(0)
    values = pl.Series("x", np.where(rng.random(n) < 0.05, np.nan, rng.random(n) + 1))
    return values.set(pl.Series(rng.random(n) < 0.1), None).to_frame()


@pytest.mark.parametrize(
    "step",
    [
        ht.Fill("x"),
        ht.Fill("x", how="median"),
        ht.Fill("x", how="last"),
        ht.Present("x"),
        ht.Log("x"),
        ht.Scale("x"),
        ht.Bucket("x", quantiles=3),
        2 / ht.Col("x") - "x",
        ht.Col("x"),
    ],
    ids=repr,
)
def test_a_sliced_column_with_nulls_and_nans(step):
    table, plan = gappy(150_000)[3:-2], ht.Plan([step], output="numpy")
    np.testing.assert_array_equal(plan.fit_transform(table), plan.fit_transform(table.to_pandas()))


def test_fill_around_other_steps_does_not_hold_their_output_twice():
    table, plan = gappy(400_000), ht.Plan([ht.Fill(ht.Lag("x", list(range(1, 11))))])
    plan.fit(table).transform(table)
    filled, peak = with_peak(lambda: plan.transform(table))
    assert filled.null_count().sum_horizontal().item() == 0
    assert peak < 1.5 * filled.estimated_size()


def test_fill_leaves_alone_what_another_step_reads():
    lag = ht.Lag("x", 1)
    found = ht.Plan([ht.Fill(lag, value=0, name="filled"), lag]).fit_transform({"x": [1.0, 2.0]})
    assert found.rows() == [(0, None), (1, 1)]


@pytest.mark.parametrize("first", range(9))
def test_fill_reads_a_bitmap_from_any_bit(first):
    table = gappy(20_003)[first:]
    found = ht.Plan([ht.Fill("x", value=-1)]).fit_transform(table)
    assert found.equals(table.fill_nan(None).fill_null(-1))


def test_long_categories_keep_their_places_among_numbers():
    table = gappy(150_000).fill_nan(None)
    x, buckets = pl.col("x"), partial(ht.Bucket, "x", labels=["low", "high"])
    plan = ht.Plan([buckets([1.2], name="a"), "x", buckets([1.7], name="b"), ht.Present("x")])

    def expected(edge):
        return (x >= edge).cast(pl.UInt8).cat.to(pl.Enum(["low", "high"]))

    present = x.is_not_null().cast(pl.UInt8)
    assert plan.fit_transform(table).equals(
        table.select(a=expected(1.2), x=x, b=expected(1.7), x_present=present)
    )
