"""Suggesting over several tables, for labels, for signals and for the user's own model."""

import runpy
import sys
from datetime import timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.tree import DecisionTreeRegressor

import hitherto as ht
from hitherto.analysis.suggest.setting import Setting

AMPLE = "10m"
START = np.datetime64("2024-01-01")
ROLES = {"time": "placed", "by": "customer"}
EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def tables():
    rng, n = np.random.default_rng(0), 3000
    orders = {
        "order": range(n),
        "customer": rng.integers(0, 40, n),
        "placed": START + np.sort(rng.integers(0, 400, n)),
        "product": rng.integers(0, 9, n),
        "amount": rng.gamma(2, 20, n),
    }
    customers = {"customer": range(40), "born": START - rng.integers(7000, 9000, 40)}
    return {
        "orders": pl.DataFrame(orders),
        "products": pl.DataFrame({"product": range(9), "kind": ["food", "toys", "books"] * 3}),
        "customers": pl.DataFrame(customers).with_columns(city=pl.col("customer") % 2),
    }


@pytest.fixture(scope="module")
def rows(tables):
    """The target is a month's spend on food, plus a tenth of the age in days, and noise of 1."""
    rows = ht.cutoffs(tables["orders"], "placed", "customer", "14d")
    food = tables["orders"].filter(pl.col("product") % 3 == 0)
    spend = [
        food.filter(pl.col("placed").is_between(day - timedelta(30), day, "left"), customer=who)
        .get_column("amount")
        .sum()
        for who, day in rows.rows()
    ]
    age = (rows["placed"] - tables["customers"]["born"][rows["customer"]]).dt.total_days()
    return rows.with_columns(
        y=age / 10 + pl.Series(spend) + np.random.default_rng(0).normal(size=len(rows))
    )


def declared(rows, sources, **roles):
    given = ROLES | {"target": "y", "horizon": None, "known": ()} | roles
    return Setting.of(rows, None, 45, sources, **given).arguments()["sources"]


def test_finds_a_filtered_sum_and_an_age_in_plain_tables(rows, tables):
    plan = ht.suggest(rows, "y", **ROLES, sources=tables, budget=AMPLE)
    assert plan.sources == {
        "orders": ht.Source(time="placed"),
        "products": ht.Source(on="product", of="orders"),
        "customers": ht.Source(),
    }
    assert "Took 'orders' for Source(time='placed')." in plan.notes
    assert plan.left_out["orders.order"] == "it numbers the rows"
    assert len(plan.features) <= 4
    assert set(map(repr, plan.features)) >= {
        "Fill(Rolling('orders.amount', 'sum', '30d', where=Col('products.kind') == 'food'))",
        "Fill(Col('placed') - 'customers.born')",
    }
    assert ht.evaluate(plan, rows, sources=tables).scores["mae"] < 1


def test_proposes_chained_keys_one_timeline_and_files(rows, tables, flavour, tmp_path):
    days = START + np.arange(400)
    tables["customers"].write_parquet(tmp_path / "customers.parquet")
    sources = {
        "weather": flavour(pl.DataFrame({"city": [0, 1] * 400, "day": days.repeat(2), "t": 1.0})),
        "rates": flavour(pl.DataFrame({"day": days, "rate": 0.1})),
        "customers": tmp_path / "customers.parquet",
    }
    assert declared(flavour(rows), sources) == {
        "weather": ht.Source(time="day", on={"customers.city": "city"}),
        "rates": ht.Source(time="day", on=[]),
        "customers": ht.Source(),
    }


def test_declarations_are_kept_however_they_are_paired(rows, tables):
    source, orders = ht.Source("placed", delay="2d", columns={"gap": ht.Since()}), tables["orders"]
    for given in (
        {"orders": (source, orders)},
        {"orders": [orders, source]},
        ({"orders": source}, {"orders": orders}),
    ):
        assert declared(rows, given) == {"orders": source}


@pytest.mark.parametrize(
    ("change", "message", "remedy"),
    [
        (lambda df: df.with_columns(sent="placed"), "times 'placed', 'sent'", ht.Source("placed")),
        (lambda df: df.unique("customer", keep="last"), "may lie after a row's time", ht.Source()),
        (lambda df: df.drop("placed"), "but no time", ht.Source("TIME")),
        (
            lambda df: df.rename({"customer": "who"}),
            "shares no key",
            ht.Source("placed", {"customer": "THEIRS"}),
        ),
        (lambda df: df.clear(), "no rows to search", None),
        (lambda df: ht.Source("placed"), "needs one table", None),
        (
            lambda df: df.select("customer", at=df["placed"].dt.strftime("%m/%d/%y")),
            "'at' of the source 'orders' seems to hold dates as text",
            None,
        ),
        (lambda df: df.cast({"customer": pl.String}), "different types", None),
    ],
)
def test_a_table_that_could_be_two_things_is_refused(rows, tables, change, message, remedy):
    with pytest.raises(ht.HithertoError, match=message) as raised:
        ht.suggest(rows, "y", **ROLES, sources={"orders": change(tables["orders"])})
    assert remedy is None or f"(ht.{remedy!r}, table)" in str(raised.value)


def test_a_log_is_not_taken_as_all_past_for_rows_with_no_time(rows, tables):
    with pytest.raises(ht.ColumnError, match="the rows have no time"):
        declared(rows.drop("placed"), {"orders": tables["orders"]}, time=None)


