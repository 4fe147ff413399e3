from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from scipy.optimize import curve_fit

import hitherto as ht

YEAR = 365.2425


def planted(years=10, noise=1.0):
    """A degree-5 trend, and waves of amplitudes 7 and 2 at phases 1.1 and -2."""
    days = pl.date_range(date(2010, 1, 1), date(2010 + years, 1, 1), eager=True)
    t = days.to_physical().to_numpy()
    x, angle = np.linspace(-1, 1, len(t)), 2 * np.pi * t / YEAR
    trend = 100 + 30 * x - 40 * x**2 + 25 * x**5
    seasonal = 7 * np.sin(angle - 1.1) + 2 * np.sin(2 * angle + 2)
    y = trend + seasonal + np.random.default_rng(0).normal(0, noise, len(t))
    return pl.DataFrame({"day": days, "y": y, "true_trend": trend, "true_season": seasonal})


@pytest.fixture(scope="module")
def houses(data):
    sales = pl.read_csv(
        data / "kc_house_data.csv",
        schema_overrides={"price": pl.Float64},
        columns=["date", "price"],
    )
    day = pl.col("date").str.to_date("%Y%m%dT000000")
    daily = sales.group_by(day).agg(pl.col("price").mean(), sales=pl.len()).sort("date")
    every_day = daily.upsample("date", every="1d")
    return every_day.with_columns(sales_or_0=pl.col("sales").fill_null(0))


def peak_day(found):
    return 1 + found.peak / timedelta(days=1)


def test_mauna_loa(data):
    weeks = pl.read_csv(data / "co2_weekly.csv")
    weeks = weeks.with_columns(pl.col("date").cast(pl.String).str.to_date("%Y%m%d"))
    found = ht.decompose(weeks, "co2", "date", degree=2, harmonics=2)
    assert found.r2 == pytest.approx(0.99779, abs=5e-6)
    assert found.amplitudes == pytest.approx([2.8117, 0.7637], abs=5e-5)
    assert peak_day(found) == pytest.approx(113.4, abs=0.05)


@pytest.mark.parametrize(
    ("value", "r2", "amplitude", "peak"),
    [("sales", 0.03862, 11.42, 188.5), ("price", 0.01312, 28_994, 202.9)],
)
def test_house_sales_at_degree_1(houses, value, r2, amplitude, peak):
    found = ht.decompose(houses, value, "date")
    assert found.r2 == pytest.approx(r2, abs=5e-6)
    assert found.amplitudes == pytest.approx([amplitude], rel=2e-4)
    assert peak_day(found) == pytest.approx(peak, abs=0.05)


@pytest.mark.parametrize("value", ["sales", "sales_or_0", "price"])
def test_thirteen_months_cannot_carry_degree_5(houses, value):
    with pytest.raises(ht.ColumnError, match=r"The highest degree that works is 1\."):
        ht.decompose(houses, value, "date", degree=5)


def test_ten_years_recover_a_planted_season_at_degree_5():
    found = ht.decompose(planted(), "y", "day", degree=5, harmonics=2)
    assert found.amplitudes == pytest.approx([7, 2], abs=0.08)
    assert found.phases == pytest.approx([1.1, -2], abs=0.04)


def test_the_frame_follows_the_input_rows(flavour):
    table = planted(noise=0).sample(fraction=1, shuffle=True, seed=0)
    table = table.with_columns(table["y"].scatter(0, None), table["day"].scatter(1, None))
    given = flavour(table)
    found = ht.decompose(given, "y", "day", degree=5, harmonics=2)
    assert type(found.frame) is type(given)
    assert list(found.frame.columns) == ["day", "y", "trend", "seasonal", "residual", "detrended"]
    trend, seasonal, residual, detrended = (
        found.frame[c].to_numpy() for c in found.frame.columns[2:]
    )
    assert np.isnan([residual[0], trend[1]]).all()
    assert trend[0] == pytest.approx(table["true_trend"][0])
    np.testing.assert_allclose(trend[2:], table["true_trend"][2:], atol=1e-9)
    np.testing.assert_allclose(
        [seasonal[2:], detrended[2:]], [table["true_season"][2:]] * 2, atol=1e-9
    )
    np.testing.assert_allclose(residual[2:], 0, atol=1e-9)
    highest = table.drop_nulls().sort("true_season")["day"].to_physical()[-1] % YEAR
    assert found.seasonal_peak / timedelta(days=1) == pytest.approx(highest, abs=0.5)


def test_standard_errors_match_a_nonlinear_fit_of_amplitude_and_phase():
    def curve(t, level, slope, a1, phase1, a2, phase2):
        angle = 2 * np.pi * t / YEAR
        waves = a1 * np.sin(angle - phase1) + a2 * np.sin(2 * angle - phase2)
        return level + slope * (t - t.mean()) + waves

    table = planted()[:450]
    found = ht.decompose(table, "y", "day", harmonics=2)
    t = table["day"].to_physical().to_numpy().astype(float)
    best, covariance = curve_fit(curve, t, table["y"].to_numpy(), [0, 0, 7, 1, 2, -2])
    errors = np.sqrt(covariance.diagonal())
    assert found.amplitudes == pytest.approx(best[2::2], rel=1e-4)
    assert found.amplitude_errors == pytest.approx(errors[2::2], rel=1e-4)
    assert found.phase_errors == pytest.approx(errors[3::2], rel=1e-4)


def test_a_daily_season_is_in_local_time():
    at = pl.datetime_range(
        datetime(2024, 3, 20), datetime(2024, 4, 10), "1m", time_zone="Europe/Berlin", eager=True
    )
    hours = at.dt.hour() + at.dt.minute() / 60
    table = pl.DataFrame({"at": at, "y": np.cos(2 * np.pi * (hours.to_numpy() - 15) / 24)})
    found = ht.decompose(table, "y", "at", degree=0, period="1d")
    assert found.peak / timedelta(hours=1) == pytest.approx(15)
    assert found.r2 == pytest.approx(1)
    assert len(found.plot().data[0].x) == 10_000


def test_the_plot_shows_points_fit_and_one_period():
    found = ht.decompose(planted().rename({"y": "<b>y</b>"}), "<b>y</b>", "day", degree=5)
    figure = found.plot()
    assert [trace.name for trace in figure.data] == ["values", "fit", "trend"] * 2
    assert (len(figure.data[0].x), len(figure.data[3].x)) == (3653, 366)
    first = found.frame.row(0, named=True)
    assert figure.data[1].y[0] == pytest.approx(first["trend"] + first["seasonal"])
    assert figure.layout.yaxis.title.text == "&lt;b&gt;y&lt;/b&gt;"


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t[:60], {"degree": 0}, "no degree works"),
        (lambda t: t, {"period": "1d"}, "no degree works"),
        (lambda t: t, {"period": "1w", "harmonics": 4}, "harmonics=3, with degree=1"),
        (lambda t: t[:4], {}, "only 4 rows"),
        (lambda t: t.with_columns(y=np.inf), {}, "infinite in row 0"),
        (lambda t: t.with_columns(y=pl.lit("a")), {}, "numbers are needed"),
        (lambda t: t.with_columns(day=1), {}, "needs dates or datetimes"),
        (lambda t: t.rename({"y": "yy"}), {}, "Did you mean 'yy'"),
        (lambda t: t, {"degree": -1}, "degree= is a whole number"),
        (lambda t: t, {"period": 12}, "one clock time"),
    ],
)
def test_bad_input(change, options, message):
    with pytest.raises(ht.HithertoError, match=message):
        ht.decompose(change(planted(2)), "y", "day", **options)
