"""Short series, sudden changes, and plans or input that cannot give a forecast."""

import numpy as np
import polars as pl
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import hitherto as ht
from hitherto import Col, Fill, Forecaster, Lag, Plan, Rolling, StepsAhead
from hitherto.forecasting.own_model import _needs_filling
from tests.forecasting.panels import day, shops, split

ROLES = {"time": "t", "target": "y"}


def series(y, first=0, **columns):
    days = [day(first + number) for number in range(len(y))]
    return pl.DataFrame({"t": days, "y": np.array(y, float)}).with_columns(**columns)


def promotions(seed):
    rng = np.random.default_rng(seed)
    promo = np.append(rng.random(84) < 0.2, [False, True, False])
    table = series(100 + 50 * promo + rng.normal(size=87), promo=promo)
    return table[:84], table[84:]


LINE = series(range(70))


@pytest.mark.parametrize("seed", range(2))
def test_a_short_series_learns_its_promotions(seed):
    past, later = promotions(seed)
    source = {"p": ht.Source("t", on=[], known=True)}
    days = {"p": pl.concat([past, later]).filter("promo").select("t")}
    recursive = Forecaster(
        Plan([Lag("y", 1), "promo"], **ROLES, known="promo"), 3, None, "recursive"
    )
    of_source = Forecaster(Plan([ht.Ahead("p", "count", "1d")], **ROLES, sources=source), 3)
    for found in (
        ht.forecast(past, "y", 3, known="promo", future=later),
        Forecaster(Plan(["promo"], **ROLES, known="promo"), 3).fit(past).predict(later),
        recursive.fit(past).predict(later),
        of_source.fit(past, sources=days).predict(),
    ):
        np.testing.assert_allclose(found["forecast"], [100, 150, 100], rtol=0.04)


def test_a_plan_of_one_feature_learns_it():
    table = series(100 + 50 * (np.arange(84) % 7 == 1))
    found = Forecaster(Plan([ht.Calendar("weekday")], **ROLES), 3).fit(table).predict()
    np.testing.assert_allclose(found["forecast"], [100, 150, 100], rtol=0.02)


@pytest.mark.parametrize("strategy", ["direct", "recursive"])
def test_a_plan_with_no_response_suits_series_of_any_size(strategy, tmp_path):
    sizes, rng = [10, 1000, 100_000], np.random.default_rng(0)
    table = pl.concat(series(size * rng.normal(1, 0.01, 70), s=size) for size in sizes)
    plan = Plan([Lag("y", "7d"), Rolling("y", "mean", "7d")], **ROLES, by="s")
    forecaster = Forecaster(plan, 1, strategy=strategy).fit(table)
    np.testing.assert_allclose(forecaster.predict()["forecast"], sizes, rtol=0.03)
    forecaster.save(tmp_path / "f.json")
    assert ht.load(tmp_path / "f.json").predict().equals(forecaster.predict())


@pytest.mark.parametrize("lags", [[0, 1, 2], [1, 7]])
def test_lags_from_the_origin_suit_series_of_any_size(lags):
    sizes, rng = [10, 1000, 100_000], np.random.default_rng(0)
    table = pl.concat(series(size * rng.normal(1, 0.01, 70), s=size) for size in sizes)
    forecaster = Forecaster(Plan([Lag("y", lags, origin=True)], **ROLES, by="s"), 1).fit(table)
    for column in forecaster.predict(quantiles=[0.1, 0.9])["forecast", "q10", "q90"]:
        np.testing.assert_allclose(column, sizes, rtol=0.1)


def test_a_later_zero_or_negative_value_is_a_gap_to_the_default():
    table = series(np.random.default_rng(1).normal(100, 1, 84))
    forecaster = Forecaster.default(table, "y", 3).fit(table)
    for value in (0, -50):
        found = forecaster.update(series([value], 84)).predict()
        assert found["t"][0] == day(85)
        np.testing.assert_allclose(found["forecast"], 100, rtol=0.02)


@pytest.mark.filterwarnings("ignore:.*too little recent past")
@pytest.mark.parametrize(
    "y",
    [
        [*np.random.default_rng(0).poisson(5, 80) + 1, *[500] * 4],
        [*[0] * 70, *np.random.default_rng(0).poisson(100, 14)],
        [*[5] * 80, *[500] * 4],
    ],
)
def test_after_a_shift_the_band_is_of_the_order_of_the_values(y):
    found = ht.forecast(series(y), "y", 2, quantiles=[0.1, 0.9])
    assert found["q10"].min() >= 0
    assert found["q90"].max() <= 2 * max(y)


@pytest.mark.parametrize("strategy", ["direct", "recursive"])
def test_a_pipeline_is_a_model(strategy):
    plan = Plan([Lag("y", [0, 1], origin=True), StepsAhead()], **ROLES)
    model = make_pipeline(StandardScaler(), LinearRegression())
    found = Forecaster(plan, 3, model, strategy).fit(LINE).predict()
    np.testing.assert_allclose(found["forecast"], [70, 71, 72])


def test_a_pipeline_that_takes_missing_values_is_given_them():
    assert not _needs_filling(make_pipeline(SimpleImputer(), LinearRegression()))
    assert not _needs_filling(make_pipeline(StandardScaler(), HistGradientBoostingRegressor()))
    assert _needs_filling(make_pipeline(FunctionTransformer(), LinearRegression()))


