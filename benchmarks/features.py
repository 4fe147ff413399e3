"""One call of each larger feature, at any size, for the bounds on time and memory.

Each takes how many times its usual rows and window to have, and gives its frames and the call.
"""

import numpy as np
import polars as pl

import hitherto as ht
from benchmarks.jobs import sources
from benchmarks.jobs.windows import STATS, WINDOWS, ours, panel


def row_windows(rows, window):
    frame, step = panel(int(1300 * rows)), ht.Rolling("y", STATS, [window * w for w in WINDOWS])
    return [frame], ours([step], frame)


def clock_windows(rows, window):
    frame = panel(int(1300 * rows), absent=0.1)
    return [frame], ours([ht.Rolling("y", STATS, f"{28 * window}d")], frame)


def median(rows, window):
    frame = panel(int(50 * rows), 27_000)
    return [frame], ours([ht.Rolling("y", "median", 100 * window)], frame)


def _at_cutoffs(rows, steps, columns=("id", "at", "amount")):
    log, cutoffs = sources.tables(int(2_000_000 * rows), int(25_000 * rows), int(500_000 * rows))
    log = log.select(columns)
    return [log, cutoffs], sources.at_cutoffs(steps, log, cutoffs)


def windows_at_cutoffs(rows, window):
    return _at_cutoffs(rows, sources.rolling(days=[window * days for days in (3, 7, 30)]))


def filtered_windows(rows, window):
    steps = sources.rolling(days=[window * days for days in (3, 7, 30)], where=sources.IS_FOOD)
    return _at_cutoffs(rows, steps, ("id", "at", "amount", "kind"))


def last_value(rows, window):
    return _at_cutoffs(rows, [ht.Last("log.amount", within=f"{7 * window}d")])


def correlation(rows, window):
    frame = panel(int(1300 * rows)).with_columns(x=pl.col("y").reverse())
    return [frame], ours([ht.Correlation(["x", "y"], 48 * window)], frame)


def rocket(rows, window):
    """As many windows, however long they are."""
    recordings, over = int(1000 * rows), 64 * window
    values = np.random.default_rng(0).normal(size=(recordings * over, 2))
    frame = pl.DataFrame(values, ["a", "b"]).with_columns(id=pl.int_range(pl.len()) // over)
    plan = ht.Plan([ht.Rocket(["a", "b"], over)], by="id")
    return [frame], lambda: plan.fit(frame).table(frame, max_overlap=0)


def resample(rows, window):
    log = sources.tables(int(2_000_000 * rows), int(1000 * rows), 100_000)[0].drop("kind")
    return [log], lambda: ht.resample(log, "at", f"{3 * window}d", by="id")


FEATURES = {
    "row windows": row_windows,
    "clock windows": clock_windows,
    "rolling median": median,
    "windows at cutoffs": windows_at_cutoffs,
    "where=": filtered_windows,
    "Last": last_value,
    "Correlation": correlation,
    "Rocket": rocket,
    "resample": resample,
}
