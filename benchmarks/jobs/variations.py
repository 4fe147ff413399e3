"""The window jobs on inputs of other sizes and shapes than the headline ones."""

from functools import partial

import polars as pl

import hitherto as ht
from benchmarks.harness import Race, job, same_numbers
from benchmarks.jobs.windows import STATS, clock_windows, ours, over_entities, panel, row_windows


def with_text_keys():
    return panel().with_columns(pl.format("store-{}", "id").alias("id"))


@job("Row windows, shuffled", goal=5)
def shuffled():
    frame = panel().sample(fraction=1, shuffle=True, seed=0)
    rolling = (getattr(pl.col("y"), f"rolling_{stat}")(28).alias(stat) for stat in STATS)
    peer = frame.lazy().select(e.over("id", order_by="t") for e in rolling)
    return Race(ours([ht.Rolling("y", STATS, 28)], frame), {"Polars": peer.collect}, same_numbers)


def with_missing_values():
    frame, windows = panel(missing=0.1), [7, 28, 91]
    y = pl.col("y")
    polars = [getattr(y, f"rolling_{s}")(w, min_samples=2) for s in STATS for w in windows]
    steps = [ht.Rolling("y", STATS, windows, min_values=2)]
    return Race(ours(steps, frame), {"Polars": over_entities(polars, frame)}, same_numbers)


def zoned():
    return clock_windows(
        panel(400, absent=0.1).with_columns(pl.col("t").dt.replace_time_zone("Europe/Berlin"))
    )


def from_pandas():
    frame = panel().to_pandas()
    rolling = frame.groupby("id")["y"].rolling(28)
    peers = {"pandas": lambda: rolling.agg(STATS)}
    return Race(ours([ht.Rolling("y", STATS, 28)], frame), peers, same_numbers, runs=3)


def one_long_series():
    frame = panel(1, 3_000_000).with_columns(t=pl.int_range(pl.len()))
    y = pl.col("y")
    polars = [getattr(y, f"rolling_{s}")(w).alias(f"{s}{w}") for s in STATS for w in (7, 28, 91)]
    steps = [ht.Rolling("y", STATS, [7, 28, 91])]
    return Race(ours(steps, frame), {"Polars": partial(frame.select, polars)}, same_numbers)


VARIATIONS = {
    "Row windows, 350,000 rows": lambda: row_windows(panel(130)),
    "Row windows, ten times as long": lambda: row_windows(panel(), [70, 280, 910]),
    "Row windows, one entity": one_long_series,
    "Row windows, 100,000 entities": lambda: row_windows(panel(100_000, 30), [3, 7, 14]),
    "Row windows, text keys": lambda: row_windows(with_text_keys()),
    "Row windows, dates": lambda: row_windows(panel().cast({"t": pl.Date})),
    "Row windows, 10% missing": with_missing_values,
    "Row windows, pandas": from_pandas,
    "Clock windows, zoned": zoned,
}
for name, build in VARIATIONS.items():
    job(name)(build)