def test_the_remedies_for_events_work():
    table = shops(days=30)
    with pytest.raises(ht.ColumnError, match="several for shop 's1' at 2024-01-03") as caught:
        ht.forecast(pl.concat([table, table[32]]), "sales", 1, by="shop")
    assert "at its day's end" in str(caught.value)
    assert "ht.resample(df, 'day', '1d', by=['shop'], how='sum')" in str(caught.value)
    totals = ht.resample(table, "day", "1d", by=["shop"], how="sum")
    assert (totals["day"].dt.offset_by("-1d").dt.date() == table["day"]).all()

    gappy = LINE.filter(np.isin(np.arange(70) % 5, [0, 2]))
    with pytest.raises(ht.ColumnError, match="freq='1d'"):
        ht.forecast(gappy, "y", 1)
    assert ht.forecast(gappy, "y", 2, freq="1d")["t"].to_list() == [day(68), day(69)]


def test_a_response_must_be_known_at_every_step():
    def forecast(response, ahead=3, strategy="direct"):
        plan = Plan([StepsAhead()], **ROLES, response=Col("y") - response)
        return Forecaster(plan, ahead, LinearRegression(), strategy).fit(LINE).predict()["forecast"]

    for lag, ahead, last in ((Lag("y", 1), 3, 1), (2 * Lag("y", "7d"), 8, 7)):
        with pytest.raises(ht.PlanError, match=f"unknown past step {last}, .*origin=True"):
            forecast(lag, ahead)
    for found in (
        forecast(Lag("y", 0, origin=True)),
        forecast(Lag("y", "3d")),
        forecast(Lag("y", 1), strategy="recursive"),
    ):
        np.testing.assert_allclose(found, [70, 71, 72])


def test_lags_that_run_out_are_not_passed_over():
    def fit(*features):
        Forecaster(Plan(list(features), **ROLES), 3, LinearRegression()).fit(LINE)

    with pytest.raises(ht.PlanError, match=r"No feature is known past step 2, .*'recursive'"):
        fit(Lag("y", [1, 2]), StepsAhead())
    with pytest.warns(ht.HithertoWarning, match="any past of 'y' past step 1"):
        fit(Fill(Lag("y", 1)), ht.Calendar("weekday"))


def test_known_values_are_used_or_refused():
    past, later = promotions(0)
    with pytest.raises(ht.ColumnError, match="Name its columns in known="):
        ht.forecast(past, "y", 3, future=later, model=LinearRegression())
    empty = later.with_columns(promo=pl.Series([False, None, None]))
    forecaster = Forecaster(Plan(["promo"], **ROLES, known="promo"), 3, LinearRegression())
    with pytest.raises(ht.ColumnError, match=r"no 'promo' for 2 of the 3 rows .* 2024-03-26"):
        forecaster.fit(past).predict(empty)
    forecaster.fit(past.with_columns(promo=pl.when("promo").then(True)))
    assert len(forecaster.predict(empty)) == 3


@pytest.mark.parametrize(
    ("rows", "message"),
    [(series([1], 72), "off the series' grid"), (series([np.inf], 70), "holds an infinity")],
)
def test_an_update_that_is_refused_changes_nothing(rows, message):
    plan = Plan([Lag("y", "7d")], **ROLES)
    forecaster = Forecaster(plan, 1, LinearRegression()).fit(LINE.gather_every(7))
    with pytest.raises(ht.ColumnError, match=message):
        forecaster.update(rows)
    assert forecaster.predict().row(0) == (day(70), 1, pytest.approx(70))


def test_a_recursive_forecast_reads_no_later_value_of_another_entity():
    past, later = split(shops(days=64), 60)
    table = past.filter((pl.col("shop") != "s1") | (pl.col("day") < day(57)))
    future = pl.concat([past, later]).drop("sales")
    features = [Rolling("sales", "mean", "3d", by=[]), Lag("sales", 1), "promo"]
    plan = Plan(features, "day", "shop", "sales", known="promo")
    forecaster = Forecaster(plan, 4, LinearRegression(), "recursive").fit(table)
    before = forecaster.predict(future)
    after = forecaster.update(split(table, 57)[1].with_columns(sales=9999.0)).predict(future)
    assert after.filter(shop="s1").equals(before.filter(shop="s1"))
    assert not after.filter(shop="s0").equals(before.filter(shop="s0"))


def test_a_backtest_names_the_series_that_it_leaves_out():
    table = pl.concat([LINE.with_columns(s=1), LINE[:60].with_columns(s=2)])
    forecaster = Forecaster(Plan([Lag("y", 1)], **ROLES, by="s"), 1, LinearRegression())
    with pytest.warns(ht.HithertoWarning, match=r"leave out 1 of 2 series.*s 2"):
        assert forecaster.backtest(table, 1).by_entity["s"].to_list() == [1]


@pytest.mark.parametrize("convert", [pl.DataFrame.clone, pl.DataFrame.to_pandas])
@pytest.mark.parametrize(("dtype", "last"), [(pl.Int8, 126), (pl.UInt8, 255), (pl.Int16, 32767)])
def test_times_may_run_past_the_largest_of_their_type(dtype, last, convert):
    times = pl.Series(np.arange(last - 19, last + 1)).cast(dtype)
    table = convert(pl.DataFrame({"t": times, "y": np.arange(20.0)}))
    forecaster = Forecaster(Plan([StepsAhead()], **ROLES), 2, LinearRegression()).fit(table)
    assert list(forecaster.predict()["t"]) == [last + 1, last + 2]


def test_a_long_series_that_never_changes_is_told_so():
    with pytest.warns(ht.HithertoWarning, match="or no change in it"):
        assert ht.forecast(series([5] * 100), "y", 2)["forecast"].to_list() == [5, 5]
