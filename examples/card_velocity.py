"""Fraud features: how busy each card and each merchant has just been, in one plan."""

import numpy as np
import polars as pl

import hitherto as ht

rng, n = np.random.default_rng(0), 20_000
payments = pl.DataFrame(
    {
        "at": np.datetime64("2025-01-01", "ms") + rng.integers(0, 30 * 86_400_000, n),
        "card": rng.integers(0, 300, n),
        "merchant": rng.integers(0, 20, n),
        "amount": rng.lognormal(3, 1, n).round(2),
    }
)

usual_amount = ht.Rolling("amount", "median", over="7d", current=False)
plan = ht.Plan(
    time="at",
    by="card",
    features=[
        ht.Rolling("amount", ["count", "sum"], over=["1h", "1d"]),
        ht.Rolling("merchant", "distinct", over="1d"),
        ht.Since(),
        ht.Col(ht.Col("amount") / usual_amount, name="times_usual_amount"),
        ht.Rolling("amount", ["count", "sum"], over="1h", by="merchant"),
    ],
)
print(plan.fit(payments).table(payments).sort("at").tail())
