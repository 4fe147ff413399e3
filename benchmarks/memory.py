"""Each step's peak memory: `python -m benchmarks.memory [WORD ...]`. It needs Linux.

The ratio is (input + growth of the process's peak) / (input + output), and should be at most 2.5.
Each case has a fresh process, in which a small run has first loaded the kernels.
"""

import ctypes
import itertools
import os
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import polars as pl

import hitherto as ht
from benchmarks.features import FEATURES
from benchmarks.interfaces import ROLES, SIZES, STEPS, hourly
from benchmarks.jobs.text import news, tweets

GOAL = 2.5
TABLES = {
    "hourly": lambda: hourly(SIZES[-1]),
    "news": lambda: repeated(news(), 60),
    "tweets": lambda: repeated(tweets(), 100),
}


def repeated(texts, copies):
    return pl.DataFrame({"note": pl.concat([texts] * copies).rechunk() + " "})


def of_feature(feature):
    feature(0.1, 1)[1]()
    frames, run = feature(1, 1)
    return sum(size_of(column, True) for frame in frames for column in frame), run


def of_step(step, name, output, call):
    table, roles = TABLES[name](), ROLES if name == "hourly" else {}
    plan = ht.Plan([step], output=output, **roles)
    plan.fit_transform(table[: len(table) // 50])
    graph = plan._fitted.graph
    used = {*graph.columns, *(roles.values() if graph.reads_time else ())}
    given = sum(size_of(table[column], name == "hourly") for column in used)
    return given, partial(getattr(plan, call), table)


def step_cases():
    for step in STEPS:
        if "'note'" not in repr(step) and "log." not in repr(step):
            yield step, "hourly", "frame", "fit_transform"
    for table, output, ngrams in itertools.product(TABLES, ("frame", "sparse"), (1, 2)):
        # A frame of the whole vocabulary would be refused.
        options = {"max_terms": 100} if output == "frame" and table != "hourly" else {}
        options |= {"ngrams": 2} if ngrams == 2 else {}
        steps = [ht.Words("note", **options), ht.TfIdf("note", **options)]
        options.pop("max_terms", None)
        steps.append(ht.Topics("note", 4 if table == "hourly" else 10, sweeps=2, **options))
        for step, call in itertools.product(steps, ("fit_transform", "transform")):
            yield step, table, output, call


# Each gives the bytes of its input, and the call to measure.
MAIN_CASES = {name: partial(of_feature, feature) for name, feature in FEATURES.items()}
CASES = MAIN_CASES | {
    ", ".join([f"`{step!r}`", *rest]): partial(of_step, step, *rest) for step, *rest in step_cases()
}


def resident(key):
    return int(re.search(key + r":\s+(\d+)", Path("/proc/self/status").read_text())[1]) * 1024


def size_of(column, shared):
    """A string takes 16 bytes, and its text besides unless that is short or `shared` by rows."""
    if column.dtype != pl.String:
        return column.estimated_size()
    sizes = column.str.len_bytes().cast(pl.Int64)
    return 16 * len(column) + (0 if shared else sizes.filter(sizes > 12).sum())


def measure(name):
    given, run = CASES[name]()
    # Memory that was freed but kept would hide some growth.
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # The peak starts anew.
    before = resident("VmRSS")
    found = run()
    growth = resident("VmHWM") - before
    if isinstance(found, pl.DataFrame):
        made = found.estimated_size()
    else:
        made = found.data.nbytes + found.indices.nbytes + found.indptr.nbytes
    ratio = (given + growth) / (given + made)
    sizes = " | ".join(f"{size / 2**20:.0f}" for size in (given, made, growth))
    return f"{sizes} | {ratio:.2f}{' missed' * (ratio > GOAL)}"


def print_table(names):
    print("| Case | Input, MB | Output, MB | Growth, MB | Ratio |\n|---|--:|--:|--:|--:|")
    # Polars' allocator is told to give back at once what building the table has freed.
    settings = os.environ | {"_RJEM_MALLOC_CONF": "dirty_decay_ms:0,muzzy_decay_ms:0"}
    for name in names:
        command = [sys.executable, "-m", __spec__.name, "--case", name]
        found = subprocess.check_output(command, env=settings, text=True)
        print(f"| {name} | {found.strip()} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--case"]:
        try:
            print(measure(sys.argv[2]))
        except FileNotFoundError as error:
            print(f"skipped: {Path(error.filename).name} is absent | | |")
    else:
        print_table(name for name in CASES if all(word in name for word in sys.argv[1:]))
