"""Hitherto beside itself: what another input type, shape or size costs."""

from functools import partial

import hitherto as ht
from benchmarks.features import FEATURES
from benchmarks.harness import Race, job, same_numbers
from benchmarks.jobs.windows import STATS, WINDOWS, ours, panel


def windows(frame, lengths=WINDOWS, stats=STATS):
    return ours([ht.Rolling("y", stats, lengths)], frame, target="y")


def usual():
    return {"1,200 entities": windows(panel(1200, 2500))}


@job("Scaling: pandas in and out", goal=1 / 1.3)
def from_pandas():
    frame = panel()
    return Race(windows(frame.to_pandas()), {"Polars in and out": windows(frame)}, same_numbers)


@job("Scaling: 100,000 entities of 30 rows", goal=1 / 2)
def many_entities():
    return Race(windows(panel(100_000, 30)), usual())


@job("Scaling: one entity", goal=1 / 2)
def one_entity():
    return Race(windows(panel(1, 3_000_000)), usual())


@job("Scaling: 10% missing", goal=1 / 2)
def missing_values():
    return Race(windows(panel(1200, 2500, missing=0.1)), usual())


def tenfold(feature, rows=1, window=1):
    usual, larger = feature(1, 1)[1], feature(rows, window)[1]
    return Race(larger, {"the usual size": usual}, runs=3)


for name, feature in FEATURES.items():
    job(f"Ten times the rows: {name}", 1 / 12)(partial(tenfold, feature, rows=10))
for name, feature in FEATURES.items():
    most = 12 if name == "Rocket" else 2  # It reads every row of each window.
    job(f"Ten times the window: {name}", 1 / most)(partial(tenfold, feature, window=10))
