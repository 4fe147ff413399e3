"""Target encoding that cannot leak: each campaign's rate among outcomes known by then."""

import numpy as np
import polars as pl

import hitherto as ht

rng, n = np.random.default_rng(0), 10_000
true_rate = rng.beta(2, 6, 25)
campaign = rng.integers(0, 25, n)
offers = pl.DataFrame(
    {
        "sent": np.datetime64("2025-01-01") + rng.integers(0, 200, n),
        "campaign": campaign,
        "accepted": rng.random(n) < true_rate[campaign],
    }
)

plan = ht.Plan(
    time="sent",
    target="accepted",
    delay={"accepted": "7d"},  # An answer may take a week to arrive.
    features=[
        ht.Rolling("accepted", "mean", over="all", by="campaign", min_values=20, name="rate")
    ],
)
encoded = plan.fit_transform(offers).with_columns(truth=true_rate[campaign])
print(f"Correlation with the true rate: {encoded.select(pl.corr('rate', 'truth')).item():.3f}")
