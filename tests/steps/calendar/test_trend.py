from datetime import date

import numpy as np
import polars as pl
import pytest
from numpy.polynomial.legendre import legvander

import hitherto as ht


def test_columns_are_legendre_polynomials(awkward):
    ticks = awkward["at"].to_physical().cast(pl.Float64)
    x = ((ticks - ticks.min()) / (ticks.max() - ticks.min()) * 2 - 1).to_numpy()
    found = ht.Plan([ht.Trend(6)], time="at").fit_transform(awkward)
    np.testing.assert_allclose(found, legvander(x, 6)[:, 1:], atol=1e-12)


def test_columns_are_orthogonal_on_the_training_span():
    table = pl.DataFrame({"at": range(150_000)})
    found = ht.Plan([ht.Trend(5)], time="at", output="numpy").fit_transform(table)
    np.testing.assert_allclose(np.corrcoef(found.T), np.eye(5), atol=1e-4)


def test_the_span_is_the_training_rows_in_any_unit(features):
    days = pl.Series([date(2024, 1, day) for day in (3, 1, 5)])
    found = features(ht.Trend(), days.cast(pl.Datetime("ns")), fit=days[:2])
    assert found == {"trend": [1, -1, 3]}


def test_nanoseconds_are_not_rounded_away(features):
    at = pl.Series([1_700_000_000_000_000_001 + k for k in range(5)]).cast(pl.Datetime("ns"))
    assert features(ht.Trend(), at) == {"trend": [-1, -0.5, 0, 0.5, 1]}


def test_describe_shows_the_span():
    table = pl.DataFrame({"at": [date(2024, 1, 1), date(2024, 3, 1)]})
    shown = ht.Plan([ht.Trend(2, name="t")], time="at").fit(table).describe()
    assert shown.select("column", "learned").row(1) == ("t_2", "from 2024-01-01 to 2024-03-01")


def test_one_instant_has_no_trend(features):
    with pytest.raises(ht.ColumnError, match="two different times"):
        features(ht.Trend(), [date(2024, 1, 1), date(2024, 1, 1), None])


@pytest.mark.parametrize("degree", [0, 31, 1.5, True, "2"])
def test_bad_degrees(degree):
    with pytest.raises(ht.PlanError, match="degree= is a whole number"):
        ht.Trend(degree)
