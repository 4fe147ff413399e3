from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

import hitherto as ht
from hitherto.analysis.cutter import Split
from hitherto.analysis.suggest.clock import Pace
from hitherto.analysis.suggest.ridge import Ridge
from hitherto.analysis.target import Target
from hitherto.cli import main
from hitherto.io.frames import Frame
from hitherto.time.timeline import timeline_of

# Enough for a cold start on a busy machine. Each search ends long before it.
AMPLE = "10m"


def days(count):
    return [date(2022, 1, 1) + timedelta(day) for day in range(count)]


@pytest.fixture(scope="module")
def shops():
    """Sales are each store's size, times 1.5 on Saturdays, plus 30 in a promotion; noise of 2."""
    rng = np.random.default_rng(0)
    table = pl.DataFrame({"day": days(140) * 3, "store": np.repeat(["a", "b", "c"], 140)})
    promo = rng.random(420) < 0.3
    saturday = table["day"].dt.weekday().to_numpy() == 6
    sales = np.repeat([50, 100, 200], 140) * (1 + saturday / 2) + 30 * promo
    return table.with_columns(promo=promo, sales=sales + rng.normal(0, 2, 420))


@pytest.fixture(scope="module")
def customers():
    rng = np.random.default_rng(1)
    age, plan = rng.normal(size=600), rng.choice(["free", "pro", "team"], 600)
    left = rng.random(600) < 1 / (1 + np.exp(1 - 2 * age + 2 * (plan == "pro")))
    return pl.DataFrame(
        {"age": age, "plan": plan, "noise": rng.random(600), "left": np.where(left, "yes", "no")}
    )


def sources(plan):
    return set(plan._resolve().columns)


def test_forecasts_near_the_noise_and_the_same_each_time(shops):
    roles = {"by": "store", "horizon": "2d", "known": ["promo"], "budget": AMPLE}
    train = shops.filter(pl.col("day") < date(2022, 4, 23))
    plan = ht.suggest(train, "sales", **roles)
    assert not plan.__sklearn_is_fitted__()
    assert (plan.time, plan.by, plan.horizon) == ("day", "store", "2d")
    assert "Rows are 1d apart." in plan.notes
    assert "The target repeats every 7d." in plan.notes
    assert ht.evaluate(plan, shops, test_from="2022-04-23").scores["mae"] < 3
    assert not any(column.has_nulls() for column in plan.fit_transform(train))
    assert (
        ht.suggest(train.to_pandas().set_index("day"), "sales", **roles).features == plan.features
    )


def test_asks_for_the_entity_when_times_repeat(shops, flavour):
    with pytest.raises(ht.ColumnError, match=r"""pass by="store"\. .* by=\[\]"""):
        ht.suggest(flavour(shops), "sales")


