from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

import hitherto as ht

ROLES = {"time": "day", "by": "store", "target": "sales"}
SALES = pl.col("sales")


@pytest.fixture(scope="module")
def shops():
    """Three stores over 80 days, in no order, with one missing temperature."""
    rng = np.random.default_rng(0)
    days = [date(2024, 1, 1) + timedelta(day) for day in range(80)]
    table = pl.DataFrame(
        {
            "day": days * 3,
            "store": np.repeat(["b", "c", "a"], 80),
            "city": np.repeat(["Oslo", "Lima", "Oslo"], 80),
            "sales": rng.integers(1, 500, 240),
            "temp": pl.Series(rng.normal(size=240)).scatter(97, None),
            "promo": rng.random(240) < 0.3,
            "sky": rng.choice(["sun", "rain", "fog"], 240),
            "note": rng.choice(["late van", "all well", "till broke twice"], 240),
        }
    )
    return table.sample(fraction=1, shuffle=True, seed=0)


def with_polars(df):
    each = {
        "centred": SALES.rolling_mean(5, center=True),
        "filled": pl.col("temp").backward_fill(),
        "unshifted": SALES.rolling_mean(7),
        "short": SALES.shift(1),
        "lag": SALES.shift(2),
        "window": SALES.shift(2).rolling_std(7),
    }
    ordered = df.sort("store", "day")
    return ordered.with_columns(
        **{name: x.over("store") for name, x in each.items()}, whole=SALES - SALES.mean()
    )


def with_pandas(df):
    df = df.sort_values(["store", "day"])
    sales = df.groupby("store")["sales"]
    return df.assign(
        centred=sales.transform(lambda x: x.astype(float).rolling(5, center=True).mean()),
        filled=df.groupby("store")["temp"].bfill(),
        unshifted=sales.transform(lambda x: x.astype(float).rolling(7).mean()),
        short=sales.shift(1),
        lag=sales.shift(2),
        window=sales.transform(lambda x: x.astype(float).shift(2).rolling(7).std()),
        whole=df["sales"] - df["sales"].mean(),
    )


LEAKS = ["centred", "filled", "unshifted", "short", "whole"]
FEATURES = [*LEAKS, "lag", "window"]


@pytest.mark.parametrize("horizon", ["2d", 2])
def test_finds_each_kind_of_leak_and_says_why(shops, flavour, horizon):
    df = flavour(shops)
    function = with_polars if isinstance(df, pl.DataFrame) else with_pandas
    found = ht.audit(function, df, **ROLES, horizon=horizon)
    assert found.leaks == LEAKS
    assert found.reasons["centred"].startswith("reads later values of 'sales'")
    assert found.reasons["filled"] == "reads later values of 'temp' (seen at 2024-01-18)"
    assert "'sales' within the horizon" in found.reasons["short"]
    assert found.calls < 45


def test_with_no_horizon_only_the_own_target_is_hidden(shops):
    found = ht.audit(with_polars, shops, **ROLES)
    assert found.leaks == ["centred", "filled", "unshifted", "whole"]
    assert found.reasons["unshifted"].startswith("reads 'sales' at its own time")


@pytest.mark.parametrize(
    "function",
    [
        lambda df: with_polars(df).select(FEATURES),
        lambda df: with_polars(df).sort("day").select(FEATURES),
        lambda df: with_polars(df).drop_nulls("window").sort("sales").lazy(),
        lambda df: with_polars(df).drop("store"),
        lambda df: with_pandas(df.to_pandas()).reset_index(drop=True)[FEATURES],
        lambda df: with_pandas(df.to_pandas()).set_index(["store", "day"]),
    ],
)
def test_rows_may_be_sorted_or_dropped(shops, function):
    assert set(ht.audit(function, shops, **ROLES, horizon="2d").leaks) == set(LEAKS)


def test_rows_are_matched_by_a_pandas_index(shops):
    found = ht.audit(lambda df: with_pandas(df)[FEATURES].dropna(), shops.to_pandas(), **ROLES)
    assert set(found.leaks) == set(LEAKS) - {"short"}


def test_dropped_rows_with_nothing_to_match_by_get_a_weaker_check(shops):
    found = ht.audit(
        lambda df: with_polars(df).select("whole", "unshifted", "lag").drop_nulls(), shops, **ROLES
    )
    assert found.leaks == ["whole", "unshifted"]
    assert "may be missed" in found.notes[0]


@pytest.mark.parametrize(
    "feature",
    [
        SALES.max(),
        SALES.median().over("store"),
        SALES.mean().over("day"),
        SALES.shift(7).backward_fill().over("store"),
        pl.len().over("store"),
        pl.col("day").shift(-1).over("store"),
        pl.col("sky").shift(-1).over("store"),
        pl.when(pl.col("day") == date(2024, 2, 2)).then(SALES.shift(-1).over("store")),
        pl.col("temp").fill_null(pl.col("temp").mean()),
        pl.col("temp").interpolate().over("store"),
        SALES.shift(-1).over("store") + 1e12,
    ],
    ids=str,
)
def test_subtler_leaks(shops, feature):
    found = ht.audit(lambda df: df.sort("day").with_columns(x=feature), shops, **ROLES)
    assert found.leaks == ["x"]


