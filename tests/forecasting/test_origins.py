"""No value after an origin can change a forecast from it."""

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import Ridge

import hitherto as ht
from hitherto import Calendar, Change, Col, Ewm, Fill, Lag, Last, Log, Rolling, Since, StepsAhead
from tests.forecasting.panels import day, shops, split

pytestmark = pytest.mark.filterwarnings("ignore::hitherto.HithertoWarning")

ROLES = {"time": "day", "by": "shop", "target": "sales", "known": ["promo"]}
SOURCES = {"visits": ht.Source("day"), "events": ht.Source("day", on=[], known=True)}
OF_THE_TARGET = [
    Lag("sales", [1, 3, "2d", "7d"]),
    Lag("sales", [0, 1, "2d"], origin=True),
    Lag("sales", 1, where=Col("sales") > 50),
    Change("sales", [1, "2d"]),
    Rolling("sales", ["mean", "max", "median", "since_max"], [3, "7d", "all"]),
    Rolling("sales", "mean", "21d", by=["shop", Calendar("weekday")]),
    Rolling("sales", "mean", "3d", by=[]),
    Rolling("sales", "sum", 4, where="promo"),
    Rolling(Lag("sales", 1) - Rolling("sales", "mean", 3), "std", "7d"),
    Lag(Rolling("sales", "mean", "3d"), "2d"),
    Ewm(Log("sales", offset=1e4), [2, "3d"]),
    Last("sales"),
    Since(Col("sales") > 50),
    Lag("promo", "1d"),
    Rolling("promo", "sum", "3d"),
    "promo",
    StepsAhead(),
]
OF_OTHER_COLUMNS = [
    Rolling("temp", "mean", [2, "3d"]),
    Rolling(Fill("temp", how="last"), "min", "4d"),
    Lag(["temp", "promo"], 0, origin=True),
    Since(),
    Rolling("visits.n", "sum", "3d"),
    Ewm("visits.n", "2d"),
    Last("visits.n"),
    Lag("visits.n", [1, "3d"]),
    ht.Ahead("events", "count", "3d"),
]


class Recorder:
    """A model that shows what it is given."""

    def fit(self, X, y):
        self.trained = X, y

    def predict(self, X):
        self.asked = X
        return np.zeros(len(X))


def tables_for(table):
    visits = table.select("shop", "day", n=pl.col("temp") * 3).gather_every(2)
    return {"visits": visits, "events": pl.DataFrame({"day": map(day, range(0, 90, 4))})}


def scrambled_after(table, days, seed):
    """With other values from that day on."""
    before, after = split(table, days)
    rng = np.random.default_rng(seed)
    values = {name: rng.uniform(1, 2000, len(after)) for name in ("sales", "temp")}
    return pl.concat([before, after.with_columns(**values)]).sort("shop", "day")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("strategy", ["direct", "recursive"])
def test_no_value_after_an_origin_changes_a_forecast_from_it(strategy, seed):
    table, is_direct = shops(seed, days=50, absent=0.1), strategy == "direct"
    plan = ht.Plan(
        OF_THE_TARGET + OF_OTHER_COLUMNS * is_direct,
        **ROLES,
        sources=SOURCES,
        response=Col("sales") / Ewm("sales", 5),
    )
    forecaster = ht.Forecaster(plan, 6, Ridge(), strategy)
    found = [
        forecaster.backtest(each, 1, sources=tables_for(each)).predictions.drop("actual")
        for each in (table, scrambled_after(table, 44, seed))
    ]
    assert found[0]["forecast"].n_unique() > 10
    assert not (found[0]["forecast"] == found[0]["naive"]).any()
    assert found[0].equals(found[1])


@pytest.mark.parametrize("seed", range(2))
def test_a_training_row_is_what_a_forecast_from_its_origin_would_see(seed):
    table, ahead = shops(seed, days=30), 4
    table = table.filter((pl.col("day") != day(9)) | (pl.col("shop") != "s1")).sample(
        fraction=1.0, shuffle=True, seed=seed
    )
    marks = [Calendar("dayofyear"), Col("shop") == "s1"]
    plan = ht.Plan([*marks, *OF_THE_TARGET, *OF_OTHER_COLUMNS], **ROLES, sources=SOURCES)
    tables = tables_for(table)
    forecaster = ht.Forecaster(plan, ahead, Recorder()).fit(table, sources=tables)
    X, _ = forecaster.model_.trained
    steps = X[:, [field.name for field in forecaster._fitted.graph.fields].index("steps_ahead")]
    for days in (12, 25):
        before, after = split(table, days)
        known = tables | {"visits": split(tables["visits"], days)[0]}
        forecaster.fit(before, sources=known).predict(after.select("shop", "day", "promo"))
        asked = forecaster.model_.asked
        rows = X[(X[:, 0] - steps == days) & (X[:, 1] == 1)]
        np.testing.assert_allclose(rows, asked[asked[:, 1] == 1], rtol=1e-9)


