import pickle
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression, Ridge

import hitherto as ht
from hitherto.forecasting import strategies
from hitherto.forecasting.load import load
from tests.forecasting.make_fixture import FIXTURES
from tests.forecasting.panels import day, shops, split

PAST, NEXT = split(shops(days=207), 200)
ROLES = {"time": "day", "by": "shop", "target": "sales"}


@pytest.fixture(scope="module")
def fitted():
    return ht.Forecaster.default(PAST, "sales", "7d", by="shop", known="promo").fit(PAST)


def linear(ahead=2, features=None, **roles):
    features = features or [ht.Lag(roles.get("target", "sales"), 0, origin=True), ht.StepsAhead()]
    return ht.Forecaster(ht.Plan(features, **(roles or ROLES)), ahead, LinearRegression())


def test_the_default_follows_sizes_seasons_and_promotions(fitted):
    found = fitted.predict(NEXT.drop("sales"), [0.9, 0.1, 0.5])
    assert found.columns == ["shop", "day", "step", "forecast", "q10", "q50", "q90"]
    assert found.select("shop", "day").equals(NEXT.select("shop", "day"))
    assert found["step"].to_list() == [*range(1, 8)] * 3
    assert (found["forecast"] / NEXT["sales"] - 1).abs().mean() < 0.06
    assert (found["q10"] < found["q50"]).all()
    assert (found["q50"] < found["q90"]).all()


def test_a_backtest_scores_beside_the_seasonal_naive():
    table = shops(sizes=range(10, 130, 10), days=150, noise=0.2)
    result = ht.Forecaster.default(table, "sales", 7, by="shop").backtest(table, 2, every="14d")
    rows = result.predictions
    assert rows["day"].unique().sort().to_list() == [
        *map(day, [*range(129, 136), *range(143, 150)])
    ]
    last_week = table.select("shop", pl.col("day").dt.offset_by("7d"), "sales")
    assert (
        rows["naive"].to_list() == rows.join(last_week, ["shop", "day"], "left")["sales"].to_list()
    )
    errors = rows["forecast"] - rows["actual"]
    assert result.scores["mae"] == pytest.approx(errors.abs().mean())
    assert result.scores["wape"] == pytest.approx(errors.abs().sum() / rows["actual"].sum())
    assert result.scores["bias"] == pytest.approx(errors.sum() / rows["actual"].sum())
    assert result.scores["mae"] < 0.85 * result.baseline["mae"]
    assert 0.7 < result.scores["coverage"] < 0.9
    assert result.baseline["mase"] == pytest.approx(1, abs=0.15)
    assert result.by_step["mae"].mean() == pytest.approx(result.scores["mae"])
    assert result.by_entity["naive_mae"].mean() == pytest.approx(result.baseline["mae"])
    assert result.by_entity["shop"].n_unique() == 12


def test_series_that_are_mostly_zero_keep_their_total():
    rng = np.random.default_rng(0)
    sold = rng.poisson(rng.uniform(0.05, 0.5, (150, 1)), (150, 40))
    table = pl.DataFrame({"part": np.arange(150).repeat(40), "t": [*range(40)] * 150})
    found = ht.forecast(table.with_columns(sold=sold.ravel()), "sold", 6, "t", "part")
    assert found["forecast"].mean() == pytest.approx(sold.mean(), rel=0.1)
    assert found["forecast"].min() >= 0


def test_a_season_is_found_in_a_time_of_plain_numbers():
    y = np.tile([3.0, 9, 4, 1, 1], 30) + np.random.default_rng(0).normal(0, 0.1, 150)
    found = ht.forecast(pl.DataFrame({"t": range(0, 300, 2), "y": y}), "y", 5, "t")
    assert found["t"].to_list() == [300, 302, 304, 306, 308]
    np.testing.assert_allclose(found["forecast"], [3, 9, 4, 1, 1], atol=0.3)


@pytest.mark.parametrize("strategy", ["direct", "recursive"])
@pytest.mark.parametrize("model", [None, Ridge(), HistGradientBoostingRegressor(max_iter=20)])
def test_the_default_plan_suits_any_model_and_strategy(model, strategy):
    past, later = split(
        shops(days=110, absent=0.03).with_columns(pl.col("sales") / (1 + pl.col("promo") / 2)), 100
    )
    plan = ht.Forecaster.default(past, "sales", 10, by="shop", model=model).plan
    found = ht.Forecaster(plan, 10, model, strategy).fit(past).predict()
    found = found.join(later, ["shop", "day"])
    assert (found["forecast"] / found["sales"] - 1).abs().mean() < 0.08


