"""Awkward plans, and an awkward table for them, on which every kind of run must agree."""

import numpy as np
import polars as pl

import hitherto as ht
from hitherto.testing import Case

CARD = {"time": "time", "by": "card"}
SCENARIOS = {
    "target with ties": (
        [
            ht.Rolling("y", ["mean", "count", "last"], [3, "5h", "all"]),
            ht.Lag("y", [1, "2h"], ties="last"),
            ht.Ewm("y", [2, "3h"]),
            ht.Rolling("x", ["sum", "median"], [4, "1d"]),
            ht.Rolling("kind", ["distinct", "mode"], "6h"),
            ht.Since(),
        ],
        {**CARD, "target": "y"},
    ),
    "clock horizon": (
        [
            ht.Rolling("y", "max", ["3h", "all"]),
            ht.Ewm("x", "2h"),
            ht.Change("x", "2h", ties="last"),
        ],
        {**CARD, "target": "y", "horizon": "2h", "delay": {"y": "1d"}},
    ),
    "row horizon": (
        [ht.Rolling("y", "sum", [3, "all"]), ht.Lag("x", 4), ht.Ewm("x", 3)],
        {**CARD, "target": "y", "horizon": 2},
    ),
    "own entities": (
        [
            ht.Rolling("x", "sum", "2h", by="shop"),
            ht.Rolling("y", "mean", "all", by=[]),
            ht.Since(by=["shop", "card"]),
            ht.Lag("x", 1),
        ],
        {**CARD, "target": "y"},
    ),
    "nested": (
        [
            ht.Ewm(ht.Lag(ht.Rolling("x", "sum", "all"), "3h", ties="last"), 2),
            ht.Rolling(ht.Rolling("x", "mean", 3), "max", "4h", by="shop"),
            ht.Rolling(ht.Ewm("x", "1h", by=["card", "shop"]), "min", 5),
            ht.Fill(ht.Lag("x", 2), how="last"),
        ],
        CARD,
    ),
    "one series": ([ht.Rolling("x", "std", ["1d", "all"]), ht.Lag("kind", 2)], {"time": "time"}),
    "integer time": (
        [ht.Rolling("y", "mean", [4, "all"]), ht.Lag("x", 1)],
        {"time": "step", "by": ["card", "shop"], "target": "y"},
    ),
    "no time": (
        [ht.Rolling("y", "mean", [4, "all"]), ht.Ewm(ht.Lag("x", 3), 2)],
        {"by": "card", "target": "y", "horizon": 2},
    ),
    "no time or entity": ([ht.Rolling("x", "sum", [4, "all"])], {}),
    "no history": ([ht.OneHot("kind"), ht.Calendar("hour"), ht.Scale("x"), "kind", "time"], CARD),
}


def plan_of(name):
    features, roles = SCENARIOS[name]
    return ht.Plan(features, **roles)


def payments(n=600, seed=0):
    """In time order across a clock change, with ties, gaps, and missing values and entities."""
    rng = np.random.default_rng(seed)
    hours = np.cumsum(rng.choice([0, 0, 1, 1, 2], n))

    def gappy(values):
        return pl.Series(values).set(pl.Series(rng.random(n) < 0.1), None)

    time = pl.Series(np.datetime64("2024-03-20", "us") + hours * np.timedelta64(1, "h"))
    return pl.DataFrame(
        {
            "time": time.dt.replace_time_zone("UTC").dt.convert_time_zone("Europe/Berlin"),
            "step": hours,
            "card": gappy(rng.choice(["ann", "bob"], n, p=[0.7, 0.3])),
            "shop": rng.integers(0, 2, n) + 2**60,
            "kind": gappy(rng.choice(["food", "fuel", "rent"], n)),
            "x": gappy(rng.normal(size=n)),
            "y": gappy(rng.integers(0, 9, n)),
        }
    )


def churn():
    """A plan fitted on cutoffs in a log of events; the log; and later cutoffs."""
    log = payments().select("time", "card", "x")
    cutoffs = payments(60, seed=1).select(
        time=pl.col("time") + pl.duration(hours=pl.int_range(60) * 6), card="card", y="y"
    )
    spent = ht.Scale(ht.Rolling(ht.Scale("log.x"), "sum", "1d"))
    features, sources = [spent, ht.Since("log"), ht.Lag("y", 1)], {"log": ht.Source("time")}
    plan = ht.Plan(features, **CARD, target="y", sources=sources)
    return plan.fit(cutoffs[:30], sources={"log": log}), log, cutoffs


def assert_same(found, expected):
    if isinstance(found, list):
        found = pl.DataFrame(found, infer_schema_length=None)
    Case(None, None).expect_same(found, expected, "runs agree")
