"""Times a job in another checkout too, in turns with this one."""

import os
import subprocess
import sys

from benchmarks.harness import best_seconds

# Runs in that checkout, on its own job of the name: one timed run for each line that it is sent.
WORKER = """
import importlib, pkgutil, sys
from benchmarks.harness import JOBS, best_seconds
for module in pkgutil.iter_modules(["benchmarks/jobs"]):
    importlib.import_module(f"benchmarks.jobs.{module.name}")
race = JOBS[sys.argv[1]][0]()
for _ in sys.stdin:
    print(*best_seconds([race.ours], 1), flush=True)
"""


def beside_release(checkout, name, race):
    """This checkout's best time over that one's."""
    checkout, ours, theirs = checkout.resolve(), [], []
    with subprocess.Popen(
        [sys.executable, "-c", WORKER, name],
        cwd=checkout,
        env=os.environ | {"PYTHONPATH": str(checkout / "src")},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as worker:
        for _ in range(2 * race.runs + 1):
            print(file=worker.stdin, flush=True)
            theirs.append(float(worker.stdout.readline()))
            ours += best_seconds([race.ours], 1)
    return min(ours) / min(theirs)