def test_short_series_get_a_simple_forecast_and_one_warning(fitted):
    new = {"shop": ["new", "new", "one"], "day": [day(198), day(199), day(150)], "sales": [4, 6, 9]}
    forecaster = pickle.loads(pickle.dumps(fitted)).update(pl.DataFrame(new | {"promo": False}))
    future = pl.DataFrame({"day": map(day, range(207)), "promo": False})
    with pytest.warns(ht.HithertoWarning, match="2 of 5 series .*shop 'new'; shop 'one'") as seen:
        found = forecaster.predict(future, [0.1, 0.9])
    assert len(seen) == 1
    assert found.filter(shop="new")["forecast"].to_list() == [6, 6, 6, 6, 6, 4, 6]
    assert found.filter(shop="one").select("day", "forecast").row(0) == (day(151), 9)
    assert (found["q10"] < found["q90"]).all()


def test_a_table_too_short_to_train_on_is_still_forecast():
    table = pl.DataFrame({"day": [day(0), day(1)], "sales": [3, 5]})
    with pytest.warns(ht.HithertoWarning, match="too little"):
        assert ht.forecast(table, "sales", 2, model=Ridge())["forecast"].to_list() == [5, 5]


def test_new_and_corrected_rows_move_the_origin_without_training():
    table = pl.DataFrame({"day": range(10), "sales": range(0, 20, 2)})
    forecaster = linear(time="day", target="sales").fit(table)
    model = forecaster.model_
    forecaster.update(pl.DataFrame({"day": [10], "sales": [50]}))
    np.testing.assert_allclose(forecaster.predict().rows(), [(11, 1, 52), (12, 2, 54)])
    forecaster.update(pl.DataFrame({"day": [10, 3], "sales": [70, 0]}))
    np.testing.assert_allclose(forecaster.predict()["forecast"], [72, 74])
    assert forecaster.model_ is model


def test_a_forecaster_is_saved_as_data(fitted, tmp_path):
    fitted.save(tmp_path / "f.json")
    expected = fitted.predict(NEXT, [0.2])
    assert load(tmp_path / "f.json").predict(NEXT, [0.2]).equals(expected)
    with pytest.raises(ht.PlanError, match="Only the default model"):
        linear().fit(PAST).save(tmp_path / "own.json")


@pytest.mark.parametrize("name", sorted(path.stem for path in FIXTURES.glob("*.csv")))
def test_a_forecaster_saved_by_an_earlier_release_gives_the_same_numbers(name):
    expected = pl.read_csv(FIXTURES / f"{name}.csv", try_parse_dates=True)
    found = load(FIXTURES / f"{name}.json").predict(expected, [0.1])
    np.testing.assert_allclose(found["forecast", "q10"], expected["forecast", "q10"], rtol=1e-4)


def test_parts_of_a_large_table_give_the_same_forecast(fitted, monkeypatch):
    expected = fitted.predict(NEXT)["forecast"]
    monkeypatch.setattr(strategies, "PART_ROWS", 100)
    np.testing.assert_allclose(fitted.predict(NEXT)["forecast"], expected, rtol=1e-5)
    found = ht.forecast(PAST, "sales", 7, by="shop", known="promo", future=NEXT)["forecast"]
    assert (found / NEXT["sales"] - 1).abs().mean() < 0.06


def test_the_forecast_is_the_kind_of_frame_that_was_fitted(flavour):
    table = flavour(PAST.with_columns(pl.col("shop").str.slice(1).cast(pl.Int16)))
    found = linear().fit(table).predict()
    assert type(found) is type(table)
    assert [found[name].dtype for name in ("shop", "day")] == [
        table["shop"].dtype,
        table["day"].dtype,
    ]


MONTH_ENDS = [date(2023, 10, 31), date(2023, 11, 30), date(2023, 12, 31), date(2024, 1, 31)]
HOURS = pl.datetime_range(
    datetime(2024, 3, 30, 22), datetime(2024, 3, 31, 4), "1h", time_zone="Europe/Berlin", eager=True
)


