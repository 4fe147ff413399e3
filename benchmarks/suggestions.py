"""Scores `suggest` on public data sets, on rows that it never saw.

python -m benchmarks.suggestions FOLDER [WORD ...]
"""

import sys
import time
import warnings
from dataclasses import dataclass, field
from pathlib import Path

import hitherto as ht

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
    Case("bikes, no horizon", "bike_hour.csv", "cnt", {"time": ["dteday", "hr"]}),
    Case("load", "AEP_hourly.csv", "AEP_MW", {"time": "Datetime", "horizon": "24h"}),
    Case("co2", "co2_weekly.csv", "co2", {"time": "date", "horizon": "4w"}, {}, {"time": "date"}),
    Case("air", "AirQualityUCI.csv", "CO(GT)", {"time": ["Date", "Time"]}, {}, {"missing": -200}),
    Case("houses", "kc_house_data.csv", "price", {"time": "date"}),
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


if __name__ == "__main__":
    folder, *words = sys.argv[1:]
    warnings.simplefilter("ignore", ht.HithertoWarning)
    for case in CASES:
        if not words or any(word in case.name for word in words):
            print(measure(case, Path(folder)), flush=True)