def test_finds_a_cycle_that_no_calendar_has():
    hours = np.arange(900)
    level = np.sin(2 * np.pi * hours / 12.42) + np.random.default_rng(0).normal(0, 0.3, 900)
    table = pl.DataFrame({"date": np.array(days(38))[hours // 24].tolist(), "hr": hours % 24})
    plan = ht.suggest(table.with_columns(tide=level), "tide", horizon="3d", budget=AMPLE)
    assert plan.time == ["date", "hr"]
    assert any(repr(step).startswith("Seasonal('12h25m") for step in plan.features)


@pytest.mark.parametrize(
    ("times", "step", "slack"),
    [
        (pl.date_range(date(2020, 1, 1), date(2023, 1, 1), "1mo", eager=True), "1mo", None),
        (pl.date_range(date(2020, 1, 31), date(2023, 1, 1), "1mo", eager=True), "1mo", None),
        (pl.Series([day for day in days(60) if day.weekday() < 5]), "1bd", None),
        (
            pl.Series(np.arange(99) * 300_000 + np.arange(99) ** 2 % 701, dtype=pl.Datetime("ms")),
            "5m",
            "1m40s",
        ),
    ],
)
def test_the_sampling_step(times, step, slack):
    table, _ = Frame(pl.DataFrame({"at": times})).read([], ["at"])
    pace = Pace.of(timeline_of(table, ()), in_rows=False)
    assert (pace.is_regular, pace.span(1), pace.slack) == (True, step, slack)


def test_the_date_of_an_export_is_not_the_time(customers):
    assert ht.suggest(customers.with_columns(on=date(2024, 1, 1)), "left", budget=0.01).time is None


def test_classes_with_no_time(customers):
    plan = ht.suggest(customers, "left", budget=AMPLE)
    assert {"age", "plan"} <= sources(plan)
    assert plan.time is None
    assert not plan.left_out
    assert ht.evaluate(plan, customers).scores["auc"] > 0.8


def test_a_table_sorted_by_its_class_gets_no_history():
    rng, kind = np.random.default_rng(0), np.repeat([0, 1], 600)
    table = pl.DataFrame({"x": 3 * kind + rng.normal(size=1200), "kind": kind})
    assert not ht.suggest(table, "kind", budget=AMPLE)._resolve().history_nodes


def test_text():
    rng = np.random.default_rng(0)
    good = rng.random(200) < 0.5
    filler = rng.choice([f"word{chr(97 + k)}" for k in range(26)], (200, 5))
    notes = [
        " ".join([*words, "great" if is_good else "awful"])
        for words, is_good in zip(filler, good, strict=True)
    ]
    table = pl.DataFrame({"note": notes, "good": good})
    plan = ht.suggest(table, "good", budget=AMPLE)
    assert ht.evaluate(plan, table).scores["accuracy"] == 1


def left_out(table, target, **options):
    return ht.suggest(table, target, budget=0.01, **options).left_out


def test_leaves_out_what_gives_a_number_away():
    rng = np.random.default_rng(0)
    casual, registered = rng.integers(1, 200, (2, 500))
    total, price = casual + registered, rng.uniform(1, 9, 500)
    table = pl.DataFrame(
        {
            "row": range(500),
            "same": 1,
            "casual": casual,
            "registered": registered,
            "price": price,
            "takings": price * total,
            "root": np.sqrt(total).round(3),
            "band": np.array(["low", "mid", "high"])[np.digitize(total, [150, 250])],
            "close": total + rng.normal(0, 5, 500),
            "total": total,
        }
    )
    found = left_out(table, "total")
    assert found.keys() == set(table.columns) - {"close", "total"}
    assert found["casual"].endswith(("casual + registered = total", "registered + casual = total"))
    assert found["price"].endswith("takings / price = total")
    assert "casual" not in left_out(table, "total", known=["casual", "registered"])


def test_leaves_out_what_gives_a_class_away(customers):
    left, age = pl.col("left") == "yes", pl.col("age")
    table = customers.with_columns(
        reason=pl.when(left & (pl.col("noise") < 0.7)).then("plan"),
        refund=pl.when(left).then(pl.col("noise")).otherwise(0),
        status=pl.when(left).then(pl.lit("gone")).otherwise("plan"),
        score=left + pl.col("noise"),
        hint=left + age,
    )
    assert left_out(table, "left").keys() == {"reason", "refund", "status", "score"}


def test_the_last_price_is_no_give_away():
    walk = np.random.default_rng(0).normal(1, 1, 3001).cumsum()
    table = pl.DataFrame({"day": days(3000), "before": walk[:-1], "price": walk[1:]})
    assert not left_out(table, "price")


def test_noise_gives_a_plan_that_says_so():
    rng = np.random.default_rng(0)
    plan = ht.suggest(pl.DataFrame(rng.random((300, 2)), ["x", "y"]), "y", budget=AMPLE)
    assert plan.features == ["x"]
    assert "No feature beat a constant guess" in plan.explain()


def test_a_big_table_is_sampled_and_a_short_budget_says_so():
    hours = pl.datetime_range(datetime(2000, 1, 1), datetime(2009, 1, 1), "1h", eager=True)
    table = pl.DataFrame({"at": hours, "y": np.random.default_rng(0).random(len(hours))})
    text = ht.suggest(table, "y", budget=0.01).explain()
    assert "a sample of 2,000" in text
    assert "The budget ran out" in text


def test_the_quick_backtest_agrees_with_scikit_learn():
    from scipy import sparse
    from sklearn.linear_model import Ridge as Reference

    rng = np.random.default_rng(0)
    blocks = [rng.normal(size=(90, 2)), np.eye(3)[rng.integers(3, size=90)], rng.random((90, 1))]
    y = np.hstack(blocks) @ np.arange(6) + rng.normal(size=90)
    splits = [Split(np.arange(end - 2), np.arange(end, end + 20)) for end in (50, 70)]

    def expected(*places):
        X = np.hstack([blocks[place] for place in places])
        errors = [Reference().fit(X[a], y[a]).predict(X[b]) - y[b] for a, b in splits]
        return pytest.approx(np.abs(errors).mean(), rel=1e-6)

    ridge = Ridge(splits, Target("y", y), 1000)
    ridge.add(ridge.cut(blocks[0]))
    ridge.add(ridge.cut(sparse.csr_array(blocks[1])))
    assert ridge.losses_with(ridge.cut(blocks[2])).mean() == expected(0, 1, 2)
    assert ridge.losses_without(1).mean() == expected(0)
    assert ridge.losses_with(ridge.cut(blocks[1][:, :1])) is ridge.losses
    ridge.remove(0)
    assert ridge.losses.mean() == expected(1)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda df: df.with_columns(sales=5), {}, "constant"),
        (lambda df: df.with_columns(sales=None), {}, "missing in every row"),
        (lambda df: df.with_columns(sales=pl.lit("up")), {}, "one class only"),
        (lambda df: df[:7], {}, "Too few rows to split: 7"),
        (lambda df: df[:0], {}, "Too few rows to split: 0"),
        (lambda df: df.select("sales"), {"by": None}, "nothing to predict"),
        (lambda df: df.drop("day"), {"horizon": "1d"}, "no date or datetime column"),
        (lambda df: df.rename({"sales": "sale"}), {}, "Did you mean 'sale'"),
        (lambda df: df, {"horizon": "1y"}, "Too few rows to split"),
        (lambda df: df, {"budget": 0}, "budget="),
        (lambda df: df, {"budget": "soon"}, "budget= is a time such as"),
        (lambda df: df.with_columns(day=df["day"].dt.strftime("%m/%d/%y")), {}, "dates as text"),
        (lambda df: df, {"known": ["sales"]}, "cannot be known"),
    ],
)
def test_refusals(shops, change, options, message):
    with pytest.raises(ht.HithertoError, match=message):
        ht.suggest(change(shops), "sales", **{"by": "store"} | options)


