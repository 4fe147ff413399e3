"""A made-up shop whose customers order at their own pace, until they leave."""

from datetime import date, timedelta
from functools import cache

import numpy as np
import polars as pl

import hitherto as ht

START, DAYS = date(2024, 1, 1), 280
CHURNED = ht.Col(ht.Ahead("orders", "count", "28d") == 0, name="churned")


@cache
def shop(customers=60):
    """Cutoffs every two weeks, and the tables of the sources."""
    random = np.random.default_rng(0)
    pace, leaves = random.uniform(0.03, 0.4, customers), random.uniform(60, 2 * DAYS, customers)
    ordered = random.random((customers, DAYS)) < pace[:, None] * (np.arange(DAYS) < leaves[:, None])
    ordered[:, 0] = True
    who, when = ordered.nonzero()
    orders = pl.DataFrame(
        {
            "customer": who,
            "placed": [START + timedelta(int(day)) for day in when],
            "amount": random.gamma(2, 20, len(who)).round(2),
            "kind": random.choice(["food", "toys"], len(who)),
        }
    )
    people = pl.DataFrame(
        {
            "customer": range(customers),
            "tier": np.where(pace > 0.25, "gold", "plain"),
            "age": random.integers(18, 80, customers),
        }
    )
    dates = pl.DataFrame({"date": [START + timedelta(day) for day in range(14, DAYS, 14)]})
    return dates.join(people.select("customer"), how="cross"), {
        "orders": orders,
        "customers": people,
    }


def churn_plan(features=None, **roles):
    features = features or [
        ht.Since("orders"),
        ht.Rolling("orders", "count", ["14d", "90d"]),
        ht.Rolling("orders.amount", "sum", "30d", where=ht.Col("orders.kind") == "food"),
        ht.OneHot("customers.tier"),
        "customers.age",
    ]
    sources = {"orders": ht.Source("placed"), "customers": ht.Source()}
    return ht.Plan(features, "date", "customer", sources=sources, **({"target": CHURNED} | roles))
