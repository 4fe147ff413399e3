"""Each step's peak memory: `python -m benchmarks.memory [WORD ...]`. It needs Linux.

The ratio is (input + growth of the process's peak) / (input + output), and should be at most 1.5.
Each case has a fresh process, in which a small run has first loaded the kernels.
"""

import ctypes
import itertools
import os
import re
import subprocess
import sys
from pathlib import Path

import polars as pl

import hitherto as ht
from benchmarks.interfaces import ROLES, SIZES, STEPS, hourly
from benchmarks.jobs.text import news, tweets
from hitherto.columns.buffers import release_spare

GOAL = 1.5
TABLES = {
    "hourly": lambda: hourly(SIZES[-1]),
    "news": lambda: repeated(news(), 60),
    "tweets": lambda: repeated(tweets(), 100),
}


def repeated(texts, copies):
    return pl.DataFrame({"note": pl.concat([texts] * copies).rechunk() + " "})


def cases():
    for step in STEPS:
        if "'note'" not in repr(step):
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


def resident(key):
    return int(re.search(key + r":\s+(\d+)", Path("/proc/self/status").read_text())[1]) * 1024


def size_of(column, shared):
    """A string takes 16 bytes, and its text besides unless that is short or `shared` by rows."""
    if column.dtype != pl.String:
        return column.estimated_size()
    sizes = column.str.len_bytes().cast(pl.Int64)
    return 16 * len(column) + (0 if shared else sizes.filter(sizes > 12).sum())


def measure(step, name, output, call):
    table, roles = TABLES[name](), ROLES if name == "hourly" else {}
    plan = ht.Plan([step], output=output, **roles)
    plan.fit_transform(table[: len(table) // 50])
    graph = plan.fitted.graph
    used = {*graph.columns, *(roles.values() if graph.reads_time else ())}
    given = sum(size_of(table[column], name == "hourly") for column in used)

    # Memory that was freed but kept would hide some growth.
    release_spare()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # The peak starts anew.
    before = resident("VmRSS")
    found = getattr(plan, call)(table)
    growth = resident("VmHWM") - before
    if output == "sparse":
        made = found.data.nbytes + found.indices.nbytes + found.indptr.nbytes
    else:
        made = found.estimated_size()
    ratio = (given + growth) / (given + made)
    sizes = " | ".join(f"{size / 2**20:.0f}" for size in (given, made, growth))
    return f"{sizes} | {ratio:.2f}{' missed' * (ratio > GOAL)}"


def main(words):
    print("| Step | Data | Output | Call | Input, MB | Output, MB | Growth, MB | Ratio |")
    print("|---|---|---|---|--:|--:|--:|--:|")
    # Polars' allocator is told to give back at once what building the table has freed.
    settings = os.environ | {"_RJEM_MALLOC_CONF": "dirty_decay_ms:0,muzzy_decay_ms:0"}
    for place, (step, *rest) in enumerate(cases()):
        label = " | ".join([f"`{step!r}`", *rest])
        if all(word in label for word in words):
            command = [sys.executable, "-m", __spec__.name, "--case", str(place)]
            found = subprocess.check_output(command, env=settings, text=True)
            print(f"| {label} | {found.strip()} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--case"]:
        try:
            print(measure(*list(cases())[int(sys.argv[2])]))
        except FileNotFoundError as error:
            print(f"skipped: {Path(error.filename).name} is absent | | |")
    else:
        main(sys.argv[1:])
