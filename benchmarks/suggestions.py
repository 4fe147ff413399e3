"""Scores `suggest` on public data sets, on rows that it never saw.

python -m benchmarks.suggestions FOLDER [WORD ...]
"""

import sys
import time
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from unittest.mock import patch

import polars as pl
from lightgbm import LGBMClassifier, LGBMRegressor

import hitherto as ht
from examples import formula_one

BIKE_KNOWN = ["yr", "holiday", "workingday", "temp", "hum", "windspeed", "weekday", "weathersit"]


@dataclass
class Case:
    name: str
    file: str
    target: str
    # Arguments of `suggest`, of `evaluate` and of `read`.
    roles: dict = field(default_factory=dict)
    split: dict = field(default_factory=dict)
    reading: dict = field(default_factory=dict)
    drop: tuple = ()
    # The loss of a good plan written by hand, where there is one.
    by_hand: float | None = None


CASES = [
    Case(
        "bikes",
        "bike_hour.csv",
        "cnt",
        {"time": ["dteday", "hr"], "horizon": "24h", "known": BIKE_KNOWN},
        {"test_from": "2012-07-01"},
        by_hand=58.435,
    ),
    Case(
        "stores",
        "favorita/transactions.csv",
        "transactions",
        {"time": "date", "by": "store_nbr", "horizon": "1d"},
        {"test_from": "2017-01-01"},
        by_hand=131.116,
    ),
    Case(
        "bikes, no horizon", "bike_hour.csv", "cnt", {"time": ["dteday", "hr"], "delay": {"cnt": 0}}
    ),
    Case("load", "AEP_hourly.csv", "AEP_MW", {"time": "Datetime", "horizon": "24h"}),
    Case("co2", "co2_weekly.csv", "co2", {"time": "date", "horizon": "4w"}, {}, {"time": "date"}),
    Case(
        "air",
        "AirQualityUCI.csv",
        "CO(GT)",
        {"time": ["Date", "Time"], "delay": {"CO(GT)": 0}},
        {},
        {"missing": -200},
    ),
    Case("houses", "kc_house_data.csv", "price", {"time": "date", "delay": {"price": 0}}),
    Case("bank", "bank-additional.csv", "y", drop=("duration",)),
    Case("news", "bbc_news_train.csv", "Category"),
    Case("tweets", "airline_tweets.csv", "airline_sentiment", {"time": "tweet_created"}),
    Case(
        "activity",
        "chest_accel",
        "label",
        {"by": "file"},
        {"groups": "file", "test_groups": ["13.csv", "14.csv", "15.csv"]},
        {"names": ["counter", "x", "y", "z", "label"], "text": ["label"]},
        drop=("counter",),
    ),
]

# Each Formula 1 task: how long its label takes to settle, and getML FastProp's AUC or MAE.
RACES = {"dnf": ("30d", 0.817), "top3": ("30d", 0.918), "position": ("60d", 2.67)}


def measure(case: Case, folder: Path) -> str:
    table = ht.read(folder / case.file, **case.reading).drop(case.drop)
    roles = {name: value for name, value in case.roles.items() if name != "known"}
    # Any plan with these roles is split alike.
    feature = ht.Trend() if "time" in roles else ht.Present(table.columns[0])
    blank = ht.Plan([feature], target=case.target, **roles)
    train = ht.evaluate(blank, table, **case.split).backtest.splits[0].train
    start = time.perf_counter()
    plan = ht.suggest(table[train], case.target, **case.roles)
    seconds = time.perf_counter() - start
    result = ht.evaluate(plan, table, **case.split)
    loss = "mae" if "mae" in result.scores else "log_loss"
    by_hand = f", by hand {case.by_hand}" if case.by_hand else ""
    features = "".join(f"\n    {feature!r}" for feature in plan.features)
    return (
        f"{case.name}: {seconds:.1f} s, {loss} {result.scores[loss]:.5g} "
        f"(naive {result.baseline[loss]:.5g}{by_hand})\n{plan.explain()}{features}\n"
    )


def measure_races(task: str, folder: Path, for_trees: bool) -> str:
    """From four plain tables. The search sees nothing from the first test date on."""
    (delay, peer), loss = RACES[task], formula_one.TASKS[task]
    rows = pl.read_parquet(folder / f"task_{task}.parquet")
    is_early = pl.col("date") < rows.filter(split="test")["date"].min()
    tables = {
        name: pl.read_parquet(folder / f"{name}.parquet").filter(is_early)
        for name in ("results", "standings", "qualifying")
    }
    tables["drivers"] = pl.read_parquet(folder / "drivers.parquet")
    kind = LGBMClassifier if loss == "binary" else LGBMRegressor
    trees = kind(objective=loss, learning_rate=0.06, num_leaves=15, colsample_bytree=0.5)
    model = trees.set_params(n_jobs=1, verbose=-1) if for_trees else None
    start, cpu = time.perf_counter(), time.process_time()
    early, roles = rows.filter(is_early).drop("split"), {"time": "date", "by": "driverId"}
    plan = ht.suggest(early, "y", **roles, sources=tables, model=model, delay={"y": delay})
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    # Scored by the very code that scores the example's hand-written plan.
    with patch.object(formula_one, "driver_plan", lambda: plan.set_params(output="numpy")):
        score = formula_one.score(folder, task)
    features = "".join(f"\n    {feature!r}" for feature in plan.features)
    return (
        f"f1 {task}, for {'trees' if for_trees else 'the default model'}: {seconds:.1f} s "
        f"({cpu:.1f} s of CPU), {'AUC' if loss == 'binary' else 'MAE'} {score:.3f} (getML {peer})"
        f"\n{plan.explain()}{features}\n"
    )


if __name__ == "__main__":
    folder, *words = sys.argv[1:]
    warnings.simplefilter("ignore", ht.HithertoWarning)
    for case in CASES:
        if not words or any(word in case.name for word in words):
            print(measure(case, Path(folder)), flush=True)
    for task in RACES:
        if not words or any(word in f"f1 {task}" for word in words):
            for for_trees in (True, False):
                print(measure_races(task, Path(folder) / "f1", for_trees), flush=True)