def test_a_column_changed_in_place_is_judged(shops):
    def function(df):
        return df.sort("day").with_columns(
            pl.col("temp").backward_fill().over("store"), SALES.log()
        )

    assert ht.audit(function, shops, **ROLES).leaks == ["temp"]


def test_known_columns(shops):
    def function(df):
        return df.sort("day").with_columns(
            warm=pl.col("temp") * 2, soon=pl.col("promo").shift(-1).over("store")
        )

    unsaid = ht.audit(function, shops, **ROLES, horizon="1d")
    assert unsaid.leaks == ["soon"]
    assert any("'warm'" in note for note in unsaid.notes)
    assert ht.audit(function, shops, **ROLES, horizon="1d", known=["promo"]).leaks == ["warm"]


@pytest.mark.parametrize(("horizon", "output"), [(None, "sparse"), ("2d", "frame"), (2, "numpy")])
def test_passes_a_fitted_plan(shops, horizon, output):
    span = 3 if horizon == 2 else "3d"
    features = [
        ht.Rolling("promo", "sum", span),
        ht.Interact(ht.Calendar("weekday"), "promo"),
        ht.OneHot(ht.Fill(ht.Lag("sky", span), value="sun"), "city", drop_first=True),
        ht.Scale(ht.Fill(ht.Lag("temp", span))),
        ht.Rolling(ht.Log("sales"), ["mean", "std", "median"], [span, "all"]),
        ht.Ewm("sales", span),
        ht.Since(),
        ht.Trend(),
        ht.TfIdf(ht.Lag("note", span)),
    ]
    plan = ht.Plan(features, **ROLES, horizon=horizon, known=["promo", "city"], output=output)
    late = pl.col("day") >= date(2024, 3, 1)
    plan.fit(shops.filter(~late))
    for function, df in [(plan.transform, shops.filter(late)), (plan.table, shops.to_pandas())]:
        found = ht.audit(function, df, **ROLES, horizon=horizon)
        assert (found.leaks, found.notes) == ([], [])


def test_fitting_on_the_whole_table_is_a_leak(shops):
    plan = ht.Plan([ht.Scale("temp"), ht.Lag("sales", 1)], **ROLES)
    assert ht.audit(plan.fit_transform, shops, **ROLES).leaks == [plan.get_feature_names_out()[0]]


def test_ties_and_counters_raise_no_alarm():
    rng = np.random.default_rng(1)
    times = datetime(2024, 1, 1) + pd.to_timedelta(np.sort(rng.integers(0, 40, 400)), "h")
    df = pd.DataFrame({"at": times, "id": range(400), "x": rng.random(400), "y": rng.random(400)})

    def function(df):
        df["next"] = df.sort_values("id")["id"].shift(-1)
        df["before"] = df.sort_values("id")["x"].shift(1)
        df = df.sample(frac=1, random_state=0).sort_values("at").reset_index(drop=True)
        return df.assign(sum=df["x"].cumsum())

    original = df.copy()
    assert ht.audit(function, df, "at", target="y").leaks == ["next"]
    assert df.equals(original)


def test_a_column_that_must_not_change_is_spared(shops):
    def function(df):
        assert df["note"].equals(shops["note"][: len(df)])
        return with_polars(df)

    found = ht.audit(function, shops, **ROLES, horizon="2d")
    assert found.leaks == LEAKS
    assert "'note' went unchecked" in found.notes[-1]


def test_random_columns_are_set_aside(shops):
    rng = np.random.default_rng(0)
    found = ht.audit(lambda df: df.with_columns(noise=rng.random(len(df))), shops, **ROLES)
    assert not found.leaks
    assert "noise" not in found.checked
    assert "'noise'" in found.notes[0]


def test_refusals(shops):
    def picky(df):
        assert df.equals(shops)
        return df

    for function, df, roles, message in [
        (picky, shops, ROLES, "Nothing could be checked"),
        (lambda df: None, shops, ROLES, "returned NoneType"),
        (lambda df: df.select("day"), shops, ROLES, "no features"),
        (lambda df: df.group_by("store").agg(SALES.mean()), shops, ROLES, "Keep the time in it"),
        (ht.Plan(["temp"]), shops, ROLES, "its transform method"),
        (with_polars, shops[:1], ROLES, "1 distinct time"),
        (with_polars, shops, ROLES | {"target": "sale"}, "Did you mean 'sales'"),
        (with_polars, shops, {"time": None, "horizon": "1d"}, "clock time"),
    ]:
        with pytest.raises(ht.HithertoError, match=message):
            ht.audit(function, df, **roles)


def test_known_takes_a_selector():
    days = [date(2024, 1, 1) + timedelta(day) for day in range(40)]
    table = pl.DataFrame({"day": days, "price_1": range(40), "temp": range(40, 0, -1)})
    roles = {"time": "day", "horizon": "2d", "known": ht.Columns("price_*")}
    found = ht.audit(lambda df: df.select(cost="price_1", heat="temp"), table, **roles)
    assert found.leaks == ["heat"]