@pytest.mark.parametrize(
    ("times", "options"),
    [
        ([*MONTH_ENDS, date(2024, 2, 29), date(2024, 3, 31)], {}),
        ([day(n) for n in (1, 2, 3, 4, 7, 8)], {"freq": "1bd"}),
        (HOURS, {}),
        ([timedelta(seconds=5 * n) for n in range(6)], {}),
        ([0.5, 1.0, 1.5, 2.0, 2.5, 3.0], {}),
        ([10, 20, 30, 40, 50, 60], {"unit": "s"}),
    ],
)
def test_the_next_times_lie_on_the_grid(times, options):
    table = pl.DataFrame({"t": times, "y": range(6)})
    found = linear(time="t", target="y", **options).fit(table[:4]).predict()
    assert found["t"].equals(table["t"][4:], check_dtypes=True)
    np.testing.assert_allclose(found["forecast"], [4, 5])


def test_a_pandas_index_of_periods_is_the_time():
    index = pd.period_range("2020Q1", periods=16, freq="Q", name="quarter")
    found = ht.forecast(pd.DataFrame({"y": [1.0, 5, 2, 9] * 4}, index), "y", "1y")
    assert list(map(str, found["quarter"])) == ["2024Q1", "2024Q2", "2024Q3", "2024Q4"]
    np.testing.assert_allclose(found["forecast"], [1, 5, 2, 9], rtol=0.05)


def test_known_sources_and_lookups_reach_the_future():
    prices = pl.DataFrame({"day": map(day, range(23)), "price": np.arange(23.0) ** 2 % 7})
    sizes = pl.DataFrame({"shop": ["a", "b"], "size": [100, 300]})
    table = prices.join(sizes, how="cross").with_columns(sales=pl.col("size") - 3 * pl.col("price"))
    past, later = split(table.select("shop", "day", "sales").sort("shop", "day"), 20)
    sources = {"prices": ht.Source("day", on=[], known=True), "shops": ht.Source()}
    forecaster = linear(3, [ht.Last("prices.price"), "shops.size"], **ROLES, sources=sources)
    forecaster.fit(past, sources={"prices": prices[:20], "shops": sizes})
    found = forecaster.predict(sources={"prices": prices})
    np.testing.assert_allclose(found["forecast"], later["sales"])


@pytest.mark.parametrize(
    ("future", "message"),
    [
        (None, "Pass the values .* as future="),
        (NEXT.drop("promo"), "future= has no column 'promo'"),
        (NEXT[:-2], "does not cover 2 of the 21 rows .* shop 's2' at 2024-07-24"),
        (NEXT.drop("shop"), "several rows for 2024-07-19. Drop the repeats, or add 'shop'"),
    ],
)
def test_the_future_must_hold_the_known_columns(fitted, future, message):
    with pytest.raises(ht.ColumnError, match=message):
        fitted.predict(future)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ht.forecast(PAST, "sales", 7), r"events, not a series.*by=.*ht\.resample"),
        (lambda: ht.forecast(PAST, "sales", "36h", by="shop"), "nearest that is: ahead='2d'"),
        (lambda: ht.forecast(PAST, "sales", 0, by="shop"), "longer than zero"),
        (lambda: ht.forecast(PAST, "sales", 10**6, by="shop"), "past the limit"),
        (lambda: ht.forecast(PAST, "sales", 7, by="shop", quantiles=[90]), "between 0 and 1"),
        (lambda: ht.forecast(PAST.drop("day"), "sales", 7), "no column of dates"),
        (lambda: ht.forecast(PAST.filter(shop="s0"), "shop", 7), "numbers are needed"),
        (lambda: linear(**ROLES, horizon="1d").fit(PAST), "has no horizon"),
        (lambda: linear(**ROLES, response=abs(ht.Col("sales"))).fit(PAST), "cannot be inverted"),
        (lambda: linear().backtest(PAST, 200), "before the first row"),
        (lambda: linear().predict(), "not fitted"),
        (
            lambda: ht.Forecaster(ht.Plan([ht.Lag("temp", 1)], **ROLES), 2, None, "recursive").fit(
                PAST
            ),
            "feeds back only the target, so it has no later values of 'temp'",
        ),
    ],
)
def test_bad_input_names_its_remedy(call, message):
    with pytest.raises(ht.HithertoError, match=message):
        call()
