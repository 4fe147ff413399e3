"""Small series to forecast."""

from datetime import date, timedelta

import numpy as np
import polars as pl

import hitherto as ht
from tests.analysis.reports import ODD, PHRASE, UNBROKEN

START = date(2024, 1, 1)
WEEK = np.array([1.0, 0.9, 0.9, 1.0, 1.3, 1.6, 0.5])


def day(number):
    return START + timedelta(int(number))


def shops(seed=0, sizes=(10, 1000, 50), days=120, absent=0.0, noise=0.03):
    """Sales with a weekly cycle, and half as much again on the days of a promotion."""
    rng = np.random.default_rng(seed)
    n, numbers = len(sizes) * days, np.tile(np.arange(days), len(sizes))
    promo = rng.random(n) < 0.2
    usual = np.repeat(sizes, days) * WEEK[numbers % 7] * (1 + promo / 2)
    table = {
        "shop": np.repeat([f"s{k}" for k in range(len(sizes))], days),
        "day": np.datetime64(START) + numbers,
        "sales": usual * rng.lognormal(0, noise, n),
        "promo": promo,
        "temp": rng.normal(size=n),
    }
    return pl.DataFrame(table).filter(rng.random(n) >= absent)


def split(table, days):
    """The rows before this day's number, and the rest."""
    return table.filter(pl.col("day") < day(days)), table.filter(pl.col("day") >= day(days))


def backtest_of_odd_shops():
    names = {"s0": ODD, "s1": PHRASE, "s2": UNBROKEN}
    table = shops(days=60, noise=0.1).with_columns(pl.col("shop").replace(names))
    return ht.Forecaster.default(table, "sales", 7, by="shop", known="promo").backtest(table, 2)
