from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import hitherto as ht


@pytest.fixture
def sales():
    random, n = np.random.default_rng(0), 500
    price, noise = random.normal(2000, 300, n), random.normal(size=n)
    kind = random.choice(["a", "b", "c"], n)
    y = 50 - 0.02 * price + 5 * (kind == "b") + random.normal(0, 0.1, n)
    day = [date(2024, 1, 1) + timedelta(day) for day in range(n)]
    return pl.DataFrame({"day": day, "price": price, "noise": noise, "kind": kind, "y": y})


def plan_of(*features, **roles):
    return ht.Plan(list(features), **({"time": "day", "target": "y"} | roles))


class Spy:
    """A model that keeps what it is given."""

    def fit(self, X, y):
        self.train, self.labels = X, y
        return self

    def predict(self, X):
        self.test = X
        return np.zeros(X.shape[0])


def spy_on(*arguments, **options):
    return ht.evaluate(*arguments, **options, model=Spy()).trials[-1].model


def test_coefficients_are_in_the_features_own_units(sales, flavour):
    plan = plan_of("price", "noise", ht.OneHot("kind", drop_first=True))
    result = ht.evaluate(plan, flavour(sales))
    expected = {"price": -0.02, "noise": 0, "kind_b": 5, "kind_c": 0}
    assert result.coefficients == pytest.approx(expected, rel=0.03, abs=0.1)
    assert result.coefficients["price"] == pytest.approx(-0.02, rel=0.01)
    assert result.scores["mae"] < 0.1 < 4 < result.baseline["mae"]
    assert list(result.gains) == ["price", "OneHot('kind', drop_first=True)", "noise"]
    assert result.predictions["row"].to_list() == [*range(400, 500)]


