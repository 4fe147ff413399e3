"""What is paid before any row is read: importing, compiling, and checking a plan."""

import os
import re
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import hitherto as ht
from benchmarks.harness import Race, job
from benchmarks.jobs import sources
from benchmarks.jobs.windows import STATS, WINDOWS, ours, panel


def python(*arguments, **environment):
    command = [sys.executable, *arguments]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)


job("Start: import hitherto")(lambda: Race(partial(python, "-c", "import hitherto"), limit=0.3))
job("Start: hitherto --help")(lambda: Race(partial(python, "-m", "hitherto", "--help"), limit=0.3))


@job("Start: the README's example, first run")
def first_run():
    readme = (Path(__file__).parents[2] / "README.md").read_text()
    example = re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1]

    def run():
        with tempfile.TemporaryDirectory() as empty:
            python("-c", example, NUMBA_CACHE_DIR=empty)

    return Race(run, limit=3, runs=2)


SMALL_CALLS = {
    "row windows": lambda: ours([ht.Rolling("y", STATS, WINDOWS)], panel(5, 200), target="y"),
    "clock windows": lambda: ours([ht.Rolling("y", STATS, ["7d", "28d"])], panel(5, 200)),
    "windows at cutoffs": lambda: sources.at_cutoffs(
        sources.rolling(where=sources.IS_FOOD), *sources.tables(1000, 50, 1000)
    ),
}
for name, build in SMALL_CALLS.items():
    job(f"A call on 1,000 rows: {name}")(lambda build=build: Race(build(), limit=0.002, runs=30))