def test_the_command_writes_a_plan_that_builds(shops, tmp_path, capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as exit:
            main([str(argument) for argument in arguments])
        return exit.value.code

    data, plan = tmp_path / "shops.csv", tmp_path / "plan.toml"
    shops.with_columns(tax=pl.col("sales") / 5).write_csv(data)
    assert run("suggest", data, "--target", "sales") == 1
    assert "pass --by store" in capsys.readouterr().err
    options = ["--target", "sales", "--by", "store", "--ignore", "promo", "--budget", "200ms"]
    assert run("suggest", data, *options, "-o", plan) == 0
    text = plan.read_text()
    assert "# Took 'day' for the time." in text
    assert "# Left out 'tax', as it gives the target away" in text
    assert run("build", plan, data, "-o", tmp_path / "out.csv") == 0
    assert run("suggest", data, *options, "-o", data) == 1


def test_the_command_keeps_entities_apart_that_look_like_one_number(shops, tmp_path, capsys):
    data = tmp_path / "shops.csv"
    shops.with_columns(pl.col("store").replace(list("abc"), ["1.1", "1.10", "1.2"])).write_csv(data)
    with pytest.raises(SystemExit):
        main(["suggest", str(data), "--target", "sales", "--by", "store", "--budget", "200ms"])
    assert "# Rows are 1d apart.\n" in capsys.readouterr().out


def test_known_takes_a_selector_which_picks_neither_the_time_nor_the_target():
    rng = np.random.default_rng(0)
    promo, temp = rng.integers(0, 2, 200), rng.normal(size=200)
    table = pl.DataFrame({"day": days(200), "promo": promo, "temp": temp, "y": 9 * promo + temp})
    known = ht.Columns(exclude="temp")
    plan = ht.suggest(table, "y", horizon="1d", known=known, budget=AMPLE)
    assert plan.known == ["promo"]
    assert "promo" in plan.features
