"""One-hots beside Polars."""

from functools import partial

import numpy as np
import polars as pl

import hitherto as ht
from benchmarks.harness import Race, job, rows

ROWS = rows(1_500_000)


def words(levels, n=ROWS, stem="level", seed=0):
    picks = np.random.default_rng(seed).integers(levels, size=n)
    return pl.Series([f"{stem}_{i:02}" for i in range(levels)]).gather(picks)


def one_hot(levels, n, stem, copied=False):
    table = pl.DataFrame({name: words(levels, n, stem, seed) for seed, name in enumerate("xyz")})
    if copied:  # As from a CSV file. From Parquet or a join, equal strings share their bytes.
        table = table.select(pl.all().str.to_lowercase()).rechunk()

    def check(ours, theirs):
        assert ours.equals(theirs)

    plan = ht.Plan([ht.OneHot(*table.columns)])
    return Race(lambda: plan.fit_transform(table), {"Polars to_dummies": table.to_dummies}, check)


job("One-hot, 1.5M rows of 25 levels")(partial(one_hot, 25, ROWS, "level"))
job("One-hot, long strings")(partial(one_hot, 25, ROWS, "a_rather_long_level"))
job("One-hot, long strings that share no bytes")(
    partial(one_hot, 25, ROWS, "a_rather_long_level", copied=True)
)
job("One-hot, 4M rows of 5 levels")(partial(one_hot, 5, 4_000_000, "level"))
