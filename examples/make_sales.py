"""Writes two years of made-up daily sales for five stores: `python make_sales.py sales.csv`."""

import sys
from pathlib import Path

import numpy as np
import polars as pl


def make_sales(stores=5, days=730):
    rng = np.random.default_rng(0)
    day = np.tile(np.arange(days), stores)
    store = np.arange(stores).repeat(days)
    promo = rng.random(len(day)) < 0.15
    weekend = day % 7 >= 5
    drift = rng.normal(0, 0.015, (stores, days)).cumsum(axis=1).ravel()
    season = 0.2 * np.sin(2 * np.pi * day / 365.25)
    level = (100 + 40 * store) * np.exp(
        drift + season + 0.3 * weekend + promo * (0.2 + 0.2 * weekend)
    )
    table = pl.DataFrame(
        {
            "date": np.datetime64("2024-01-01") + day,
            "store": [f"store {number + 1}" for number in store],
            "promo": promo,
            "sales": rng.poisson(level),
        }
    )
    return table.filter(rng.random(len(day)) > 0.02).sort("date", "store")  # Some days are absent.


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.parent.mkdir(parents=True, exist_ok=True)
    make_sales().write_csv(path)
