from datetime import date, datetime

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.linear_model import LinearRegression

import hitherto as ht

AT = pl.col("at").dt
REFERENCE = {
    "second": AT.second(),
    "minute": AT.minute(),
    "hour": AT.hour(),
    "weekday": AT.weekday() - 1,
    "day": AT.day(),
    "dayofyear": AT.ordinal_day(),
    "week": AT.week(),
    "month": AT.month(),
    "quarter": AT.quarter(),
    "season": AT.month() % 12 // 3 + 1,
    "year": AT.year(),
    "weekend": AT.weekday() >= 6,
}


def test_every_part_matches_polars(awkward):
    found = ht.Plan([ht.Calendar(*REFERENCE)], time="at").fit_transform(awkward)
    assert_frame_equal(found, awkward.select(**REFERENCE), check_dtypes=False)
    assert set(found.drop("weekend").dtypes) == {pl.Int32}
    assert found["weekend"].dtype == pl.UInt8


def test_many_chunks_with_a_gap_in_the_last():
    at = pl.datetime_range(date(2019, 1, 1), date(2025, 1, 1), "17m", eager=True)
    table = pl.DataFrame({"at": at.scatter(len(at) - 2, None)})
    found = ht.Plan([ht.Calendar("minute", "year")], time="at").fit_transform(table)
    assert_frame_equal(found, table.select(minute=AT.minute(), year=AT.year()), check_dtypes=False)


def test_flavours_read_the_local_clock(flavour):
    at = pl.Series([datetime(2024, 3, 31, 0, 30), datetime(2024, 3, 31, 1, 30)])
    table = pl.DataFrame(
        {"at": at.dt.replace_time_zone("UTC").dt.convert_time_zone("Europe/Berlin")}
    )
    found = ht.Plan([ht.Calendar("hour")], time="at").fit_transform(flavour(table))
    assert list(found["hour"]) == [1, 3]


def test_iso_weeks_at_new_year(features):
    assert features(ht.Calendar("week"), [date(2021, 1, 3), date(2024, 12, 30)]) == {
        "week": [53, 1]
    }


def test_a_leap_day_is_a_level_even_if_training_had_none(features):
    year = pl.date_range(date(2023, 1, 1), date(2023, 12, 31), eager=True)
    part = ht.Calendar("dayofyear")
    found = features([part, ht.OneHot(part)], [date(2024, 12, 31)], fit=year)
    assert (found["dayofyear"], found["dayofyear_366"]) == ([366], [1])


def test_one_hot_width_ignores_the_batch(features):
    found = features(ht.OneHot(ht.Calendar("month")), [date(2024, 4, 1)])
    assert len(found) == 12
    assert [name for name, values in found.items() if values == [1]] == ["month_apr"]


def test_dropping_january_makes_it_the_intercept():
    days = pl.DataFrame({"at": pl.date_range(date(2022, 1, 1), date(2023, 12, 31), eager=True)})
    month = days["at"].dt.month().to_numpy()
    sales = 50 + month**2 + np.random.default_rng(0).normal(size=len(month))
    means = np.array([sales[month == m].mean() for m in range(1, 13)])
    plan = ht.Plan([ht.OneHot(ht.Calendar("month"), drop_first=True)], time="at")
    model = LinearRegression().fit(plan.fit_transform(days), sales)
    assert model.feature_names_in_[0] == "month_feb"
    assert model.intercept_ == pytest.approx(means[0])
    assert model.coef_ == pytest.approx(means[1:] - means[0])


def test_every_groups_levels_under_the_first(features):
    times = [datetime(2019, 3, 1, 2), datetime(2020, 4, 1, 3), datetime(1959, 12, 1, 23)]
    assert features(ht.Calendar("hour", "month", every=3), times) == {
        "hour_every_3": [0, 3, 21],
        "month_every_3": [1, 4, 10],
    }
    assert features(ht.Calendar("year", every=10), times) == {"year_every_10": [2010, 2020, 1950]}
    assert len(features(ht.OneHot(ht.Calendar("hour", every=3)), times)) == 8


def test_southern_seasons(features):
    step = ht.OneHot(ht.Calendar("season", hemisphere="south"))
    found = features(step, [date(2024, month, 1) for month in (12, 3, 6, 11)])
    assert {name: values.index(1) for name, values in found.items()} == {
        "season_summer": 0,
        "season_autumn": 1,
        "season_winter": 2,
        "season_spring": 3,
    }


def test_another_column_needs_no_plan_time():
    table = pl.DataFrame({"born": [date(1990, 6, 3), date(9999, 12, 31), None]})
    found = ht.Plan([ht.Calendar("year", of="born")]).fit_transform(table)
    assert found.to_dict(as_series=False) == {"born_year": [1990, 9999, None]}


@pytest.mark.parametrize(
    ("parts", "options", "message"),
    [
        ((), {}, "at least one part"),
        (("hours",), {}, "Did you mean 'hour'"),
        (("dayofweek",), {}, "Did you mean 'weekday'"),
        (({},), {}, "no part of the calendar"),
        (("hour",), {"every": 0}, "every= is a whole number"),
        (("hour", "weekday"), {"every": 12}, "'weekday' has 7 levels"),
        (("season",), {"hemisphere": ["south"]}, "'north' or 'south'"),
    ],
)
def test_bad_arguments(parts, options, message):
    with pytest.raises(ht.PlanError, match=message):
        ht.Calendar(*parts, **options)


@pytest.mark.parametrize(
    ("times", "message"),
    [([1, 2], "needs dates or datetimes"), ([date(2024, 1, 1)], "whole days, so it has no hour")],
)
def test_times_that_lack_the_part(features, times, message):
    with pytest.raises(ht.ColumnError, match=message):
        features(ht.Calendar("hour"), times)
