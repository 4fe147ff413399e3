"""Saves plans that were fitted on cutoffs in a log passed as `history=`.

It runs only on release 0.1.0, which wrote format 1. Its files are in `fixtures/format-1-logs`.
"""

from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl

import hitherto as ht

FOLDER = Path(__file__).with_name("fixtures") / "format-1-logs"
ROLES = {"time": "time", "by": "user", "target": "y"}
PLANS = {
    "nested": (
        [
            ht.Rolling(ht.Lag(["x", "sum"], [1, 2]), "max", "2d"),
            ht.Scale(ht.Rolling(ht.Scale(ht.Since()), "mean", "all")) * "age",
            ht.Rolling("sum", "sum", "all", by="shop"),
            ht.Rolling(x=ht.Calendar("hour"), stats="mean", over=3, name="usual hour"),
            ht.Direction("x", 3, 0.5),
            ht.Patterns("kind", ht.Bucket("x", quantiles=2), over=4, support=0.2),
            ht.Fill("x", how="last"),
            ht.OneHot(ht.Lag("kind", 1)),
            ht.Since(by="shop"),
            ht.Rolling("y", "mean", "all"),
        ],
        ROLES,
    ),
    "horizon": (
        [ht.Ewm("x", "1d"), ht.Rolling("sum", "sum", "2d"), ht.Lag("y", "1d")],
        {**ROLES, "horizon": "6h", "delay": {"x": "1d"}},
    ),
    "horizon-and-counts": (
        [ht.Since(), ht.Lag(ht.Rolling("x", "sum", "1d"), 1)],
        {**ROLES, "horizon": "6h"},
    ),
    "horizon-of-rows": ([ht.Rolling("x", "sum", 3), ht.Lag("x", 2)], {**ROLES, "horizon": 2}),
    "no-time": ([ht.Rolling("x", "mean", "all"), ht.Lag("x", 1)], {"by": "user", "target": "y"}),
}


def main():
    rng, start = np.random.default_rng(0), datetime(2024, 1, 1)

    def table(hours, **columns):
        keys = {"user": rng.choice(["a", "b"], len(hours)), "shop": rng.integers(0, 2, len(hours))}
        return pl.DataFrame(
            {"time": [start + timedelta(hours=h) for h in hours], **keys, **columns}
        )

    log = table(
        range(0, 240, 4),
        x=rng.integers(0, 9, 60),
        sum=rng.integers(0, 9, 60),
        kind=rng.choice(["p", "q"], 60),
    )
    cutoffs = table(range(12, 240, 12), y=rng.integers(0, 2, 19), age=rng.integers(20, 60, 19))
    log.write_parquet(FOLDER / "log.parquet")
    cutoffs[14:].write_parquet(FOLDER / "input.parquet")
    for name, (features, roles) in PLANS.items():
        plan = ht.Plan(features, **roles).fit(cutoffs[:14], history=log)
        plan.save(FOLDER / f"{name}.json", history=True)
        plan.save(FOLDER / f"{name}-without-rows.json")
        plan.transform(cutoffs[14:]).write_parquet(FOLDER / f"{name}.parquet", statistics=False)


if __name__ == "__main__":
    main()
