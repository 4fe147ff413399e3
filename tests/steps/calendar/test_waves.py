from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

import hitherto as ht

AT = pl.col("at").dt
WEEKS = pl.date(AT.iso_year(), 12, 28).dt.week()
TURNS = {
    "minute": AT.minute() / 60,
    "hour": AT.hour() / 24,
    "weekday": (AT.weekday() - 1) / 7,
    "day": (AT.day() - 1) / AT.days_in_month(),
    "dayofyear": (AT.ordinal_day() - 1) / (365 + AT.is_leap_year()),
    "week": (AT.week() - 1) / WEEKS,
    "month": (AT.month() - 1) / 12,
}


def waves(turns, harmonics):
    angles = [2 * np.pi * k * np.asarray(t, float) for t in turns for k in range(1, harmonics + 1)]
    return np.column_stack([wave(angle) for angle in angles for wave in (np.sin, np.cos)])


def assert_close(step, table, expected):
    found = ht.Plan([step], time="at").fit_transform(table)
    np.testing.assert_allclose(found.to_numpy(), expected, rtol=0, atol=1e-12)
    assert found.null_count().row(0) == tuple(np.isnan(expected).sum(axis=0))


def test_calendar_parts_know_their_own_cycle(awkward):
    expected = waves(awkward.select(**TURNS), 2)
    assert_close(ht.Cyclic(ht.Calendar(*TURNS), harmonics=2), awkward, expected)


def test_the_cycle_does_not_come_from_training(features):
    step = ht.Cyclic(ht.Calendar("hour"))
    found = features(
        step, [datetime(2024, 1, 1, 23)], fit=[datetime(2024, 1, 1, h) for h in (0, 9)]
    )
    assert found["hour_sin"] + found["hour_cos"] == pytest.approx([-0.2588, 0.9659], abs=1e-4)


def test_plain_numbers_over_many_chunks():
    x = np.random.default_rng(0).uniform(-1000, 1000, 150_001)
    x[[5, -1]] = np.nan
    table = pl.DataFrame({"at": np.arange(len(x)), "x": x})
    assert_close(ht.Cyclic("x", 360, 3), table, waves([x / 360], 3))


def test_quarter_turns_are_exact_and_infinity_has_no_angle(features):
    table = pl.DataFrame({"at": range(5), "x": [-1, 2, 3, 4e9, np.inf]}, strict=False)
    assert features(ht.Cyclic("x", 4), table) == {
        "x_sin": [-1, 0, -1, 0, None],
        "x_cos": [0, -1, 0, 1, None],
    }


def test_a_coarse_part_keeps_the_whole_cycle(features):
    found = features(ht.Cyclic(ht.Calendar("hour", every=6), name="h"), [datetime(2024, 1, 1, 11)])
    assert found == {"h_sin": [1], "h_cos": [0]}


def test_a_lagged_part_keeps_a_fixed_cycle_and_asks_for_one_that_varies(features):
    days = [date(2024, 4, 1), date(2024, 5, 1)]
    assert features(ht.Cyclic(ht.Lag(ht.Calendar("month"), 1)), days)["month_lag_1_sin"] == [
        None,
        1,
    ]
    with pytest.raises(ht.PlanError, match="Give period="):
        features(ht.Cyclic(ht.Lag(ht.Calendar("day"), 1)), days)


def test_an_ordered_category_goes_round_once(features):
    wind = pl.Series(["S", "E", None], dtype=pl.Enum(list("NESW")))
    found = features(ht.Cyclic("wind"), pl.DataFrame({"at": range(3), "wind": wind}))
    assert found == {"wind_sin": [0, 1, None], "wind_cos": [-1, 0, None]}


def test_seasonal_follows_local_time_from_1970(awkward):
    local = awkward["at"].dt.replace_time_zone(None)
    per_second = {"ms": 10**3, "us": 10**6, "ns": 10**9}[local.dtype.time_unit]
    lengths = [seconds * per_second for seconds in (31_556_952, 7 * 86_400, 5400)]
    turns = [local.to_physical() % length / length for length in lengths]
    assert_close(ht.Seasonal(["1y", "1w", "90m"], 2), awkward, waves(turns, 2))


def test_seasonal_names(features):
    found = features(ht.Seasonal(timedelta(days=7), 2), [date(2024, 1, 1)])
    assert list(found) == [f"seasonal_168h_{end}" for end in ("sin", "cos", "sin_2", "cos_2")]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ht.Cyclic("at"), "Give period="),
        (lambda: ht.Cyclic("at", 0), "positive number"),
        (lambda: ht.Cyclic("at", "1y"), "use Seasonal"),
        (lambda: ht.Cyclic("at", 7, harmonics=1.5), "harmonics= is a whole number"),
        (lambda: ht.Cyclic(ht.Calendar("year")), "Years do not come round"),
        (lambda: ht.Seasonal(365.25), "clock time such as '1y'"),
        (lambda: ht.Seasonal("0d"), "longer than zero"),
        (lambda: ht.Seasonal("1y"), "needs dates or datetimes"),
    ],
)
def test_bad_input(features, make, message):
    with pytest.raises(ht.HithertoError, match=message):
        features(make(), [1, 2])


def test_a_daily_season_of_dates_is_refused(features):
    with pytest.raises(ht.ColumnError, match="would never vary"):
        features(ht.Seasonal("1d"), [date(2024, 1, 1)])
