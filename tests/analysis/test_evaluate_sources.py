"""Backtests of plans that read other tables, or make their own labels."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import hitherto as ht
from tests.analysis.churn import CHURNED, START, churn_plan, shop
from tests.analysis.test_evaluate import Spy, spy_on
from tests.sources.reference import world

pytestmark = pytest.mark.filterwarnings("ignore:.*further past:hitherto.HithertoWarning")


def day(number):
    return START + timedelta(int(number))


@pytest.mark.parametrize("seed", range(8))
def test_a_backtest_gives_the_slow_answer(seed):
    case = world(seed)
    rows = case.rows.with_columns(y=pl.int_range(pl.len()))
    spy = spy_on(case.plan.set_params(target="y"), rows, sources=case.tables)
    expected = case.expected.to_numpy()
    np.testing.assert_allclose(spy.train, expected[spy.labels.astype(int)])
    np.testing.assert_allclose(spy.test, expected[next(ht.Splits(case.plan).split(rows)).test])


@pytest.mark.parametrize(
    ("horizon", "source", "late", "last"),
    [
        (None, {}, None, 15),
        ("2d", {}, None, 14),
        ("2d", {"delay": "3d"}, {"log.x": "1d"}, 10),
        (None, {"delay": 3}, None, 13),
        ("2d", {"known": True}, None, 29),
    ],
)
def test_steps_on_a_source_learn_from_what_had_arrived(horizon, source, late, last):
    log = pl.DataFrame({"day": map(day, range(30)), "x": range(30)})
    rows = log[:20].rename({"x": "y"})
    declared = ht.Source("day", columns={"scaled": ht.Scale("x")}, **source)
    features = [ht.Last("log.scaled"), ht.Last("log.x")]
    plan = ht.Plan(features, "day", None, "y", horizon, delay=late, sources={"log": declared})
    scaled, raw = spy_on(plan, rows, sources={"log": log}).test.T
    assert raw - scaled * np.diff(raw)[0] / np.diff(scaled)[0] == pytest.approx(last / 2)


def test_steps_on_a_source_learn_nothing_from_held_out_entities():
    log = pl.DataFrame({"day": day(0), "who": [*"abc"], "x": [1, 3, 1000]})
    rows = pl.DataFrame({"day": day(1), "who": [*"abc"], "y": [1, 2, 4]})
    plan = ht.Plan(
        [ht.Last(ht.Scale("log.x"))], "day", "who", "y", sources={"log": ht.Source("day")}
    )
    with pytest.warns(ht.HithertoWarning, match="does not vary"):
        spy = spy_on(plan, rows, groups="who", test_groups="c", sources={"log": log})
    assert spy.train.sum() == pytest.approx(0)


@pytest.mark.parametrize(("horizon", "delay", "wait"), [(None, None, 28), ("7d", "7d", 42)])
def test_a_label_waits_for_its_window(horizon, delay, wait, flavour):
    rows, tables = shop()
    plan = churn_plan(horizon=horizon)
    plan.sources["orders"] = ht.Source("placed", delay=delay)
    given = {name: flavour(table) for name, table in tables.items()}
    result = ht.evaluate(plan, flavour(rows), splits=2, sources=given)
    labels = plan.fit(rows, sources=tables).table(rows)["churned"]
    assert labels.has_nulls()
    for train, test in result.backtest.splits:
        assert rows["date"][test].min() - rows["date"][train].max() == timedelta(wait)
    assert result.predictions["actual"].to_list() == labels[result.predictions["row"]].to_list()


def test_a_horizon_gives_the_honest_score():
    """The label is whether the week before a row had no order, which `Since` would give away."""
    rows, tables = shop()
    orders = tables["orders"]

    def idle(by):
        edges = rows.with_columns(edge=pl.col("date") - timedelta(by)).sort("edge")
        found = edges.join_asof(
            orders.sort("placed"),
            left_on="edge",
            right_on="placed",
            by="customer",
            check_sortedness=False,
        )
        return found.with_columns(idle=(pl.col("date") - pl.col("placed")).dt.total_days())

    rows = idle(0).select("customer", "date", y=pl.col("idle") >= 7)
    plan = churn_plan([ht.Since("orders")], target="y", horizon="7d")
    result = ht.evaluate(plan, rows, sources=tables)
    tested = idle(7)[result.predictions["row"]]
    honest = roc_auc_score(tested["y"], tested["idle"])
    assert result.scores["auc"] == pytest.approx(honest)
    assert 0.6 < honest < 0.95


@pytest.mark.parametrize("own", [False, True])
@pytest.mark.parametrize(("horizon", "known"), [(None, 15), ("1d", 15), ("2d", 5)])
def test_a_label_made_with_until_is_known_when_its_event_happens(own, horizon, known):
    failures = {"a": [5, 15, 30], "b": [3, 16, 30]}
    rows = pl.DataFrame(
        [
            {"unit": unit, "day": day(number), "failed": number in days}
            for unit, days in failures.items()
            for number in range(31)
        ]
    )
    sources = None if own else {"failures": rows.filter("failed")}
    plan = ht.Plan(
        [ht.Trend()],
        "day",
        "unit",
        ht.Until("failed" if own else "failures"),
        horizon,
        sources=None if own else {"failures": ht.Source("day")},
    )
    expected = [*range(known + 1), *range(31, 35)]
    assert (
        ht.evaluate(plan, rows, day(16), sources=sources).trials[0].split.train.tolist() == expected
    )
    splits = ht.Splits(plan, day(16), sources=sources)
    assert next(splits.split(rows, np.arange(62))).train.tolist() == expected


def test_a_label_of_the_next_rows_waits_for_the_last_of_them():
    log = pl.DataFrame({"day": map(day, [2, 4, 9, 20, 21, 22]), "x": range(6)})
    rows = pl.DataFrame({"day": map(day, range(22))})
    label = ht.Ahead("log.x", "sum", 2)
    plan = ht.Plan([ht.Trend()], "day", target=label, sources={"log": ht.Source("day")})
    assert next(ht.Splits(plan, day(15), sources={"log": log}).split(rows)).train.tolist() == [
        *range(5)
    ]


@pytest.mark.parametrize("target", ["rul", ht.Clip("rul", 0, 8)])
def test_a_target_that_is_never_known_needs_whole_entities(target):
    rows = pl.DataFrame({"unit": np.arange(50) // 10, "cycle": np.arange(50) % 10})
    rows = rows.with_columns(rul=10 - pl.col("cycle"), s1=pl.col("cycle") * 2, s2=1)
    features = [ht.Rolling(ht.Columns("s*"), "mean", 2)]
    plan = ht.Plan(features, "cycle", "unit", target, delay={"rul": "never"})
    for timed in (plan, ht.Plan(["s1"], None, "unit", target, delay={"rul": "never"})):
        with pytest.raises(ht.PlanError, match="whole entities with groups='unit'"):
            ht.evaluate(timed, rows)
    result = ht.evaluate(plan, rows, groups="unit")
    assert rows["unit"][result.predictions["row"]].n_unique() == 1
    assert result.baseline_name == "the training mean"
    assert list(result.coefficients) == ["s1_mean_2", "s2_mean_2"]


@pytest.mark.parametrize("with_history", [False, True])
@pytest.mark.parametrize("read", ["target", "x"])
def test_computed_labels_of_held_out_groups_do_not_reach_training(read, with_history):
    rows = pl.DataFrame({"day": map(day, np.arange(18) // 3), "who": [*"abc"] * 6})
    rows = rows.with_columns(x=pl.Series([1, 100, 2, 1, 200, 2] * 3))
    label = ht.Col("x") * 1 if read == "x" else ht.Ahead("log.x", "sum", "1d")
    feature = ht.Rolling(read, "max", "all", by=[])
    plan = ht.Plan([feature], "day", "who", label, sources={"log": ht.Source("day")})
    given = {"history": rows[:3] if with_history else None, "sources": {"log": rows}}
    spy = spy_on(plan, rows[3:], groups="who", test_groups="b", **given)
    assert (np.nanmax(spy.train), np.nanmax(spy.test)) == (2, 200)


def test_selectors_conditions_and_ids():
    rows, tables = shop()
    rows = rows.with_row_index("row")
    food = ht.Col("orders.kind") == "food"
    features = [ht.Rolling(ht.Columns("orders.*", "number"), "sum", "28d", where=food)]
    plan = churn_plan([*features, ht.Fill(ht.Lag("churned", "28d"), value=0)], id="row")
    trial = ht.evaluate(plan, rows, model=Spy(), sources=tables, history=rows[:50]).trials[0]
    expected = plan.set_params(output="numpy").fit_transform(rows, sources=tables)
    np.testing.assert_allclose(trial.model.train, expected[trial.split.train])
    np.testing.assert_allclose(trial.model.test, expected[trial.split.test])


def test_splits_serve_scikit_learn():
    rows, tables = shop()
    plan = churn_plan([ht.Since("orders"), ht.Rolling(ht.Columns("orders.a*"), "count", "28d")])
    result = ht.evaluate(plan, rows, splits=2, model=LogisticRegression(), sources=tables)
    table = plan.fit(rows, sources=tables).table(rows)
    for splits, arguments in [
        (ht.Splits(plan, splits=2, sources=tables), [rows]),
        (ht.Splits(plan, splits=2), [table]),
        (ht.Splits(plan, splits=2), [rows, table["churned"]]),
    ]:
        np.testing.assert_equal(list(splits.split(*arguments)), result.backtest.splits)
    kept = table["churned"].is_not_null()
    scores = cross_val_score(
        make_pipeline(plan, LogisticRegression()),
        rows.filter(kept),
        table["churned"].filter(kept),
        scoring="roc_auc",
        cv=ht.Splits(plan, splits=2),
        params={"plan__sources": tables},
    )
    sizes = [len(split.test) for split in result.backtest.splits]
    assert np.average(scores, weights=sizes) == pytest.approx(result.scores["auc"])


def test_with_no_time_a_selected_window_keeps_rows_in_order():
    rows = pl.DataFrame({"x": range(10), "y": range(10)})
    plan = ht.Plan([ht.Rolling(ht.Columns(), "mean", 2)], target="y")
    assert next(ht.Splits(plan).split(rows)).test.tolist() == [8, 9]


def test_sources_are_checked_once():
    rows, tables = shop()
    with pytest.raises(ht.ColumnError, match=r"Pass sources=\{'orders'"):
        ht.evaluate(churn_plan(), rows)
    early = tables | {"orders": tables["orders"].filter(pl.col("placed") < date(2024, 7, 1))}
    with pytest.warns(ht.HithertoWarning, match="'orders' ends at") as caught:
        ht.evaluate(churn_plan(target=CHURNED), rows, splits=2, sources=early)
    assert len(caught) == 1
