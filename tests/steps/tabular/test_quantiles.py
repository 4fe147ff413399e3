"""Quantiles found by sifting, against a sort."""

import numpy as np
import polars as pl
import pytest

import hitherto as ht
from hitherto.columns.masked import Masked
from hitherto.steps.tabular import quantiles as module

N = 70_001
SHAPES = {
    "smooth": lambda rng: rng.normal(size=N),
    "rising": lambda rng: np.arange(N) / 3,
    "few levels": lambda rng: rng.integers(10, size=N).astype(float),
    "mostly zero": lambda rng: np.where(rng.random(N) < 0.8, 0, rng.random(N)),
    "constant": lambda rng: np.full(N, 7.0),
    "extremes": lambda rng: rng.choice([-np.inf, -0.0, 0, 5e-324, np.finfo(float).max, np.inf], N),
    "infinite": lambda rng: np.full(N, np.inf),
    "nearly empty": lambda rng: np.where(np.arange(N) % 9000 == 5, rng.random(N), np.nan),
}


@pytest.fixture(autouse=True)
def several_stretches(monkeypatch):
    monkeypatch.setattr(module, "_SIFTED_ROWS", 30_001)


def with_gaps(values, rng):
    """A column with nulls over ordinary values, from an odd bit on; and the values present."""
    valid = rng.random(N) < 0.9
    bits = np.packbits(np.append([False] * 3, valid), bitorder="little")
    values = np.where(rng.random(N) < 0.02, np.nan, values)
    return Masked(values, bits, 3), values[valid & ~np.isnan(values)]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("shares", [[0.5], [0, 0.001, 0.25, 0.26, 0.8, 1], np.arange(50) / 50])
@pytest.mark.parametrize("margin", [4, 0], ids=["bracketed", "misled"])
def test_matches_a_sort(shape, shares, margin, monkeypatch):
    monkeypatch.setattr(module, "_MARGIN", margin)
    rng = np.random.default_rng(0)
    masked, present = with_gaps(SHAPES[shape](rng), rng)
    ordered = np.sort(present)
    ranks = np.round(np.array(shares) * (len(ordered) - 1), 6)
    low, high = ordered[np.floor(ranks).astype(int)], ordered[np.ceil(ranks).astype(int)]
    after = [np.append(ordered[ordered > value], np.nan)[0] for value in high]
    for found in module.quantiles([masked, masked.whole()], shares):
        np.testing.assert_array_equal(found, [low, high, ranks % 1, after])


@pytest.mark.parametrize("shape", SHAPES)
def test_ordinary_columns_are_not_sorted(shape, monkeypatch):
    monkeypatch.delattr(module, "_by_sorting")
    values = SHAPES[shape](np.random.default_rng(1))
    (found,) = module.quantiles([values], [0, 0.25, 0.5, 0.75])
    assert found.low[2] == np.nanquantile(values, 0.5, method="lower")


def test_a_long_column_with_no_values_has_no_median():
    with pytest.raises(ht.HithertoError, match="no median"):
        ht.Plan([ht.Fill("x", how="median")]).fit({"x": np.full(N, np.nan)})


def test_long_columns_through_the_steps():
    rng = np.random.default_rng(2)
    claims = np.where(rng.random(N) < 0.6, 0, rng.integers(5, 1000, N))
    table = pl.DataFrame({"claims": claims, "x": np.append(np.nan, rng.normal(size=N - 1))})
    plan = ht.Plan([ht.Bucket("claims", quantiles=4), ht.Fill("x", how="median")], output="numpy")
    buckets, filled = plan.fit_transform(table).T
    np.testing.assert_array_equal(buckets, np.digitize(claims, [5, np.quantile(claims, 0.75)]))
    assert filled[0] == np.nanmedian(table["x"].to_numpy())
