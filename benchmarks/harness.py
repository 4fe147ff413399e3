"""What a benchmark job is, and how one is timed beside its peers."""

import gc
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

JOBS = {}
# Set by `--rows`, before the jobs are imported.
asked_rows = None
# In a job of one run, a side whose first run takes longer is not run again.
LONG_SECONDS = 15


def rows(usual):
    """How many rows a job's table has."""
    return asked_rows or usual


@dataclass
class Race:
    """One job, ready to run: from the user's frame to the finished output, on every side."""

    ours: Callable
    peers: dict[str, Callable] = field(default_factory=dict)
    # Called with our result and the first peer's; raises unless they agree. None where
    # the peer is Hitherto itself, on another input.
    check: Callable | None = None
    runs: int = 5
    notes: list[str] = field(default_factory=list)
    # For a job with no peer: the most seconds that it may take.
    limit: float | None = None

    def best_seconds(self):
        """Our best time, then each peer's. The first results are checked."""
        runners = [self.ours, *self.peers.values()]
        results, best = map(list, zip(*map(timed, runners), strict=True))
        if self.check:
            self.check(*results[:2])
        del results
        again = [k for k, seconds in enumerate(best) if self.runs > 1 or seconds < LONG_SECONDS]
        found = best_seconds([runners[place] for place in again], self.runs)
        for place, seconds in zip(again, found, strict=True):
            best[place] = seconds
        return best


def job(name, goal=None):
    """Register a function that builds a `Race`. `goal` is the least ratio to the fastest peer."""

    def register(build):
        JOBS[name] = (build, goal)
        return build

    return register


def timed(run):
    """The result, and the seconds taken."""
    gc.collect()
    start = time.perf_counter()
    return run(), time.perf_counter() - start


def best_seconds(runners, runs):
    """Each runner's best time. They take turns, so that a busy spell hits them all alike."""
    best = [float("inf")] * len(runners)
    for _ in range(runs):
        for place, run in enumerate(runners):
            best[place] = min(best[place], timed(run)[1])
    return best


def same_numbers(ours, theirs, tolerance=1e-7):
    """Two tables hold the same numbers, column by column."""
    ours, theirs = (np.asarray(table, dtype=float) for table in (ours, theirs))
    np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance)
