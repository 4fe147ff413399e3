"""Forecasts of 28 days, beside mlforecast."""

import numpy as np
import polars as pl
from sklearn.linear_model import LinearRegression

import hitherto as ht
from benchmarks.forecasts import before_the_test, daily_series, favorita
from benchmarks.harness import Race, job
from benchmarks.jobs.text import DATA

AHEAD = 28
COLUMNS = {"id_col": "id", "time_col": "t", "target_col": "y"}


@job("Direct forecast: favorita, 28 days, fit and predict", goal=3)
def direct():
    """Our default, with its inner backtest, against a LightGBM model for each step."""
    from lightgbm import LGBMRegressor
    from mlforecast import MLForecast
    from mlforecast.lag_transforms import RollingMean, SeasonalRollingMean
    from mlforecast.target_transforms import LocalStandardScaler

    (DATA / "favorita").stat()
    table = favorita(DATA)
    past = before_the_test(table, AHEAD)
    # mlforecast needs a row for every day.
    filled = past.sort("id", "t").upsample("t", every="1d", group_by="id")
    filled = filled.with_columns(pl.col("id").forward_fill(), pl.col("y").interpolate())

    def peer():
        forecaster = MLForecast(
            {"forecast": LGBMRegressor(verbose=-1)},
            "1d",
            lags=[1, 2, 3, 4, 5, 6, 7, 14, 21, 28],
            lag_transforms={1: [RollingMean(7), RollingMean(28), SeasonalRollingMean(7, 4)]},
            date_features=["weekday", "day", "month"],
            target_transforms=[LocalStandardScaler()],
            num_threads=2,
        )
        return forecaster.fit(filled, **COLUMNS, max_horizon=AHEAD).predict(AHEAD)

    def check(*forecasts):
        joined = (each.join(table, ["id", "t"]) for each in forecasts)
        ours, theirs = ((each["forecast"] - each["y"]).abs().mean() for each in joined)
        race.notes[:] = [f"MAE {ours:.1f} against {theirs:.1f}"]
        assert ours <= theirs

    race = Race(lambda: ht.forecast(past, "y", AHEAD, "t", "id"), {"mlforecast": peer}, check, 2)
    return race


@job("Recursive forecast: 10,000 series, 28 steps, predict alone", goal=2)
def recursive():
    from mlforecast import MLForecast
    from mlforecast.lag_transforms import RollingMean, RollingStd

    table, lags = daily_series(10_000, 200), [1, 7, 14, 28]
    features = [
        ht.Lag("y", lags),
        ht.Rolling("y", ["mean", "std"], [7, 28]),
        ht.Calendar("weekday"),
    ]
    plan = ht.Plan(features, time="t", by="id", target="y")
    ours = ht.Forecaster(plan, AHEAD, LinearRegression(), "recursive").fit(table)
    theirs = MLForecast(
        {"forecast": LinearRegression()},
        "1d",
        lags=lags,
        lag_transforms={1: [kind(over) for kind in (RollingMean, RollingStd) for over in (7, 28)]},
        date_features=["weekday"],
        num_threads=2,
    ).fit(table, **COLUMNS, as_numpy=True)
    # We train on a sample, so both are given the peer's coefficients. Its Monday is 1.
    model = theirs.models_["forecast"]
    ours.model_.coef_, ours.model_.intercept_ = model.coef_, model.intercept_ + model.coef_[-1]

    def check(found, expected):
        np.testing.assert_allclose(found["forecast"], expected["forecast"], rtol=1e-6)

    return Race(ours.predict, {"mlforecast": lambda: theirs.predict(AHEAD)}, check)
