"""What a benchmark job is, and how one is timed beside its peers."""

import gc
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

JOBS = {}
# Set by `--rows`, before the jobs are imported.
asked_rows = None


def rows(usual):
    """How many rows a job's table has."""
    return asked_rows or usual


@dataclass
class Race:
    """One job, ready to run: from the user's frame to the finished output, on every side."""

    ours: Callable
    peers: dict[str, Callable]
    # Called with our result and the first peer's; raises unless they agree. None where
    # the peer is Hitherto itself, on another input.
    check: Callable | None = None
    runs: int = 5
    notes: list[str] = field(default_factory=list)


def job(name, goal=1.0):
    """Register a function that builds a `Race`. `goal` is the least ratio to the fastest peer."""

    def register(build):
        JOBS[name] = (build, goal)
        return build

    return register


def best_seconds(runners, runs):
    """Each runner's best time. They take turns, so that a busy spell hits them all alike."""
    best = [float("inf")] * len(runners)
    for _ in range(runs):
        for place, run in enumerate(runners):
            gc.collect()
            start = time.perf_counter()
            result = run()
            best[place] = min(best[place], time.perf_counter() - start)
            del result
    return best


def same_numbers(ours, theirs, tolerance=1e-7):
    """Two tables hold the same numbers, column by column."""
    ours, theirs = (np.asarray(table, dtype=float) for table in (ours, theirs))
    np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance)
