"""Writes two years of made-up orders, and their customers: `python make_orders.py FOLDER`."""

import sys
from pathlib import Path

import numpy as np
import polars as pl


def make_orders(n=800, days=730):
    """Each customer orders at their own pace, and more slowly and cheaply before they leave."""
    rng, start = np.random.default_rng(0), np.datetime64("2024-01-01")
    joined, plan = rng.integers(0, days - 200, n), rng.choice(["monthly", "yearly"], n)
    left = joined + 30 + rng.exponential(np.where(plan == "yearly", 600, 200))
    who = np.arange(n).repeat(rng.integers(30, 200, n))
    day = rng.uniform(0, days, len(who))
    keenness = np.clip((left[who] - day) / 90, 0, 1)
    is_placed = (day > joined[who]) & (rng.random(len(who)) < np.sqrt(keenness))
    orders = pl.DataFrame(
        {
            "customer": who,
            "placed": start + (day * 86_400_000).astype("m8[ms]"),
            "kind": rng.choice(["food", "toys", "books"], len(who), p=[0.6, 0.2, 0.2]),
            "amount": (rng.gamma(4, 5, len(who)) * (1 + keenness)).round(2),
        }
    )
    customers = pl.DataFrame({"customer": range(n), "joined": start + joined, "plan": plan})
    return orders.filter(is_placed).sort("placed"), customers


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in zip(("orders", "customers"), make_orders(), strict=True):
        table.write_csv(folder / f"{name}.csv")
