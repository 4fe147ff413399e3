"""Calendar features beside the Polars expressions that give the same columns."""

import math
from functools import partial

import numpy as np
import polars as pl

import hitherto as ht
from benchmarks.harness import Race, job, rows, same_numbers

ROWS = rows(3_000_000)
AT = pl.col("at")


def times(n=ROWS, zone=None, shuffled=False):
    """`n` instants over about six years."""
    rng = np.random.default_rng(0)
    micros = 1_514_764_800_000_000 + rng.integers(0, 6 * 365 * 86_400_000_000, n)
    at = pl.Series("at", micros if shuffled else np.sort(micros))
    return pl.DataFrame(at.cast(pl.Datetime("us", zone)))


def race(table, features, expressions):
    """The peer runs both eagerly and lazily, where Polars computes a repeated expression once."""
    named = [expression.alias(f"c{place}") for place, expression in enumerate(expressions)]
    return Race(
        lambda: ht.Plan(features, time="at").fit_transform(table),
        {
            "Polars": lambda: table.select(named),
            "Polars, lazy": lambda: table.lazy().select(named).collect(),
        },
        lambda ours, theirs: same_numbers(ours[::97], theirs[::97]),
        runs=3,
    )


def waves(turns):
    return [(turns * math.tau).sin(), (turns * math.tau).cos()]


def calendar(**shape):
    hour, weekday, month = AT.dt.hour(), AT.dt.weekday(), AT.dt.month()
    return race(
        times(**shape),
        [
            ht.Cyclic(ht.Calendar("hour", "weekday", "month")),
            ht.OneHot(ht.Calendar("month", "weekday")),
        ],
        [
            *waves(hour / 24),
            *waves((weekday - 1) / 7),
            *waves((month - 1) / 12),
            *((month == level).cast(pl.UInt8) for level in range(1, 13)),
            *((weekday == level).cast(pl.UInt8) for level in range(1, 8)),
        ],
    )


for label, shape in {
    "3M times": {},
    "3M shuffled times": {"shuffled": True},
    "3M zoned times": {"zone": "Europe/Berlin"},
    "3M zoned, shuffled times": {"zone": "America/New_York", "shuffled": True},
    "300k times": {"n": 300_000},
}.items():
    job(f"Calendar waves and one-hots, {label}")(partial(calendar, **shape))