def test_windows_end_at_the_origin_and_lags_count_from_the_row():
    table = pl.DataFrame({"day": map(day, range(6)), "sales": [1.0, 2, 4, 8, 16, 32]})
    features = [
        StepsAhead(),
        Rolling("sales", "sum", [2, "3d"]),
        Lag("sales", [2, "1d"]),
        Lag("sales", [0, "1d"], origin=True),
    ]
    forecaster = ht.Forecaster(ht.Plan(features, "day", target="sales"), 3, Recorder()).fit(table)
    forecaster.predict()
    expected = [
        [1, 48, 56, 16, 32, 32, 16],
        [2, 48, 56, 32, np.nan, 32, 16],
        [3, 48, 56, np.nan, np.nan, 32, 16],
    ]
    np.testing.assert_array_equal(forecaster.model_.asked, expected)


@pytest.mark.parametrize("known", [False, True])
def test_a_lag_of_a_source_counts_from_the_origin_and_not_from_its_last_row(known):
    table = pl.DataFrame({"day": map(day, range(6)), "sales": [1.0, 2, 4, 8, 16, 32]})
    visits = pl.DataFrame({"day": map(day, range(4)), "n": [10, 11, 12, 13]})
    features = [StepsAhead(), Lag("visits.n", ["1d", "2d", "3d"], origin=True)]
    sources = {"visits": ht.Source("day", known=known)}
    plan = ht.Plan(features, "day", target="sales", sources=sources)
    forecaster = ht.Forecaster(plan, 2, Recorder()).fit(table, sources={"visits": visits})
    forecaster.predict()
    expected = [[1, np.nan, 13, 12], [2, np.nan, 13, 12]]
    np.testing.assert_array_equal(forecaster.model_.asked, expected)


def test_in_an_ordinary_plan_the_origin_is_the_horizon_before_the_row():
    table = pl.DataFrame({"day": map(day, range(4)), "promo": [1, 2, 3, 4]})
    features = [Lag("promo", [0, "1d"], origin=True), StepsAhead()]
    plan = ht.Plan(features, time="day", horizon="2d", known=["promo"])
    assert plan.fit_transform(table).row(3) == (2, 1, 2)
    assert plan.set_params(horizon=None).fit_transform(table).row(3) == (3, 2, 1)


@pytest.mark.parametrize("feature", ["temp", Fill(Lag("sales", 2), how="last")])
def test_a_value_that_the_origin_cannot_know_is_a_leak(feature):
    with pytest.raises(ht.LeakError, match="only up to its origin"):
        ht.Forecaster(ht.Plan([feature], **ROLES), 3, Ridge()).fit(shops())


@pytest.mark.parametrize("seed", range(2))
def test_the_recursive_strategy_equals_a_loop_over_live(seed):
    before, after = split(shops(seed, days=45), 40)
    before = before.filter(np.random.default_rng(seed).random(len(before)) > 0.05)
    before = pl.concat([before, split(shops(seed, days=45), 39)[1].filter(day=day(39))]).unique()
    features = [Fill(Col(step), value=0) for step in OF_THE_TARGET]
    plan = ht.Plan(features, **ROLES, response=Col("sales") - Last("sales"))
    forecaster = ht.Forecaster(plan, 5, Ridge(), "recursive").fit(before)
    found = forecaster.predict(after.drop("sales"))

    live, expected = ht.Live(plan.fit(before)), {}
    for number in range(40, 45):
        rows = after.filter(day=day(number)).drop("sales").rows(named=True)
        for row in rows:
            values = live.features(row)
            change = forecaster.model_.predict([list(values.values())])[0]
            expected[row["shop"], row["day"]] = values["sales_last"] + change
        for row in rows:
            live.observe(row | {"sales": expected[row["shop"], row["day"]]})
    keys = found.select("shop", "day").rows()
    np.testing.assert_allclose(found["forecast"], [expected[key] for key in keys], rtol=1e-9)