@pytest.mark.parametrize("task", ["number", "class"])
@pytest.mark.parametrize("text", [False, True])
def test_a_gain_is_the_loss_without_the_feature(sales, task, text):
    frame = sales.with_columns(pl.col("y") // 10, note="sort_" + pl.col("kind"))
    features = ["price", ht.Words("note") if text else ht.OneHot("kind"), "noise"]
    result = ht.evaluate(plan_of(*features), frame, splits=2, task=task)
    loss = "mae" if task == "number" else "log_loss"
    for feature in features:
        rest = plan_of(*(other for other in features if other is not feature))
        without = ht.evaluate(rest, frame, splits=2, task=task).scores[loss]
        assert result.gains[str(feature)] == pytest.approx(without - result.scores[loss], abs=1e-5)


def test_the_users_plan_and_model_are_left_alone(sales):
    plan, model = plan_of(ht.Scale("price")), Ridge()
    ht.evaluate(plan, sales, model=model)
    assert not plan.__sklearn_is_fitted__()
    assert not hasattr(model, "coef_")
    fitted = plan.fit(sales)._fitted
    ht.evaluate(plan, sales)
    assert plan._fitted is fitted


def test_steps_learn_from_training_rows_and_test_rows_read_what_is_known():
    frame = pl.DataFrame({"day": range(10), "y": [1, 2, None, 4, 5, 6, 70, 80, None, 100]})
    spy = spy_on(plan_of(ht.Fill(ht.Lag("y", 2)), horizon=2), frame, test_from=7)
    assert spy.labels.tolist() == [1, 2, 4, 5, 6]
    assert spy.train[:, 0].tolist() == [3, 3, 2, 3, 4]
    assert spy.test[:, 0].tolist() == [6, 80]


def test_no_training_window_overlaps_a_test_window():
    frame = pl.DataFrame({"x": np.arange(100.0), "y": range(100), "part": np.arange(100) // 20})
    plan = ht.Plan([ht.Rolling("x", ["min", "max"], over=8)], target="y")
    for options in ({}, {"groups": "part", "test_groups": [2]}):
        spy = spy_on(plan, frame, max_overlap=0.75, **options)
        first, last = spy.test.min(), spy.test.max()
        apart = [[s, s + 7] for s in range(0, 93, 2) if s + 7 < first or s > last]
        assert spy.train.tolist() == apart


def test_held_out_labels_do_not_reach_training_features():
    frame = pl.DataFrame(
        {"day": range(9), "who": [*"aba"] * 3, "y": [1, 100, 2, 1, 200, 2, 1, 300, 2]}
    )
    plan = plan_of(ht.Rolling("y", "max", over="all"))
    assert np.nanmax(spy_on(plan, frame, groups="who", test_groups="b").train) == 2


def test_cutoffs_read_a_source_and_wait_for_their_labels(flavour):
    months = [date(2024, month, 1) for month in range(2, 7)]
    cutoffs = pl.DataFrame({"day": months * 2, "user": [1] * 5 + [2] * 5, "y": range(10)})
    log = pl.DataFrame(
        {"day": [date(2024, 1, 15), date(2024, 5, 15), date(2024, 6, 15)], "user": 1}
    ).with_columns(paid=pl.Series([1.0, 3.0, 1000.0]))
    spent = ht.Rolling(ht.Scale("log.paid"), "sum", over="40d")
    plan = plan_of(spent, by="user", delay={"y": "45d"}, sources={"log": ht.Source("day")})
    spy = spy_on(plan, flavour(cutoffs), sources={"log": flavour(log)})
    assert spy.labels.tolist() == [0, 1, 2, 5, 6, 7]
    # Scale learns from 1 and 3 alone.
    assert spy.test[0, 0] == pytest.approx(-spy.train[0, 0])
    assert spy.test[0, 0] > 0.5


def test_the_naive_guess_is_the_last_known_value_where_that_is_better():
    frame = pl.DataFrame({"day": [*range(20)] * 2, "id": [0] * 20 + [1] * 20, "y": range(40)})
    result = ht.evaluate(plan_of("id", by="id", horizon=3), frame)
    assert (result.baseline_name, result.baseline["mae"]) == ("the last known value", 3)


@pytest.mark.parametrize(("horizon", "lag"), [(None, 7), ("2d", 7), ("8d", 14), (8, 14)])
def test_the_naive_guess_is_seasonal_where_that_is_better(horizon, lag):
    day = pl.date_range(date(2024, 1, 1), date(2024, 6, 30), eager=True)
    frame = pl.DataFrame({"day": day, "y": day.dt.weekday().cast(int) * 100 + np.arange(len(day))})
    result = ht.evaluate(plan_of(ht.Trend(), horizon=horizon), frame[::-1])
    assert result.baseline_name == f"the value {lag // 7}w earlier"
    assert result.baseline["mae"] == lag


def test_a_model_is_fitted_to_the_response_and_scored_in_the_targets_units():
    y = [1, 2, 4, 8, 16, 32, 64, None, 256, 512]
    frame = pl.DataFrame({"day": range(10), "y": y})
    plan = plan_of("day", response=ht.Col("y") - ht.Lag("y", 1))
    result = ht.evaluate(plan, frame, test_from=6, model=Spy())
    spy = result.trials[0].model
    assert (spy.train[:, 0].tolist(), spy.labels.tolist()) == ([1, 2, 3, 4, 5], [1, 2, 4, 8, 16])
    # Day 8 has no lag, and gets the baseline's last known value.
    assert result.predictions["predicted"].to_list() == [32, 64, 256]
    assert result.scores["mae"] == 160


@pytest.mark.parametrize("model", [None, Ridge()])
def test_gains_with_a_response_are_in_the_targets_units(sales, model):
    frame = sales.with_columns(y=(pl.col("y") / 5).exp())

    def run(*features):
        return ht.evaluate(plan_of(*features, response=ht.Log("y")), frame, model=model)

    result, kind = run("price", ht.OneHot("kind")), ht.OneHot("kind")
    assert result.coefficients["price"] == pytest.approx(-0.004, rel=0.02)
    assert result.gains["price"] == pytest.approx(run(kind).scores["mae"] - result.scores["mae"])
    alone = run("price")
    flat = np.abs(frame["y"][400:] - np.exp(frame["y"][:400].log().mean())).mean()
    assert alone.gains["price"] == pytest.approx(flat - alone.scores["mae"])


def test_responses_that_cannot_be_fitted(sales):
    with pytest.raises(ht.PlanError, match="predicted as a class"):
        ht.evaluate(plan_of("price", response=ht.Col("y") * 2), sales, task="class")
    with pytest.raises(ht.ColumnError, match="is missing in the training rows"):
        ht.evaluate(plan_of("price", response=ht.Col("y") - ht.Lag("y", 450)), sales)


def test_classes(sales, flavour):
    result = ht.evaluate(plan_of("price", "y", target="kind"), flavour(sales))
    chances = result.predictions.select("p_a", "p_b", "p_c")
    assert chances.sum_horizontal().to_numpy() == pytest.approx(1)
    assert result.baseline["auc"] == 0.5
    assert result.baseline["log_loss"] == pytest.approx(np.log(3), abs=0.03)
    assert result.predictions.filter(actual="b")["predicted"].unique().to_list() == ["b"]
    assert max(result.coefficients["y"].items(), key=lambda item: item[1])[0] == "b"


def test_text_stays_sparse():
    frame = pl.DataFrame({"note": [f"w{n} {'good' if n % 2 else 'bad'}" for n in range(400)]})
    frame = frame.with_columns(y=pl.int_range(400) % 2, size=pl.int_range(400) * 1e6)
    for model in (None, LogisticRegression()):
        features = ["size"] * (model is None) + [ht.TfIdf("note")]
        result = ht.evaluate(ht.Plan(features, target="y"), frame, model=model)
        assert sparse.issparse(result.trials[0].design.train)
        assert result.scores["accuracy"] == 1
        assert max(result.coefficients, key=result.coefficients.get) == "note_tfidf_good"


def test_missing_values_are_filled_only_for_a_model_that_needs_it(sales):
    plan = plan_of("price", ht.Lag("y", 1))
    assert ht.evaluate(plan, sales, model=Ridge()).scores["r2"] > 0.8
    boosted = ht.evaluate(plan, sales, model=HistGradientBoostingRegressor(max_iter=1))
    assert np.isnan(boosted.trials[0].design.train[0, 1])
    assert boosted.coefficients == {}
    with pytest.raises(ht.HithertoError, match="Fill those of 'y_lag_1'"):
        ht.evaluate(plan, sales, model=make_pipeline(StandardScaler(), Ridge()))


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([5.0] * 10, "'y' is constant: it is 5 in every row"),
        ([None] * 10, "'y' is missing in every row"),
        (["no"] * 10, "one class only, 'no', in every row"),
        (["no"] * 8 + ["yes"] * 2, "one class only, 'no', in every training row"),
        ([1.0, 2.0, np.inf], "infinite in row 2"),
        ([1.0, 2.0], "Too few rows to split"),
        ([], "missing in every row"),
    ],
)
def test_bad_targets(y, message):
    with pytest.raises(ht.ColumnError, match=message):
        ht.evaluate(plan_of("day"), pl.DataFrame({"day": range(len(y)), "y": y}))


def test_bad_arguments(sales):
    with pytest.raises(ht.PlanError, match="no target"):
        ht.evaluate(ht.Plan(["price"]), sales)
    with pytest.raises(ht.PlanError, match="gives no probabilities"):
        ht.evaluate(plan_of("price", target="kind"), sales, model=LinearSVC())
    with pytest.raises(ht.PlanError, match="such as Ridge"):
        ht.evaluate(plan_of("price"), sales, model="ridge")
    with pytest.raises(ht.PlanError, match="clock time"):
        ht.evaluate(plan_of(ht.Lag("y", "1d"), time=None, horizon="1d"), sales)


def test_bike_rentals(data):
    known = ["yr", "holiday", "workingday", "temp", "hum", "windspeed", "weekday", "weathersit"]
    features = [
        *known[:6],
        ht.OneHot("weekday", "weathersit", ht.Calendar("hour", "month")),
        ht.Interact(ht.Calendar("hour"), "workingday"),
        ht.Lag("cnt", ["24h", "48h", "168h"]),
        ht.Rolling("cnt", "mean", over=["24h", "168h"]),
    ]
    bikes = ht.read(data / "bike_hour.csv")
    for count, horizon, rows, mae, r2 in [
        (8, None, 13_003, 81.182, 0.7574),
        (10, "24h", 12_980, 58.462, 0.8601),
    ]:
        plan = ht.Plan(features[:count], ["dteday", "hr"], None, "cnt", horizon, known)
        result = ht.evaluate(plan, bikes, "2012-07-01", model=Ridge(alpha=1))
        assert tuple(map(len, result.trials[0].split)) == (rows, 4376)
        assert (round(result.scores["mae"], 3), round(result.scores["r2"], 4)) == (mae, r2)


def test_activities(data):
    subjects = pl.concat(
        pl.read_csv(data / f"chest_accel/{subject}.csv", has_header=False, infer_schema=False)
        .select(pl.nth(place + 1).cast(int).alias(name) for place, name in enumerate("xyzl"))
        .with_columns(subject=subject)
        for subject in (3, 4, 10, 11, 12, 13, 14, 15)
    )
    features = [
        ht.Rolling(a, stat, over=104) for stat in ("mean", "std", "min", "max") for a in "xyz"
    ]
    features += [ht.Spectrum(a, 104, g, 52) for g in ("peak", "centroid", "entropy") for a in "xyz"]
    result = ht.evaluate(
        ht.Plan(features, by="subject", target="l"),
        subjects,
        groups="subject",
        test_groups=[13, 14, 15],
        max_overlap=0.5,
        model=RandomForestClassifier(50, min_samples_leaf=3, random_state=0),
    )
    assert tuple(map(len, result.trials[0].split)) == (10_964, 5519)
    assert round(result.baseline["accuracy"], 4) == 0.4269
    assert result.scores["accuracy"] == pytest.approx(0.5383, abs=0.02)


def random_events(seed):
    """Three entities with gaps, ties and missing labels, in no order. A label names its row."""
    random, n = np.random.default_rng(seed), 150
    day = [date(2024, 1, 1) + timedelta(int(day)) for day in random.integers(60, size=n)]
    y = np.where(random.random(n) < 0.1, np.nan, np.arange(n))
    return pl.DataFrame({"day": day, "who": random.integers(3, size=n), "id": range(n), "y": y})


@pytest.mark.parametrize("seed", range(4))
def test_a_backtest_sees_what_a_forecaster_would_have(seed, flavour):
    events, horizon, late = random_events(seed), seed % 4, seed % 3
    cut = date(2024, 1, 1 + 8 * (seed % 2))
    frame, earlier = events.filter(pl.col("day") >= cut), events.filter(pl.col("day") < cut)
    features = [ht.Rolling("y", "mean", "9d"), ht.Ewm("y", "5d", by=[])]
    plan = plan_of(*features, by="who", horizon=f"{horizon}d", delay={"y": f"{late}d"})
    result = ht.evaluate(plan, flavour(frame), splits=3, model=Spy(), history=flavour(earlier))
    expected = plan.set_params(output="numpy").fit_transform(frame, history=earlier)
    for trial in result.trials:
        (train, test), start = trial.split, frame["day"][trial.split.test].min()
        known = (pl.col("day") < start) & (pl.col("day") <= start - timedelta(horizon + late))
        assert trial.model.labels.tolist() == frame.filter(known)["y"].drop_nans().to_list()
        np.testing.assert_allclose(trial.model.train, expected[train])
        np.testing.assert_allclose(trial.model.test, expected[test])


@pytest.mark.parametrize("over", [5, "6d"])
@pytest.mark.parametrize("options", [{"splits": 2}, {"groups": "week", "splits": 2}])
@pytest.mark.parametrize("seed", range(4))
def test_thinned_windows_share_no_row_with_a_test_window(seed, options, over):
    events = random_events(seed).with_columns(week=pl.col("day").dt.week() // 3)
    # A row's place among its entity's, so that a window's least and greatest bound it.
    events = events.with_columns(
        place=pl.col("day").rank("ordinal").over("who") + 1000 * pl.col("who")
    )
    early = pl.col("day") < date(2024, 1, 1 + 8 * (seed % 2))
    plan = plan_of(ht.Rolling("place", ["min", "max"], over), by="who", horizon=f"{seed // 2}d")
    result = ht.evaluate(
        plan,
        events.filter(~early),
        max_overlap=0.8,
        model=Spy(),
        history=events.filter(early),
        **options,
    )
    for trial in result.trials:
        train, test = trial.model.train, trial.model.test
        assert not ((train[:, [0]] <= test[:, 1]) & (train[:, [1]] >= test[:, 0])).any()


def test_held_out_labels_do_not_reach_training_through_the_history():
    frame = pl.DataFrame({"day": range(12), "who": [*"aba"] * 4, "y": [1, 100, 2, 1, 200, 2] * 2})
    plan = plan_of(ht.Rolling("y", "max", over="all"))
    for history in (frame[:3], frame):
        spy = spy_on(plan, frame[3:], groups="who", test_groups="b", history=history)
        assert np.nanmax(spy.train) == 2


def test_held_out_groups_are_compared_with_their_own_past_if_the_plan_reads_it():
    frame = pl.DataFrame({"day": [*range(20)] * 3, "id": np.arange(60) // 20, "y": range(60)})
    for feature, name in [(ht.Lag("y", 1), "the last known value"), ("day", "the training mean")]:
        assert ht.evaluate(plan_of(feature, by="id"), frame, groups="id").baseline_name == name


def test_classes_may_be_fractions(sales):
    stars = sales.with_columns(y=pl.col("kind").replace_strict({"a": 2.5, "b": 10.5, "c": 3.0}))
    result = ht.evaluate(plan_of(ht.OneHot("kind")), stars, task="class")
    assert result.predictions["predicted"].to_list() == stars["y"][400:].to_list()
    assert result.predictions["actual"].to_list() == stars["y"][400:].to_list()
    assert max(result.coefficients["kind_b"].items(), key=lambda item: item[1])[0] == 10.5


def test_a_class_that_only_the_test_has_is_pointed_out():
    frame = pl.DataFrame({"day": range(20), "y": [*"ab"] * 9 + ["a", "new"]})
    with pytest.warns(ht.HithertoWarning, match="the class 'new', which their training rows lack"):
        ht.evaluate(plan_of("day"), frame)


def test_models_that_do_not_fit_the_job(sales):
    class Blank(Spy):
        def predict(self, X):
            return np.full(len(X), np.nan)

    boosted = HistGradientBoostingRegressor()
    for plan, options, message in [
        (plan_of("price"), {"model": Ridge(), "task": "class"}, "Ridge predicts a number, but"),
        (plan_of("price", target="kind"), {"model": Ridge()}, "Use a classifier"),
        (plan_of("price"), {"model": LogisticRegression()}, "or predict a number"),
        (plan_of("price"), {"model": Blank()}, "predictions are missing"),
        (plan_of(ht.OneHot("kind"), output="sparse"), {"model": boosted}, "dense data is required"),
    ]:
        with pytest.raises(ht.HithertoError, match=message):
            ht.evaluate(plan, sales, **options)
