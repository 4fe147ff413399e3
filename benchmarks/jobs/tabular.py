"""One-hots, and every other tabular step beside its Polars equivalent."""

from functools import partial

import numpy as np
import polars as pl

import hitherto as ht
from benchmarks.harness import Race, job, rows, same_numbers

ROWS = rows(1_500_000)
NUMBERS = ["a", "b", "c"]
REVIEWS = ["awful", "poor", "fair", "good", "excellent"]
EDGES = [20, 35, 50, 65, 80]


def words(levels, n=ROWS, stem="level", seed=0):
    picks = np.random.default_rng(seed).integers(levels, size=n)
    return pl.Series([f"{stem}_{i:02}" for i in range(levels)]).gather(picks)


def customers():
    """Three whole columns of numbers, the same with a tenth missing, and some categories."""
    rng = np.random.default_rng(1)
    whole = {name: rng.gamma(5, 10, ROWS) for name in NUMBERS}
    gappy = {f"{k}_gaps": np.where(rng.random(ROWS) < 0.1, np.nan, v) for k, v in whole.items()}
    return pl.DataFrame(whole | gappy, nan_to_null=True).with_columns(
        shop=np.arange(ROWS) // min(1000, ROWS // 5),
        city=words(25),
        pay=words(4, seed=1),
        review=pl.Series(REVIEWS).gather(rng.integers(5, size=ROWS)),
    )


def one_hot(levels, n, stem, copied=False):
    table = pl.DataFrame({name: words(levels, n, stem, seed) for seed, name in enumerate("xyz")})
    if copied:  # As from a CSV file. From Parquet or a join, equal strings share their bytes.
        table = table.select(pl.all().str.to_lowercase()).rechunk()

    def check(ours, theirs):
        assert ours.equals(theirs)

    plan = ht.Plan([ht.OneHot(*table.columns)])
    return Race(lambda: plan.fit_transform(table), {"Polars to_dummies": table.to_dummies}, check)


job("One-hot, 1.5M rows of 25 levels", goal=2)(partial(one_hot, 25, ROWS, "level"))
job("One-hot, long strings", goal=2)(partial(one_hot, 25, ROWS, "a_rather_long_level"))
job("One-hot, long strings that share no bytes", goal=2)(
    partial(one_hot, 25, ROWS, "a_rather_long_level", copied=True)
)
job("One-hot, 4M rows of 5 levels", goal=2)(partial(one_hot, 5, 4_000_000, "level"))
job("One-hot, 200k rows of 200 levels", goal=2)(partial(one_hot, 200, 200_000, "level"))


def beside(features, peer, **settings):
    table, plan = customers(), ht.Plan(features, **settings)

    def check(ours, theirs):
        physical = pl.all().gather_every(7).to_physical().cast(pl.Float64)
        same_numbers(ours.select(physical), theirs.select(physical))

    run = peer if callable(peer) else lambda table: table.select(peer)
    return Race(lambda: plan.fit_transform(table), {"Polars": lambda: run(table)}, check)


def crossed(table):
    dummies = table.select("pay", "review").to_dummies()
    return dummies.select(
        (pl.col(pay) * pl.col(review)).alias(f"{pay}_{review}")
        for pay in dummies.columns[:4]
        for review in dummies.columns[4:]
    )


GAPS = [f"{name}_gaps" for name in NUMBERS]
whole, gaps = pl.col(NUMBERS), pl.col(GAPS)
# Faster than bin_quantiles, though it gives ranks and not categories.
low, middle, high = (whole >= whole.quantile(share, "linear") for share in (0.25, 0.5, 0.75))
a, b, c = map(pl.col, NUMBERS)
STEPS = {
    "Arithmetic": ([ht.Col("a") / "b" + 1, ht.Col("c") - "a"], [a / b + 1, c - a]),
    "Log": ([ht.Log(NUMBERS, offset=1)], (whole + 1).log()),
    "Scale": ([ht.Scale(NUMBERS)], (whole - whole.mean()) / whole.std(ddof=0)),
    "Fill, mean": ([ht.Fill(*GAPS)], gaps.fill_null(strategy="mean")),
    "Fill, median": ([ht.Fill(*GAPS, how="median")], gaps.fill_null(gaps.median())),
    "Fill, last": ([ht.Fill(*GAPS, how="last")], gaps.forward_fill()),
    "Bucket, edges": (
        [ht.Bucket(NUMBERS, EDGES)],
        whole.bin_intervals(EDGES, labels=list("abcdef")),
    ),
    "Bucket, quantiles": ([ht.Bucket(NUMBERS, quantiles=4)], low.cast(pl.UInt8) + middle + high),
    "Present": ([ht.Present(GAPS)], gaps.is_not_nan().fill_null(False).cast(pl.UInt8)),
    "IsIn": ([ht.IsIn("review", REVIEWS[2:])], pl.col("review").is_in(REVIEWS[2:]).cast(pl.UInt8)),
    "Ordinal": (
        [ht.Ordinal("review", REVIEWS)],
        pl.col("review").cast(pl.Enum(REVIEWS)).to_physical().cast(pl.Int32),
    ),
    "Interact, numbers": ([ht.Interact("a", "b", "c")], a * b * c),
    "Interact, number by category": (
        [ht.Interact("a", "review")],
        lambda table: table.select("review").to_dummies().select(pl.all() * table["a"]),
    ),
    "Interact, categories": ([ht.Interact("pay", "review")], crossed),
}
for name, (features, peer) in STEPS.items():
    job(f"Tabular step: {name}")(partial(beside, features, peer))

lags = [pl.col("a").shift(k).over("shop").alias(str(k)) for k in (1, 7, 14)]
job("Tabular step: Fill of lags")(
    partial(
        beside,
        [ht.Fill(ht.Lag("a", [1, 7, 14]))],
        lambda table: table.select(lags).fill_null(strategy="mean"),
        by="shop",
    )
)