def test_a_label_is_made_and_waited_for(tables):
    rows = ht.cutoffs(tables["orders"], "placed", "customer", "7d")
    label = ht.Col(ht.Ahead("orders.amount", "sum", "28d"), name="spend")
    roles = ROLES | {"target": label, "horizon": None, "known": ()}
    setting = Setting.of(rows, None, 45, tables, **roles)
    assert setting.reads_target
    for train, test in setting.splits().split(setting.data):
        times = setting.data["placed"]
        assert times[test].min() - times[train].max() == timedelta(28)
    # Orders come at random, so only a leak could foretell them.
    plan = ht.suggest(rows, label, **ROLES, sources=tables, budget=AMPLE)
    assert plan.target is label
    assert ht.evaluate(plan, rows, sources=tables).scores["r2"] < 0.1


def test_the_targets_past_is_read_only_when_it_is_known():
    walk = np.random.default_rng(0).normal(size=200).cumsum()
    table = pl.DataFrame({"day": START + np.arange(200), "Level": walk})
    plan = ht.suggest(table, "Level", budget=AMPLE)
    assert "Level" not in plan._resolve().columns
    assert "The past of 'Level' was not read" in plan.explain()
    for delay in (0, "3d"):
        plan = ht.suggest(table, "Level", delay={"level": delay}, budget=AMPLE)
        assert "Level" in plan._resolve().columns
        assert plan.delay == {"Level": delay}
    plan = ht.suggest(table, ht.Col("Level") * 2, budget=AMPLE)
    assert "Level" not in plan._resolve().columns
    with pytest.raises(ht.PlanError, match="must hold out whole entities"):
        ht.suggest(table, "Level", delay={"Level": "never"})
    with pytest.raises(ht.ColumnError, match="no column 'levl'"):
        ht.suggest(table, "Level", delay={"levl": "1d"})


def test_a_target_that_is_never_known_is_tested_on_other_entities():
    rng, cycle = np.random.default_rng(0), np.tile(np.arange(40), 6)
    life = rng.integers(40, 90, 6).repeat(40) - cycle
    table = pl.DataFrame({"unit": np.arange(6).repeat(40), "cycle": cycle, "life": life})
    table = table.with_columns(wear=rng.normal(-life, 3), autopsy=rng.normal(life, 1))
    late = {"life": "never", "autopsy": "never"}
    plan = ht.suggest(table, "life", "cycle", "unit", delay=late, budget=AMPLE)
    assert plan.left_out == {"autopsy": "it is never at hand"}
    assert "The backtest held out whole entities." in plan.notes
    assert ht.evaluate(plan, table, groups="unit", splits=3).scores["mae"] < 3


def test_the_users_model_keeps_what_only_it_can_use():
    rng = np.random.default_rng(0)
    table = pl.DataFrame(rng.uniform(-1, 1, (800, 4)), ["a", "b", "c", "d"])
    table = table.with_columns(y=(pl.col("a") * 7).sin().sign() + pl.col("b") / 2)
    model = DecisionTreeRegressor(min_samples_leaf=5, random_state=0)
    plan = ht.suggest(table, "y", model=model, budget=AMPLE)
    assert plan._resolve().columns == ["a", "b"]
    assert ht.evaluate(plan, table, model=model).scores["r2"] > 0.9
    shifted = ht.suggest(table, "y", model=model, response=ht.Col("y") + 1000, budget=AMPLE)
    assert shifted._resolve().columns == ["a", "b"]
    with pytest.raises(ht.HithertoError, match="max_iter"):
        ht.suggest(table, "y", model=HistGradientBoostingRegressor(max_iter=0))


def test_features_are_chosen_for_the_response():
    rng = np.random.default_rng(0)
    table = pl.DataFrame(rng.uniform(0, 2, (300, 2)), ["a", "b"])
    table = table.with_columns(y=(2 * pl.col("a") - pl.col("b") + rng.normal(0, 0.05, 300)).exp())
    plan = ht.suggest(table, "y", known=["a", "b"], response=ht.Log("y"), budget=AMPLE)
    assert (sorted(plan.features), plan.response) == (["a", "b"], ht.Log("y"))


def test_a_signal_is_told_by_the_correlation_of_its_axes():
    rng = np.random.default_rng(0)
    together = np.tile([0, 1], 4).repeat(500)
    x, noise = rng.normal(size=(2, 4000))
    table = pl.DataFrame(
        {
            "who": np.arange(4).repeat(1000),
            "at": pl.Series(np.tile(np.arange(1000), 4) * 20, dtype=pl.Datetime("ms")),
            "x": x,
            "y": np.where(together, 0.6 * x + 0.8 * noise, noise),
            "state": np.where(together, "walk", "ride"),
        }
    )
    plan = ht.suggest(table, "state", "at", "who", budget=AMPLE)
    assert any("Correlation(" in repr(step) for step in plan.features)
    assert "The backtest held out whole entities." in plan.notes
    assert ht.evaluate(plan, table, groups="who").scores["accuracy"] > 0.9


def test_a_sample_reads_only_its_own_entities_rows():
    who, day = np.arange(3000).repeat(4), np.tile(np.arange(4), 3000)
    rows = pl.DataFrame({"customer": who, "placed": START + day, "y": np.sin(who)})
    log = rows.rename({"y": "x"})
    setting = Setting.of(rows, None, 0.1, {"log": log}, **ROLES, target="y", horizon=None, known=())
    assert set(setting.tables["log"].data["customer"]) == set(setting.data["customer"])
    assert len(setting.data) < len(rows) / 2


def test_the_turbofan_example_reaches_its_figure(data, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["turbofan.py", str(data / "turbofan")])
    assert runpy.run_path(str(EXAMPLES / "turbofan.py"))["rmse"] <= 13
