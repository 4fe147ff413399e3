"""Hitherto beside itself: what another input type, shape or size costs."""

import subprocess
import sys
import time

import hitherto as ht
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


@job("Scaling: ten times the rows", goal=1 / 12)
def more_rows():
    return Race(windows(panel(13_000)), {"3.5M rows": windows(panel())}, runs=3)


@job("Scaling: ten times the window", goal=1 / 1.5)
def longer_windows():
    frame = panel()
    return Race(windows(frame, [70, 280, 910]), {"7 to 91 rows": windows(frame)})


@job("Scaling: ten times the clock window", goal=1 / 1.5)
def longer_clock_windows():
    frame = panel(absent=0.1)
    return Race(windows(frame, ["280d"]), {"28d": windows(frame, ["28d"])})


@job("Scaling: ten times the median's window", goal=1 / 2)
def longer_median():
    frame = panel(130, 27_000)
    return Race(windows(frame, 1000, "median"), {"100 rows": windows(frame, 100, "median")})


def start(*arguments):
    def run():
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)

    return Race(run, {"0.3 s": lambda: time.sleep(0.3)})


job("Start: import hitherto")(lambda: start("-c", "import hitherto"))
job("Start: hitherto --help")(lambda: start("-m", "hitherto", "--help"))
